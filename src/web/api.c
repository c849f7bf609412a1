#include "web/api.h"

#include "report/graph/image.h"
#include "report/page/parts.h"
#include "report/registry.h"
#include "web/configs.h"
#include "web/overview.h"
#include "web/trees.h"

enum { MAX_ROWS = 50000, DEFAULT_STACKS = 100 };

static struct error *write_summary(struct page *page, UNUSED const struct visit *visit)
{
	page_write_summary(page, true);
	return NULL;
}

static struct error *write_tree(struct page *page, const struct visit *visit)
{
	CLEANUP(lease_endp) struct lease *tree = NULL;
	TRY(trees_get(visit, page, &tree));
	page_write_tree(page, tree->value);
	return NULL;
}

static struct error *write_thin_matches(struct page *page, const struct visit *visit)
{
	CLEANUP(lease_endp) struct lease *tree = NULL;
	TRY(trees_get(visit, page, &tree));
	return page_write_thin_matches(page, tree->value, query_get(visit->query, "q"));
}

static struct error *build_tree(struct page *page, const struct visit *visit)
{
	CLEANUP(lease_endp) struct lease *tree = NULL;
	return trees_get(visit, page, &tree);
}

static struct error *write_table(struct page *page, UNUSED const struct visit *visit)
{
	return page_write_table(page, MAX_ROWS);
}

static struct error *write_search(struct page *page, const struct visit *visit)
{
	return page_write_search(page, query_get(visit->query, "q"));
}

static struct error *write_peek(struct page *page, const struct visit *visit)
{
	return page_write_peek(
		page, (struct page_subject){visit_subject(visit), query_get(visit->query, "node")});
}

static struct error *write_stacks(struct page *page, const struct visit *visit)
{
	uint64_t count = query_number(visit->query, "groups", DEFAULT_STACKS);
	return page_write_stacks(page, query_get(visit->query, "q"), count);
}

static struct error *write_timeline(struct page *page, UNUSED const struct visit *visit)
{
	TRY(time_range_require_times(page->report->view, "timeline"));
	json_write_open(&page->json, '{');
	json_write_key(&page->json, "samples");
	page_write_samples(page);
	json_write_key(&page->json, "times");
	page_write_times(page);
	json_write_close(&page->json, '}');
	return NULL;
}

static struct error *write_graph(struct page *page, UNUSED const struct visit *visit)
{
	CLEANUP(buffer_deinit) struct buffer picture = {0};
	TRY(image_write_as(page->report, "svg", &picture));
	json_write_text(&page->json, buffer_span(&picture));
	return NULL;
}

static struct error *write_source(struct page *page, UNUSED const struct visit *visit)
{
	return page_write_source(page);
}

static struct error *write_disassembly(struct page *page, UNUSED const struct visit *visit)
{
	return page_write_disassembly(page);
}

#define SIDES .tells_sides_apart = true

static const struct endpoint {
	const char *name;
	struct error *(*write)(struct page *page, const struct visit *visit);
	const char *like; // The report whose settings it has; without one, `type` gives them.
	struct report_type type;
	enum granularity granularity; // Unless the user chose one.
	bool spans_all_time;	      // The time ranges are left aside.
} endpoints[] = {
	{"summary", write_summary, .type = {"summary", SIDES, .needs_no_stacks = true}},
	{"search", write_search, .type = {"search", SIDES, .needs_no_stacks = true}},
	{"table", write_table, .type = {"top", SIDES, .needs_no_stacks = true}},
	{"tree", write_tree, "flamegraph"},
	{"thin", write_thin_matches, "flamegraph"},
	{"peek", write_peek, .type = {"peek"}},
	{"graph", write_graph, "svg"},
	{"source", write_source, "list"},
	{"disasm", write_disassembly, "disasm"},
	{"stacks", write_stacks, .type = {"stacks", SIDES, .keeps_holder_stacks = true},
	 GRANULARITY_LINES},
	{"timeline", write_timeline, .type = {"timeline", SIDES}, .spans_all_time = true},
	{"timeline_search", write_search, .type = {"search", SIDES}, .spans_all_time = true},
};

static struct error *start_report(const struct endpoint *endpoint, struct visit *visit,
				  struct report *report)
{
	const struct report_type *type =
		endpoint->like ? report_type_named(span_of(endpoint->like)) : &endpoint->type;
	struct report_settings *settings = &visit->at.options.report;
	if (settings->granularity == GRANULARITY_DEFAULT)
		settings->granularity = endpoint->granularity;
	if (endpoint->spans_all_time)
		settings->times = (struct time_ranges){0};
	return visit_start_report(visit, type, report);
}

