#include "report/annotate/weblist.h"

#include <inttypes.h>

#include "base/path.h"
#include "codec/xml.h"
#include "report/annotate/code_listing.h"
#include "report/annotate/source_listing.h"
#include "report/legend.h"

enum { MAX_DISASSEMBLED = 200, HEAT_STEPS = 4 };

static const char page_start[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<style>\n"
	":root { color-scheme: light dark }\n"
	"body { font: 13px/1.5 ui-monospace, monospace; margin: 1em 2em; tab-size: 4 }\n"
	"h1, h2 { font: bold 16px/1.4 system-ui, sans-serif; margin: 1.5em 0 0 }\n"
	"h2 { border-top: 1px solid #8886; padding-top: .8em; overflow-wrap: anywhere }\n"
	"p { margin: .2em 0 .8em; white-space: pre-wrap }\n"
	".row { display: flex; white-space: pre; min-width: max-content }\n"
	".row > span { flex: none; width: 10ch; padding-right: 2ch; text-align: right }\n"
	".row > code { font: inherit; min-width: 60ch; padding-right: 2ch }\n"
	".row > .at, .row > i, .titles { color: #888; font-style: normal }\n"
	"summary { cursor: pointer }\n"
	"summary > .at::before { content: '+ ' }\n"
	"[open] > summary > .at::before { content: '- ' }\n"
	"summary:hover { outline: 1px solid #8886 }\n"
	".code { background: #8882 }\n"
	"details > .code code { padding-left: 4ch }\n"
	".jump { border-top: 1px dotted #888 }\n"
	".problem { color: #d9480f }\n"
	".heat1 { background: #f8701814 } .heat2 { background: #f8701830 }\n"
	".heat3 { background: #f8701850 } .heat4 { background: #f8701878 }\n"
	"</style>\n";

// An instruction under one of the source lines that it came from.
struct link {
	const struct code_instruction *instruction;
	const struct code_place *place;
	uint32_t routine; // In the code listing.
};

struct page {
	struct report *report;
	struct buffer *out;
	struct source_listing source;
	struct code_listing code;
	VEC(struct link) links; // By line, then as in the code listing.
	bool *is_linked;	// By routine of the code listing.
};

static void page_deinit(struct page *page)
{
	source_listing_deinit(&page->source);
	code_listing_deinit(&page->code);
	vec_deinit(&page->links);
	free(page->is_linked);
}

static int compare_links(const void *left, const void *right, UNUSED void *context)
{
	const struct link *a = left, *b = right;
	int order = COMPARE(a->place->line, b->place->line);
	order = order ? order : COMPARE(a->routine, b->routine);
	order = order ? order : COMPARE(a->instruction, b->instruction);
	return order ? order : COMPARE(a->place, b->place);
}

static void make_links(struct page *page)
{
	page->is_linked = NEW_ARRAY(bool, page->code.routines.len);
	for (uint32_t i = 0; i < page->code.routines.len; i++)
		vec_for_each (instruction, &page->code.routines.items[i].instructions)
			for (size_t k = 0; k < instruction->place_count; k++)
				vec_push(&page->links,
					 (struct link){instruction, &instruction->places[k], i});
	vec_sort(&page->links, compare_links, NULL);
}

static size_t first_link(const struct page *page, int64_t line)
{
	size_t low = 0, high = page->links.len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (page->links.items[middle].place->line < line)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

// The binary and the profile can spell a name differently, so it is enough that the code is not
// that of another function which the profile knows, such as a closure on the same line.
static bool belongs_to(const struct page *page, const struct code_place *place,
		       const struct source_routine *routine)
{
	return routine->found_at && span_equal(path_base(place->file), path_base(routine->file)) &&
	       (span_equal(place->function, routine->function) ||
		strtab_find(page->report->view->strings, place->function) == NO_INDEX);
}

static void add_element(struct page *page, const char *opening, struct span text,
			const char *closing)
{
	buffer_add_string(page->out, opening);
	xml_add_escaped(page->out, text);
	buffer_add_string(page->out, closing);
}

// Opens a row, shaded by its share of `whole`, and adds its values.
static void start_row(struct page *page, const char *tag, const char *classes,
		      const struct tally *tally, int64_t whole)
{
	int64_t flat = weight_value(tally->flat), cum = weight_value(tally->cum);
	double share = (double)magnitude(cum) / (double)MAX(magnitude(whole), 1);
	int heat = cum ? 1 + (int)MIN(share * 2 * HEAT_STEPS, HEAT_STEPS - 1) : 0;
	buffer_printf(page->out, "<%s class=\"row heat%d%s\">", tag, heat, classes);
	add_element(page, "<span>", listing_value(page->report, flat), "</span>");
	add_element(page, "<span>", listing_value(page->report, cum), "</span>");
}

// Beside it stand its places inside `outer`, the outermost first.
static void add_instruction(struct page *page, const struct code_instruction *instruction,
			    const struct code_place *outer, bool follows_gap, int64_t whole)
{
	start_row(page, "div", follows_gap ? " jump" : "", &instruction->tally, whole);
	buffer_printf(page->out, "<span class=\"at\">%" PRIx64 "</span>", instruction->address);
	add_element(page, "<code>", instruction->text, "</code>");
	size_t count = outer ? (size_t)(outer - instruction->places) : instruction->place_count;
	for (size_t i = count; i--;) {
		const struct code_place *place = &instruction->places[i];
		if (!place->file.len)
			continue;
		add_element(page, i + 1 < count ? "<i> &gt; " : "<i>", place->function, " ");
		xml_add_escaped(page->out, path_base(place->file));
		buffer_printf(page->out, ":%" PRIu32 "</i>", place->line);
	}
	buffer_add_string(page->out, "</div>\n");
}

static void add_line(struct page *page, const struct source_routine *routine,
		     const struct source_line *line)
{
	CLEANUP(vec_deinit) VEC(struct link) links = {0};
	for (size_t i = first_link(page, line->number);
	     i < page->links.len && page->links.items[i].place->line == line->number; i++) {
		struct link link = page->links.items[i];
		if (belongs_to(page, link.place, routine) &&
		    !(links.len && vec_last(&links).instruction == link.instruction))
			vec_push(&links, link);
	}
	int64_t whole = weight_value(routine->tally.cum);
	buffer_add_string(page->out, links.len ? "<details>" : "");
	start_row(page, links.len ? "summary" : "div", "", &line->tally, whole);
	buffer_printf(page->out, "<span class=\"at\">%" PRId64 "</span>", line->number);
	add_element(page, "<code>", line->text, "</code>");
	buffer_add_string(page->out, links.len ? "</summary><div class=\"code\">\n" : "</div>\n");
	vec_for_each (link, &links) {
		bool follows_gap =
			link > links.items && link[-1].instruction + 1 != link->instruction;
		add_instruction(page, link->instruction, link->place, follows_gap, whole);
		page->is_linked[link->routine] = true;
	}
	buffer_add_string(page->out, links.len ? "</div></details>\n" : "");
}

static void add_heading(struct page *page, struct span function, struct span file,
			const struct tally *tally)
{
	struct report *report = page->report;
	int64_t cum = weight_value(tally->cum);
	add_element(page, "<h2>", function, "</h2>\n");
	add_element(page, "<p>", file, file.len ? "\n" : "");
	add_element(page, "", report_value(report, weight_value(tally->flat)), " flat, ");
	add_element(page, "", report_value(report, cum), " cum, ");
	buffer_printf(page->out, "%s of the total</p>\n",
		      number_percentage(cum, report->total).text);
}

static void add_problem(struct page *page, const char *text)
{
	add_element(page, "<p class=\"problem\">", span_of(text), "</p>\n");
}

static void add_titles(struct page *page, const char *third)
{
	buffer_printf(page->out,
		      "<div class=\"row titles\"><span>flat</span><span>cum</span>"
		      "<span>%s</span></div>\n",
		      third);
}

static int compare_by_weight(const void *left, const void *right, UNUSED void *context)
{
	const struct source_routine *a = left, *b = right;
	int order = tally_compare(&a->tally, &b->tally);
	order = order ? order : span_compare(a->function, b->function);
	return order ? order : span_compare(a->file, b->file);
}

static void add_index(struct page *page)
{
	add_titles(page, "");
	for (size_t i = 0; i < page->source.routines.len; i++) {
		const struct source_routine *routine = &page->source.routines.items[i];
		start_row(page, "div", "", &routine->tally, page->report->total);
		buffer_printf(page->out, "<a href=\"#f%zu\">", i);
		add_element(page, "", routine->function, "</a></div>\n");
	}
}

static void add_source_routines(struct page *page)
{
	vec_sort(&page->source.routines, compare_by_weight, NULL);
	if (page->source.routines.len > 1)
		add_index(page);
	for (size_t i = 0; i < page->source.routines.len; i++) {
		const struct source_routine *routine = &page->source.routines.items[i];
		buffer_printf(page->out, "<section id=\"f%zu\">", i);
		add_heading(page, routine->function,
			    routine->found_at ? span_of(routine->found_at) : routine->file,
			    &routine->tally);
		if (!routine->found_at)
			add_problem(page, routine->problem ? routine->problem
							   : "The profile names no source file.");
		add_titles(page, "line");
		vec_for_each (line, &routine->lines)
			add_line(page, routine, line);
		buffer_add_string(page->out, "</section>\n");
	}
}

// Code that no source line leads to, for want of the source or of DWARF.
static void add_unlinked_code(struct page *page)
{
	for (size_t i = 0; i < page->code.routines.len; i++) {
		const struct code_routine *routine = &page->code.routines.items[i];
		if (page->is_linked[i])
			continue;
		buffer_add_string(page->out, "<section>");
		add_heading(page, routine->function, routine->binary, &routine->tally);
		add_titles(page, "address");
		vec_for_each (instruction, &routine->instructions)
			add_instruction(page, instruction, NULL, false,
					weight_value(routine->tally.cum));
		buffer_add_string(page->out, "</section>\n");
	}
}

static void add_top(struct page *page, const struct error *code_problem)
{
	struct span pattern = span_of(page->report->pattern_text);
	buffer_add_string(page->out, page_start);
	add_element(page, "<title>", pattern, " - stacktop</title></head><body>\n");
	add_element(page, "<h1>Functions that match ", pattern, "</h1>\n");
	CLEANUP(buffer_deinit) struct buffer legend = {0};
	legend_add_profile(page->report, &legend);
	legend_add_filters(page->report, &legend);
	listing_add_total(page->report, &legend);
	buffer_add_string(page->out, "<p>");
	struct span rest = buffer_span(&legend);
	for (struct span line; span_next_line(&rest, &line);)
		add_element(page, "", line, "\n");
	buffer_add_string(page->out, "</p>\n");

	if (code_problem)
		add_problem(page, error_message(code_problem));
	else if (page->code.left_out)
		buffer_printf(page->out,
			      "<p class=\"problem\">Only the %d heaviest functions have their "
			      "instructions; a narrower pattern gives the others.</p>\n",
			      MAX_DISASSEMBLED);
}

struct error *weblist_write(struct report *report, struct buffer *out)
{
	CLEANUP(page_deinit) struct page page = {report, out};
	struct code_choice choice = {MATCH_FUNCTIONS_AND_FILES, true, MAX_DISASSEMBLED};
	CLEANUP(error_destroyp)
	struct error *no_source = source_listing_init(&page.source, report, choice.match);
	CLEANUP(error_destroyp)
	struct error *no_code = code_listing_init(&page.code, report, choice);
	if (no_source && no_code)
		return TAKE(no_source);
	if (no_code)
		diag_warn(report->diag, "%s", error_message(no_code));

	make_links(&page);
	add_top(&page, no_code);
	add_source_routines(&page);
	add_unlinked_code(&page);
	buffer_add_string(out, "</body></html>\n");
	return NULL;
}
