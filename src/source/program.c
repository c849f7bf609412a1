#include "source/program.h"

#include "base/path.h"
#include "symbolize/symbolize.h"

static struct span take_last_part(struct span *path)
{
	size_t slash = span_find_last_char(*path, '/');
	struct span part = span_skip(*path, slash == NOT_FOUND ? 0 : slash + 1);
	*path = span_head(*path, slash == NOT_FOUND ? 0 : slash);
	return part;
}

// 0 if the binary is not the mapping's.
static size_t measure_fit(const struct profile *profile, const struct mapping *mapping,
			  const char *binary)
{
	if (mapping->build_id)
		return symbolize_is_build(binary, profile_string(profile, mapping->build_id));
	struct span ran = profile_text(profile, mapping->file), given = span_of(binary);
	size_t parts = 0;
	while (ran.len && given.len && span_equal(take_last_part(&ran), take_last_part(&given)))
		parts++;
	return parts;
}

// Returns NO_INDEX if none fits, or two fit equally well by name.
static uint32_t find_fitting(const struct profile *profile, const struct mapping *mapping,
			     const text_list *binaries)
{
	uint32_t best = NO_INDEX;
	size_t best_fit = 0;
	for (uint32_t i = 0; i < binaries->len; i++) {
		size_t fit = measure_fit(profile, mapping, binaries->items[i]);
		if (fit > best_fit)
			best = i;
		else if (fit == best_fit && !mapping->build_id)
			best = NO_INDEX;
		best_fit = MAX(best_fit, fit);
	}
	return best;
}

static void give(struct profile *profile, struct mapping *mapping,
		 const struct program_choice *choice, size_t binary)
{
	choice->is_used[binary] = true;
	mapping->file = profile_intern(profile, span_of(choice->binaries.items[binary]));
	mapping->local_path = mapping->file; // So that no search finds another.
}

// A copy with symbols is often named like server.debug, or the program like server-stripped.
static bool are_named_alike(struct span ran, const char *binary)
{
	struct span given = path_base(span_of(binary));
	return span_equal(span_head(ran, given.len), span_head(given, ran.len));
}

// Returns a warning that the caller frees, or NULL.
static char *give_left_over(struct profile *profile, const struct program_choice *choice,
			    const index_vec *left)
{
	struct mapping *program = profile->mappings.items;
	const char *source = profile_string(profile, profile->source_name);
	const char *binary = choice->binaries.items[*left->items];
	if (program->build_id) {
		if (!choice->is_for_one)
			return NULL;
		give(profile, program, choice, *left->items);
		// If names are sought in it, that gives the warning.
		return !program->has_functions
			       ? NULL
			       : memory_printf("%s: build id mismatch: %s is of %s", binary, source,
					       profile_string(profile, program->build_id));
	}
	if (left->len > 1)
		return memory_printf(
			"%s has no build id, and its program's path does not tell which "
			"binary is meant; save each profile with its binary by -proto first",
			source);
	// Without a build id, another program of the same size would give wrong names unnoticed.
	struct span ran =
		program->file ? path_base(profile_text(profile, program->file)) : SPAN("");
	give(profile, program, choice, *left->items);
	if (program->has_functions || are_named_alike(ran, binary))
		return NULL;
	return memory_printf(
		"%s: the names may be wrong; the profile is of %.*s, and has no build id "
		"to check by",
		binary, SPAN_ARG(ran));
}

static char *give_binaries(struct profile *profile, const struct program_choice *choice)
{
	AUTO_FREE bool *is_taken = NEW_ARRAY(bool, choice->binaries.len);
	bool has_program = false;
	vec_for_each (mapping, &profile->mappings) {
		uint32_t binary = find_fitting(profile, mapping, &choice->binaries);
		if (binary == NO_INDEX)
			continue;
		give(profile, mapping, choice, binary);
		is_taken[binary] = true;
		has_program |= mapping == profile->mappings.items;
	}
	CLEANUP(vec_deinit) index_vec left = {0};
	for (uint32_t i = 0; i < choice->binaries.len; i++)
		if (!is_taken[i])
			vec_push(&left, i);
	return has_program || left.len == 0 ? NULL : give_left_over(profile, choice, &left);
}

bool program_name(struct profile *profile, const struct program_choice *choice, struct diag *diag)
{
	profile_ensure_mapping(profile);
	AUTO_FREE char *doubt = choice->binaries.len ? give_binaries(profile, choice) : NULL;
	if (doubt && diag)
		diag_warn(diag, "%s", doubt);
	struct mapping *program = profile->mappings.items;
	if (!program->build_id)
		program->build_id = profile_intern(profile, span_of(choice->build_id));
	return doubt;
}

void program_warn_of_unused(const struct program_choice *choice, struct diag *diag)
{
	for (size_t i = 0; i < choice->binaries.len; i++)
		if (!choice->is_used[i])
			diag_warn(
				diag,
				"%s is not used: no mapping has its build id or path, or an earlier "
				"binary has too; a debug file can lie in PPROF_BINARY_PATH",
				choice->binaries.items[i]);
}
