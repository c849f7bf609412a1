#include "format/foreign.h"

#include <strings.h>

#include "codec/protobuf.h"
#include "format/text/lines.h"

#define UNPACK "unpack it first; only gzip and zstd are read directly"
#define EXTRACT "extract the profile from it first"
#define USE_SOURCE "give the profile that it was made from"
#define USE_JFR "give the .jfr file itself"
#define USE_PPROF "export it in pprof's format"

static const struct signature {
	size_t offset;
	const char *magic;
	size_t len;
	struct foreign_format format;
} signatures[] = {
#define AT(offset, literal) offset, literal, sizeof(literal) - 1
	{AT(16, "\4\0\76\0\1\0\0\0"),
	 {"a core file",
	  "it names files to open, so it is read only from a local file, plain or zstd"}},
	{AT(0, "\177ELF"), {"an ELF binary", "name the profile after the binary"}},
	{AT(0, "\xcf\xfa\xed\xfe"), {"a Mach-O binary"}},
	{AT(0, "\xca\xfe\xba\xbe"), {"a Java class file or a Mach-O binary"}},
	{AT(0, "MZ\x90\0"), {"a Windows binary"}},
	{AT(0, "PK\3\4"), {"a zip archive", EXTRACT}},
	{AT(0, "7z\xbc\xaf\x27\x1c"), {"a 7-Zip archive", EXTRACT}},
	{AT(257, "ustar\0"), {"a tar archive", EXTRACT}},
	{AT(257, "ustar  \0"), {"a tar archive", EXTRACT}},
	{AT(0, "\3757zXZ\0"), {"an xz file", UNPACK}},
	{AT(4, "1AY&SY"), {"a bzip2 file", UNPACK}},
	{AT(0, "\4\"M\x18"), {"an LZ4 file", UNPACK}},
	{AT(0, "JAVA PROFILE 1.0"), {"a Java heap dump (HPROF)"}},
	{AT(0, "go1.7 heap dump\n"), {"a Go heap dump", "fetch /debug/pprof/heap instead"}},
	{AT(0, "gmon\1\0"), {"a gprof file", "read it with gprof"}},
	{AT(0, "SQLite format 3\0"),
	 {"an SQLite database", "if it is a store, name it with -store"}},
	{AT(0, "%PDF-"), {"a PDF document", USE_SOURCE}},
	{AT(0, "%!PS-"), {"a PostScript document", USE_SOURCE}},
	{AT(0, "\x89PNG\r\n"), {"a PNG image", USE_SOURCE}},
	{AT(0, "\xff\xd8\xff"), {"a JPEG image", USE_SOURCE}},
	{AT(0, "GIF87a"), {"a GIF image", USE_SOURCE}},
	{AT(0, "GIF89a"), {"a GIF image", USE_SOURCE}},
	{AT(0, "digraph \""), {"a Graphviz graph", USE_SOURCE}},
	{AT(0, "# callgrind format"), {"a callgrind file", "open it with kcachegrind"}},
	{AT(0, "positions: instr line\n"), {"a callgrind file", "open it with kcachegrind"}},
	{AT(0, "version: 1\ncreator: "), {"a callgrind file", "open it with kcachegrind"}},
	{AT(0, "name,flat,cum,total,unit,"), {"output of -csv", USE_SOURCE}},
	{AT(0, "Nettrace\x14"),
	 {"a .NET trace", "run dotnet-trace convert --format speedscope on it"}},
	{AT(0, "memray\0"), {"a Memray capture", "open it with memray"}},
	{AT(0, "MDMP\x93\xa7"), {"a minidump"}},
	{AT(0, "v8-version,"), {"a log of node --prof", "record with node --cpu-prof"}},
	{AT(0, "version https://git-lfs"), {"a Git LFS pointer", "run git lfs pull"}},
#undef AT
};

// Output of other tools, which may stand anywhere in a log or a document.
static const struct {
	const char *mark;
	struct foreign_format format;
} marked_texts[] = {
	{"\"owns_gil\"", {"py-spy's JSON", "run py-spy dump without --json"}},
	{"WARNING: DATA RACE", {"a report of Go's race detector"}},
	{"Traceback (most recent call last)",
	 {"the traceback of a Python exception", "for all threads, use py-spy dump"}},
	{"Exception in thread \"",
	 {"the trace of a Java exception", "for all threads, use jstack"}},
	{"stack backtrace:", {"a Rust backtrace", "for all threads, use gdb or eu-stack"}},
	{"jdk.ExecutionSample {", {"output of jfr print", USE_JFR}},
	{"\nmem_heap_B=", {"a file of Valgrind's Massif", "read it with ms_print"}},
	{"# Overhead ", {"output of perf report", "give perf.data or the output of perf script"}},
	{"-----------+------", {"output of -traces", USE_SOURCE}},
	{"\n# TYPE ", {"a page of Prometheus metrics", "profiles are under /debug/pprof/"}},
};

