#include "symbolize/local.h"

#include "base/path.h"
#include "model/builder.h"
#include "object/binary.h"
#include "object/loaded_code.h"
#include "symbolize/jit_map.h"
#include "symbolize/kernel.h"
#include "symbolize/open_binaries.h"

enum { MAX_DOUBTS = 3 };

// The locations to look up in one file, which may have been mapped several times.
struct batch {
	const struct mapping *mapping; // One of them; NULL for locations that have none.
	index_vec locations;
};

typedef VEC(struct batch) batch_vec;

struct run {
	struct profile *profile;
	const struct local_settings *settings;
	struct builder builder;
	uint64_t last_function_id;
	struct debuginfod servers;
	struct missing_symbols *gaps;
	struct diag *diag;
	size_t doubts; // Warnings about names that were given.
};

static bool is_skipped(const struct profile *profile, const struct mapping *mapping,
		       const struct regex *skip)
{
	return skip && regex_search(skip, profile_text(profile, mapping->file));
}

static bool is_kernel(const struct profile *profile, const struct mapping *mapping)
{
	return span_starts_with(profile_text(profile, mapping->file), KERNEL_MAPPING);
}

static struct binary_request request_for(const struct profile *profile,
					 const struct mapping *mapping)
{
	const char *path = profile_string(profile, mapping->file);
	return (struct binary_request){
		.path = span_starts_with(path_base(span_of(path)), "linux-vdso") ? "[vdso]" : path,
		.local_path = profile_string(profile, mapping->local_path),
		.build_id = profile_string(profile, mapping->build_id),
	};
}

void local_rename_mappings(struct profile *profile, const struct regex *skip)
{
	if (!locate_has_search_path())
		return;
	vec_own(&profile->mappings);
	vec_for_each (mapping, &profile->mappings) {
		if (is_skipped(profile, mapping, skip) || is_kernel(profile, mapping))
			continue;
		struct binary_request request = request_for(profile, mapping);
		AUTO_FREE char *found = locate_in_search_path(&request);
		if (found)
			mapping->file = mapping->local_path =
				profile_intern(profile, span_of(found));
	}
}

static bool is_wanted(const struct run *run, const struct mapping *mapping)
{
	bool has_names =
		mapping->has_functions || mapping->has_filenames || mapping->has_line_numbers;
	return (run->settings->force || !has_names) &&
	       !is_skipped(run->profile, mapping, run->settings->skip);
}

// Gives each mapping that is wanted the index of a batch, and the others NO_INDEX.
static uint32_t *group_mappings(const struct run *run, batch_vec *batches)
{
	const struct profile *profile = run->profile;
	uint32_t *batch_of = memory_no_indexes(profile->mappings.len);
	CLEANUP(number_map_deinit) struct number_map files = {0}, places = {0};
	for (uint32_t i = 0; i < profile->mappings.len; i++) {
		const struct mapping *mapping = &profile->mappings.items[i];
		if (!is_wanted(run, mapping))
			continue;
		uint32_t file =
			number_map_intern(&files, number_pair(mapping->file, mapping->build_id), i);
		// Where the kernel lies is part of what it is.
		uint64_t place =
			number_pair(is_kernel(profile, mapping) ? i : file, mapping->local_path);
		batch_of[i] = number_map_intern(&places, place, (uint32_t)batches->len);
		if (batch_of[i] == batches->len)
			vec_push(batches, (struct batch){.mapping = mapping});
	}
	return batch_of;
}

static batch_vec make_batches(const struct run *run)
{
	const struct profile *profile = run->profile;
	batch_vec batches = {0};
	vec_push(&batches, (struct batch){0});
	AUTO_FREE uint32_t *batch_of = group_mappings(run, &batches);
	for (uint32_t i = 0; i < profile->locations.len; i++) {
		const struct location *location = &profile->locations.items[i];
		uint32_t batch = location->mapping == NO_INDEX ? 0 : batch_of[location->mapping];
		if (batch != NO_INDEX && location->address &&
		    (run->settings->force || location_is_nameless(profile, location)))
			vec_push(&batches.items[batch].locations, i);
	}
	return batches;
}

static uint32_t add_function(struct run *run, const struct source_frame *frame, bool is_verbatim)
{
	struct profile *profile = run->profile;
	str_id name = profile_intern(profile, span_of(frame->function));
	struct function function = {
		.name = name,
		.system_name = is_verbatim && frame->function[0] != '_' ? 0 : name,
		.file = profile_intern(profile, span_of(frame->file)),
		.start_line = frame->start_line,
	};
	size_t known = profile->functions.len;
	uint32_t index = builder_function(&run->builder, function);
	if (index == known) // The ids that are there may have gaps, so its index will not do.
		profile->functions.items[index].id = ++run->last_function_id;
	return index;
}

