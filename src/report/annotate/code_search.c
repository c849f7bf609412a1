#include "report/annotate/code_search.h"

#include "model/pushed.h"
#include "object/demangle/demangle.h"

// Where a mapping's addresses lead. Binaries are opened only when a location needs them.
struct placement {
	bool is_known;
	uint32_t binary;
	uint64_t bias;
	bool has_bias;
};

struct finder {
	struct code_search *search;
	struct report *report;
	const struct profile *view;
	struct placement *placements; // By mapping.
	struct tally *tallies;	      // By location.
	bool *is_match;		      // By function.
	struct number_map by_symbol;  // Leads from a symbol's place in memory to `search->symbols`.
	bool is_address;	      // The pattern is one.
	uint64_t address;
};

static void finder_deinit(struct finder *finder)
{
	free(finder->placements);
	free(finder->tallies);
	free(finder->is_match);
	number_map_deinit(&finder->by_symbol);
}

void code_search_deinit(struct code_search *search)
{
	vec_for_each (binary, &search->binaries) {
		binary_close(binary->binary);
		error_destroy(binary->problem);
	}
	vec_for_each (symbol, &search->symbols)
		vec_deinit(&symbol->hits);
	vec_deinit(&search->binaries);
	vec_deinit(&search->symbols);
}

static uint32_t open_binary(struct finder *finder, const struct mapping *mapping)
{
	struct code_search *search = finder->search;
	for (uint32_t i = 0; i < search->binaries.len; i++)
		if (search->binaries.items[i].file == mapping->file &&
		    search->binaries.items[i].build_id == mapping->build_id)
			return i;
	struct code_binary opened = {mapping->file, mapping->build_id};
	struct binary_request request = {
		profile_string(finder->view, mapping->file),
		profile_string(finder->view, mapping->local_path),
		profile_string(finder->view, mapping->build_id),
		&search->servers,
		.needs_code = true,
	};
	opened.problem = pushed_is_marked(finder->view) ? error_new(PUSHED_REFUSAL)
							: binary_open(&request, &opened.binary);
	if (opened.binary && !binary_file(opened.binary)->has_code) {
		opened.problem = error_new("only its debug file was found, which holds no code");
		binary_close(TAKE(opened.binary));
	}
	vec_push(&search->binaries, opened);
	return (uint32_t)search->binaries.len - 1;
}

static void note_problem(struct code_binary *binary, struct error *problem)
{
	if (binary->problem)
		error_destroy(problem);
	else
		binary->problem = problem;
}

static const struct placement *place_mapping(struct finder *finder, uint32_t index)
{
	struct placement *placement = &finder->placements[index];
	if (placement->is_known)
		return placement;
	const struct mapping *mapping = &finder->view->mappings.items[index];
	*placement = (struct placement){true, open_binary(finder, mapping)};
	struct code_binary *binary = &finder->search->binaries.items[placement->binary];
	if (!binary->binary)
		return placement;

	const struct elf_file *file = binary_file(binary->binary);
	struct load_range range = {mapping->start, mapping->limit, mapping->offset};
	struct error *err = elf_file_bias(file, range, &placement->bias);
	placement->has_bias = !err;
	if (!err && !mapping->build_id && !elf_file_fits(file, range))
		err = error_new("its code is not the size that was mapped, so it seems to be "
				"another build");
	note_problem(binary, err);
	return placement;
}

static const struct symbol *symbol_at(struct finder *finder, const struct location *location)
{
	const struct placement *placement = place_mapping(finder, location->mapping);
	if (!placement->has_bias)
		return NULL;
	struct binary *binary = finder->search->binaries.items[placement->binary].binary;
	return symbol_table_find(binary_symbols(binary), location->address - placement->bias);
}

static bool symbol_matches(const struct finder *finder, const struct symbol *symbol, uint64_t bias)
{
	if (finder->is_address)
		return finder->address - symbol->address < symbol->size ||
		       finder->address - bias - symbol->address < symbol->size;
	CLEANUP(buffer_deinit) struct buffer readable = {0};
	struct span name = span_of(symbol->name);
	return regex_search(finder->report->pattern, demangle(&readable, name, DEMANGLE_SIMPLE)
							     ? buffer_span(&readable)
							     : name);
}

// -disasm's view has lost its inlined calls, but the whole profile has them at the same index.
static bool name_matches(const struct finder *finder, uint32_t index, bool with_inlined)
{
	const struct profile *whole = finder->report->whole;
	const struct profile *profile =
		with_inlined && index < whole->locations.len ? whole : finder->view;
	const struct location *location = &profile->locations.items[index];
	const struct line *lines = profile_lines(profile, location);
	for (size_t i = 0; i < location->line_count; i++)
		if ((with_inlined || i + 1 == location->line_count) &&
		    finder->is_match[lines[i].function])
			return true;
	return false;
}

static bool is_sampled_code(const struct finder *finder, uint32_t index)
{
	const struct location *location = &finder->view->locations.items[index];
	return location->mapping != NO_INDEX && location->address &&
	       !tally_is_left_out(&finder->tallies[index], finder->report);
}

