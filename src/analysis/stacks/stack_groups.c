#include "analysis/stacks/stack_groups.h"

#include "analysis/names/go_spelling.h"
#include "analysis/stacks/path_hashes.h"
#include "base/sort.h"
#include "codec/number.h"
#include "model/labels.h"
#include "model/units.h"

static struct label_list labels_of_sample(const struct profile *profile, uint32_t sample)
{
	return labels_of(profile, profile->samples.items[sample].label_set);
}

static bool is_base(const struct stack_groups *groups, uint32_t sample)
{
	return groups->marks[groups->nodes->profile->samples.items[sample].label_set] & MARK_BASE;
}

static void find_nodes(const struct node_table *nodes, uint32_t sample, path_vec *path)
{
	node_table_path(nodes, &nodes->profile->samples.items[sample], path);
	vec_for_each (step, path)
		*step = step_node(*step);
}

enum { CRASH, PANIC, DEADLOCK };
static const char *const alarm_keys[] = {
	[CRASH] = "crash", [PANIC] = "panic", [DEADLOCK] = "deadlock"};

struct grouper {
	struct hash_index index;
	uint32_t *hashes; // By sample.
	path_vec path, known_path;
	str_id alarm_keys[ARRAY_LEN(alarm_keys)], idle_key;
};

static struct alarm find_alarm(const struct stack_groups *groups, const struct grouper *grouper,
			       uint32_t label_set)
{
	struct label_list labels = labels_of(groups->nodes->profile, label_set);
	bool is_deadlocked = groups->waits.is_deadlocked && groups->waits.is_deadlocked[label_set];
	for (size_t i = 0; i < ARRAY_LEN(alarm_keys); i++) {
		if (i == DEADLOCK && is_deadlocked) // The diagnosis says the rest.
			return (struct alarm){alarm_keys[i]};
		const struct label *label = labels_find_text(labels, grouper->alarm_keys[i]);
		if (label)
			return (struct alarm){alarm_keys[i], label->text};
	}
	return (struct alarm){0};
}

static uint32_t find_group(struct stack_groups *groups, struct grouper *grouper, uint32_t sample)
{
	struct alarm alarm = find_alarm(groups, grouper,
					groups->nodes->profile->samples.items[sample].label_set);
	uint32_t hash = grouper->hashes[sample];
	struct hash_probe probe = hash_index_probe(
		&grouper->index, alarm.message ? hash_mix(hash, alarm.message) : hash);
	for (uint32_t i; hash_index_next(&grouper->index, &probe, &i);) {
		find_nodes(groups->nodes, sample, &grouper->path);
		size_t bytes = grouper->path.len * sizeof(path_step);
		find_nodes(groups->nodes, groups->groups.items[i].sample, &grouper->known_path);
		if (groups->groups.items[i].alarm.key == alarm.key &&
		    groups->groups.items[i].alarm.message == alarm.message &&
		    grouper->known_path.len == grouper->path.len &&
		    (bytes == 0 ||
		     memcmp(grouper->known_path.items, grouper->path.items, bytes) == 0))
			return i;
	}
	hash_index_insert(&grouper->index, &probe, (uint32_t)groups->groups.len);
	vec_push(&groups->groups, {.sample = sample, .alarm = alarm, .is_idle = true});
	return (uint32_t)groups->groups.len - 1;
}

static int64_t size_now(const struct stack_group *group)
{
	return group->sum + group->base;
}

// The groups that may be spellings of one stack.
struct family {
	uint32_t head; // The largest in the sources.
	bool has_base, has_shared_stack;
};

// Returns 0 if no frame is in all spellings.
static uint64_t hash_family(const struct stack_group *group, const path_vec *path,
			    const uint64_t *keys)
{
	uint64_t hash = 0;
	vec_for_each (node, path)
		hash = keys[*node] ? hash_mix(hash ^ group->alarm.message, keys[*node]) : hash;
	return hash;
}

