#include "symbolize/missing_symbols.h"

#include "base/path.h"
#include "model/sample_index.h"
#include "object/find/debuginfod.h"

enum { MAX_EXPLAINED = 3, MAX_LISTED = 12 };

struct gap {
	enum gap_kind kind;
	char *file, *reason;
	double flat, cum; // The weight of samples that end in a nameless frame, and that have one.
	size_t last_sample_plus_one;
};

static const char *const remedies[GAP_KIND_COUNT] = {
	[GAP_NO_FILE] =
		"To name these frames, give the binary before the profile, put it or its debug "
		"file in a folder of PPROF_BINARY_PATH, or set DEBUGINFOD_URLS. "
		"-symbolize_skip=REGEX leaves a file alone.",
	[GAP_STRIPPED] =
		"For a stripped file, install its debug package, put its debug file in a folder "
		"of PPROF_BINARY_PATH, or set DEBUGINFOD_URLS.",
	[GAP_OUTSIDE_CODE] =
		"Addresses outside the code come from another build, from a profile without "
		"a memory map, or from stacks that were walked without frame pointers.",
	[GAP_GENERATED_CODE] =
		"To name generated code, have the runtime write /tmp/perf-PID.map while "
		"it is recorded, as node --perf-basic-prof does.",
	[GAP_JIT_MAP] = "A JIT's map must be whole, and at the path that the profile gives.",
	[GAP_KERNEL] =
		"To name kernel frames, save the profile with -proto on the machine that it was "
		"taken on, before it reboots, as root.",
};

void missing_symbols_deinit(struct missing_symbols *gaps)
{
	vec_for_each (gap, &gaps->items) {
		free(gap->file);
		free(gap->reason);
	}
	vec_deinit(&gaps->items);
	number_map_deinit(&gaps->by_location);
}

bool location_is_nameless(const struct profile *profile, const struct location *location)
{
	const struct line *lines = profile_lines(profile, location);
	for (size_t i = 0; i < location->line_count; i++) {
		const struct function *function = &profile->functions.items[lines[i].function];
		bool is_stand_in = span_starts_with(profile_text(profile, function->name), "0x");
		if (function->system_name || (function->name && !is_stand_in))
			return false;
	}
	return true;
}

void missing_symbols_add(struct missing_symbols *gaps, const struct profile *profile,
			 const index_vec *locations, enum gap_kind kind, const char *reason)
{
	const struct location *last = NULL;
	vec_for_each (index, locations) {
		if (!location_is_nameless(profile, &profile->locations.items[*index]))
			continue;
		last = &profile->locations.items[*index];
		number_map_intern(&gaps->by_location, *index, (uint32_t)gaps->items.len);
	}
	if (!last)
		return;
	str_id file = last->mapping == NO_INDEX ? 0 : profile->mappings.items[last->mapping].file;
	vec_push(&gaps->items,
		 (struct gap){
			 .kind = kind,
			 .file = memory_string(file ? profile_string(profile, file) : "<unknown>"),
			 .reason = memory_string(reason),
		 });
}

// Returns the weight of all samples.
static double weigh(struct missing_symbols *gaps, const struct profile *profile)
{
	size_t column;
	CLEANUP(error_destroyp) struct error *err = sample_index_find(profile, "", &column);
	AUTO_FREE uint32_t *gap_of = memory_no_indexes(profile->locations.len);
	for (size_t i = 0; i < profile->locations.len; i++)
		if (location_is_nameless(profile, &profile->locations.items[i]))
			gap_of[i] = number_map_get(&gaps->by_location, i);

	double total = 0;
	for (size_t i = 0; i < profile->samples.len; i++) {
		const struct sample *sample = &profile->samples.items[i];
		const uint32_t *stack = profile_stack(profile, sample);
		double weight = err ? 1 : (double)magnitude(profile_values(profile, i)[column]);
		total += weight;
		for (size_t depth = 0; depth < sample->depth; depth++) {
			if (gap_of[stack[depth]] == NO_INDEX)
				continue;
			struct gap *gap = &gaps->items.items[gap_of[stack[depth]]];
			gap->flat += depth == 0 ? weight : 0;
			gap->cum += gap->last_sample_plus_one != i + 1 ? weight : 0;
			gap->last_sample_plus_one = i + 1;
		}
	}
	return total;
}

