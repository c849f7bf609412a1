#include "report/export/topproto.h"

#include "format/pprof/proto.h"
#include "model/builder.h"
#include "report/graph/report_graph.h"

static int64_t in_output_unit(const struct report *report, struct weight weight)
{
	return number_truncate(scale_apply(report->scale, weight_value(weight)).number);
}

struct error *topproto_write(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_TEXT);
	const struct graph *graph = &result.graph;

	const struct profile *view = report->view;
	CLEANUP(profile_destroyp) struct profile *top = profile_create_sharing(view->strings);
	str_id unit = profile_intern(top, report->output_unit);
	vec_push(&top->sample_types, {profile_intern(top, SPAN("cum")), unit});
	vec_push(&top->sample_types, {profile_intern(top, SPAN("flat")), unit});
	top->time_nanos = view->time_nanos;
	top->duration_nanos = view->duration_nanos;
	top->period_type = view->period_type;
	top->period = view->period;

	CLEANUP(builder_deinit) struct builder builder = {.profile = top};
	vec_for_each (index, &graph->shown) {
		const struct node *node = graph_node(graph, *index);
		struct function function = {
			.name = node->name, .file = node->file, .start_line = node->start_line};
		struct line line = {builder_function(&builder, function), node->line, node->column};
		uint32_t location = profile_add_location(
			top, (struct location){.address = node->address, .mapping = NO_INDEX},
			&line, 1);

		const struct vertex *vertex = &graph->vertices.items[*index];
		int64_t values[] = {in_output_unit(report, vertex->cum),
				    in_output_unit(report, vertex->flat)};
		profile_add_sample(top, &location, 1, 0, values);
	}
	proto_write_gzip(top, out);
	return NULL;
}
