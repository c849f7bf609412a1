#include "web/download.h"

#include "report/page/page.h"
#include "report/registry.h"

static const struct download {
	const char *report, *file, *type;
} downloads[] = {
	{"proto", "profile.pb.gz", "application/vnd.google.protobuf+gzip"},
	{"html", "profile.html", "text/html; charset=utf-8"},
	{"flamegraph", "flamegraph.svg", "image/svg+xml"},
	{"speedscope", "profile.speedscope.json", "application/json"},
	{"csv", "top.csv", "text/csv; charset=utf-8"},
	{"folded", "profile.folded", PLAIN_TEXT},
};

static void follow_page(struct report_settings *settings, const struct query *query)
{
	settings->inverts = query_flag(query, "invert");
	// The page's table has every row, unless a limit was asked for.
	if (settings->nodefraction == options_default().report.nodefraction)
		settings->nodefraction = 0;
}

struct error *download_write(struct web_session *session, const struct query *query,
			     struct server_response *response)
{
	struct span wanted = span_of(query_get(query, "as"));
	const struct download *download = downloads;
	while (wanted.len && !span_is(wanted, download->report))
		if (++download == downloads + ARRAY_LEN(downloads))
			return error_new("as: there is no such download");

	CLEANUP(visit_deinit) struct visit visit;
	TRY(visit_init(&visit, session, query));
	// pprof: without `as` it is the whole profile, whatever the filters.
	struct report_settings settings = options_default().report;
	settings.sample_index = visit.at.options.report.sample_index;
	if (wanted.len)
		settings = options_for_report(&visit.at.options);
	follow_page(&settings, query);

	const struct report_type *type = report_type_named(span_of(download->report));
	CLEANUP(report_deinit) struct report report;
	TRY(report_init(&report, type, visit.at.profile, NULL, &settings, &visit.at.diag));
	if (query_flag(query, "check"))
		return NULL;
	page_drop_foreign_unit(&report);
	if (*settings.sample_index)
		report.view->default_sample_type =
			report.view->sample_types.items[report.measure.column].type;

	response->type = download->type;
	response->file_name = download->file;
	server_response_stream(response);
	return type->write(&report, &response->body);
}
