#include "report/text/diagnosis.h"

#include "analysis/names/short_paths.h"
#include "base/output.h"
#include "base/path.h"

#define PLACE_INDENT "      "

enum { MAX_HOLDERS_LISTED = 10 };

static void add_frame(struct buffer *out, const struct node_table *nodes, const char *heading,
		      uint32_t index)
{
	if (index == NO_INDEX)
		return;
	const struct node *node = &nodes->nodes.items[index];
	struct span file = profile_text(nodes->profile, node->file);
	struct node_name_style style = {
		.separator = "  ",
		.function = short_function_without_path(
			short_function(profile_text(nodes->profile, node->name))),
		.file = file.len ? path_base(file) : file,
		.object = path_base(profile_text(nodes->profile, node->object)),
	};
	buffer_add_string(out, heading);
	node_add_name(out, node, &style);
}

// Ends the line, and says on the next where the thread is.
static void add_place(struct buffer *out, const struct node_table *nodes,
		      const struct waiting_thread *thread)
{
	output_set_style(out, STYLE_OWN_CODE);
	add_frame(out, nodes,
		  thread->was_elsewhere ? "\n" PLACE_INDENT "mostly in " : "\n" PLACE_INDENT "in ",
		  thread->frame);
	output_set_style(out, STYLE_PLAIN);
	add_frame(out, nodes, ", from ", thread->caller);
	buffer_add_char(out, '\n');
}

static void add_lock(struct buffer *out, const struct profile *view, str_id lock)
{
	output_set_style(out, STYLE_STRONG);
	buffer_add(out, lock ? profile_text(view, lock) : SPAN("a lock"));
	output_set_style(out, STYLE_PLAIN);
}

static void add_deadlock(struct buffer *out, const struct node_table *nodes,
			 const struct wait_graph *graph, const struct deadlock *deadlock)
{
	size_t count = deadlock->step_count;
	buffer_add_char(out, '\n');
	output_set_style(out, STYLE_ALARM);
	buffer_printf(out, "Deadlock of %zu %s:", count, count == 1 ? "thread" : "threads");
	output_set_style(out, STYLE_PLAIN);
	buffer_add_char(out, '\n');
	for (size_t i = 0; i < count; i++) {
		const struct deadlock_step *step = deadlock_step_at(graph, deadlock, i);
		buffer_add_string(out, "  ");
		waiting_thread_add_name(out, nodes->profile, &step->thread);
		buffer_add_string(out, " waits for ");
		add_lock(out, nodes->profile, step->lock);
		buffer_add_string(out, count == 1 ? ", held by itself" : ", held by ");
		if (count > 1)
			waiting_thread_add_name(out, nodes->profile,
						&deadlock_step_at(graph, deadlock, i + 1)->thread);
		add_place(out, nodes, &step->thread);
	}
}

static void add_holder(struct buffer *out, struct report *report, const struct node_table *nodes,
		       const struct wait_graph *graph, const struct lock_holder *holder)
{
	bool is_one = holder->waiter_count == 1;
	buffer_printf(out, "  %zu %s ", holder->waiter_count, is_one ? "thread" : "threads");
	if (graph->counts_threads) {
		buffer_add_string(out, is_one ? "waits" : "wait");
	} else {
		buffer_add_string(out, "waited ");
		buffer_add(out, report_value(report, holder->sum));
		if (span_is(report->sample_unit, "count"))
			buffer_printf(out, " %.*s", SPAN_ARG(report->sample_type));
	}
	buffer_add_string(out, " for ");
	add_lock(out, nodes->profile, holder->lock);
	if (holder->lock_count > 1)
		buffer_printf(out, " and %zu more", holder->lock_count - 1);
	buffer_add_string(out, ", held by ");
	waiting_thread_add_name(out, nodes->profile, &holder->thread);
	add_place(out, nodes, &holder->thread);
}

void diagnosis_add(struct buffer *out, struct report *report, const struct node_table *nodes,
		   const struct wait_graph *graph)
{
	vec_for_each (deadlock, &graph->deadlocks)
		add_deadlock(out, nodes, graph, deadlock);
	size_t count = graph->holders.len;
	buffer_add_string(out, count ? "\nHolders:\n" : "");
	for (size_t i = 0; i < MIN(count, MAX_HOLDERS_LISTED); i++)
		add_holder(out, report, nodes, graph, &graph->holders.items[i]);
	if (count > MAX_HOLDERS_LISTED)
		buffer_printf(out, "  and %zu more, which -tags lists\n",
			      count - MAX_HOLDERS_LISTED);
}

bool diagnosis_is_place(struct span line)
{
	return span_starts_with(line, PLACE_INDENT);
}

index_vec diagnosis_places(const struct wait_graph *graph)
{
	index_vec frames = {0};
	vec_for_each (step, &graph->steps)
		if (step->thread.frame != NO_INDEX)
			vec_push(&frames, step->thread.frame);
	vec_for_each (holder, &graph->holders)
		if (holder->thread.frame != NO_INDEX)
			vec_push(&frames, holder->thread.frame);
	return frames;
}
