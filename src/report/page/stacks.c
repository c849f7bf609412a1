#include "analysis/search.h"
#include "analysis/stacks/stack_groups.h"
#include "report/page/parts.h"

enum { MAX_TALLIES = 6, MAX_HOLDERS = 10 };

static void write_tallies(struct page *page, const struct stack_groups *groups,
			  const struct stack_group *group)
{
	static const char *const keys[] = {"state",  "created_by", "created_at",
					   "thread", "lock",	   "holder"};
	struct json_writer *json = &page->json;
	json_write_open(json_write_key(json, "labels"), '[');
	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		CLEANUP(vec_deinit) tally_vec tallies = stack_groups_tally(groups, group, keys[i]);
		if (tallies.len == 0)
			continue;
		json_write_open(json, '{');
		json_write_text(json_write_key(json, "key"), span_of(keys[i]));
		json_write_integer(json_write_key(json, "count"), (int64_t)tallies.len);
		json_write_open(json_write_key(json, "values"), '[');
		tallies.len = MIN(tallies.len, MAX_TALLIES);
		vec_for_each (tally, &tallies)
			page_write_label_value(page, tally->text, tally->sum, SPAN(""));
		json_write_close(json, ']');
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
}

// The leaf first, each as [function, is the first of the program's own, matches the search].
// One that ends a cycle also has the cycle's length, and how many more times it comes.
static void write_frames(struct page *page, const path_vec *path, const bool *matches)
{
	struct json_writer *json = &page->json;
	size_t own = path->len ? node_table_first_own_frame(&page->nodes, path) : 0;
	json_write_open(json_write_key(json, "frames"), '[');
	for (size_t i = path->len, in_a_row = 1; i--; in_a_row++) {
		uint32_t node = step_node(path->items[i]);
		json_write_open(json, '[');
		page_mention(page, node);
		json_write_bool(json, i == own);
		json_write_bool(json, matches && matches[node]);
		struct repeat repeat = stack_groups_find_repeat(path, i, in_a_row);
		if (repeat.times) {
			json_write_integer(json, (int64_t)repeat.frames);
			json_write_integer(json, (int64_t)repeat.times);
			i -= repeat.frames * repeat.times;
			in_a_row = 0;
		}
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
}

static void write_group(struct page *page, const struct stack_groups *groups,
			const struct stack_group *group, const path_vec *path, const bool *matches)
{
	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "value"), group->sum);
	json_write_integer(json_write_key(json, "base"), group->base);
	json_write_text(json_write_key(json, "alarm"), span_of(group->alarm.key));
	json_write_bool(json_write_key(json, "isIdle"), group->is_idle);
	json_write_integer(json_write_key(json, "threads"),
			   (int64_t)stack_groups_count_threads(groups, group));
	json_write_text(json_write_key(json, "message"),
			profile_text(page->nodes.profile, group->alarm.message));
	write_tallies(page, groups, group);

	int64_t wait[2];
	json_write_open(json_write_key(json, "wait"), '[');
	if (stack_groups_wait(groups, group, &wait[0], &wait[1]))
		page_write_integers(page, wait, ARRAY_LEN(wait));
	json_write_close(json, ']');

	write_frames(page, path, matches);
	json_write_close(json, '}');
}

// Opens an object.
static void write_thread(struct page *page, const struct waiting_thread *thread, str_id lock)
{
	struct json_writer *json = &page->json;
	CLEANUP(buffer_deinit) struct buffer name = {0};
	waiting_thread_add_name(&name, page->nodes.profile, thread);
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "thread"), buffer_span(&name));
	json_write_text(json_write_key(json, "lock"), profile_text(page->nodes.profile, lock));
	json_write_open(json_write_key(json, "frames"), '[');
	if (thread->frame != NO_INDEX)
		page_mention(page, thread->frame);
	if (thread->caller != NO_INDEX)
		page_mention(page, thread->caller);
	json_write_close(json, ']');
}

static void write_diagnosis(struct page *page, const struct wait_graph *graph)
{
	struct json_writer *json = &page->json;
	json_write_bool(json_write_key(json, "countsThreads"), graph->counts_threads);
	json_write_open(json_write_key(json, "deadlocks"), '[');
	vec_for_each (deadlock, &graph->deadlocks) {
		json_write_open(json, '[');
		for (size_t i = 0; i < deadlock->step_count; i++) {
			const struct deadlock_step *step = deadlock_step_at(graph, deadlock, i);
			write_thread(page, &step->thread, step->lock);
			json_write_close(json, '}');
		}
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "holderCount"), (int64_t)graph->holders.len);
	json_write_open(json_write_key(json, "holders"), '[');
	for (size_t i = 0; i < MIN(graph->holders.len, MAX_HOLDERS); i++) {
		const struct lock_holder *holder = &graph->holders.items[i];
		write_thread(page, &holder->thread, holder->lock);
		json_write_integer(json_write_key(json, "locks"), (int64_t)holder->lock_count);
		json_write_integer(json_write_key(json, "waiters"), (int64_t)holder->waiter_count);
		json_write_integer(json_write_key(json, "value"), holder->sum);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
}

struct error *page_write_stacks(struct page *page, const char *text, size_t max_groups)
{
	const struct report *report = page->report;
	if (report->measure.is_mean)
		return error_new("mean: stacks are shown with sums only");
	CLEANUP(search_deinit) struct search search = {0};
	if (*text)
		TRY(search_find(&search, &page->nodes, text));
	CLEANUP(stack_groups_deinit) struct stack_groups groups;
	stack_groups_init(&groups, &page->nodes, report->measure.column);

	struct json_writer *json = &page->json;
	CLEANUP(vec_deinit) path_vec path = {0};
	size_t count = 0;
	json_write_open(json, '{');
	write_diagnosis(page, &groups.waits);
	json_write_open(json_write_key(json, "groups"), '[');
	vec_for_each (group, &groups.groups) {
		if ((search.samples && !search.samples[group->sample]) ||
		    (report->settings.drop_negative && group->sum < 0) || count++ >= max_groups)
			continue;
		node_table_path(&page->nodes, &report->view->samples.items[group->sample], &path);
		write_group(page, &groups, group, &path, search.nodes);
	}
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "count"), (int64_t)count);
	json_write_close(json, '}');
	return NULL;
}
