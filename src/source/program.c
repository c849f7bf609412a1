#include "source/program.h"

#include "base/path.h"
#include "symbolize/symbolize.h"

// A copy with symbols is often named like server.debug, or the program like server-stripped.
static bool are_named_alike(struct span ran, const char *binary)
{
	struct span given = path_base(span_of(binary));
	ran = path_base(ran);
	return span_equal(span_head(ran, given.len), span_head(given, ran.len));
}

// Without a build id, another program of the same size would give wrong names unnoticed.
static const char *choose_by_name(const struct profile *profile, const text_list *binaries,
				  struct diag *diag)
{
	const struct mapping *program = profile->mappings.items;
	struct span ran = profile_text(profile, program->file);
	const char *alike = NULL;
	vec_for_each (binary, binaries) {
		if (span_equal(path_base(ran), path_base(span_of(*binary))))
			return *binary;
		if (!alike && are_named_alike(ran, *binary))
			alike = *binary;
	}
	if (diag && !alike && ran.len && !program->has_functions)
		diag_warn(
			diag,
			"%s: the names may be wrong; the profile is of %.*s, and has no build id to "
			"check by",
			*binaries->items, SPAN_ARG(path_base(ran)));
	return alike ? alike : *binaries->items;
}

static const char *choose_by_build_id(const struct profile *profile,
				      const struct program_choice *choice, struct diag *diag)
{
	const struct mapping *program = profile->mappings.items;
	const char *build_id = profile_string(profile, program->build_id);
	vec_for_each (binary, &choice->binaries)
		if (symbolize_is_build(*binary, build_id))
			return *binary;
	// If names are then sought in it, that gives the warning.
	bool is_told_later = choice->is_for_one && !program->has_functions;
	if (diag && !is_told_later)
		diag_warn(diag,
			  "%s: build id mismatch: no binary on the command line is its build, %s",
			  profile_string(profile, profile->source_name), build_id);
	return choice->is_for_one ? *choice->binaries.items : NULL;
}

void program_name(struct profile *profile, const struct program_choice *choice, struct diag *diag)
{
	profile_ensure_mapping(profile);
	struct mapping *program = profile->mappings.items;
	const char *binary = !choice->binaries.len ? NULL
			     : program->build_id   ? choose_by_build_id(profile, choice, diag)
						 : choose_by_name(profile, &choice->binaries, diag);
	if (binary) {
		program->file = profile_intern(profile, span_of(binary));
		program->local_path = program->file; // So that no search finds another.
	}
	if (!program->build_id)
		program->build_id = profile_intern(profile, span_of(choice->build_id));
}
