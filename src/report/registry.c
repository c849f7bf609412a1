#include "report/registry.h"

#include "report/annotate/disasm.h"
#include "report/annotate/list.h"
#include "report/annotate/weblist.h"
#include "report/export/callgrind.h"
#include "report/export/flamegraph.h"
#include "report/export/folded.h"
#include "report/export/html.h"
#include "report/export/raw.h"
#include "report/export/rows.h"
#include "report/export/speedscope.h"
#include "report/export/topproto.h"
#include "report/graph/dot.h"
#include "report/graph/image.h"
#include "report/text/compare.h"
#include "report/text/stacks.h"
#include "report/text/tags.h"
#include "report/text/top.h"
#include "report/text/topdown.h"
#include "report/text/traces.h"
#include "report/text/tree.h"
#include "report/time/perfetto.h"
#include "report/time/slowest.h"
#include "report/time/timeline.h"

#define GRAPH .default_nodecount = 80
#define WHOLE_PROFILE .is_untrimmed = true, .granularity = GRANULARITY_ADDRESSES
#define SIDES .tells_sides_apart = true
#define PASSED_ON .is_passed_on = true
#define TIMED .uses_times = true
#define READABLE .is_readable = true
#define ANNOTATED .takes_pattern = true, .is_untrimmed = true

static const struct report_type types[] = {
	{"top", "The heaviest functions, a row each", top_write, READABLE, .needs_no_stacks = true},
	{"text", "The same as top", top_write, READABLE, .needs_no_stacks = true},
	{"tree", "Each function between its callers and its callees", tree_write, GRAPH},
	{"peek", "The callers and callees of the matching functions", tree_write, ANNOTATED},
	{"topdown", "A call tree from the roots, for each thread", topdown_write, SIDES},
	{"bottomup", "A call tree from the leaves, for each thread", bottomup_write, SIDES},
	{"stacks", "Equal stacks grouped, largest first: for hangs and leaks", stacks_write, TIMED,
	 .keeps_holder_stacks = true, SIDES},
	{"compare", "Before and after for each function, with -diff_base", compare_write, SIDES,
	 .normalizes_itself = true, .needs_no_stacks = true},
	{"timeline", "When each thread, pool or process ran and waited", timeline_write, TIMED,
	 SIDES, .default_nodecount = 40},
	{"slowest", "The longest calls of the matching functions", slowest_write, TIMED, SIDES,
	 .takes_pattern = true, .default_nodecount = 20},
	{"traces", "Every sample, with its labels and its stack", traces_write},
	{"tags", "The share of each value of each label", tags_write},
	{"comments", "The profile's comments", raw_write_comments, .needs_no_stacks = true,
	 .shows_no_sums = true},
	{"raw", "Everything in the profile, as text", raw_write, WHOLE_PROFILE,
	 .keeps_holder_stacks = true, .shows_no_sums = true},

	{"list", "The source of the matching functions, with values", list_write, ANNOTATED,
	 .granularity = GRANULARITY_LINES},
	{"disasm", "The instructions of the matching functions, with values", disasm_write,
	 ANNOTATED, .granularity = GRANULARITY_ADDRESSES, .inlines = INLINES_NEVER},
	{"weblist", "Source and instructions together, in a browser", weblist_write, ANNOTATED,
	 .granularity = GRANULARITY_ADDRESSES, .inlines = INLINES_ALWAYS, .extension = "html",
	 .viewer_package = "firefox-esr"},

	{"flamegraph", "A flame graph as one SVG file, with zoom and search", flamegraph_write,
	 PASSED_ON, SIDES, .extension = "svg"},
	{"html", "The web interface as one file that works offline", html_write, TIMED, PASSED_ON,
	 SIDES, .extension = "html"},
	{"dot", "The call graph in Graphviz's language", dot_write, GRAPH},
	{"svg", "The call graph as an SVG picture", image_write, GRAPH, .extension = "svg"},
	{"png", "The call graph as a PNG picture", image_write, GRAPH, .extension = "png"},
	{"gif", "The call graph as a GIF picture", image_write, GRAPH, .extension = "gif"},
	{"pdf", "The call graph as a PDF document", image_write, GRAPH, .extension = "pdf"},
	{"ps", "The call graph as PostScript", image_write, GRAPH, .extension = "ps"},
	{"web", "The call graph, in a browser", image_write, GRAPH, .extension = "svg",
	 .viewer_package = "firefox-esr"},
	{"eog", "The call graph, in Eye of GNOME", image_write, GRAPH, .extension = "svg",
	 .viewer_package = "eog", .viewer = "eog"},
	{"evince", "The call graph, in Evince", image_write, GRAPH, .extension = "pdf",
	 .viewer_package = "evince", .viewer = "evince"},
	{"gv", "The call graph, in gv", image_write, GRAPH, .extension = "ps",
	 .viewer_package = "gv", .viewer = "gv"},
	{"kcachegrind", "The call graph, in KCachegrind", callgrind_write, WHOLE_PROFILE,
	 .extension = "grind", .viewer_package = "kcachegrind", .viewer = "kcachegrind"},

	{"proto", "The profile, as gzipped profile.proto", raw_write_proto, TIMED, READABLE,
	 WHOLE_PROFILE, .shows_no_sums = true, .keeps_holder_stacks = true, .extension = "pb.gz"},
	{"topproto", "The rows of top, as gzipped profile.proto", topproto_write, READABLE,
	 .needs_no_stacks = true, .extension = "pb.gz"},
	{"callgrind", "The call graph in Callgrind's format", callgrind_write, WHOLE_PROFILE,
	 .extension = "callgraph.out"},
	{"folded", "A line for each stack: root;...;leaf VALUE", folded_write, READABLE},
	{"speedscope", "The stacks in speedscope's format", speedscope_write, TIMED, PASSED_ON,
	 READABLE, .extension = "speedscope.json"},
	{"perfetto", "The calls over time, as Chrome's trace events", perfetto_write, TIMED, SIDES,
	 PASSED_ON, .extension = "trace.json"},
	{"json", "The rows of top with raw values, as JSON", rows_write_json,
	 .needs_no_stacks = true},
	{"csv", "The rows of top with raw values, as CSV", rows_write_csv, .needs_no_stacks = true},
};

const struct report_type *report_type_at(size_t index)
{
	return index < ARRAY_LEN(types) ? &types[index] : NULL;
}

const struct report_type *report_type_named(struct span name)
{
	for (size_t i = 0; i < ARRAY_LEN(types); i++)
		if (span_is(name, types[i].name))
			return &types[i];
	return NULL;
}
