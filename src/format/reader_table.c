#include "format/reader_table.h"

#include "codec/compression.h"
#include "format/counted/counted.h"
#include "format/dump/readers.h"
#include "format/folded/folded.h"
#include "format/foreign.h"
#include "format/jfr/jfr.h"
#include "format/json/chrome_trace.h"
#include "format/json/speedscope.h"
#include "format/json/v8.h"
#include "format/legacy/jemalloc.h"
#include "format/legacy/legacy.h"
#include "format/paste/decoration.h"
#include "format/paste/embedded_json.h"
#include "format/paste/encoding.h"
#include "format/paste/log_export.h"
#include "format/paste/log_prefix.h"
#include "format/paste/unwrap.h"
#include "format/perf/perf_data.h"
#include "format/perf/perf_script.h"
#include "format/pprof/proto.h"
#include "format/text/top_table.h"

// So much of a text decides whether it needs cleaning, and mostly what format it is in.
enum { SAMPLE_LEN = 128 * 1024 };

enum stage {
	EXACT,	 // Nobody edits these, so they are tried before the clean-up.
	JSON,	 // An object, which may lie in other text.
	HEADED,	 // Found by their heading, anywhere in the text.
	FRAMED,	 // Found by a line that other formats may hold too.
	PLAIN,	 // Told by their first lines.
	SUMMARY, // Only if the text holds no stacks.
	LAX,	 // It would claim many other texts.
};

// Strictest first.
static const struct {
	const struct reader *reader;
	enum stage stage;
} table[] = {
	{&perf_data_reader, EXACT},
	{&jfr_reader, EXACT},
	{&binary_cpu_reader, EXACT},
	{&proto_reader, EXACT},
	{&chrome_trace_reader, EXACT},
	{&speedscope_reader, JSON},
	{&v8_reader, JSON},
	{&java_dump_json_reader, JSON},
	{&spring_reader, JSON},
	{&heap_text_reader, HEADED},
	{&count_text_reader, HEADED},
	{&threadz_reader, HEADED},
	{&java_text_reader, HEADED},
	{&contention_text_reader, HEADED},
	{&goroutines_reader, HEADED},
	{&java_dump_text_reader, HEADED},
	{&jstack_reader, HEADED},
	{&hot_threads_reader, HEADED},
	{&lldb_reader, HEADED},
	{&leaks_reader, HEADED},
	{&gdb_reader, HEADED},
	{&eu_stack_reader, HEADED},
	{&py_spy_reader, HEADED},
	{&faulthandler_reader, HEADED},
	{&pytest_timeout_reader, HEADED},
	// It only refuses, so it follows all that have such frames.
	{&sanitizer_reader, HEADED},
	{&call_tree_reader, HEADED},
	{&jemalloc_reader, HEADED},
	{&bpftrace_reader, HEADED},
	{&kernel_reader, HEADED},
	{&java_stacks_reader, FRAMED},
	{&dtrace_reader, FRAMED},
	{&bcc_reader, FRAMED},
	{&perf_script_reader, PLAIN},
	{&pt_pmp_reader, PLAIN},
	{&top_table_reader, SUMMARY},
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

static void warn_of_other(const struct reader *chosen, const struct reader *other,
			  struct diag *diag)
{
	diag_warn(diag, "read as %s; the text also holds %s, which is left out", chosen->name,
		  other->name);
}

// Takes all up to the end of the next profile in JSON off `rest`, if it opens within `reach`.
static const struct reader *next_json(struct span *rest, size_t reach, struct span *object_out)
{
	const struct reader *reader = NULL;
	for (size_t len = rest->len;
	     !reader && len - rest->len < reach &&
	     embedded_json_next(rest, reach - (len - rest->len), object_out);)
		reader = recognize(JSON, *object_out);
	return reader;
}

// A leak's frames are those of any sanitizer's report.
static bool has_lines_of(const struct reader *chosen, const struct reader *other)
{
	return chosen == &leaks_reader && other == &sanitizer_reader;
}

static void warn_of_other_dumps(const struct reader *chosen, size_t line_offset, struct span text,
				struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_LEN(table); i++) {
		const struct reader *other = table[i].reader;
		struct site site;
		if (table[i].stage == HEADED && other != chosen && !has_lines_of(chosen, other) &&
		    locate_heading(&other->heading, span_head(text, SAMPLE_LEN), &site) &&
		    site.line_offset != line_offset)
			warn_of_other(chosen, other, diag);
	}
	const struct reader *in_json = next_json(&text, SAMPLE_LEN, &(struct span){0});
	if (in_json)
		warn_of_other(chosen, in_json, diag);
}