// Those that matter most come first, and those that no sample meets come last.
static int compare_gaps(const void *left, const void *right, UNUSED void *context)
{
	const struct gap *a = left, *b = right;
	if (!a->last_sample_plus_one != !b->last_sample_plus_one)
		return a->last_sample_plus_one ? -1 : 1;
	if (a->flat != b->flat)
		return COMPARE(b->flat, a->flat);
	if (a->cum != b->cum)
		return COMPARE(b->cum, a->cum);
	int order = strcmp(a->file, b->file);
	return order ? order : strcmp(a->reason, b->reason);
}

static void add_share(struct buffer *text, double part, double total)
{
	double percent = total > 0 ? 100 * part / total : 0;
	if (percent > 0 && percent < 0.1)
		buffer_add_string(text, "<0.1%");
	else
		buffer_printf(text, "%.3g%%", (double)(int64_t)(percent * 10 + 0.5) / 10);
}

static void explain(const struct gap *gap, double total, struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer shares = {0};
	add_share(&shares, gap->flat, total);
	buffer_add_string(&shares, " flat, ");
	add_share(&shares, gap->cum, total);
	diag_warn(diag, "%s: %s; no names for %s cum", gap->file, gap->reason,
		  buffer_string(&shares));
}

static void summarize(const struct gap *gaps, size_t count, double total, struct diag *diag)
{
	double flat = 0;
	for (size_t i = 0; i < count; i++)
		flat += gaps[i].flat;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	add_share(&text, flat, total);
	buffer_add_string(&text, " flat:");
	for (size_t i = 0; i < MIN(count, MAX_LISTED); i++)
		buffer_printf(&text, "%s %.*s", i ? "," : "",
			      SPAN_ARG(path_base(span_of(gaps[i].file))));
	diag_warn(diag, "%zu more files lack names for %s%s", count, buffer_string(&text),
		  count > MAX_LISTED ? ", ..." : "");
}

// Returns false unless all the files are stripped.
static bool remind(const struct gap *gaps, size_t count, double total, struct diag *diag)
{
	double flat = 0;
	for (size_t i = 0; i < count; i++) {
		if (gaps[i].kind != GAP_STRIPPED)
			return false;
		flat += gaps[i].flat;
	}
	CLEANUP(buffer_deinit) struct buffer share = {0};
	add_share(&share, flat, total);
	struct span first = path_base(span_of(gaps->file));
	if (count == 1)
		diag_warn(diag, "%.*s is stripped; no names for %s flat (see -comments)",
			  SPAN_ARG(first), buffer_string(&share));
	else
		diag_warn(diag,
			  "%.*s and %zu more are stripped; no names for %s flat (see -comments)",
			  SPAN_ARG(first), count - 1, buffer_string(&share));
	return true;
}

void missing_symbols_warn(struct missing_symbols *gaps, const struct profile *profile,
			  bool is_brief, struct diag *diag)
{
	if (!gaps->items.len)
		return;
	double total = weigh(gaps, profile);
	vec_sort(&gaps->items, compare_gaps, NULL);
	size_t count = 0;
	while (count < gaps->items.len && gaps->items.items[count].last_sample_plus_one)
		count++;
	if (is_brief && count && remind(gaps->items.items, count, total, diag))
		return;

	// A summary of one would be no shorter than its explanation.
	size_t explained = count <= MAX_EXPLAINED + 1 ? count : MAX_EXPLAINED;
	bool is_needed[GAP_KIND_COUNT] = {0};
	for (size_t i = 0; i < explained; i++) {
		explain(&gaps->items.items[i], total, diag);
		is_needed[gaps->items.items[i].kind] = true;
	}
	if (explained < count)
		summarize(gaps->items.items + explained, count - explained, total, diag);
	for (size_t kind = 0; kind < GAP_KIND_COUNT; kind++)
		if (is_needed[kind])
			diag_note(diag, "%s", remedies[kind]);
	if ((is_needed[GAP_NO_FILE] || is_needed[GAP_STRIPPED]) && debuginfod_is_set_up())
		diag_note(diag,
			  "The servers of DEBUGINFOD_URLS may lack a file, or refuse access. Such "
			  "a miss is remembered for ten minutes, in ~/.cache/debuginfod_client.");
}
