#include "report/export/rows.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "codec/json_writer.h"
#include "report/text/top.h"

struct row {
	struct span name, function, file, inlining;
	int64_t flat, cum, line;
	uint64_t address;
};

typedef VEC(struct row) row_vec;

// The texts borrow from `result`.
static row_vec list_rows(const struct report_graph *result)
{
	const struct graph *graph = &result->graph;
	CLEANUP(adjacency_deinit) struct adjacency callers;
	adjacency_init(&callers, graph, INCOMING);
	row_vec rows = {0};
	vec_for_each (vertex, &graph->shown) {
		const struct node *node = graph_node(graph, *vertex);
		struct row row = {
			.name = graph_name(graph, *vertex),
			.function = profile_text(graph->profile, node->name),
			.file = profile_text(graph->profile, node->file),
			.inlining = span_of(top_inlining(graph, adjacency_of(&callers, *vertex))),
			.flat = weight_value(graph->vertices.items[*vertex].flat),
			.cum = weight_value(graph->vertices.items[*vertex].cum),
			.line = node->line,
			.address = node->address,
		};
		vec_push(&rows, row);
	}
	return rows;
}

static void write_json_row(struct json_writer *json, const struct row *row)
{
	json_write_line_break(json);
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "name"), row->name);
	json_write_integer(json_write_key(json, "flat"), row->flat);
	json_write_integer(json_write_key(json, "cum"), row->cum);
	json_write_text(json_write_key(json, "function"), row->function);
	json_write_text(json_write_key(json, "file"), row->file);
	json_write_integer(json_write_key(json, "line"), row->line);
	// As text, since most readers of JSON lose the digits beyond 53 bits.
	AUTO_FREE char *address = row->address ? memory_printf("0x%" PRIx64, row->address) : NULL;
	json_write_text(json_write_key(json, "address"), span_of(address));
	json_write_text(json_write_key(json, "inlining"), row->inlining);
	json_write_close(json, '}');
}

struct error *rows_write_json(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_TEXT);
	CLEANUP(vec_deinit) row_vec rows = list_rows(&result);

	struct json_writer json = {.out = out};
	json_write_open(&json, '{');
	json_write_text(json_write_key(&json, "sample_type"), report->sample_type);
	json_write_text(json_write_key(&json, "unit"), report->sample_unit);
	json_write_integer(json_write_key(&json, "total"), report->total);
	json_write_integer(json_write_key(&json, "duration_nanos"), report->view->duration_nanos);
	size_t all = result.trimmed.candidates + result.trimmed.dropped_vertices;
	json_write_integer(json_write_key(&json, "rows_left_out"), (int64_t)(all - rows.len));
	json_write_open(json_write_key(&json, "rows"), '[');
	vec_for_each (row, &rows)
		write_json_row(&json, row);
	json_write_line_break(&json);
	json_write_close(&json, ']');
	json_write_close(&json, '}');
	buffer_add_char(out, '\n');
	return NULL;
}

static bool is_formula(struct span text)
{
	struct span start = span_trim_left(text);
	return start.len && (start.data[0] == '=' || start.data[0] == '+' || start.data[0] == '-' ||
			     start.data[0] == '@' || text.data[0] == '\t');
}

// Quoted as RFC 4180 says. An apostrophe keeps a spreadsheet from running it.
static void add_text_cell(struct buffer *out, struct span text, const char *ending)
{
	CLEANUP(buffer_deinit) struct buffer cell = {0};
	buffer_add_string(&cell, is_formula(text) ? "'" : "");
	utf8_add_printable(&cell, text);
	// Some locales split at semicolons, which could start a formula in mid-name.
	bool is_quoted = strpbrk(buffer_string(&cell), "\",;\t\n");
	buffer_add_string(out, is_quoted ? "\"" : "");
	for (size_t i = 0; i < cell.len; i++)
		buffer_add_repeated(out, cell.data[i], cell.data[i] == '"' ? 2 : 1);
	buffer_add_string(out, is_quoted ? "\"" : "");
	buffer_add_string(out, ending);
}

struct error *rows_write_csv(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_TEXT);
	CLEANUP(vec_deinit) row_vec rows = list_rows(&result);

	buffer_add_string(out, "name,flat,cum,total,unit,function,file,line,address,inlining\r\n");
	vec_for_each (row, &rows) {
		add_text_cell(out, row->name, ",");
		buffer_printf(out, "%" PRId64 ",%" PRId64 ",%" PRId64 ",", row->flat, row->cum,
			      report->total);
		add_text_cell(out, report->sample_unit, ",");
		add_text_cell(out, row->function, ",");
		add_text_cell(out, row->file, ",");
		buffer_printf(out, "%" PRId64 ",%#.0" PRIx64 ",", row->line, row->address);
		add_text_cell(out, row->inlining, "\r\n");
	}
	return NULL;
}