// Whether the text is the reader's once it is unwrapped at the site. If not, it stays as it was.
static bool try_unwrapping(struct text *text, const struct reader *reader, struct site *site)
{
	CLEANUP(text_deinit) struct text trial = {text->span};
	if (!unwrap_dump(&trial, &reader->heading, site) ||
	    (reader->recognizes && !reader->recognizes(trial.span)))
		return false;
	text_adopt(text, &trial);
	return true;
}

// Looks for a heading in the first `reach` bytes, and unwraps the text if there is one.
static const struct reader *find_by_heading(enum stage stage, struct text *text, size_t reach,
					    struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_LEN(table); i++) {
		const struct reader *reader = table[i].reader;
		struct site site;
		if (table[i].stage != stage ||
		    !locate_heading(&reader->heading, span_head(text->span, reach), &site) ||
		    !try_unwrapping(text, reader, &site))
			continue;
		if (stage == HEADED)
			warn_of_other_dumps(reader, site.line_offset, text->span, diag);
		return reader;
	}
	return NULL;
}

// Leaves only the object, if the text holds a profile in JSON.
static const struct reader *find_json(struct text *text, size_t reach, struct diag *diag)
{
	CLEANUP(text_deinit) struct text trial = {text->span};
	for (size_t layers = 0; layers < MOST_LAYERS; layers++) {
		struct span rest = trial.span, object;
		const struct reader *reader = next_json(&rest, reach, &object);
		if (reader) {
			if (next_json(&rest, SIZE_MAX, &(struct span){0}))
				diag_warn(diag, "the text holds several profiles; using the first");
			struct buffer extracted = {0};
			embedded_json_extract(&extracted, trial.span, object);
			text_replace(text, extracted);
			return reader;
		}
		if (!unwrap_json_field(&trial, reach))
			break;
	}
	return NULL;
}

static const struct reader *recognize_plain(struct text *text)
{
	decoration_remove_double_spacing(text, 0);
	return recognize(PLAIN, text->span);
}

// For text in which no line shows where a prefix would end.
static const struct reader *recognize_unmarked(struct text *text, struct diag *diag)
{
	if (!recognize(LAX, text->span))
		find_by_heading(LAX, text, SAMPLE_LEN, diag); // They may be in quoted fields.
	for (size_t layers = 0; layers < MOST_LAYERS && log_prefix_remove(text); layers++)
		continue;
	const struct reader *reader;
	if ((reader = recognize_plain(text)) || (reader = recognize(SUMMARY, text->span)))
		return reader;
	return recognize(LAX, text->span);
}

static const struct reader *prefer_stacks(const struct reader *found, struct text *text,
					  struct diag *diag)
{
	if (found != &top_table_reader || !folded_has_sure_stack(span_head(text->span, SAMPLE_LEN)))
		return found;
	// As lines among the stacks, some of a table's would count: "(pprof) top 10".
	CLEANUP(buffer_deinit) struct buffer rest = {0};
	top_table_remove(text->span, &rest);
	if (!recognize(LAX, buffer_span(&rest))) {
		diag_warn(diag, "read as %s; lines that look like folded stacks are left out",
			  found->name);
		return found;
	}
	text_replace(text, rest);
	rest = (struct buffer){0};
	warn_of_other(&folded_reader, found, diag);
	return &folded_reader;
}

// Whether a large text may have a dump beyond its start.
static bool may_be_log(struct span text)
{
	CLEANUP(text_deinit) struct text start = {span_head(text, SAMPLE_LEN)};
	return foreign_format_of(text) || log_prefix_remove(&start) || !recognize(LAX, text);
}

