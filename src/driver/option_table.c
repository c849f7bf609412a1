#include "driver/options.h"

static const struct option_choice sort_choices[] = {
	{"flat", SORT_FLAT, "Sort by a function's own value"},
	{"cum", SORT_CUM, "Sort by its value with all that it calls"},
	{0},
};

static const struct option_choice granularity_choices[] = {
	{"functions", GRANULARITY_FUNCTIONS, "A row for each function name"},
	{"filefunctions", GRANULARITY_FILE_FUNCTIONS, "A row for each function and source file"},
	{"files", GRANULARITY_FILES, "A row for each source file"},
	{"lines", GRANULARITY_LINES, "A row for each source line"},
	{"addresses", GRANULARITY_ADDRESSES, "A row for each instruction"},
	{0},
};

#define AT(member) offsetof(struct options, member)
#define SETTING(name, type) #name, OPTION_##type, AT(report.name)
#define FILTER(name) #name, OPTION_TEXT, AT(report.filters.name)

// It can change after loading. A saved one is also part of a configuration of the web interface.
#define VARIABLE .is_variable = true
#define SAVED(parameter) .is_variable = true, .url_parameter = (parameter), .is_saved = true

static const char output[] = "Output", values[] = "Values", filters[] = "Filters", rows[] = "Rows",
		  trimming[] = "Trimming", comparing[] = "Comparing", sources[] = "Sources",
		  symbols[] = "Symbols and source code", web[] = "Web interface";

