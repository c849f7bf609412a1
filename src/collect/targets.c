#include "collect/targets.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "codec/yaml.h"
#include "net/url.h"
#include "source/pid.h"
#include "source/source.h"
#include "source/stored.h"
#include "source/url.h"
#include "store/sample_kind.h"

#define CPU_PROFILE "profile"

enum { READ_BYTES = 1 << 16 };

void target_deinit(struct target *target)
{
	vec_deinit(&target->labels);
	vec_deinit(&target->overrides);
	arena_deinit(&target->texts);
}

void target_vec_deinit(target_vec *targets)
{
	vec_for_each (target, targets)
		target_deinit(target);
	vec_deinit(targets);
}

static void set_label(struct target *target, struct span key, struct span value)
{
	store_labels_set(&target->labels, arena_copy(&target->texts, key),
			 arena_copy(&target->texts, value));
}

static void describe_url(struct target *target)
{
	CLEANUP(url_deinit) struct url url = {0};
	error_destroy(url_parse(span_of(target->source), &url)); // Fetching it will say so.
	bool is_plain = !url.scheme.len || url_has_scheme(&url, "http");
	struct span port = url.port.len ? url.port : span_of(is_plain ? "80" : "443");
	AUTO_FREE char *instance = memory_printf("%.*s:%.*s", SPAN_ARG(url.host), SPAN_ARG(port));
	set_label(target, SPAN(INSTANCE_LABEL), span_of(instance));

	while (span_strip_suffix(&url.path, "/"))
		continue;
	struct span kind = span_skip(url.path, span_find_last_char(url.path, '/') + 1);
	kind = kind.len ? kind : SPAN(CPU_PROFILE);
	AUTO_FREE char *alias =
		memory_printf("path-%08x", (uint32_t)hash_bytes(kind.data, kind.len));
	set_label(target, SPAN(KIND_LABEL),
		  url_path_may_end_in_secret(url.path) ? span_of(alias) : kind);

	// Given a time, Go's server answers with what changed in it.
	bool has_own_time = false;
	for (struct span name, whole; url_next_parameter(&url.query, &name, &whole);)
		has_own_time |= span_is(name, "seconds");
	target->lasts = !has_own_time && span_is(kind, CPU_PROFILE);
	target->may_accumulate = !has_own_time && !sample_kind_is_delta_page(kind);
}

static void describe_local(struct target *target, const struct source_kind *kind)
{
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host) - 1);
	set_label(target, SPAN(INSTANCE_LABEL), span_of(host));
	if (!kind->is_transitory) // Of the local sources, only a process is.
		return;
	struct span time = span_of(pid_source_time(target->source));
	target->is_recording = target->lasts = !span_is(time, "now");
	set_label(target, SPAN(KIND_LABEL), time);
}

static void add_target(target_vec *targets, const char *source, const store_labels *labels)
{
	struct target target = {0};
	target.source = arena_copy(&target.texts, span_of(source)).data;
	const struct source_kind *kind = source_kind_of(source);
	if (kind == &url_source)
		describe_url(&target);
	else
		describe_local(&target, kind);
	vec_for_each (label, labels) {
		struct store_label own = {arena_copy(&target.texts, label->key),
					  arena_copy(&target.texts, label->value)};
		store_labels_set(&target.labels, own.key, own.value);
		vec_push(&target.overrides, own);
	}

	CLEANUP(buffer_deinit) struct buffer identity = {0};
	store_labels_print(&target.labels, &identity);
	buffer_add_string(&identity, source);
	target.key = hash_bytes(identity.data, identity.len);
	vec_for_each (known, targets)
		if (known->key == target.key) {
			target_deinit(&target);
			return;
		}
	vec_push(targets, target);
}

static struct error *add_source(target_vec *targets, const char *source, struct span scheme,
				const store_labels *labels)
{
	static const char *const usual_profiles[] = {CPU_PROFILE, "heap", "goroutine"};
	const struct source_kind *kind = source_kind_of(source);
	if (kind == &store_source)
		return error_new("%s: these profiles are stored already", source);
	CLEANUP(pid_name_deinit) struct pid_name name = {0};
	if (kind == &pid_source && pid_source_is_many(source)) // No later round would mend it.
		TRY(error_wrap(pid_name_parse(source + strlen(PID_PREFIX), &name), "%s", source));
	CLEANUP(url_deinit) struct url url = {0};
	if (kind == &url_source)
		error_destroy(url_parse(span_of(source), &url));
	if (kind != &url_source || url.scheme.len || url.path.len || url.query.len) {
		add_target(targets, source, labels);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_LEN(usual_profiles); i++) {
		AUTO_FREE char *whole = memory_printf(
			"%.*s://%s%s/debug/pprof/%s", SPAN_ARG(scheme),
			source[0] == ':' ? "localhost" : "", source, usual_profiles[i]);
		size_t count = targets->len;
		add_target(targets, whole, labels);
		if (targets->len > count)
			vec_last(targets).wants_gc = strcmp(usual_profiles[i], "heap") == 0;
	}
	return NULL;
}

