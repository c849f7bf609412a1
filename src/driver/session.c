#include "driver/session.h"

#include "driver/load.h"

// What the filters leave of a profile.
struct filtered {
	struct lease *loaded;
	struct report report; // Only its view and its total outlast the viewpoint that made it.
	struct diag diag;
};

static void loaded_destroy(void *profile)
{
	profile_destroy(profile);
}

static void filtered_destroy(void *value)
{
	struct filtered *filtered = value;
	report_deinit(&filtered->report);
	diag_deinit(&filtered->diag);
	lease_end(filtered->loaded);
	free(filtered);
}

void session_init(struct session *session, const struct options *options)
{
	*session = (struct session){
		.options = options,
		.loaded = {PTHREAD_MUTEX_INITIALIZER, loaded_destroy},
		.filtered = {PTHREAD_MUTEX_INITIALIZER, filtered_destroy},
	};
}

void session_deinit(struct session *session)
{
	latest_deinit(&session->filtered);
	latest_deinit(&session->loaded);
	profile_destroy(session->profile);
}

void viewpoint_deinit(struct viewpoint *at)
{
	lease_end(TAKE(at->filtered));
	lease_end(TAKE(at->loaded));
	diag_deinit(&at->diag);
}

static struct error *apply_filters(void *context, void **value_out)
{
	static const struct report_type type = {
		"filters", .needs_no_stacks = true, .tells_sides_apart = true,
		.keeps_holder_stacks = true, .inlines = INLINES_ALWAYS};
	const struct viewpoint *at = context;
	struct filtered *filtered = *value_out = NEW(struct filtered);
	filtered->loaded = lease_share(at->loaded);
	struct report_settings settings = options_for_report(&at->options);
	return report_init(&filtered->report, &type, at->profile, NULL, &settings, &filtered->diag);
}

static struct error *filter(struct session *session, struct viewpoint *at)
{
	// The address stays the profile's own for as long as what was filtered from it is kept.
	CLEANUP(buffer_deinit) struct buffer key = {0};
	buffer_printf(&key, "%p ", (const void *)at->profile);
	CLEANUP(buffer_deinit) struct buffer value = {0};
	vec_for_each (option, &options_table) {
		if (!option->is_variable || option->type == OPTION_CHOICE)
			continue;
		value.len = 0;
		option_format(option, &at->options, &value);
		latest_add_to_key(&key, buffer_string(&value));
	}
	lease_end(TAKE(at->filtered));
	return latest_get(&session->filtered, buffer_string(&key), apply_filters, at,
			  &at->filtered);
}

struct error *session_start_report(struct session *session, struct viewpoint *at,
				   const struct report_type *type, const char *pattern,
				   struct report *report)
{
	TRY(filter(session, at));
	const struct filtered *filtered = at->filtered->value;

	struct report_settings rest = at->options.report;
	rest.times = (struct time_ranges){0};
	rest.filters = (struct filters){0};
	rest.tagroot = rest.tagleaf = "";
	rest.blame = false;
	TRY(report_init(report, type, filtered->report.view, *pattern ? pattern : ".", &rest,
			&at->diag));
	report->whole = filtered->report.whole;
	report->total = filtered->report.total;
	return NULL;
}

struct error *session_load(struct session *session, const text_list *sources, struct diag *diag)
{
	TRY(load_profile(sources, session->options, diag, &session->profile));
	CLEANUP(viewpoint_deinit) struct viewpoint at = {*session->options, session->profile};
	return filter(session, &at);
}
