#include "url_parameters.h"

#include "codec/json.h"
#include "model/builder.h"
#include "targets.h"
#include "web/api.h"

static struct profile *make_profile(void)
{
	struct profile *profile = profile_create();
	profile_add_sample_type(profile, "samples", "count");
	profile_add_sample_type(profile, "cpu", "nanoseconds");
	CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
	const uint32_t stack[] = {
		builder_named_frame(&builder, SPAN("main.(*T).Put"), SPAN("t.go"), 7),
		builder_named_frame(&builder, SPAN("work"), SPAN(""), 0),
		builder_named_frame(&builder, SPAN("work"), SPAN("w.go"), 3),
		builder_named_frame(&builder, SPAN("main"), SPAN("main.go"), 1),
	};
	struct label labels[] = {
		{profile_intern(profile, SPAN("state")), profile_intern(profile, SPAN("idle"))},
		{profile_intern(profile, SPAN("bytes")), .number = 4096},
		{profile_intern(profile, SPAN(BASE_LABEL_KEY)),
		 profile_intern(profile, SPAN(BASE_LABEL_TEXT))},
	};
	for (size_t i = 0; i < ARRAY_LEN(labels); i++) {
		int64_t count = i + 1 < ARRAY_LEN(labels) ? 5 : -3;
		profile_add_sample(profile, stack + i, ARRAY_LEN(stack) - i,
				   labels_intern(profile, &labels[i], 1),
				   (const int64_t[]){count, count * 1000});
	}
	return profile;
}

void fuzz_url_parameters(struct span input)
{
	// The others read files or run programs.
	static const char *const names[] = {"summary", "tree",	 "table", "search",
					    "peek",    "stacks", "thin"};

	const struct options options = options_default();
	CLEANUP(web_session_deinit) struct web_session session;
	web_session_init(&session, &options);
	session.shared.profile = make_profile();
	CLEANUP(query_deinit) struct query query = {.client = -1};
	for (struct span field, name, value; span_next_field(&input, '&', &field);) {
		span_cut(field, "=", &name, &value);
		AUTO_FREE char *name_text = span_to_string(name),
			       *value_text = span_to_string(value);
		query_add(&query, name_text, value_text);
	}
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		CLEANUP(buffer_deinit) struct buffer answer = {0};
		CLEANUP(json_destroyp) struct json *json = NULL;
		if (!api_answer(&session, span_of(names[i]), &query, &answer) ||
		    !succeeded(json_parse(buffer_span(&answer), &json)))
			abort();
	}
}