struct error *targets_add(target_vec *targets, const char *source, const store_labels *labels)
{
	return add_source(targets, source, SPAN("http"), labels);
}

static struct error *add_group(target_vec *targets, const struct json *group,
			       const store_labels *overrides)
{
	const struct json *sources = json_member(group, "targets");
	const struct json *given = json_member(group, "labels");
	if (json_kind_of(group) != JSON_KIND_OBJECT)
		return error_new("expected an object with \"targets\"");
	for (struct json_members other = {group}; !sources && json_next_member(&other);)
		if (!span_is(other.key, "labels"))
			return error_new("expected \"targets\", not \"%.*s\"", SPAN_ARG(other.key));
	if (json_kind_of(sources) != JSON_KIND_ARRAY && json_kind_of(sources) != JSON_KIND_NONE)
		return error_new("\"targets\" must be a list");
	if (json_kind_of(given) != JSON_KIND_OBJECT && json_kind_of(given) != JSON_KIND_NONE)
		return error_new("\"labels\" must be an object");

	// They are applied in order, so the overrides come last.
	CLEANUP(vec_deinit) store_labels labels = {0};
	for (struct json_members label = {given}; json_next_member(&label);) {
		if (json_kind_of(label.value) != JSON_KIND_TEXT &&
		    json_kind_of(label.value) != JSON_KIND_NONE)
			return error_new("the label %.*s must be a string", SPAN_ARG(label.key));
		if (!span_starts_with(label.key, "__")) // Prometheus keeps those to itself too.
			vec_push(&labels, {label.key, json_text(label.value)});
	}
	vec_append(&labels, overrides->items, overrides->len);

	struct span scheme = json_text(json_member(given, "__scheme__"));
	for (size_t i = 0; i < json_item_count(sources); i++) {
		struct span source = json_text(json_item(sources, i));
		if (source.len == 0 || span_is(source, "-"))
			return error_new("target %zu must be a string such as \"host:port\"",
					 i + 1);
		TRY(add_source(targets, source.data, scheme.len ? scheme : SPAN("http"), &labels));
	}
	return NULL;
}

// What JSON refuses may be YAML, which also allows a trailing comma.
static struct error *parse_listing(struct span text, struct json **groups_out)
{
	text = span_trim_right(text);
	if (text.len == 0) // It may be in the middle of being written.
		return error_new("it is empty; write [] for no targets");
	CLEANUP(error_destroyp) struct error *not_json = json_parse(text, groups_out);
	if (!not_json)
		return NULL;
	CLEANUP(error_destroyp) struct error *not_yaml = yaml_parse(text, groups_out);
	return not_yaml && span_starts_with(span_trim(text), "[") ? TAKE(not_json) : TAKE(not_yaml);
}

struct error *targets_add_listed(target_vec *targets, struct span text, const store_labels *labels)
{
	CLEANUP(json_destroyp) struct json *groups = NULL;
	TRY(parse_listing(text, &groups));
	if (json_kind_of(groups) != JSON_KIND_ARRAY && json_kind_of(groups) != JSON_KIND_NONE)
		return error_new("expected a list such as [{\"targets\": [\"host:port\"]}]");
	for (size_t i = 0; i < json_item_count(groups); i++)
		TRY(error_wrap(add_group(targets, json_item(groups, i), labels), "group %zu",
			       i + 1));
	return NULL;
}

struct error *targets_read_file(const char *path, struct buffer *text)
{
	CLEANUP(file_closep) int fd = -1;
	TRY(file_open_regular(path, &fd));
	for (ssize_t len; (len = read(fd, buffer_reserve(text, READ_BYTES), READ_BYTES));) {
		if (len < 0)
			return error_errno(errno, "cannot read it");
		text->len += (size_t)len;
	}
	return NULL;
}