// Returns whether anything matched, even if it cannot be listed.
static bool choose_symbols(struct finder *finder, bool with_inlined)
{
	struct code_search *search = finder->search;
	bool has_match = false;
	for (uint32_t i = 0; i < finder->view->locations.len; i++) {
		const struct location *location = &finder->view->locations.items[i];
		if (!is_sampled_code(finder, i))
			continue;
		bool matches = !finder->is_address && name_matches(finder, i, with_inlined);
		if (!matches && !finder->is_address && location->line_count)
			continue;
		const struct symbol *symbol = symbol_at(finder, location);
		const struct placement *placement = &finder->placements[location->mapping];
		matches |= symbol ? symbol_matches(finder, symbol, placement->bias)
				  : finder->is_address && location->address == finder->address;
		if (!matches)
			continue;

		struct code_binary *binary = &search->binaries.items[placement->binary];
		has_match = binary->has_match = true;
		uint32_t next = (uint32_t)search->symbols.len;
		if (!symbol)
			note_problem(binary, error_new("it has no symbol for some of the samples"));
		else if (number_map_intern(&finder->by_symbol, (uintptr_t)symbol, next) == next)
			vec_push(&search->symbols, (struct code_symbol){binary->binary, symbol});
	}
	return has_match;
}

// `tally_of` gives the tally of each location, or NO_INDEX; NULL stands for its own index.
static void count_samples(const struct finder *finder, const uint32_t *tally_of,
			  struct tally *tallies)
{
	const struct profile *view = finder->view;
	for (uint32_t i = 0; i < view->samples.len; i++) {
		struct weight weight = measure_sample(finder->report->measure, view, i);
		const uint32_t *stack = profile_stack(view, &view->samples.items[i]);
		for (size_t depth = 0; depth < view->samples.items[i].depth; depth++) {
			uint32_t index = tally_of ? tally_of[stack[depth]] : stack[depth];
			if (index != NO_INDEX)
				tally_count(&tallies[index], weight, i, depth == 0);
		}
	}
}

static bool is_in_opened_binary(const struct finder *finder, const struct location *location)
{
	const struct mapping *mapping = &finder->view->mappings.items[location->mapping];
	vec_for_each (binary, &finder->search->binaries)
		if (binary->has_match && binary->file == mapping->file)
			return true;
	return false;
}

static void collect_hits(struct finder *finder)
{
	struct code_search *search = finder->search;
	AUTO_FREE uint32_t *symbol_of = memory_no_indexes(finder->view->locations.len);
	for (uint32_t i = 0; i < finder->view->locations.len; i++) {
		const struct location *location = &finder->view->locations.items[i];
		if (!is_sampled_code(finder, i) || !is_in_opened_binary(finder, location))
			continue;
		symbol_of[i] =
			number_map_get(&finder->by_symbol, (uintptr_t)symbol_at(finder, location));
		uint64_t address = location->address - finder->placements[location->mapping].bias;
		if (symbol_of[i] != NO_INDEX)
			vec_push(&search->symbols.items[symbol_of[i]].hits,
				 (struct code_hit){address, finder->tallies[i]});
	}
	AUTO_FREE struct tally *tallies = NEW_ARRAY(struct tally, search->symbols.len);
	count_samples(finder, symbol_of, tallies);
	for (size_t i = 0; i < search->symbols.len; i++)
		search->symbols.items[i].tally = tallies[i];
}

static int compare_symbols(const void *left, const void *right, UNUSED void *context)
{
	const struct code_symbol *a = left, *b = right;
	int order = tally_compare(&a->tally, &b->tally);
	order = order ? order : COMPARE(a->symbol->address, b->symbol->address);
	return order ? order : strcmp(binary_file(a->binary)->path, binary_file(b->binary)->path);
}

void code_search_init(struct code_search *search, struct report *report, struct code_choice choice)
{
	*search = (struct code_search){.servers = {report->diag, report->timeout_seconds}};
	const struct profile *view = report->view;
	CLEANUP(finder_deinit)
	struct finder finder = {
		.search = search,
		.report = report,
		.view = view,
		.placements = NEW_ARRAY(struct placement, view->mappings.len),
		.tallies = NEW_ARRAY(struct tally, view->locations.len),
		.is_match = NEW_ARRAY(bool, view->functions.len),
	};
	struct span number = span_of(report->pattern_text);
	unsigned base = span_strip_prefix(&number, "0x") ? 16 : 10;
	finder.is_address = span_to_u64(number, base, &finder.address);
	for (size_t i = 0; i < view->functions.len; i++)
		finder.is_match[i] = listing_matches(view, &view->functions.items[i],
						     report->pattern, choice.match);

	count_samples(&finder, NULL, finder.tallies);
	if (!choose_symbols(&finder, choice.with_inlined) && choose_symbols(&finder, true))
		diag_note(report->diag, "%s was inlined; showing the functions that hold its code",
			  report->pattern_text);
	collect_hits(&finder);
	vec_sort(&search->symbols, compare_symbols, NULL);
}