// `is_verbatim` keeps names that only look like C++, such as a JIT's, from being shortened.
static void store_frames(struct run *run, const struct batch *batch, const struct frame_list *list,
			 bool is_verbatim)
{
	struct profile *profile = run->profile;
	CLEANUP(vec_deinit) VEC(struct line) lines = {0};
	for (size_t i = 0; i < batch->locations.len; i++) {
		struct frame_run frames = list->runs[i];
		if (!frames.count)
			continue;
		struct location *location = &profile->locations.items[batch->locations.items[i]];
		struct mapping *mapping = &profile->mappings.items[location->mapping];
		lines.len = 0;
		for (uint32_t k = 0; k < frames.count; k++) {
			const struct source_frame *frame = &list->frames.items[frames.first + k];
			vec_push(&lines, (struct line){add_function(run, frame, is_verbatim),
						       frame->line, frame->column});
			mapping->has_functions |= frame->function[0] != '\0';
			mapping->has_filenames |= frame->file[0] != '\0';
			mapping->has_line_numbers |= frame->line != 0;
		}
		mapping->has_inline_frames = true;
		location->is_folded = false;
		profile_set_lines(profile, batch->locations.items[i], lines.items, lines.len);
	}
}

static void add_gap(struct run *run, const struct batch *batch, enum gap_kind kind,
		    const char *reason)
{
	missing_symbols_add(run->gaps, run->profile, &batch->locations, kind, reason);
}

static struct load_range range_of(const struct mapping *mapping)
{
	return (struct load_range){mapping->start, mapping->limit, mapping->offset};
}

// Turns the batch's addresses into the file's. Those of a mapping that does not fit become 0.
static void translate(const struct run *run, const struct batch *batch, const struct elf_file *file,
		      uint64_t *addresses)
{
	const struct profile *profile = run->profile;
	for (size_t i = 0; i < batch->locations.len; i++) {
		uint32_t mapping = profile->locations.items[batch->locations.items[i]].mapping;
		uint64_t bias;
		CLEANUP(error_destroyp)
		struct error *err =
			elf_file_bias(file, range_of(&profile->mappings.items[mapping]), &bias);
		addresses[i] = err ? 0 : addresses[i] - bias;
	}
}

static void explain_leftovers(struct run *run, const struct batch *batch, struct binary *binary,
			      const uint64_t *addresses, const struct frame_list *list)
{
	struct elf_file *file = binary_file(binary);
	bool has_leftover_code = false;
	for (size_t i = 0; i < batch->locations.len; i++)
		has_leftover_code |= !list->runs[i].count && addresses[i] &&
				     elf_file_is_code(file, addresses[i]);
	if (has_leftover_code && !elf_file_has_section(file, ".symtab") &&
	    !binary_debug_file(binary))
		add_gap(run, batch, GAP_STRIPPED, "it is stripped, and no debug file was found");
	else
		add_gap(run, batch, GAP_OUTSIDE_CODE, "some addresses lie outside its functions");
}

static void voice_doubts(struct run *run, const struct mapping *mapping, struct binary *binary)
{
	const struct elf_file *file = binary_file(binary);
	if (!mapping->build_id && !elf_file_fits(file, range_of(mapping)) &&
	    run->doubts++ < MAX_DOUBTS)
		diag_warn(
			run->diag,
			"%s: the names may be wrong: its code is not the size that was mapped, and "
			"the profile has no build id; check that this is the build that ran",
			file->path);
	const char *missing = binary_missing_part(binary);
	if (missing && run->doubts++ < MAX_DOUBTS)
		diag_warn(run->diag,
			  "%s: inlined calls are missing: part of its DWARF is in %s, which is "
			  "missing or of another build; put that beside it",
			  file->path, missing);
	if (binary_has_bad_dwarf(binary) && run->doubts++ < MAX_DOUBTS)
		diag_warn(run->diag,
			  "%s: lines and inlined calls may be missing: its DWARF is damaged, or "
			  "too new for the installed libdw",
			  binary_debug_file(binary)->path);
}

