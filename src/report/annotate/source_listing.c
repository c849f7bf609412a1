#include "report/annotate/source_listing.h"

#include "base/path.h"
#include "base/sort.h"
#include "model/pushed.h"
#include "report/annotate/source_fit.h"

enum { MARGIN_LINES = 5, MAX_REMARKS = 5 };

struct entry {
	const struct node *node;
	struct tally tally;
	uint32_t routine;
};

struct gathering {
	struct source_listing *listing;
	struct report *report;
	struct node_table nodes;
	VEC(struct entry) entries; // For the matching nodes, by function, file and line.
	struct source_search search;
	struct number_map recorded_files; // By file_key().
	struct number_map files_by_name, remarked_files;
	size_t missing;
	enum { GO_UNTRIED, GO_SAME, GO_OTHER } go_release; // That was found, against the profile's.
};

static void gathering_deinit(struct gathering *all)
{
	node_table_deinit(&all->nodes);
	vec_deinit(&all->entries);
	source_search_deinit(&all->search);
	number_map_deinit(&all->recorded_files);
	number_map_deinit(&all->files_by_name);
	number_map_deinit(&all->remarked_files);
}

void source_listing_deinit(struct source_listing *listing)
{
	vec_for_each (routine, &listing->routines)
		vec_deinit(&routine->lines);
	vec_for_each (file, &listing->files)
		source_file_deinit(file);
	vec_deinit(&listing->routines);
	vec_deinit(&listing->files);
}

// A node has only the trimmed name of its file. This leads back to the whole one.
static uint64_t file_key(const struct profile *view, str_id function, str_id file)
{
	struct span base = path_base(profile_text(view, file));
	return hash_mix(hash_bytes(base.data, base.len), function);
}

static struct span function_name(const void *entry, void *strings)
{
	return strtab_text(strings, ((const struct entry *)entry)->node->name);
}

static struct span file_name(const void *entry, void *strings)
{
	return strtab_text(strings, ((const struct entry *)entry)->node->file);
}

static uint64_t line_number(const void *entry, UNUSED void *strings)
{
	return sort_signed(((const struct entry *)entry)->node->line);
}

static void choose_nodes(struct gathering *all, enum listing_match match)
{
	struct profile *view = all->report->view;
	const struct regex *pattern = all->report->pattern;
	AUTO_FREE bool *is_chosen = NEW_ARRAY(bool, strtab_count(view->strings));
	is_chosen[0] = regex_search(pattern, SPAN(""));
	vec_for_each (function, &view->functions) {
		is_chosen[function->name] |= listing_matches(view, function, pattern, match);
		if (is_chosen[function->name])
			number_map_intern(&all->recorded_files,
					  file_key(view, function->name, function->file),
					  function->file);
	}
	vec_for_each (node, &all->nodes.nodes)
		if (is_chosen[node->name])
			vec_push(&all->entries, (struct entry){node});
	vec_sort_by(&all->entries, view->strings, {.text = function_name}, {.text = file_name},
		    {.number = line_number});

	const struct node *previous = NULL;
	vec_for_each (entry, &all->entries) {
		const struct node *node = entry->node;
		if (!previous || previous->name != node->name || previous->file != node->file)
			vec_push(&all->listing->routines,
				 (struct source_routine){profile_text(view, node->name),
							 profile_text(view, node->file)});
		entry->routine = (uint32_t)all->listing->routines.len - 1;
		previous = node;
	}
}

static void count_location(struct gathering *all, const uint32_t *entry_of, uint32_t location,
			   uint32_t sample, bool is_innermost)
{
	const struct step_map *map = &all->nodes.steps;
	struct weight weight = measure_sample(all->report->measure, all->report->view, sample);
	for (uint32_t at = map->ends.items[location], end = map->ends.items[location + 1]; at < end;
	     at++) {
		uint32_t index = entry_of[step_node(map->steps.items[at])];
		if (index == NO_INDEX)
			continue;
		struct entry *entry = &all->entries.items[index];
		bool is_leaf = is_innermost && at + 1 == end;
		tally_count(&entry->tally, weight, sample, is_leaf);
		tally_count(&all->listing->routines.items[entry->routine].tally, weight, sample,
			    is_leaf);
	}
}

