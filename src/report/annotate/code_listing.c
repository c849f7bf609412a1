#include "report/annotate/code_listing.h"

#include "object/demangle/demangle.h"
#include "object/disasm/disassembly.h"
#include "report/annotate/code_search.h"

#define BINARY_REMEDY "give the binary before the profile, or put it in PPROF_BINARY_PATH"

void code_listing_deinit(struct code_listing *listing)
{
	vec_for_each (routine, &listing->routines)
		vec_deinit(&routine->instructions);
	vec_deinit(&listing->routines);
	arena_deinit(&listing->storage);
}

static bool has_addresses(const struct profile *profile)
{
	vec_for_each (location, &profile->locations)
		if (location->address)
			return true;
	return false;
}

// Without any routine, the first problem is the error.
static struct error *explain_problems(const struct code_search *search, struct report *report)
{
	vec_for_each (binary, &search->binaries) {
		if (!binary->has_match || !binary->problem)
			continue;
		AUTO_FREE char *text = memory_printf(
			"%s: %s; " BINARY_REMEDY,
			binary->file ? profile_string(report->view, binary->file) : "the binary",
			error_message(binary->problem));
		if (!search->symbols.len)
			return error_new("cannot disassemble %s", text);
		diag_warn(report->diag, "%s", text);
	}
	if (search->symbols.len)
		return NULL;
	return has_addresses(report->view)
		       ? listing_no_match(report)
		       : error_new("the profile has no addresses, so there is nothing to "
				   "disassemble; -list shows source lines");
}

static struct span readable_name(struct code_listing *listing, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer readable = {0};
	bool is_mangled = demangle(&readable, span_of(name), DEMANGLE_SIMPLE);
	return arena_copy(&listing->storage, is_mangled ? buffer_span(&readable) : span_of(name));
}

static int compare_hits(const void *left, const void *right, UNUSED void *context)
{
	return COMPARE(((const struct code_hit *)left)->address,
		       ((const struct code_hit *)right)->address);
}

// A caller's address lies in the middle of its call, so each instruction takes all up to the next.
static void add_routine(struct code_listing *listing, struct code_symbol *symbol,
			const instruction_vec *code)
{
	struct code_routine routine = {
		.function = readable_name(listing, symbol->symbol->name),
		.binary = arena_copy(&listing->storage, span_of(binary_file(symbol->binary)->path)),
		.tally = symbol->tally,
	};
	vec_for_each (instruction, code)
		vec_push(&routine.instructions,
			 (struct code_instruction){
				 instruction->address,
				 arena_copy(&listing->storage, instruction->text)});
	vec_sort(&symbol->hits, compare_hits, NULL);
	struct code_instruction *at = routine.instructions.items;
	vec_for_each (hit, &symbol->hits) {
		while (at < &vec_last(&routine.instructions) && at[1].address <= hit->address)
			at++;
		tally_add(&at->tally, &hit->tally);
	}
	vec_push(&listing->routines, routine);
}

// Copies each of a binary's strings once.
struct copier {
	struct code_listing *listing;
	struct number_map by_address;
	VEC(struct span) copies;
};

static struct span copy_once(struct copier *copier, const char *text, bool is_name)
{
	uint32_t next = (uint32_t)copier->copies.len;
	uint32_t index = number_map_intern(&copier->by_address, (uintptr_t)text, next);
	if (index == next)
		vec_push(&copier->copies,
			 is_name ? readable_name(copier->listing, text)
				 : arena_copy(&copier->listing->storage, span_of(text)));
	return copier->copies.items[index];
}

static void set_places(struct copier *copier, struct code_instruction *instruction,
		       const struct frame_list *list, struct frame_run run)
{
	struct code_place *places =
		arena_alloc(&copier->listing->storage, run.count * sizeof(*places));
	for (size_t i = 0; i < run.count; i++) {
		const struct source_frame *frame = &list->frames.items[run.first + i];
		places[i] = (struct code_place){copy_once(copier, frame->function, true),
						copy_once(copier, frame->file, false), frame->line};
	}
	instruction->places = places;
	instruction->place_count = run.count;
}

static void find_places(struct code_listing *listing, size_t first_routine, struct binary *binary)
{
	CLEANUP(vec_deinit) VEC(struct code_instruction *) instructions = {0};
	CLEANUP(vec_deinit) u64_vec addresses = {0};
	for (size_t i = first_routine; i < listing->routines.len; i++) {
		vec_for_each (instruction, &listing->routines.items[i].instructions) {
			vec_push(&instructions, instruction);
			vec_push(&addresses, instruction->address);
		}
	}
	CLEANUP(frame_list_deinit) struct frame_list list = {0};
	binary_find_frames(binary, addresses.items, addresses.len, BINARY_LINES, &list);
	struct copier copier = {listing};
	for (size_t i = 0; i < instructions.len; i++)
		set_places(&copier, instructions.items[i], &list, list.runs[i]);
	number_map_deinit(&copier.by_address);
	vec_deinit(&copier.copies);
}

// Lists those of the first `count` symbols that lie in this binary.
static struct error *add_binary(struct code_listing *listing, const struct code_search *search,
				size_t count, struct binary *binary,
				const struct report_settings *settings)
{
	CLEANUP(vec_deinit) VEC(struct code_symbol *) chosen = {0};
	CLEANUP(vec_deinit) symbol_vec wanted = {0};
	for (size_t i = 0; i < count; i++) {
		if (search->symbols.items[i].binary != binary)
			continue;
		vec_push(&chosen, &search->symbols.items[i]);
		vec_push(&wanted, *search->symbols.items[i].symbol);
	}
	if (!wanted.len)
		return NULL;
	struct disassembly_request request = {binary_file(binary), binary_symbols(binary), &wanted,
					      settings->tools, settings->intel_syntax};
	CLEANUP(disassembly_deinit) struct disassembly code = {0};
	TRY(error_wrap(disassemble(&request, &code), "cannot disassemble %s", request.file->path));

	size_t first_routine = listing->routines.len;
	for (size_t i = 0; i < chosen.len; i++)
		add_routine(listing, chosen.items[i], &code.functions.items[i]);
	find_places(listing, first_routine, binary);
	return NULL;
}

static int compare_routines(const void *left, const void *right, UNUSED void *context)
{
	const struct code_routine *a = left, *b = right;
	int order = span_compare(a->function, b->function);
	order = order ? order : span_compare(a->binary, b->binary);
	return order ? order
		     : COMPARE(a->instructions.items->address, b->instructions.items->address);
}

struct error *code_listing_init(struct code_listing *listing, struct report *report,
				struct code_choice choice)
{
	*listing = (struct code_listing){0};
	CLEANUP(code_search_deinit) struct code_search search;
	code_search_init(&search, report, choice);
	TRY(explain_problems(&search, report));

	size_t count =
		MIN(search.symbols.len, choice.max_routines ? choice.max_routines : SIZE_MAX);
	listing->left_out = search.symbols.len - count;
	vec_for_each (binary, &search.binaries)
		TRY(add_binary(listing, &search, count, binary->binary, &report->settings));
	vec_sort(&listing->routines, compare_routines, NULL);
	return NULL;
}
