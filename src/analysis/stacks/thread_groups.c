#include "analysis/stacks/thread_groups.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/sort.h"
#include "model/labels.h"

struct thread_finder {
	struct profile *view;
	bool keeps_apart;
	str_id thread_key, tid_key;
	str_id old_program, new_program, both_programs; // 0 unless a diff is of two programs.
	thread_group_vec groups;
	struct number_map group_by_key, threads;
	struct buffer text;
};

static str_id pool_of(struct thread_finder *finder, str_id thread)
{
	struct span name = profile_text(finder->view, thread), stem = name;
	while (stem.len && char_is_digit(stem.data[stem.len - 1]))
		stem.len--;
	if (stem.len == name.len)
		return thread;
	finder->text.len = 0;
	buffer_add(&finder->text, stem);
	buffer_add_char(&finder->text, '*');
	return profile_intern(finder->view, buffer_span(&finder->text));
}

// The name with the tid, where there is one.
static str_id identify(struct thread_finder *finder, struct label_list labels, str_id name)
{
	const struct label *tid = labels_find_number(labels, finder->tid_key);
	tid = tid ? tid : labels_find_text(labels, finder->tid_key);
	if (!tid || !name)
		return name;
	finder->text.len = 0;
	buffer_add(&finder->text, profile_text(finder->view, name));
	if (tid->text)
		buffer_printf(&finder->text, " (tid %s)", profile_string(finder->view, tid->text));
	else
		buffer_printf(&finder->text, " (tid %" PRId64 ")", tid->number);
	return profile_intern(finder->view, buffer_span(&finder->text));
}

// Threads start with their program's name, so those of ./old and of ./new would never meet.
static void pair_programs(struct thread_finder *finder)
{
	struct profile *view = finder->view;
	str_id process_key = strtab_find(view->strings, SPAN("process")), programs[2] = {0};
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	AUTO_FREE bool *is_in_use = labels_sets_in_use(view);
	for (uint32_t set = 0; set < view->label_sets.len; set++) {
		const struct label *label = labels_find_text(labels_of(view, set), process_key);
		str_id *program = &programs[marks[set] & MARK_BASE ? 0 : 1];
		if (!label || !is_in_use[set])
			continue;
		if (*program && *program != label->text)
			return;
		*program = label->text;
	}
	if (!programs[0] || !programs[1] || programs[0] == programs[1])
		return;
	finder->old_program = programs[0];
	finder->new_program = programs[1];
	buffer_printf(&finder->text, "%s -> %s", profile_string(view, programs[0]),
		      profile_string(view, programs[1]));
	finder->both_programs = profile_intern(view, buffer_span(&finder->text));
}

static uint32_t find_group(struct thread_finder *finder, uint32_t label_set)
{
	struct label_list labels = labels_of(finder->view, label_set);
	const struct label *label = labels_find_text(labels, finder->thread_key);
	str_id name = label ? label->text : 0, thread = identify(finder, labels, name);
	str_id key = finder->keeps_apart ? thread : pool_of(finder, name);
	if (name && (name == finder->old_program || name == finder->new_program))
		key = name = thread = finder->both_programs;

	uint32_t index =
		number_map_intern(&finder->group_by_key, key, (uint32_t)finder->groups.len);
	if (index == finder->groups.len)
		vec_push(&finder->groups, {.name = name});
	struct thread_group *group = &finder->groups.items[index];
	if (group->name != name || finder->keeps_apart)
		group->name = key;
	size_t known = finder->threads.count;
	number_map_intern(&finder->threads, thread, 0);
	group->thread_count += finder->threads.count - known;
	return index;
}

static uint64_t largest_first(const void *group, UNUSED void *strings)
{
	return sort_descending(((const struct thread_group *)group)->size);
}

static struct span name_of(const void *group, void *strings)
{
	return strtab_text(strings, ((const struct thread_group *)group)->name);
}

thread_group_vec thread_groups_find(struct profile *view, struct measure measure, bool keeps_apart)
{
	struct thread_finder finder = {
		.view = view,
		.keeps_apart = keeps_apart,
		.thread_key = strtab_find(view->strings, SPAN("thread")),
		.tid_key = strtab_find(view->strings, SPAN("tid")),
	};
	if (!keeps_apart)
		pair_programs(&finder);
	AUTO_FREE uint32_t *group_by_set = memory_no_indexes(view->label_sets.len);
	for (uint32_t i = 0; i < view->samples.len; i++) {
		uint32_t set = view->samples.items[i].label_set;
		struct weight weight = measure_sample(measure, view, i);
		if (weight_is_zero(weight))
			continue;
		if (group_by_set[set] == NO_INDEX)
			group_by_set[set] = find_group(&finder, set);
		struct thread_group *group = &finder.groups.items[group_by_set[set]];
		group->size += magnitude(weight.sum);
		vec_push(&group->samples, i);
	}
	number_map_deinit(&finder.group_by_key);
	number_map_deinit(&finder.threads);
	buffer_deinit(&finder.text);
	vec_sort_by(&finder.groups, view->strings, {.number = largest_first}, {.text = name_of});
	return finder.groups;
}

void thread_groups_deinit(thread_group_vec *groups)
{
	vec_for_each (group, groups)
		vec_deinit(&group->samples);
	vec_deinit(groups);
}