static const struct option options[] = {
	{"output", OPTION_TEXT, AT(output), "FILE", "Write the report to a file", output, VARIABLE},
	{"tui", OPTION_BOOL, AT(tui), NULL, "Explore it on the full screen; a pid is shown live",
	 output},
	{SETTING(compact_labels, BOOL), NULL, "Leave out the lines that describe the profile",
	 output, SAVED("compact")},

	{SETTING(sample_index, TEXT), "TYPE", "The sample type to show, by name or number", values,
	 SAVED("si")},
	{SETTING(unit, TEXT), "UNIT",
	 "Such as ms or MB; auto picks for each value, minimum for all", values, SAVED("unit")},
	{SETTING(divide_by, REAL), "N", "Divide every value", values, SAVED("divide_by")},
	{SETTING(mean, BOOL), NULL, "Divide by the first sample type, such as delay by count",
	 values, SAVED("mean")},
	{SETTING(relative_percentages, BOOL), NULL, "Percentages are of what the filters leave",
	 values, SAVED("rel")},

	{"time_range", OPTION_TEXT, AT(report.times.time_range), "FROM..UNTIL",
	 "Keep a stretch of time, such as 1.5s..2s; an end may be left out", filters, SAVED("tr")},
	{FILTER(focus), "REGEX", "Keep the samples that have a matching frame", filters,
	 SAVED("f")},
	{FILTER(ignore), "REGEX", "Drop the samples that have a matching frame", filters,
	 SAVED("i")},
	{FILTER(hide), "REGEX", "Remove the matching frames", filters, SAVED("h")},
	{FILTER(show), "REGEX", "Remove all but the matching frames", filters, SAVED("s")},
	{FILTER(show_from), "REGEX", "Start stacks at their outermost match", filters, SAVED("sf")},
	{FILTER(prune_from), "REGEX", "End stacks at their innermost match", filters,
	 SAVED("prunefrom")},
	{FILTER(tagfocus), "TEST", "Keep samples by label: [KEY=]REGEX or [KEY=]LOW:HIGH", filters,
	 SAVED("tf")},
	{FILTER(tagignore), "TEST", "Drop samples by label, in the same way", filters, SAVED("ti")},
	{FILTER(tagshow), "REGEX", "Keep only the labels whose key matches", filters, SAVED("ts")},
	{FILTER(taghide), "REGEX", "Remove the labels whose key matches", filters, SAVED("th")},

	{SETTING(sort, CHOICE), "ORDER", "The order of the rows", rows, sort_choices,
	 SAVED("sort")},
	{SETTING(granularity, CHOICE), "LEVEL", "What a row stands for", rows, granularity_choices,
	 SAVED("g")},
	{SETTING(noinlines, BOOL), NULL, "Count inlined calls toward the real function", rows,
	 SAVED("noinlines")},
	{SETTING(showcolumns, BOOL), NULL, "Show source columns beside lines", rows,
	 SAVED("showcolumns")},
	{SETTING(call_tree, BOOL), NULL, "In graphs, a box for each path to a function", rows,
	 SAVED("calltree")},
	{SETTING(tagroot, TEXT), "KEYS", "Add these labels' values as frames at the root", rows,
	 SAVED(NULL)},
	{SETTING(tagleaf, TEXT), "KEYS", "Add these labels' values as frames at the leaf", rows,
	 SAVED(NULL)},
	{SETTING(blame, BOOL), NULL, "Below each wait, add the stack of the lock's holder", rows,
	 SAVED("blame")},
	{SETTING(split_threads, BOOL), NULL,
	 "In call trees, keep the numbered threads of a pool apart", rows, VARIABLE},

	{SETTING(nodecount, INTEGER), "N", "Show at most this many rows; 0 means all", trimming,
	 SAVED("n")},
	{SETTING(nodefraction, REAL), "F", "Leave out rows below this share of the total", trimming,
	 SAVED("nf")},
	{SETTING(edgefraction, REAL), "F", "Leave out calls below this share of the total",
	 trimming, SAVED("ef")},
	{SETTING(trim, BOOL), NULL, "Apply these three limits; trim=false shows all", trimming,
	 SAVED("trim")},

	{"base", OPTION_LIST, AT(base), "SOURCE", "Subtract an earlier state of the same counters",
	 comparing},
	{"diff_base", OPTION_LIST, AT(diff_base), "SOURCE",
	 "Compare with another profile; percentages are of its total", comparing},
	{"base_time_range", OPTION_TEXT, AT(report.times.base_time_range), "FROM..UNTIL",
	 "Compare with another stretch of time", comparing, SAVED("btr")},
	{"normalize", OPTION_BOOL, AT(normalize), NULL,
	 "First scale the sources to the base's total", comparing, SAVED("norm")},
	{SETTING(drop_negative, BOOL), NULL, "Leave out the rows that shrank", comparing,
	 SAVED("dropneg")},
	{SETTING(fail_above, REAL), "PERCENT",
	 "With -compare, exit 1 if the total or a function grew by more of the base", comparing},

	{"seconds", OPTION_INTEGER, AT(source.seconds), "N",
	 "How long to profile a server or a pid", sources},
	{"hz", OPTION_INTEGER, AT(source.hz), "N",
	 "Samples a second of a pid's threads: 99, or 39 in -tui", sources},
	{"children", OPTION_BOOL, AT(source.children), NULL, "Record a pid's child processes too",
	 sources},
	{"native", OPTION_BOOL, AT(source.native), NULL,
	 "Record only a pid's native frames and threads", sources},
	{"kernel", OPTION_BOOL, AT(source.kernel), NULL, "Record a pid's kernel frames too",
	 sources},
	{"timeout", OPTION_INTEGER, AT(source.timeout_seconds), "SECONDS",
	 "How long to wait for a server", sources},
	{"header", OPTION_LIST, AT(source.http.headers), "'NAME: VALUE'",
	 "Send an HTTP header; @FILE sends a file of them", sources},
	{"unix_socket", OPTION_TEXT, AT(source.http.unix_socket), "PATH",
	 "Reach servers through a Unix socket", sources},
	{"tls_cert", OPTION_TEXT, AT(source.http.tls_cert), "FILE",
	 "A client certificate for HTTPS", sources},
	{"tls_key", OPTION_TEXT, AT(source.http.tls_key), "FILE", "Its private key", sources},
	{"tls_ca", OPTION_TEXT, AT(source.http.tls_ca), "FILE",
	 "The authorities to trust for HTTPS", sources},
	{"store", OPTION_TEXT, AT(source.store), "STORE", "The store that store: sources query",
	 sources},
	{"max_input", OPTION_SIZE, AT(source.max_input), "SIZE",
	 "Refuse a source that unpacks to more; 4GB unless set", sources},
	{"add_comment", OPTION_TEXT, AT(add_comment), "TEXT", "Add a comment to the profile",
	 sources},

	{"symbolize", OPTION_TEXT, AT(symbolize), "MODE[:MODE]",
	 "none, local, fastlocal, remote, force, demangle=none|templates|full", symbols},
	{"symbolize_skip", OPTION_TEXT, AT(symbolize_skip), "REGEX",
	 "Do not look for symbols in the matching files", symbols},
	{"buildid", OPTION_TEXT, AT(buildid), "ID",
	 "The main program's build id, if the profile lacks it", symbols},
	{SETTING(tools, TEXT), "FOLDERS", "Where to look for objdump", symbols},
	{SETTING(source_path, TEXT), "FOLDERS", "Where to look for source files", symbols,
	 VARIABLE},
	{SETTING(trim_path, TEXT), "FOLDERS", "Cut these from the start of source file names",
	 symbols, VARIABLE},
	{SETTING(intel_syntax, BOOL), NULL, "Show instructions in Intel's syntax", symbols,
	 SAVED("intel")},

	{"http", OPTION_TEXT, AT(http), "[HOST]:[PORT]", "Serve the web interface", web},
	{"no_browser", OPTION_BOOL, AT(no_browser), NULL, "Do not open it in a browser", web},
	{"http_host", OPTION_LIST, AT(http_hosts), "NAME",
	 "Also answer to this host name, for a proxy", web},
	{"http_auth", OPTION_TEXT, AT(http_auth), "none|token",
	 "Ask for no token beyond loopback, or for one even there", web},
};

const struct option_table options_table = {options, ARRAY_LEN(options)};

struct options options_default(void)
{
	struct options defaults = {
		.report = {.unit = "minimum",
			   .divide_by = 1,
			   .nodecount = -1,
			   .nodefraction = 0.005,
			   .edgefraction = 0.001,
			   .trim = true,
			   .tools = getenv("PPROF_TOOLS"),
			   .fail_above = NEVER_FAIL},
		.source = {.max_input = UINT64_C(4) << 30, .seconds = -1, .timeout_seconds = -1},
	};
	vec_for_each (option, &options_table) {
		const char **text = (const char **)((char *)&defaults + option->offset);
		if (option->type == OPTION_TEXT && !*text)
			*text = "";
	}
	return defaults;
}

void options_deinit(struct options *target)
{
	vec_for_each (option, &options_table)
		if (option->type == OPTION_LIST)
			vec_deinit((char *)target + option->offset);
}
