#include "symbolize/symbolize.h"

#include <strings.h>

#include <unistd.h>

#include "base/file.h"
#include "model/pushed.h"
#include "object/demangle/printed_name.h"
#include "object/elf/elf_file.h"
#include "symbolize/local.h"
#include "symbolize/remote.h"

struct mode {
	bool is_off, local, remote;
	bool fast;  // Names from symbol tables are enough.
	bool force; // Names that the profile has already are looked up again.
	enum demangle_mode demangle;
};

static bool is_word(struct span text, const char *word)
{
	return text.len == strlen(word) && strncasecmp(text.data, word, text.len) == 0;
}

static bool parse_demangle_word(struct span word, struct mode *mode)
{
	static const char *const names[] = {[DEMANGLE_SIMPLE] = "default",
					    [DEMANGLE_TEMPLATES] = "templates",
					    [DEMANGLE_FULL] = "full",
					    [DEMANGLE_NONE] = "none"};
	size_t prefix_len = strlen("demangle=");
	if (is_word(span_head(word, prefix_len), "demangle="))
		word = span_skip(word, prefix_len);
	for (enum demangle_mode style = 0; style < ARRAY_LEN(names); style++) {
		if (!is_word(word, names[style]))
			continue;
		// pprof: "default" does not undo an earlier choice.
		if (style != DEMANGLE_SIMPLE) {
			mode->demangle = style;
			mode->force = true;
		}
		return true;
	}
	return false;
}

static struct mode parse_mode(const char *text, struct diag *diag)
{
	struct mode mode = {.local = true, .remote = true};
	struct span rest = span_of(text);
	for (struct span word; !mode.is_off && span_next_field(&rest, ':', &word);) {
		if (is_word(word, "none") || is_word(word, "no")) {
			mode.is_off = true;
		} else if (is_word(word, "local") || is_word(word, "fastlocal") ||
			   is_word(word, "remote")) {
			mode.remote = is_word(word, "remote");
			mode.local = !mode.remote;
			mode.fast |= is_word(word, "fastlocal");
		} else if (is_word(word, "force")) {
			mode.force = true;
		} else if (word.len && !parse_demangle_word(word, &mode)) {
			diag_warn(diag,
				  "-symbolize: ignoring \"%.*s\"; the words are none, local, "
				  "fastlocal, remote, force and "
				  "demangle=default|templates|full|none, joined by colons",
				  SPAN_ARG(word));
		}
	}
	return mode;
}

// pprof's rule for readable names would merge functions, so those from text have their own.
static void shorten_printed_functions(struct profile *profile, enum demangle_mode mode)
{
	struct outcome {
		str_id name, system_name;
	};
	AUTO_FREE struct outcome *outcomes = NULL;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vec_for_each (function, &profile->functions) {
		if (!function->is_printed || !function->system_name)
			continue;
		if (!outcomes)
			outcomes = memory_zeroed(strtab_count(profile->strings), sizeof(*outcomes));
		struct outcome *outcome = &outcomes[function->system_name];
		if (!outcome->name) {
			struct span printed = profile_text(profile, function->system_name);
			*outcome = (struct outcome){function->system_name, function->system_name};
			if (printed_name_shorten(&text, printed, mode))
				outcome->name = profile_intern(profile, buffer_span(&text));
			else if (mode < DEMANGLE_FULL && demangle(&text, printed, DEMANGLE_SIMPLE))
				outcome->system_name =
					0; // Or a saved profile would meet that rule.
		}
		function->name = outcome->name;
		function->system_name = outcome->system_name;
	}
}

static void demangle_functions(struct profile *profile, const struct mode *mode)
{
	AUTO_FREE str_id *readable = memory_no_indexes(strtab_count(profile->strings));
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vec_own(&profile->functions);
	vec_for_each (function, &profile->functions) {
		if (function->is_printed)
			continue;
		str_id mangled = function->system_name;
		if (mode->force && function->name && mangled)
			function->name = mangled;
		if (mode->demangle == DEMANGLE_NONE ||
		    (function->name && function->name != mangled))
			continue;
		if (readable[mangled] == NO_INDEX)
			readable[mangled] =
				demangle(&text, profile_text(profile, mangled), mode->demangle)
					? profile_intern(profile, buffer_span(&text))
					: mangled;
		function->name = readable[mangled];
	}
}

static struct error *compile_skip(const char *pattern, struct regex **skip_out)
{
	struct span text = span_of(pattern);
	return text.len ? error_wrap(regex_compile(text, skip_out), "-symbolize_skip") : NULL;
}

struct error *symbolize_check_skip(const char *pattern)
{
	CLEANUP(regex_destroyp) struct regex *skip = NULL;
	return compile_skip(pattern, &skip);
}

struct error *symbolize_profile(struct profile *profile, const struct symbolize_settings *settings,
				struct diag *diag)
{
	struct mode mode = parse_mode(settings->mode, diag);
	if (mode.is_off)
		return NULL;
	CLEANUP(regex_destroyp) struct regex *skip = NULL;
	TRY(compile_skip(settings->skip, &skip));

	if (pushed_is_marked(profile))
		mode.local = mode.remote = false;
	else
		local_rename_mappings(profile, skip);
	CLEANUP(missing_symbols_deinit) struct missing_symbols gaps = {0};
	if (mode.local) {
		struct local_settings local = {skip, mode.fast, mode.force,
					       settings->timeout_seconds, settings->binaries};
		local_symbolize(profile, &local, &gaps, diag);
	}
	if (mode.remote)
		remote_symbolize(profile, settings, skip, mode.force, diag);
	missing_symbols_warn(&gaps, profile, settings->is_brief, diag);
	demangle_functions(profile, &mode);
	shorten_printed_functions(profile, mode.demangle);
	return NULL;
}

bool symbolize_is_off(const char *mode_text)
{
	CLEANUP(diag_deinit) struct diag unheard = {0};
	return parse_mode(mode_text, &unheard).is_off;
}

bool symbolize_may_download(const char *mode_text)
{
	CLEANUP(diag_deinit) struct diag unheard = {0};
	struct mode mode = parse_mode(mode_text, &unheard);
	return !mode.is_off && mode.local && !mode.fast;
}

bool symbolize_is_binary(const char *path)
{
	CLEANUP(file_closep) int fd = -1;
	CLEANUP(error_destroyp) struct error *err = file_open_regular(path, &fd);
	uint16_t type = 0;
	return !err && elf_file_has_magic(fd) &&
	       !(pread(fd, &type, sizeof(type), offsetof(Elf64_Ehdr, e_type)) > 0 &&
		 type == ET_CORE);
}

bool symbolize_is_build(const char *path, const char *build_id)
{
	CLEANUP(elf_file_closep) struct elf_file *file = NULL;
	CLEANUP(error_destroyp) struct error *err = elf_file_open(path, &file);
	return !err && elf_file_has_build_id(file, build_id);
}