static void count_samples(struct gathering *all)
{
	const struct profile *view = all->report->view;
	AUTO_FREE uint32_t *entry_of = memory_no_indexes(all->nodes.nodes.len);
	for (uint32_t i = 0; i < all->entries.len; i++)
		entry_of[all->entries.items[i].node - all->nodes.nodes.items] = i;

	// Few locations have an entry, so only those are spelled out.
	const struct step_map *map = &all->nodes.steps;
	AUTO_FREE bool *has_entry = NEW_ARRAY(bool, view->locations.len);
	for (size_t i = 0; i < view->locations.len; i++)
		for (uint32_t at = map->ends.items[i]; at < map->ends.items[i + 1]; at++)
			has_entry[i] |= entry_of[step_node(map->steps.items[at])] != NO_INDEX;

	for (uint32_t i = 0; i < view->samples.len; i++) {
		struct weight weight = measure_sample(all->report->measure, view, i);
		const uint32_t *stack = profile_stack(view, &view->samples.items[i]);
		size_t depth = weight_is_zero(weight) ? 0 : view->samples.items[i].depth;
		for (size_t frame = 0; frame < depth; frame++)
			if (has_entry[stack[frame]])
				count_location(all, entry_of, stack[frame], i, frame == 0);
	}

	size_t kept = 0;
	vec_for_each (entry, &all->entries)
		if (!tally_is_left_out(&entry->tally, all->report))
			all->entries.items[kept++] = *entry;
	all->entries.len = kept;
}

// Valid until the next call.
static struct source_file *file_of(struct gathering *all, const struct node *node)
{
	const struct profile *view = all->report->view;
	str_id recorded =
		number_map_get(&all->recorded_files, file_key(view, node->name, node->file));
	struct span shown = profile_text(view, node->file);
	if (recorded == NO_INDEX || !span_ends_with(profile_text(view, recorded), shown.data))
		recorded = node->file;

	uint32_t next = (uint32_t)all->listing->files.len;
	uint32_t index = number_map_intern(&all->files_by_name, recorded, next);
	if (index == next) {
		struct source_file file = {0};
		if (pushed_is_marked(view))
			file.problem = memory_string(PUSHED_REFUSAL);
		else
			source_file_init(&file, &all->search, shown, profile_text(view, recorded));
		vec_push(&all->listing->files, file);
	}
	return &all->listing->files.items[index];
}

static void remark_on(struct gathering *all, const struct source_routine *routine,
		      const struct source_file *file, str_id name)
{
	size_t count = all->remarked_files.count;
	bool is_misfit = !routine->found_at;
	if (!is_misfit && file->trust == SOURCE_NAMED)
		return;
	number_map_intern(&all->remarked_files, number_pair(name, is_misfit), 0);
	if (all->remarked_files.count == count || count > MAX_REMARKS)
		return;
	struct diag *diag = all->report->diag;
	if (count == MAX_REMARKS)
		diag_warn(diag, "more source files were guessed, or do not fit the profile");
	else if (is_misfit)
		diag_warn(diag, "%s", file->misfit);
	else
		diag_note(diag, "Showing %s for %.*s", file->path, SPAN_ARG(routine->file));
}

// One function can fit another release by chance, so all of the profile's are tried.
static bool is_other_go_release(struct gathering *all, struct span sources)
{
	size_t tried = 0, misfits = 0;
	for (size_t i = 0; all->go_release == GO_UNTRIED && i < all->nodes.nodes.len; i++) {
		const struct node *node = &all->nodes.nodes.items[i];
		if (!span_ends_with(profile_text(all->report->view, node->file), ".go"))
			continue;
		const struct source_file *file = file_of(all, node);
		if (!span_equal(span_head(span_of(file->path), sources.len), sources))
			continue;
		struct source_claim claim = {profile_text(all->report->view, node->name),
					     node->start_line, node->line, node->line};
		tried++;
		misfits += !source_has_lines(file, &claim);
	}
	if (all->go_release == GO_UNTRIED)
		all->go_release = misfits > tried / 10 ? GO_OTHER : GO_SAME;
	return all->go_release == GO_OTHER;
}

static char *describe_misfit(const struct source_file *file, bool is_of_go)
{
	if (is_of_go)
		return memory_printf("%s is of another release of Go; set GOROOT to the one that "
				     "`go version PROGRAM` names",
				     file->path);
	return memory_printf("%s does not fit the profile's lines; use the version that was "
			     "compiled, with -source_path=FOLDER if it is elsewhere",
			     file->path);
}