// Cleans the text as far as it takes to tell its format. Only the start of a large text is looked
// at, unless that tells nothing.
static const struct reader *recognize_text(struct text *text, struct diag *diag)
{
	const struct reader *reader;
	decoration_remove(text, SAMPLE_LEN);
	if ((reader = find_by_heading(HEADED, text, SAMPLE_LEN, diag)) ||
	    (reader = find_by_heading(PLAIN, text, SAMPLE_LEN, diag)) ||
	    (reader = find_json(text, SAMPLE_LEN, diag)) ||
	    (reader = find_by_heading(FRAMED, text, SAMPLE_LEN, diag)) ||
	    (!foreign_format_of(text->span) && (reader = recognize_plain(text))))
		return reader;

	if (text->span.len > SAMPLE_LEN && may_be_log(text->span)) {
		decoration_remove(text, SIZE_MAX);
		if ((reader = find_by_heading(HEADED, text, SIZE_MAX, diag)) ||
		    (reader = find_json(text, SIZE_MAX, diag)) ||
		    (reader = find_by_heading(FRAMED, text, SIZE_MAX, diag)))
			return reader;
	}
	reader = find_by_heading(SUMMARY, text, SAMPLE_LEN, diag);
	// On trial, since a dump on one line may hold a time, and would lose all before it.
	CLEANUP(text_deinit) struct text trial = {text->span};
	if (!reader && (reader = recognize_unmarked(&trial, diag)))
		text_adopt(text, &trial);
	if (reader)
		return prefer_stacks(reader, text, diag);
	return decoration_remove_escapes(text) ? find_by_heading(HEADED, text, SIZE_MAX, diag)
					       : NULL;
}

// JSON that has been through a browser may have no-break spaces.
static bool is_bare_json(struct span text)
{
	text = span_trim(text);
	if (span_starts_with(text, "[") && span_strip_suffix(&text, "]"))
		text = span_trim(span_skip(text, 1));
	return span_starts_with(text, "{") && span_ends_with(text, "}") &&
	       !span_contains(span_head(text, SAMPLE_LEN), "\":" NO_BREAK_SPACE);
}

// The text of an error page can look like stacks of one frame: "Error 502".
static bool has_deep_stack(struct span text)
{
	return locate_heading(&folded_reader.heading, text, &(struct site){0});
}

static struct error *refuse(const struct foreign_format *foreign)
{
	if (!foreign)
		return error_new("unrecognized profile format");
	return error_new("this is %s, not a profile that stacktop reads%s%s", foreign->name,
			 foreign->remedy ? ": " : "", foreign->remedy ? foreign->remedy : "");
}

static struct error *read_decoded(struct blob input, struct profile *profile, struct diag *diag)
{
	CLEANUP(text_deinit) struct text text = {input.bytes};
	const struct foreign_format *foreign = foreign_format_of(text.span);
	if (foreign && !foreign->may_hold_stacks)
		return refuse(foreign);
	bool is_page = foreign && foreign->is_markup;
	const struct reader *reader = recognize(EXACT, text.span);
	if (!reader && is_bare_json(text.span))
		reader = recognize(JSON, text.span);
	if (!reader) {
		if (is_page)
			decoration_remove_html(&text);
		reader = recognize_text(&text, diag);
	}
	if (!reader || (is_page && reader == &folded_reader && !has_deep_stack(text.span))) {
		const struct foreign_format *inside =
			foreign_format_in(span_head(text.span, SAMPLE_LEN));
		return refuse(inside && !is_page ? inside : foreign);
	}
	// No second guess: this reader's complaint is the one the user can act on.
	return error_wrap(reader_read(reader, blob_borrow(input, text.span), profile, diag),
			  "reading %s", reader->name);
}

static bool find_export(struct span text, struct log_export *export)
{
	if (!csv_parse(text, &export->csv) || recognize(EXACT, text))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(table); i++)
		if (log_export_find(export, &table[i].reader->heading))
			return true;
	return log_export_find(export, &unwrap_json_key);
}

struct error *reader_read_any(struct blob input, uint64_t max_bytes, struct profile *profile,
			      struct diag *diag)
{
	CLEANUP(blob_deinit) struct blob unpacked = {0};
	if (compression_is_packed(input.bytes)) {
		TRY(compression_unpack(input.bytes, max_bytes, &unpacked));
		blob_release(input, 0, input.bytes.len);
		input = unpacked;
	}
	CLEANUP(text_deinit) struct text text = {input.bytes};
	TRY(encoding_to_utf8(&text));
	if (text.span.len == 0)
		return error_new("the input is empty");

	CLEANUP(log_export_deinit) struct log_export export = {0};
	if (find_export(text.span, &export)) {
		CLEANUP(buffer_deinit) struct buffer log = {0};
		TRY(log_export_write(&export, export.heading == &folded_reader.heading, &log,
				     diag));
		return read_decoded((struct blob){buffer_span(&log)}, profile, diag);
	}
	return read_decoded(blob_borrow(input, text.span), profile, diag);
}