// A family becomes one group if both sides have some of it, but never in the same spelling.
static void join_spellings(struct stack_groups *groups, uint32_t *group_of)
{
	AUTO_FREE uint64_t *keys = go_spelling_keys(groups->nodes, groups->column);
	if (!keys)
		return;
	struct stack_group *items = groups->groups.items;
	AUTO_FREE struct family *families = NEW_ARRAY(struct family, groups->groups.len);
	AUTO_FREE uint32_t *family_of = memory_no_indexes(groups->groups.len);
	CLEANUP(number_map_deinit) struct number_map known = {0};
	CLEANUP(vec_deinit) path_vec path = {0};
	for (uint32_t i = 0; i < groups->groups.len; i++) {
		find_nodes(groups->nodes, items[i].sample, &path);
		uint64_t hash = hash_family(&items[i], &path, keys);
		family_of[i] = hash ? number_map_intern(&known, hash, i) : i;
		struct family *family = &families[family_of[i]];
		if (family_of[i] == i || size_now(&items[i]) > size_now(&items[family->head]))
			family->head = i;
		family->has_base |= items[i].base != 0;
		family->has_shared_stack |= items[i].base && size_now(&items[i]);
	}
	AUTO_FREE uint32_t *joined = memory_no_indexes(groups->groups.len);
	for (uint32_t i = 0; i < groups->groups.len; i++) {
		const struct family *family = &families[family_of[i]];
		struct stack_group *head = &items[family->head];
		bool is_split = family->has_base && size_now(head) && !family->has_shared_stack;
		joined[i] = is_split ? family->head : i;
		if (joined[i] == i)
			continue;
		head->sum += items[i].sum;
		head->base += items[i].base;
		head->member_count += items[i].member_count;
		items[i] = (struct stack_group){0};
	}
	for (size_t i = 0; i < groups->nodes->profile->samples.len; i++)
		if (group_of[i] != NO_INDEX)
			group_of[i] = joined[group_of[i]];
}

static void list_members(struct stack_groups *groups, const uint32_t *group_of, size_t sample_count)
{
	vec_for_each (group, &groups->groups) {
		group->first_member = (uint32_t)groups->members.len;
		vec_reserve(&groups->members, group->member_count);
		groups->members.len += group->member_count;
		group->member_count = 0;
	}
	for (uint32_t sample = 0; sample < sample_count; sample++) {
		if (group_of[sample] == NO_INDEX)
			continue;
		struct stack_group *group = &groups->groups.items[group_of[sample]];
		groups->members.items[group->first_member + group->member_count++] = sample;
	}
}

// What has shrunk stays at the very end.
static uint64_t most_urgent_first(const void *item, UNUSED void *context)
{
	const struct stack_group *group = item;
	if (group->sum < 0)
		return 5;
	if (group->alarm.key)
		return group->alarm.key == alarm_keys[DEADLOCK];
	return group->is_at_lock ? 2 : group->is_idle ? 4 : 3;
}

static uint64_t largest_first(const void *group, UNUSED void *context)
{
	return sort_descending(sort_signed(((const struct stack_group *)group)->sum));
}

void stack_groups_init(struct stack_groups *groups, struct node_table *nodes, size_t column)
{
	const struct profile *profile = nodes->profile;
	*groups = (struct stack_groups){nodes, column, .marks = labels_find_marks(profile)};
	// The label sets outlast the filters, which may have left nothing of the base.
	groups->is_diff = labels_have_mark(profile, MARK_BASE);
	wait_graph_init(&groups->waits, nodes, column);
	AUTO_FREE uint32_t *hashes = path_hashes_create(nodes);
	struct grouper grouper = {.hashes = hashes,
				  .idle_key = strtab_find(profile->strings, SPAN("idle"))};
	for (size_t i = 0; i < ARRAY_LEN(alarm_keys); i++)
		grouper.alarm_keys[i] = strtab_find(profile->strings, span_of(alarm_keys[i]));
	AUTO_FREE uint32_t *group_of = memory_no_indexes(profile->samples.len);
	hash_index_reserve(&grouper.index, profile->samples.len);
	vec_reserve(&groups->groups, profile->samples.len);
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		if (i + SAMPLES_AHEAD < profile->samples.len)
			hash_index_prefetch(&grouper.index, hashes[i + SAMPLES_AHEAD]);
		int64_t value = profile_values(profile, i)[column];
		if (value == 0)
			continue;
		group_of[i] = find_group(groups, &grouper, i);
		struct stack_group *group = &groups->groups.items[group_of[i]];
		group->member_count++;
		group->is_idle = group->is_idle &&
				 labels_find_text(labels_of_sample(profile, i), grouper.idle_key);
		group->is_at_lock |= !groups->is_diff && groups->waits.is_at_lock &&
				     groups->waits.is_at_lock[profile->samples.items[i].label_set];
		group->sum += value;
		group->base -= is_base(groups, i) ? value : 0;
	}
	hash_index_deinit(&grouper.index);
	vec_deinit(&grouper.path);
	vec_deinit(&grouper.known_path);
	if (groups->is_diff)
		join_spellings(groups, group_of);
	list_members(groups, group_of, profile->samples.len);

	size_t kept = 0;
	vec_for_each (group, &groups->groups) {
		groups->has_shared_stack |= group->base && size_now(group);
		groups->crash_count += group->sum > 0 && most_urgent_first(group, NULL) == 0;
		if (group->sum)
			groups->groups.items[kept++] = *group;
	}
	groups->groups.len = kept;
	// Ties stay in the order of their first samples.
	vec_sort_by(&groups->groups, NULL, {.number = most_urgent_first},
		    {.number = largest_first});
}

