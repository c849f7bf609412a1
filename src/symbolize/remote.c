#include "symbolize/remote.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/path.h"
#include "net/url.h"
#include "symbolize/symbol_server.h"

enum { DEFAULT_TIMEOUT_SECONDS = 30, MAX_THREADS = 256, MAX_WARNINGS = 3 };

struct inquiry {
	struct symbol_server server;
	int64_t nanos_left;
	struct error *err;
};

struct question {
	uint32_t location, inquiry, symbol;
};

struct run {
	struct profile *profile;
	VEC(struct inquiry) inquiries;
	VEC(struct question) questions;
	struct number_map function_by_name;
	uint64_t last_function_id;
	struct http_request request;
	int64_t max_nanos;
	struct diag *diag;
};

static void run_deinit(struct run *run)
{
	vec_for_each (inquiry, &run->inquiries) {
		symbol_server_deinit(&inquiry->server);
		error_destroy(inquiry->err);
	}
	vec_deinit(&run->inquiries);
	vec_deinit(&run->questions);
	number_map_deinit(&run->function_by_name);
}

static uint32_t inquiry_for(struct run *run, const struct mapping *mapping)
{
	AUTO_FREE char *url = symbol_server_url(profile_text(run->profile, mapping->origin));
	for (uint32_t i = 0; i < run->inquiries.len; i++)
		if (strcmp(run->inquiries.items[i].server.url, url) == 0)
			return i;
	vec_push(&run->inquiries, (struct inquiry){.server.url = TAKE(url),
						   .nanos_left = mapping->origin_nanos_left});
	return (uint32_t)run->inquiries.len - 1;
}

static void collect_questions(struct run *run, const struct regex *skip, bool force)
{
	const struct profile *profile = run->profile;
	AUTO_FREE uint32_t *inquiry_of = memory_no_indexes(profile->mappings.len);
	for (size_t i = 0; i < profile->mappings.len; i++) {
		const struct mapping *mapping = &profile->mappings.items[i];
		if (mapping->origin && (force || !mapping->has_functions) &&
		    !(skip && regex_search(skip, profile_text(profile, mapping->file))))
			inquiry_of[i] = inquiry_for(run, mapping);
	}
	for (uint32_t i = 0; run->inquiries.len && i < profile->locations.len; i++) {
		const struct location *location = &profile->locations.items[i];
		if (location->line_count || !location->address || location->mapping == NO_INDEX ||
		    inquiry_of[location->mapping] == NO_INDEX)
			continue;
		const struct mapping *mapping = &profile->mappings.items[location->mapping];
		uint32_t inquiry = inquiry_of[location->mapping];
		uint64_t address = location->address - mapping->start + mapping->origin_start;
		uint32_t symbol = symbol_server_add(&run->inquiries.items[inquiry].server, address);
		vec_push(&run->questions, (struct question){i, inquiry, symbol});
	}
}

static void show_progress(void *diag, UNUSED uint64_t received, UNUSED uint64_t expected)
{
	diag_progress(diag, -1, "Asking the server for symbols");
}

static void ask(void *context, size_t index)
{
	struct run *run = context;
	struct inquiry *inquiry = &run->inquiries.items[index];
	struct http_request request = run->request;
	request.deadline = clock_monotonic() + MIN(inquiry->nanos_left, run->max_nanos);
	if (index == run->questions.items->inquiry) { // One thread may use the diag.
		request.on_progress = show_progress;
		request.context = run->diag;
	}
	if (inquiry->server.symbols.len)
		inquiry->err = symbol_server_ask(&inquiry->server, request);
}

// A stand-in has no system name, which tells it from a real name when the saved copy is read.
static void name_location(struct run *run, uint32_t location, struct span text, bool is_stand_in)
{
	struct profile *profile = run->profile;
	str_id name = profile_intern(profile, text);
	uint32_t next = (uint32_t)profile->functions.len;
	uint32_t function = number_map_intern(&run->function_by_name, name, next);
	if (function == next)
		profile_add_function(profile, (struct function){++run->last_function_id, name,
								is_stand_in ? 0 : name});
	profile_set_lines(profile, location, &(struct line){function}, 1);
}

static void store_answer(struct run *run, const struct question *question)
{
	struct profile *profile = run->profile;
	const struct inquiry *inquiry = &run->inquiries.items[question->inquiry];
	struct span name = inquiry->server.symbols.items[question->symbol].name;
	const struct location *location = &profile->locations.items[question->location];
	struct mapping *mapping = &profile->mappings.items[location->mapping];
	if (name.len) {
		name_location(run, question->location, name, false);
		mapping->has_functions |= !inquiry->err;
	} else if (inquiry->err) {
		CLEANUP(buffer_deinit) struct buffer text = {0};
		buffer_printf(&text, "0x%" PRIx64, location->address);
		if (mapping->file)
			buffer_printf(&text, " [%.*s]",
				      SPAN_ARG(path_base(profile_text(profile, mapping->file))));
		name_location(run, question->location, buffer_span(&text), true);
	}
}

static void warn_of_failures(const struct run *run)
{
	size_t failures = 0;
	vec_for_each (inquiry, &run->inquiries) {
		if (!inquiry->err || failures++ >= MAX_WARNINGS)
			continue;
		AUTO_FREE char *url = url_without_secrets(inquiry->server.url);
		diag_warn(run->diag, "%s: %s; addresses stand in for the missing names", url,
			  error_message(inquiry->err));
	}
	if (failures > MAX_WARNINGS)
		diag_warn(run->diag, "asking for symbols failed on %zu servers in all", failures);
}

void remote_symbolize(struct profile *profile, const struct symbolize_settings *settings,
		      const struct regex *skip, bool force, struct diag *diag)
{
	CLEANUP(run_deinit) struct run run = {.profile = profile, .diag = diag};
	collect_questions(&run, skip, force);
	if (!run.questions.len)
		return;

	run.request.settings = settings->http;
	run.max_nanos = settings->timeout_seconds > 0 ? INT64_MAX
						      : DEFAULT_TIMEOUT_SECONDS * NANOS_PER_SECOND;
	parallel_for(run.inquiries.len, MAX_THREADS, ask, &run);
	diag_progress_end(diag);

	vec_own(&profile->mappings);
	vec_own(&profile->locations);
	vec_for_each (function, &profile->functions)
		run.last_function_id = MAX(run.last_function_id, function->id);
	vec_for_each (question, &run.questions)
		store_answer(&run, question);
	warn_of_failures(&run);
}
