#include "web/configs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "codec/json.h"
#include "codec/number.h"
#include "web/query.h"

struct settings {
	char *folder, *path;
	struct json *root; // NULL if there is no file.
	const struct json *configs;
};

static void settings_deinit(struct settings *settings)
{
	free(settings->folder);
	free(settings->path);
	json_destroy(settings->root);
}

static struct error *settings_locate(struct settings *settings)
{
	const char *config_home = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	if (span_of(config_home).len)
		settings->folder = memory_printf("%s/pprof", config_home);
	else if (span_of(home).len)
		settings->folder = memory_printf("%s/.config/pprof", home);
	else
		return error_new("configurations need HOME or XDG_CONFIG_HOME to be set");
	settings->path = memory_printf("%s/settings.json", settings->folder);
	return NULL;
}

static struct error *settings_read(struct settings *settings)
{
	if (access(settings->path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	CLEANUP(blob_deinit) struct blob file = {0};
	TRY(error_wrap(blob_read_regular(&file, settings->path), "%s", settings->path));
	TRY(error_wrap(json_parse(file.bytes, &settings->root), "%s", settings->path));
	settings->configs = json_member(settings->root, "configs");
	return NULL;
}

// pprof: a value that is empty, false or 0 is left out of the file.
static void add_saved_value(struct buffer *out, const struct option *option,
			    const struct json *saved)
{
	double number = 0;
	json_to_double(saved, &number);
	if (option->type == OPTION_BOOL)
		buffer_add_string(out, json_flag(saved) ? "true" : "false");
	else if (option->type == OPTION_INTEGER)
		buffer_add_i64(out, number_truncate(number));
	else if (option->type == OPTION_REAL)
		number_add_shortest(out, number);
	else
		buffer_add(out, json_text(saved));
}

// pprof saves neither, nor did version 1, so one that is missing says nothing of them.
static bool is_optional(const struct option *option)
{
	return span_is(span_of(option->name), "sample_index") ||
	       span_is(span_of(option->name), "divide_by");
}

static void write_parameters(struct json_writer *json, const struct json *config)
{
	CLEANUP(buffer_deinit) struct buffer value = {0};
	json_write_open(json, '{');
	vec_for_each (option, &options_table) {
		if (!option->is_saved ||
		    (is_optional(option) && !json_member(config, option->name)))
			continue;
		value.len = 0;
		add_saved_value(&value, option, json_member(config, option->name));
		json_write_text(json_write_key(json, query_name_of(option)), buffer_span(&value));
	}
	json_write_close(json, '}');
}

struct error *configs_write_list(struct json_writer *json)
{
	CLEANUP(settings_deinit) struct settings settings = {0};
	TRY(settings_locate(&settings));
	TRY(settings_read(&settings));
	json_write_open(json, '[');
	for (size_t i = 0; i < json_item_count(settings.configs); i++) {
		const struct json *config = json_item(settings.configs, i);
		json_write_open(json, '{');
		json_write_text(json_write_key(json, "name"),
				json_text(json_member(config, "name")));
		write_parameters(json_write_key(json, "parameters"), config);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
	return NULL;
}

// It keeps the options that only a newer pprof knows.
static void copy_config(struct json_writer *json, const struct json *config)
{
	json_write_open(json, '{');
	for (struct json_members members = {.object = config}; json_next_member(&members);) {
		AUTO_FREE char *key = span_to_string(members.key);
		enum json_kind kind = json_kind_of(members.value);
		int64_t integer;
		double real;
		if (kind == JSON_KIND_TEXT)
			json_write_text(json_write_key(json, key), json_text(members.value));
		else if (kind == JSON_KIND_FLAG)
			json_write_bool(json_write_key(json, key), json_flag(members.value));
		else if (json_to_i64(members.value, &integer))
			json_write_integer(json_write_key(json, key), integer);
		else if (json_to_double(members.value, &real))
			json_write_real(json_write_key(json, key), real);
	}
	json_write_close(json, '}');
}

static void write_config(struct json_writer *json, const char *name, const struct options *options)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "name"), span_of(name));
	vec_for_each (option, &options_table) {
		if (!option->is_saved)
			continue;
		const void *field = (const char *)options + option->offset;
		text.len = 0;
		option_format(option, options, &text);
		if (option->type == OPTION_BOOL && *(const bool *)field)
			json_write_bool(json_write_key(json, option->name), true);
		else if (option->type == OPTION_INTEGER && *(const int64_t *)field)
			json_write_integer(json_write_key(json, option->name),
					   *(const int64_t *)field);
		else if (option->type == OPTION_REAL && *(const double *)field != 0)
			json_write_real(json_write_key(json, option->name), *(const double *)field);
		else if ((option->type == OPTION_TEXT || option->type == OPTION_CHOICE) &&
			 (text.len || is_optional(option)))
			json_write_text(json_write_key(json, option->name), buffer_span(&text));
	}
	json_write_close(json, '}');
}

// Without options it deletes the configuration.
static struct error *replace(const char *name, const struct options *options)
{
	if (!(options ? span_trim(span_of(name)) : span_of(name)).len)
		return error_new("name the configuration, with config=NAME");
	CLEANUP(settings_deinit) struct settings settings = {0};
	TRY(settings_locate(&settings));
	TRY(error_wrap(file_make_folders(settings.folder, 0700), "%s", settings.folder));
	// Another thread or another server may be saving too. Some file systems have no locks.
	CLEANUP(file_closep) int lock = open(settings.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(lock, LOCK_EX);
	TRY(settings_read(&settings));

	CLEANUP(buffer_deinit) struct buffer content = {0};
	struct json_writer json = {.out = &content};
	bool is_found = false;
	json_write_open(&json, '{');
	json_write_open(json_write_key(&json, "configs"), '[');
	for (size_t i = 0; i < json_item_count(settings.configs); i++) {
		const struct json *config = json_item(settings.configs, i);
		json_write_line_break(&json);
		if (span_is(json_text(json_member(config, "name")), name))
			is_found = true;
		else
			copy_config(&json, config);
	}
	json_write_line_break(&json);
	if (options)
		write_config(&json, name, options);
	else if (!is_found)
		return error_new("there is no configuration named %s", name);
	json_write_close(&json, ']');
	json_write_close(&json, '}');
	buffer_add_char(&content, '\n');
	return output_write_file(settings.path, buffer_span(&content));
}

struct error *configs_save(const char *name, const struct options *options)
{
	return replace(name, options);
}

struct error *configs_delete(const char *name)
{
	return replace(name, NULL);
}
