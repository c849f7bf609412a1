#include "report/export/callgrind.h"

#include <inttypes.h>

#include "analysis/graph/read_ahead.h"
#include "base/sort.h"
#include "report/graph/report_graph.h"

// The numbers that stand for the names of one kind.
struct abbreviations {
	uint32_t *numbers; // By str_id; 0 until it is spelled out.
	uint32_t count;
};

struct callgrind {
	struct report *report;
	const struct graph *graph;
	struct buffer *out;
	struct abbreviations objects, files, functions;
	str_id *callee_names; // By vertex.
	const struct node *previous;
};

// What is left of a vertex once its line and address are gone.
struct function_key {
	int64_t start_line;
	int64_t column; // pprof: it stays if there was neither.
	uint32_t parent;
	str_id object;
};

// A vertex with what is needed of it, so that a large graph is read from memory only once.
struct callee {
	uint32_t vertex, node, parent;
};

typedef VEC(struct callee) callee_vec;

static const struct node *node_of(const struct graph *graph, const struct callee *callee)
{
	return &graph->nodes->nodes.items[callee->node];
}

static uint64_t name_and_file(const void *callee, void *graph)
{
	const struct node *node = node_of(graph, callee);
	return number_pair(node->name, node->file);
}

static struct function_key function_key_of(const struct graph *graph, const struct callee *callee)
{
	const struct node *node = node_of(graph, callee);
	return (struct function_key){node->start_line,
				     node->address || node->line ? 0 : node->column, callee->parent,
				     node->object};
}

// Functions of one name and file, in different binaries or places of a tree, become "name [1/2]".
static void number_namesakes(struct profile *view, const struct graph *graph, callee_vec namesakes,
			     str_id *names)
{
	AUTO_FREE struct function_key *keys = NEW_ARRAY(struct function_key, namesakes.len);
	AUTO_FREE struct span *texts = NEW_ARRAY(struct span, namesakes.len);
	for (size_t i = 0; i < namesakes.len; i++) {
		keys[i] = function_key_of(graph, &namesakes.items[i]);
		texts[i] = (struct span){(char *)&keys[i], sizeof(keys[i])};
	}
	// The keys' ids count from 1, in order of first use.
	CLEANUP(strtab_destroyp) struct strtab *distinct = strtab_create(NULL);
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, namesakes.len);
	strtab_intern_all(distinct, texts, namesakes.len, numbers);
	size_t count = strtab_count(distinct) - 1;

	CLEANUP(arena_deinit) struct arena bytes = {0};
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (size_t i = 0; i < count; i++) {
		name.len = 0;
		buffer_add(&name, profile_text(view, node_of(graph, namesakes.items)->name));
		if (count > 1)
			buffer_printf(&name, " [%zu/%zu]", i + 1, count);
		texts[i] = arena_copy(&bytes, buffer_span(&name));
	}
	AUTO_FREE str_id *numbered = NEW_ARRAY(str_id, count);
	strtab_intern_all(view->strings, texts, count, numbered);
	for (size_t i = 0; i < namesakes.len; i++)
		names[namesakes.items[i].vertex] = numbered[numbers[i] - 1];
}

// By vertex. The caller frees the result.
static str_id *name_callees(struct profile *view, struct graph *graph)
{
	CLEANUP(vec_deinit) callee_vec order = {0};
	vec_reserve(&order, graph->shown.len);
	vec_for_each (vertex, &graph->shown)
		order.items[order.len++] =
			(struct callee){*vertex, graph->vertices.items[*vertex].node,
					graph->is_tree ? graph->parents.items[*vertex] : 0};
	vec_sort_by(&order, graph, {.number = name_and_file});
	str_id *names = NEW_ARRAY(str_id, graph->vertices.len);
	for (size_t first = 0, end; first < order.len; first = end) {
		struct callee *callee = &order.items[first];
		for (end = first + 1; end < order.len && name_and_file(&order.items[end], graph) ==
								 name_and_file(callee, graph);)
			end++;
		if (end - first > 1)
			number_namesakes(view, graph, (callee_vec){callee, end - first}, names);
		else
			names[callee->vertex] = node_of(graph, callee)->name;
	}
	return names;
}

// A name is spelled out once, and is its number from then on.
static void add_name(struct callgrind *writer, const char *field, struct abbreviations *known,
		     str_id name)
{
	buffer_add_string(writer->out, field);
	if (name) {
		bool is_new = known->numbers[name] == 0;
		if (is_new)
			known->numbers[name] = ++known->count;
		buffer_add_char(writer->out, '(');
		buffer_add_u64(writer->out, known->numbers[name]);
		buffer_add_char(writer->out, ')');
		if (is_new) {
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
		read_ahead_edges(graph, calls, (size_t)(index - calls.items));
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

static void read_ahead_callee_names(const struct callgrind *writer, const struct adjacency *callees,
				    size_t at)
{
	const struct graph *graph = writer->graph;
	str_id names[READ_AHEAD_ROWS];
	size_t count = 0;
	for (size_t i = at; i < MIN(at + READ_AHEAD_ROWS, graph->shown.len); i++) {
		struct edge_list calls = adjacency_of(callees, graph->shown.items[i]);
		if (calls.len)
			names[count++] =
				writer->callee_names[graph->edges.items[*calls.items].callee];
	}
	for (size_t i = 0; i < count; i++) {
		prefetch(&writer->functions.numbers[names[i]]);
		prefetch(profile_text(writer->report->view, names[i]).data);
	}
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
	size_t string_count = strtab_count(report->view->strings);
	AUTO_FREE uint32_t *objects = NEW_ARRAY(uint32_t, string_count);
	AUTO_FREE uint32_t *files = NEW_ARRAY(uint32_t, string_count);
	AUTO_FREE uint32_t *functions = NEW_ARRAY(uint32_t, string_count);
	struct callgrind writer = {report,  &result.graph, out,		{objects},
				   {files}, {functions},   callee_names};
	const index_vec *shown = &result.graph.shown;
	for (size_t i = 0; i < shown->len; i++) {
		read_ahead_vertices(&result.graph, shown, i, &callees);
		if (i % READ_AHEAD_ROWS == 0)
			read_ahead_callee_names(&writer, &callees, i);
		add_vertex(&writer, shown->items[i], adjacency_of(&callees, shown->items[i]));
	}
	return NULL;
}
