#include "report/annotate/disasm.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/utf8.h"
#include "report/annotate/code_listing.h"

enum { TEXT_COLUMNS = 40, PLACE_COLUMN = 74 };

static bool is_same_place(const struct code_place *a, const struct code_place *b)
{
	return a->line == b->line && span_equal(a->function, b->function) &&
	       span_equal(a->file, b->file);
}

static void add_place(struct buffer *out, const struct code_place *place)
{
	buffer_add_char(out, ';');
	buffer_add(out, place->function);
	if (place->file.len)
		buffer_printf(out, " %.*s", SPAN_ARG(path_base(place->file)));
	if (place->file.len && place->line)
		buffer_printf(out, ":%" PRIu32, place->line);
	buffer_add_char(out, '\n');
}

// `place` is NULL if it has not changed.
static void add_instruction(struct report *report, struct buffer *out,
			    const struct code_instruction *instruction,
			    const struct code_place *place)
{
	bool has_room = place && instruction->text.len < TEXT_COLUMNS;
	if (place && !has_room) {
		buffer_add_repeated(out, ' ', PLACE_COLUMN);
		add_place(out, place);
	}
	listing_add_values(report, out, weight_value(instruction->tally.flat),
			   weight_value(instruction->tally.cum));
	buffer_printf(out, "%10" PRIx64 ": ", instruction->address);
	utf8_add_left_aligned(out, instruction->text, has_room ? TEXT_COLUMNS : 0);
	if (has_room)
		add_place(out, place);
	else
		buffer_add_char(out, '\n');
}

// pprof: the heading adds up the instructions, as that of -list adds up the lines.
static void add_routine(struct report *report, struct buffer *out,
			const struct code_routine *routine)
{
	struct tally sum = {0};
	vec_for_each (instruction, &routine->instructions)
		tally_add(&sum, &instruction->tally);
	buffer_add_string(out, LISTING_ROUTINE);
	buffer_add(out, routine->function);
	buffer_add_char(out, '\n');
	listing_add_sums(report, out, sum.flat.sum, sum.cum.sum);

	const struct code_place *shown = NULL;
	vec_for_each (instruction, &routine->instructions) {
		bool moves = instruction->place_count &&
			     !(shown && is_same_place(shown, instruction->places));
		shown = moves ? instruction->places : shown;
		add_instruction(report, out, instruction, moves ? shown : NULL);
	}
}

struct error *disasm_write(struct report *report, struct buffer *out)
{
	CLEANUP(code_listing_deinit) struct code_listing listing;
	TRY(code_listing_init(&listing, report, (struct code_choice){MATCH_FUNCTIONS}));
	listing_add_total(report, out);
	vec_for_each (routine, &listing.routines)
		add_routine(report, out, routine);
	return NULL;
}