// Told by the first key of the object, and by another text near its start.
static const struct {
	const char *first_key, *mark;
	struct foreign_format format;
} json_documents[] = {
	{"snapshot", "", {"a V8 heap snapshot", "open it with Chrome's developer tools", true}},
	{"sample_type", "\"rows", {"output of -json", USE_SOURCE}},
	{"resourceProfiles", "", {"an OpenTelemetry profile (OTLP)", USE_PPROF}},
	{"resource_profiles", "", {"an OpenTelemetry profile (OTLP)", USE_PPROF}},
	{"dictionary", "Table\"", {"an OpenTelemetry profile (OTLP)", USE_PPROF}},
	{"recording", "\"events\"", {"output of jfr print", USE_JFR}},
	{"meta",
	 "\"interval\"",
	 {"a profile of Firefox or samply", "open it with the Firefox Profiler"}},
};

static const struct foreign_format go_trace = {"a Go execution trace",
					       "open it with go tool trace"};
static const struct foreign_format svg = {"an SVG image", USE_SOURCE};
static const struct foreign_format html = {
	"an HTML page", "check the address, and whether it needs a login", true, true};
static const struct foreign_format xml = {"an XML document", NULL, true, true};
static const struct foreign_format otlp_profile = {"an OpenTelemetry profile (OTLP)", USE_PPROF};
static const struct foreign_format otlp = {"OpenTelemetry data (OTLP)"};
static const struct foreign_format json = {"JSON of an unknown kind", NULL, true};

static bool is_go_trace(struct span head)
{
	return span_strip_prefix(&head, "go 1.") && token_take_digits(&head).len &&
	       span_starts_with(head, " trace");
}

static bool has_tag(struct span head, const char *name)
{
	size_t len = strlen(name);
	for (struct span before; span_cut(head, "<", &before, &head);)
		if (head.len > len && strncasecmp(head.data, name, len) == 0 &&
		    (head.data[len] == '>' || char_is_space(head.data[len])))
			return true;
	return false;
}

static const struct foreign_format *markup_format_of(struct span head)
{
	static const char *const html_tags[] = {"!doctype html", "html",  "head",
						"body",		 "title", "h1"};
	if (has_tag(head, "svg") && !has_tag(head, "html"))
		return &svg;
	for (size_t i = 0; i < ARRAY_LEN(html_tags); i++)
		if (has_tag(head, html_tags[i]))
			return &html;
	return span_starts_with(head, "<?xml") ? &xml : NULL;
}

static const struct foreign_format *json_format_of(struct span head)
{
	token_take(&head, "[");
	if (!token_take(&head, "{") || !token_take(&head, "\""))
		return NULL;
	struct span key = span_head(head, span_find_char(head, '"'));
	for (size_t i = 0; i < ARRAY_LEN(json_documents); i++)
		if (span_is(key, json_documents[i].first_key) &&
		    span_contains(head, json_documents[i].mark))
			return &json_documents[i].format;
	return &json;
}

// Whether the message has only fields 1 to 3, none a number. Gives the last of each.
static bool split_envelope(struct span message, struct span fields_out[4])
{
	struct cursor cur = cursor_over(message);
	for (struct field field; protobuf_next(&cur, &field);) {
		if (field.number < 1 || field.number > 3 || field.type != WIRE_BYTES)
			return false;
		fields_out[field.number] = protobuf_bytes(&cur, &field);
	}
	return !cur.fault;
}

// OTLP has resources, which hold scopes, where profile.proto has sample types, which hold numbers.
// Only its profiles have a dictionary, and their first versions did not.
static const struct foreign_format *otlp_format_of(struct span input)
{
	enum { RESOURCE = 1, DICTIONARY = 2, SCOPE = 2 };
	struct span top[4] = {0}, resource[4] = {0};
	// The first field alone tells a profile.proto, which may have millions.
	struct cursor cur = cursor_over(input);
	struct field first;
	if (!protobuf_next(&cur, &first) ||
	    (first.number == RESOURCE && !split_envelope(first.bytes, resource)))
		return NULL;
	if (!split_envelope(input, top) || !split_envelope(top[RESOURCE], resource) ||
	    !resource[SCOPE].data)
		return NULL;
	return top[DICTIONARY].data ? &otlp_profile : &otlp;
}

const struct foreign_format *foreign_format_of(struct span input)
{
	struct span head = span_head(input, 2048);
	for (const struct signature *s = signatures; s < signatures + ARRAY_LEN(signatures); s++)
		if (span_equal(span_head(span_skip(head, s->offset), s->len),
			       (struct span){s->magic, s->len}))
			return &s->format;
	if (is_go_trace(head))
		return &go_trace;
	const struct foreign_format *in_otlp = otlp_format_of(input);
	if (in_otlp)
		return in_otlp;
	head = span_trim_left(head);
	return span_starts_with(head, "<") ? markup_format_of(head) : json_format_of(head);
}

const struct foreign_format *foreign_format_in(struct span text)
{
	for (size_t i = 0; i < ARRAY_LEN(marked_texts); i++)
		if (span_contains(text, marked_texts[i].mark))
			return &marked_texts[i].format;
	return NULL;
}
