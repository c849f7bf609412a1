#include <inttypes.h>

#include "base/path.h"
#include "report/annotate/code_listing.h"
#include "report/annotate/source_listing.h"
#include "report/page/parts.h"

enum { MAX_ROUTINES = 20 };

static void open_listing(struct json_writer *json, size_t count)
{
	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "count"), (int64_t)count);
	json_write_open(json_write_key(json, "routines"), '[');
}

static void open_routine(struct json_writer *json, struct span name, struct span file,
			 const char *problem, const struct tally *tally)
{
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "name"), name);
	json_write_text(json_write_key(json, "file"), file);
	json_write_text(json_write_key(json, "problem"), span_of(problem));
	json_write_integer(json_write_key(json, "flat"), weight_value(tally->flat));
	json_write_integer(json_write_key(json, "cum"), weight_value(tally->cum));
	json_write_open(json_write_key(json, "lines"), '[');
}

// Closes a routine or the listing.
static void close_list(struct json_writer *json)
{
	json_write_close(json, ']');
	json_write_close(json, '}');
}

static void write_line(struct json_writer *json, const char *label, const struct tally *tally,
		       struct span text, struct span note)
{
	json_write_open(json, '[');
	json_write_text(json, span_of(label));
	json_write_integer(json, weight_value(tally->flat));
	json_write_integer(json, weight_value(tally->cum));
	json_write_text(json, text);
	json_write_text(json, note);
	json_write_close(json, ']');
}

static void write_source_routine(struct json_writer *json, const struct source_routine *routine)
{
	open_routine(json, routine->function,
		     routine->found_at ? span_of(routine->found_at) : routine->file,
		     routine->problem, &routine->tally);
	vec_for_each (line, &routine->lines) {
		AUTO_FREE char *number = memory_printf("%" PRId64, line->number);
		write_line(json, line->number ? number : "?", &line->tally, line->text, SPAN(""));
	}
	close_list(json);
}

static int compare_source_routines(const void *left, const void *right, UNUSED void *context)
{
	const struct source_routine *a = left, *b = right;
	int order = tally_compare(&a->tally, &b->tally);
	order = order ? order : span_compare(a->function, b->function);
	return order ? order : span_compare(a->file, b->file);
}

struct error *page_write_source(struct page *page)
{
	CLEANUP(source_listing_deinit) struct source_listing listing;
	TRY(source_listing_init(&listing, page->report, MATCH_FUNCTIONS_AND_FILES));
	vec_sort(&listing.routines, compare_source_routines, NULL);
	open_listing(&page->json, listing.routines.len);
	for (size_t i = 0; i < MIN(listing.routines.len, MAX_ROUTINES); i++)
		write_source_routine(&page->json, &listing.routines.items[i]);
	close_list(&page->json);
	return NULL;
}

// As "file.c:12", after the function's name if that was inlined.
static void add_place(struct buffer *out, const struct code_instruction *instruction)
{
	const struct code_place *place = instruction->places;
	if (instruction->place_count > 1)
		buffer_printf(out, "%.*s ", SPAN_ARG(place->function));
	if (instruction->place_count && place->file.len)
		buffer_printf(out, "%.*s:%" PRIu32, SPAN_ARG(path_base(place->file)), place->line);
}

static void write_code_routine(struct json_writer *json, const struct code_routine *routine)
{
	CLEANUP(buffer_deinit) struct buffer place = {0};
	open_routine(json, routine->function, routine->binary, NULL, &routine->tally);
	vec_for_each (instruction, &routine->instructions) {
		AUTO_FREE char *address = memory_printf("%" PRIx64, instruction->address);
		place.len = 0;
		add_place(&place, instruction);
		write_line(json, address, &instruction->tally, instruction->text,
			   buffer_span(&place));
	}
	close_list(json);
}

struct error *page_write_disassembly(struct page *page)
{
	struct code_choice choice = {MATCH_FUNCTIONS_AND_FILES, .max_routines = MAX_ROUTINES};
	CLEANUP(code_listing_deinit) struct code_listing listing;
	TRY(code_listing_init(&listing, page->report, choice));
	open_listing(&page->json, listing.routines.len + listing.left_out);
	vec_for_each (routine, &listing.routines)
		write_code_routine(&page->json, routine);
	close_list(&page->json);
	return NULL;
}