static struct error *name_from_binary(struct run *run, const struct batch *batch,
				      uint64_t *addresses)
{
	struct binary_request request = request_for(run->profile, batch->mapping);
	request.servers = run->settings->fast ? NULL : &run->servers;
	struct binary *binary = NULL;
	if (run->settings->binaries)
		TRY(open_binaries_get(run->settings->binaries, request, &binary));
	else
		TRY(binary_open(&request, &binary));
	CLEANUP(binary_closep) struct binary *owned = run->settings->binaries ? NULL : binary;
	// A file that was rebuilt would give wrong names. The user may know better.
	const struct mapping *mapping = batch->mapping;
	if (!mapping->build_id && !mapping->local_path && !run->settings->force &&
	    !elf_file_fits(binary_file(binary), range_of(mapping)))
		return error_new(
			"its code is not the size that was mapped; name the build that ran "
			"before the profile");
	translate(run, batch, binary_file(binary), addresses);

	CLEANUP(frame_list_deinit) struct frame_list list = {0};
	binary_find_frames(binary, addresses, batch->locations.len,
			   run->settings->fast ? BINARY_NAMES : BINARY_LINES, &list);
	store_frames(run, batch, &list, false);
	explain_leftovers(run, batch, binary, addresses, &list);
	if (list.frames.len)
		voice_doubts(run, batch->mapping, binary);
	return NULL;
}

static void name_from_jit_map(struct run *run, const struct batch *batch, const uint64_t *addresses)
{
	str_id path =
		batch->mapping->local_path ? batch->mapping->local_path : batch->mapping->file;
	CLEANUP(frame_list_deinit) struct frame_list list = {0};
	CLEANUP(error_destroyp)
	struct error *err = jit_map_find_frames(profile_string(run->profile, path),
						batch->mapping->local_path != 0, addresses,
						batch->locations.len, &list);
	if (!err)
		store_frames(run, batch, &list, true);
	add_gap(run, batch, GAP_JIT_MAP, err ? error_message(err) : "some addresses are not in it");
}

static void name_kernel(struct run *run, const struct batch *batch, uint64_t *addresses)
{
	CLEANUP(frame_list_deinit) struct frame_list list = {0};
	CLEANUP(error_destroyp)
	struct error *err = kernel_find_frames(run->profile, batch->mapping, addresses,
					       batch->locations.len, &list);
	if (!err)
		store_frames(run, batch, &list, false);
	add_gap(run, batch, GAP_KERNEL,
		err ? error_message(err) : "some addresses are not in /proc/kallsyms");
}

// Where all frames keep their old names there is no gap, but a binary that the user gave was of no
// use.
static void explain_unusable(struct run *run, const struct batch *batch, const char *reason)
{
	size_t known_gaps = run->gaps->items.len;
	add_gap(run, batch, GAP_NO_FILE, reason);
	if (run->gaps->items.len == known_gaps && batch->mapping->local_path)
		diag_warn(run->diag, "%s: %s; the profile's own names are kept",
			  profile_string(run->profile, batch->mapping->local_path), reason);
}

static void name_batch(struct run *run, const struct batch *batch)
{
	const struct profile *profile = run->profile;
	if (!batch->mapping) {
		add_gap(run, batch, GAP_OUTSIDE_CODE, "some addresses lie in no mapping");
		return;
	}
	AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, batch->locations.len);
	for (size_t i = 0; i < batch->locations.len; i++)
		addresses[i] = profile->locations.items[batch->locations.items[i]].address;

	struct span file = profile_text(profile, batch->mapping->file);
	if (jit_map_is_path(file.data)) {
		name_from_jit_map(run, batch, addresses);
	} else if (is_kernel(profile, batch->mapping)) {
		name_kernel(run, batch, addresses);
	} else {
		CLEANUP(error_destroyp) struct error *err = name_from_binary(run, batch, addresses);
		if (err && loaded_code_is_generated(file) && !batch->mapping->build_id)
			add_gap(run, batch, GAP_GENERATED_CODE, "this code was made at run time");
		else if (err)
			explain_unusable(run, batch, error_message(err));
	}
}

void local_symbolize(struct profile *profile, const struct local_settings *settings,
		     struct missing_symbols *gaps, struct diag *diag)
{
	struct run run = {
		.profile = profile,
		.settings = settings,
		.builder = {.profile = profile},
		.servers = {.diag = diag, .timeout_seconds = settings->timeout_seconds},
		.gaps = gaps,
		.diag = diag,
	};
	vec_own(&profile->mappings);
	vec_own(&profile->locations);
	vec_for_each (function, &profile->functions)
		run.last_function_id = MAX(run.last_function_id, function->id);

	CLEANUP(vec_deinit) batch_vec batches = make_batches(&run);
	vec_for_each (batch, &batches) {
		if (batch->locations.len)
			name_batch(&run, batch);
		vec_deinit(&batch->locations);
	}
	builder_deinit(&run.builder);
}