// Returns NULL if there is no text to show.
static const struct source_file *find_text(struct gathering *all, struct source_routine *routine,
					   const struct node *first, const struct node *last)
{
	if (!last->file)
		return NULL;
	struct span go_sources = source_go_release(span_of(file_of(all, last)->path));
	bool is_other_go = go_sources.len && is_other_go_release(all, go_sources);
	struct source_file *file = file_of(all, last);
	struct source_claim claim = {routine->function, last->start_line, first->line, last->line};
	bool fits = file->path && !is_other_go && source_has_lines(file, &claim);
	// Many a project has its own server.go or util.h.
	bool is_namesake = file->path && file->trust != SOURCE_NAMED && !go_sources.len &&
			   !(fits && source_has_name(file, &claim));
	if (!file->path || is_namesake) {
		routine->problem = file->problem;
		all->missing++;
		return NULL;
	}
	if (fits) {
		routine->found_at = file->path;
	} else {
		file->misfit = file->misfit ? file->misfit : describe_misfit(file, go_sources.len);
		routine->problem = file->misfit;
	}
	remark_on(all, routine, file, last->file);
	return fits ? file : NULL;
}

struct line_range {
	int64_t first, last;
};

static struct line_range range_to_show(const struct entry *entry, const struct entry *end,
				       const struct source_file *file)
{
	struct line_range range = {INT64_MAX, 0};
	for (; file && entry < end; entry++) {
		int64_t line = MAX(0, MIN(entry->node->line, INT32_MAX));
		int64_t start = entry->node->start_line;
		range.first = MIN(range.first, MAX(1, start ? start : line - MARGIN_LINES));
		range.last = MIN(line + MARGIN_LINES, (int64_t)file->lines.len);
	}
	return range;
}

static void add_lines(struct source_routine *routine, const struct entry *entry,
		      const struct entry *end, const struct source_file *file)
{
	struct line_range left = range_to_show(entry, end, file);
	while (entry < end || left.first <= left.last) {
		struct source_line line = {.is_stray = true};
		if (left.first <= left.last && (entry == end || left.first <= entry->node->line)) {
			line = (struct source_line){left.first, file->lines.items[left.first - 1]};
			left.first++;
		} else {
			line.number = entry->node->line;
		}
		for (; entry < end && entry->node->line == line.number; entry++)
			tally_add(&line.tally, &entry->tally);
		vec_push(&routine->lines, line);
	}
}

// Only the routines that still have entries stay.
static void fill_routines(struct gathering *all)
{
	struct source_routine *routines = all->listing->routines.items;
	size_t kept = 0;
	for (size_t first = 0, end = 0; first < all->entries.len; first = end) {
		const struct entry *entries = all->entries.items;
		while (end < all->entries.len && entries[end].routine == entries[first].routine)
			end++;
		struct source_routine *routine = &routines[kept++];
		*routine = routines[entries[first].routine];
		add_lines(routine, entries + first, entries + end,
			  find_text(all, routine, entries[first].node, entries[end - 1].node));
	}
	all->listing->routines.len = kept;
}

struct error *source_listing_init(struct source_listing *listing, struct report *report,
				  enum listing_match match)
{
	*listing = (struct source_listing){0};
	CLEANUP(gathering_deinit) struct gathering all = {listing, report};
	struct node_detail detail = report_node_detail(report);
	detail.has_columns &= detail.granularity == GRANULARITY_LINES;
	detail.granularity = GRANULARITY_LINES;
	detail.has_objects = true;
	node_table_init(&all.nodes, report->view, &detail);
	source_search_init(&all.search, detail.source_path, detail.trim_path,
			   profile_text(report->view, report->view->source_name));

	choose_nodes(&all, match);
	count_samples(&all);
	fill_routines(&all);
	if (!listing->routines.len)
		return listing_no_match(report);
	if (all.missing)
		diag_warn(report->diag,
			  "the source of %zu function%s was not found; -source_path=FOLDER says "
			  "where to look, and GOROOT where the same release of Go is",
			  all.missing, all.missing > 1 ? "s" : "");
	return NULL;
}
