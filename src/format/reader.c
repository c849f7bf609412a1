#include "format/reader.h"

#include "codec/compression.h"
#include "format/dump/readers.h"
#include "format/folded.h"
#include "format/foreign.h"
#include "format/jemalloc.h"
#include "format/legacy/legacy.h"
#include "format/paste/decoration.h"
#include "format/paste/encoding.h"
#include "format/paste/prefix.h"
#include "format/paste/unwrap.h"
#include "format/perf_data.h"
#include "format/perf_script.h"
#include "format/proto.h"
#include "format/speedscope.h"
#include "format/top_table.h"
#include "format/v8.h"

// So much of a text decides whether it needs cleaning, and mostly what format it is in.
enum { SAMPLE_LEN = 128 * 1024 };

enum stage {
	EXACT,	 // Nobody edits these, so they are tried before the clean-up.
	HEADED,	 // Found by their heading, anywhere in the text.
	PLAIN,	 // Told by their first lines.
	SUMMARY, // Only if the text holds no stacks.
	LAX,	 // It would claim many other texts.
};

// Strictest first.
static const struct {
	const struct reader *reader;
	enum stage stage;
} table[] = {
	{&perf_data_reader, EXACT},   {&binary_cpu_reader, EXACT},
	{&proto_reader, EXACT},	      {&speedscope_reader, EXACT},
	{&v8_reader, EXACT},	      {&heap_text_reader, HEADED},
	{&count_text_reader, HEADED}, {&threadz_reader, HEADED},
	{&java_text_reader, HEADED},  {&contention_text_reader, HEADED},
	{&goroutines_reader, HEADED}, {&jstack_reader, HEADED},
	{&gdb_reader, HEADED},	      {&eu_stack_reader, HEADED},
	{&py_spy_reader, HEADED},     {&faulthandler_reader, HEADED},
	{&call_tree_reader, HEADED},  {&jemalloc_reader, HEADED},
	{&perf_script_reader, PLAIN}, {&top_table_reader, SUMMARY},
	{&folded_reader, LAX},
};

const struct reader *reader_at(size_t index)
{
	return index < ARRAY_LEN(table) ? table[index].reader : NULL;
}

static const struct reader *recognize(enum stage stage, struct span input)
{
	for (size_t i = 0; i < ARRAY_LEN(table); i++)
		if (table[i].stage == stage && table[i].reader->recognizes(input))
			return table[i].reader;
	return NULL;
}

static void warn_of_other_dumps(const struct reader *chosen, size_t line_offset, struct span text,
				struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_LEN(table); i++) {
		const struct reader *other = table[i].reader;
		struct site site;
		if (table[i].stage == HEADED && other != chosen &&
		    locate_heading(&other->heading, span_head(text, SAMPLE_LEN), &site) &&
		    site.line_offset != line_offset)
			diag_warn(diag, "read as %s; the text also holds %s, which is left out",
				  chosen->name, other->name);
	}
}

// Looks for a heading in the first `reach` bytes, and unwraps the text if there is one.
static const struct reader *find_dump(struct text *text, size_t reach, struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_LEN(table); i++) {
		const struct reader *reader = table[i].reader;
		struct site site;
		if (table[i].stage != HEADED ||
		    !locate_heading(&reader->heading, span_head(text->span, reach), &site) ||
		    !unwrap_dump(text, &reader->heading, &site) ||
		    (reader->recognizes && !reader->recognizes(text->span)))
			continue;
		warn_of_other_dumps(reader, site.line_offset, text->span, diag);
		return reader;
	}
	return NULL;
}

static const struct reader *recognize_plain(struct text *text)
{
	decoration_remove_double_spacing(text, 0);
	return recognize(PLAIN, text->span);
}

// Cleans the text as far as it takes to tell its format. Only the start of a large text is looked
// at, unless that tells nothing.
static const struct reader *recognize_text(struct text *text, struct diag *diag)
{
	decoration_remove(text, SAMPLE_LEN);
	const struct reader *reader = find_dump(text, SAMPLE_LEN, diag);
	if (reader || (!foreign_format_of(text->span) && (reader = recognize_plain(text))))
		return reader;

	if (text->span.len > SAMPLE_LEN &&
	    (foreign_format_of(text->span) || prefix_shared_by_most(text->span).len ||
	     !recognize(LAX, text->span))) {
		decoration_remove(text, SIZE_MAX);
		if ((reader = find_dump(text, SIZE_MAX, diag)))
			return reader;
	}
	unwrap_records(text);
	unwrap_lines(text, prefix_shared_by_most(text->span));
	if ((reader = recognize_plain(text)) || (reader = recognize(SUMMARY, text->span)))
		return reader;
	return recognize(LAX, text->span);
}

static struct error *refuse(const struct foreign_format *foreign)
{
	if (!foreign)
		return error_new("unrecognized profile format");
	return error_new("this is %s, not a profile that stacktop reads%s%s", foreign->name,
			 foreign->remedy ? ": " : "", foreign->remedy ? foreign->remedy : "");
}

struct error *reader_read_any(struct span input, uint64_t max_bytes, struct profile *profile,
			      struct diag *diag)
{
	CLEANUP(blob_deinit) struct blob unpacked = {0};
	if (compression_is_packed(input)) {
		TRY(compression_unpack(input, max_bytes, &unpacked));
		input = unpacked.bytes;
	}
	CLEANUP(text_deinit) struct text text = {input};
	encoding_to_utf8(&text);
	if (text.span.len == 0)
		return error_new("the input is empty");

	const struct foreign_format *foreign = foreign_format_of(text.span);
	if (foreign && !foreign->may_hold_stacks)
		return refuse(foreign);
	const struct reader *reader = recognize(EXACT, text.span);
	if (!reader) {
		if (foreign && foreign->is_markup)
			decoration_remove_html(&text);
		reader = recognize_text(&text, diag);
	}
	// The text of an error page can look like folded stacks: "Error 502".
	if (!reader || (reader == &folded_reader && foreign && foreign->is_markup))
		return refuse(foreign);
	// No second guess: this reader's complaint is the one the user can act on.
	return error_wrap(reader->read(text.span, profile, diag), "reading %s", reader->name);
}
