#include "report/callgrind.h"

#include <inttypes.h>

#include "report/report_graph.h"

struct callgrind {
	struct report *report;
	const struct graph *graph;
	struct buffer *out;
	// From str_id to the number that stands for it.
	struct number_map objects, files, functions;
	str_id *callee_names; // By vertex.
	const struct node *previous;
};

// Numbers the distinct keys of each group from 1, in order of first use.
struct numbering {
	struct strtab *keys;
	index_vec numbers; // By key, from the first that is not empty.
	struct number_map groups;
	index_vec counts; // By group.
};

// What is left of a vertex once its line and address are gone.
struct function_key {
	int64_t start_line;
	int64_t column; // pprof: it stays if there was neither.
	uint32_t parent;
	str_id name, file, object;
};

// Functions of one name and file, in different binaries or places of a tree, become "name [1/2]".
static str_id *name_callees(struct profile *view, const struct graph *graph)
{
	struct numbering seen = {.keys = strtab_create(NULL)};
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, graph->vertices.len);
	vec_for_each (vertex, &graph->shown) {
		const struct node *node = graph_node(graph, *vertex);
		struct function_key key = {node->start_line,
					   node->address || node->line ? 0 : node->column,
					   graph->is_tree ? graph->parents.items[*vertex] : 0,
					   node->name,
					   node->file,
					   node->object};
		size_t function =
			strtab_intern(seen.keys, (struct span){(char *)&key, sizeof(key)}) - 1;
		uint32_t group =
			number_map_intern(&seen.groups, number_pair(node->name, node->file),
					  (uint32_t)seen.counts.len);
		if (group == seen.counts.len)
			vec_push(&seen.counts, 0);
		if (function == seen.numbers.len)
			vec_push(&seen.numbers, ++seen.counts.items[group]);
		numbers[*vertex] = seen.numbers.items[function];
	}

	str_id *names = NEW_ARRAY(str_id, graph->vertices.len);
	CLEANUP(buffer_deinit) struct buffer name = {0};
	vec_for_each (vertex, &graph->shown) {
		const struct node *node = graph_node(graph, *vertex);
		uint32_t group = number_map_get(&seen.groups, number_pair(node->name, node->file));
		name.len = 0;
		buffer_add(&name, profile_text(view, node->name));
		if (seen.counts.items[group] > 1)
			buffer_printf(&name, " [%u/%u]", numbers[*vertex],
				      seen.counts.items[group]);
		names[*vertex] = profile_intern(view, buffer_span(&name));
	}
	strtab_destroy(seen.keys);
	vec_deinit(&seen.numbers);
	number_map_deinit(&seen.groups);
	vec_deinit(&seen.counts);
	return names;
}

// A name is spelled out once, and is its number from then on.
static void add_name(struct callgrind *writer, const char *field, struct number_map *known,
		     str_id name)
{
	buffer_add_string(writer->out, field);
	if (name) {
		uint32_t next = (uint32_t)known->count + 1;
		uint32_t number = number_map_intern(known, name, next);
		buffer_add_char(writer->out, '(');
		buffer_add_u64(writer->out, number);
		buffer_add_char(writer->out, ')');
		if (number == next) {
			buffer_add_char(writer->out, ' ');
			buffer_add(writer->out, profile_text(writer->report->view, name));
		}
	}
	buffer_add_char(writer->out, '\n');
}

// An address is given as the step from the last one, if that is shorter.
static void add_position(struct callgrind *writer, const struct node *node)
{
	struct buffer *out = writer->out;
	const struct node *previous = writer->previous;
	int64_t step = previous ? (int64_t)(node->address - previous->address) : 0;
	size_t hex_digit_count = 16 - (size_t)__builtin_clzll(node->address | 1) / 4;
	if (!previous || 1 + decimal_digit_count(magnitude(step)) >= 2 + hex_digit_count) {
		buffer_printf(out, "0x%" PRIx64, node->address);
	} else if (step) {
		buffer_add_char(out, step > 0 ? '+' : '-');
		buffer_add_u64(out, magnitude(step));
	} else {
		buffer_add_char(out, '*');
	}
	buffer_add_char(out, ' ');
	buffer_add_i64(out, node->line);
}

static void add_cost(struct callgrind *writer, int64_t value)
{
	buffer_add_char(writer->out, ' ');
	buffer_add_i64(writer->out,
		       number_truncate(scale_apply(writer->report->scale, value).number));
	buffer_add_char(writer->out, '\n');
}

static void add_vertex(struct callgrind *writer, uint32_t vertex, struct edge_list calls)
{
	const struct graph *graph = writer->graph;
	const struct node *node = graph_node(graph, vertex), *previous = writer->previous;
	if (!previous || previous->object != node->object || previous->file != node->file ||
	    previous->name != node->name) {
		add_name(writer, "\nob=", &writer->objects, node->object);
		add_name(writer, "fl=", &writer->files, node->file);
		add_name(writer, "fn=", &writer->functions, node->name);
	}
	add_position(writer, node);
	add_cost(writer, weight_value(graph->vertices.items[vertex].flat));

	vec_for_each (index, &calls) {
		const struct edge *edge = &graph->edges.items[*index];
		add_name(writer, "cfl=", &writer->files, graph_node(graph, edge->callee)->file);
		add_name(writer, "cfn=", &writer->functions, writer->callee_names[edge->callee]);
		buffer_add_string(writer->out, "calls=0 ");
		add_position(writer, graph_node(graph, edge->callee));
		buffer_add_string(writer->out, "\n* *");
		add_cost(writer, edge->weight.sum);
	}
	writer->previous = node;
}

struct error *callgrind_write(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_CALLGRIND);
	CLEANUP(adjacency_deinit) struct adjacency callees;
	adjacency_init(&callees, &result.graph, OUTGOING);

	buffer_add_string(out, "positions: instr line\nevents: ");
	buffer_add(out, report->sample_type);
	buffer_add_char(out, '(');
	buffer_add(out, report->output_unit);
	buffer_add_string(out, ")\n");

	AUTO_FREE str_id *callee_names = name_callees(report->view, &result.graph);
	struct callgrind writer = {report, &result.graph, out, .callee_names = callee_names};
	vec_for_each (vertex, &result.graph.shown)
		add_vertex(&writer, *vertex, adjacency_of(&callees, *vertex));
	number_map_deinit(&writer.objects);
	number_map_deinit(&writer.files);
	number_map_deinit(&writer.functions);
	return NULL;
}