static struct error *write_result(const struct endpoint *endpoint, struct web_session *session,
				  const struct query *query, struct buffer *out)
{
	CLEANUP(visit_deinit) struct visit visit;
	TRY(visit_init(&visit, session, query));
	CLEANUP(report_deinit) struct report report = {0};
	TRY(start_report(endpoint, &visit, &report));

	TRY(page_check(&report));
	report.client = &query->client;
	CLEANUP(page_deinit) struct page page;
	page_init(&page, &report, out);
	json_write_key(&page.json, "result");
	TRY(endpoint->write(&page, &visit));
	json_write_text(json_write_key(&page.json, "warnings"), buffer_span(&visit.at.diag.kept));
	page_finish(&page);
	return NULL;
}

// For the answers that need no profile.
static struct error *write_choices(struct web_session *session, struct span name,
				   const struct query *query, struct buffer *out)
{
	const struct options *options = session->shared.options;
	struct json_writer json = {.out = out};
	json_write_open(&json, '{');
	json_write_key(&json, "result");
	if (span_is(name, "history"))
		TRY(store_history_write(&session->history, query, options, &json));
	else if (span_is(name, "overview"))
		TRY(overview_write(session->fleet, query, options, &json));
	else
		TRY(configs_write_list(&json));
	json_write_close(&json, '}');
	return NULL;
}

static const struct endpoint *endpoint_named(struct span name)
{
	for (size_t i = 0; i < ARRAY_LEN(endpoints); i++)
		if (span_is(name, endpoints[i].name))
			return &endpoints[i];
	return NULL;
}

bool api_answer(struct web_session *session, struct span name, const struct query *query,
		struct buffer *out)
{
	const struct endpoint *endpoint = endpoint_named(name);
	size_t start = out->len;
	CLEANUP(error_destroyp) struct error *err = NULL;
	if (endpoint)
		err = write_result(endpoint, session, query, out);
	else if (span_is(name, "configs") || (span_is(name, "overview") && session->fleet) ||
		 (span_is(name, "history") && !session->shared.profile))
		err = write_choices(session, name, query, out);
	else
		return false;
	if (err) {
		out->len = start;
		struct json_writer json = {.out = out};
		json_write_open(&json, '{');
		json_write_text(json_write_key(&json, "error"), span_of(error_message(err)));
		json_write_close(&json, '}');
	}
	return true;
}

void api_prepare(struct web_session *session)
{
	static const struct endpoint first = {"tree", build_tree, "flamegraph"};
	CLEANUP(buffer_deinit) struct buffer unused = {0};
	// An error comes again when the page asks.
	if (session->shared.profile)
		error_destroy(
			write_result(&first, session, &(struct query){.client = -1}, &unused));
}

struct error *api_check_query(struct web_session *session, const struct query *query)
{
	// A store is slow to read, and the page is about to ask for it anyway.
	struct options options = *session->shared.options;
	if (!session->shared.profile) {
		TRY(query_apply(query, &options));
		return filters_check(&options.report.filters);
	}
	CLEANUP(visit_deinit) struct visit visit;
	TRY(visit_init(&visit, session, query));
	CLEANUP(report_deinit) struct report report = {0};
	return start_report(endpoint_named(SPAN("summary")), &visit, &report);
}

static void write_option(struct json_writer *json, const struct option *option,
			 const struct options *given)
{
	const struct options defaults = options_default();
	const char *const texts[][2] = {
		{"name", option->name},
		{"parameter", query_name_of(option)},
		{"help", option->help},
		{"hint", option->value_name},
	};
	json_write_open(json, '{');
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		json_write_text(json_write_key(json, texts[i][0]), span_of(texts[i][1]));
	json_write_bool(json_write_key(json, "isFlag"), option->type == OPTION_BOOL);

	CLEANUP(buffer_deinit) struct buffer value = {0};
	option_format(option, given, &value);
	json_write_text(json_write_key(json, "given"), buffer_span(&value));
	value.len = 0;
	option_format(option, &defaults, &value);
	json_write_text(json_write_key(json, "usual"), buffer_span(&value));

	json_write_open(json_write_key(json, "choices"), '[');
	for (const struct option_choice *choice = option->choices; choice && choice->name; choice++)
		json_write_text(json, span_of(choice->name));
	json_write_close(json, ']');
	json_write_close(json, '}');
}

void api_write_setup(const struct web_session *session, struct buffer *out)
{
	struct json_writer json = {.out = out};
	json_write_open(&json, '{');
	json_write_bool(json_write_key(&json, "isStore"), !session->shared.profile);
	json_write_bool(json_write_key(&json, "hasOverview"), session->fleet);
	json_write_integer(json_write_key(&json, "now"), clock_wall() / NANOS_PER_MILLI + 1);
	json_write_open(json_write_key(&json, "options"), '[');
	vec_for_each (option, &options_table)
		if (query_name_of(option))
			write_option(&json, option, session->shared.options);
	json_write_close(&json, ']');
	json_write_close(&json, '}');
}