void stack_groups_deinit(struct stack_groups *groups)
{
	vec_deinit(&groups->groups);
	vec_deinit(&groups->members);
	free(groups->marks);
	wait_graph_deinit(&groups->waits);
	*groups = (struct stack_groups){0};
}

// The samples that describe a group, or all. Whether they are the base's is the result.
static bool choose_members(const struct stack_groups *groups, const struct stack_group *group,
			   index_vec *members_out)
{
	*members_out = (index_vec){groups->members.items, groups->members.len};
	if (group)
		*members_out =
			(index_vec){members_out->items + group->first_member, group->member_count};
	return group && size_now(group) == 0;
}

static uint64_t commonest_first(const void *tally, UNUSED void *strings)
{
	return sort_descending(sort_signed(((const struct tally *)tally)->sum));
}

static struct span text_of(const void *tally, void *strings)
{
	return strtab_text(strings, ((const struct tally *)tally)->text);
}

tally_vec stack_groups_tally(const struct stack_groups *groups, const struct stack_group *group,
			     const char *key_text)
{
	const struct profile *profile = groups->nodes->profile;
	str_id key = strtab_find(profile->strings, span_of(key_text));
	index_vec members;
	bool wants_base = choose_members(groups, group, &members);

	tally_vec tallies = {0};
	CLEANUP(number_map_deinit) struct number_map known = {0};
	vec_for_each (sample, &members) {
		const struct label *label =
			labels_find_text(labels_of_sample(profile, *sample), key);
		if (!label || is_base(groups, *sample) != wants_base)
			continue;
		uint32_t index = number_map_intern(&known, label->text, (uint32_t)tallies.len);
		if (index == tallies.len)
			vec_push(&tallies, {label->text});
		int64_t value = profile_values(profile, *sample)[groups->column];
		tallies.items[index].sum += wants_base ? -value : value;
	}
	vec_sort_by(&tallies, profile->strings, {.number = commonest_first}, {.text = text_of});
	return tallies;
}

size_t stack_groups_count_threads(const struct stack_groups *groups,
				  const struct stack_group *group)
{
	const struct profile *profile = groups->nodes->profile;
	str_id tid_key = strtab_find(profile->strings, SPAN("tid"));
	index_vec members;
	bool wants_base = choose_members(groups, group, &members);
	CLEANUP(number_map_deinit) struct number_map threads = {0};
	vec_for_each (sample, &members) {
		const struct label *tid =
			labels_find_number(labels_of_sample(profile, *sample), tid_key);
		if (is_base(groups, *sample) != wants_base)
			continue;
		if (!tid || groups->waits.counts_threads)
			return 0;
		number_map_intern(&threads, (uint64_t)tid->number, 0);
	}
	return threads.count;
}

bool stack_groups_wait(const struct stack_groups *groups, const struct stack_group *group,
		       int64_t *shortest_out, int64_t *longest_out)
{
	const struct profile *profile = groups->nodes->profile;
	str_id key = strtab_find(profile->strings, SPAN("wait"));
	index_vec members;
	bool wants_base = choose_members(groups, group, &members), has_wait = false;
	*shortest_out = INT64_MAX;
	*longest_out = 0;
	vec_for_each (sample, &members) {
		if (is_base(groups, *sample) != wants_base)
			continue;
		const struct label *label =
			labels_find_number(labels_of_sample(profile, *sample), key);
		struct span unit = profile_text(profile, label ? label->unit : 0);
		int64_t seconds = 0;
		if (label && units_are_convertible(unit, SPAN("s"))) {
			has_wait = true;
			seconds = number_truncate(
				scale_apply(scale_between(unit, SPAN("s")), label->number).number);
		}
		*shortest_out = MIN(*shortest_out, seconds);
		*longest_out = MAX(*longest_out, seconds);
	}
	return has_wait;
}

struct repeat stack_groups_find_repeat(const path_vec *path, size_t last, size_t printed)
{
	enum { MAX_CYCLE_FRAMES = 8, MIN_REPEATED_FRAMES = 2 * MAX_CYCLE_FRAMES };
	if (last < MIN_REPEATED_FRAMES)
		return (struct repeat){0};
	const path_step *steps = path->items;
	for (size_t frames = 1; frames <= MIN(MAX_CYCLE_FRAMES, printed); frames++) {
		size_t i = last;
		while (i && step_node(steps[i - 1]) == step_node(steps[i - 1 + frames]))
			i--;
		if (last - i >= MIN_REPEATED_FRAMES)
			return (struct repeat){frames, (last - i) / frames};
	}
	return (struct repeat){0};
}
