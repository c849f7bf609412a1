#include "format/foreign.h"

#include <strings.h>

#include "format/text/lines.h"

#define UNPACK "unpack it first; only gzip and zstd are read directly"
#define EXTRACT "extract the profile from it first"
#define USE_SOURCE "give the profile that it was made from"

static const struct signature {
	size_t offset;
	const char *magic;
	size_t len;
	struct foreign_format format;
} signatures[] = {
#define AT(offset, literal) offset, literal, sizeof(literal) - 1
	{AT(0, "\177ELF"), {"an ELF binary or core file", "name the profile after the binary"}},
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
	{AT(0, "version https://git-lfs"), {"a Git LFS pointer", "run git lfs pull"}},
#undef AT
};

// Output of other tools, which may stand anywhere in a log or a document.
static const struct {
	const char *mark;
	struct foreign_format format;
} marked_texts[] = {
	{"frame #0: 0x", {"an lldb backtrace", "take it with gdb or eu-stack"}},
	{": (state = ", {"output of jstack -F or jhsdb", "take it with jcmd PID Thread.print"}},
	{"\"owns_gil\"", {"py-spy's JSON", "run py-spy dump without --json"}},
	{"WARNING: DATA RACE", {"a report of Go's race detector"}},
	{"Traceback (most recent call last)",
	 {"the traceback of a Python exception", "for all threads, use py-spy dump"}},
	{"Exception in thread \"",
	 {"the trace of a Java exception", "for all threads, use jstack"}},
	{"stack backtrace:", {"a Rust backtrace", "for all threads, use gdb or eu-stack"}},
	{"# Overhead ", {"output of perf report", "give perf.data or the output of perf script"}},
	{"-----------+------", {"output of -traces", USE_SOURCE}},
	{"\n# TYPE ", {"a page of Prometheus metrics", "profiles are under /debug/pprof/"}},
};

static const struct foreign_format go_trace = {"a Go execution trace",
					       "open it with go tool trace"};
static const struct foreign_format svg = {"an SVG image", USE_SOURCE};
static const struct foreign_format html = {
	"an HTML page", "check the address, and whether it needs a login", true, true};
static const struct foreign_format xml = {"an XML document", NULL, true, true};
static const struct foreign_format chrome_trace = {"a Chrome trace", "open it with Perfetto", true};
static const struct foreign_format v8_snapshot = {"a V8 heap snapshot",
						  "open it with Chrome's developer tools", true};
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
	if (span_contains(head, "traceEvents\"") || span_contains(head, "\"ph\":"))
		return &chrome_trace;
	return span_starts_with(head, "snapshot\"") ? &v8_snapshot : &json;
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
