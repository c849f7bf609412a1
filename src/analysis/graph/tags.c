#include "analysis/graph/tags.h"

#include "analysis/graph/short_map.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "codec/dot.h"
#include "model/labels.h"

// The weight that one vertex has from one label set.
struct share {
	uint32_t vertex, label_set;
	uint32_t first_sample, last_sample;
	struct weight flat, cum;
};

typedef VEC(struct share) share_vec;

// One of the tags that a label set adds to. Those of one name have one kind.
struct set_tag {
	uint32_t kind;
	str_id labels, size;
	int64_t bytes;
};

struct kind_total {
	uint32_t kind;
	struct tag tag;
};

struct tagger {
	struct graph_tags *tags;
	const struct graph *graph;
	struct scale scale;
	str_id bytes_key, base_key;
	struct buffer text;

	VEC(struct set_tag) set_tags;
	uint32_t *set_ends; // By label set: where its part of `set_tags` ends.
	struct number_map kinds;
	share_vec shares;
};

static int compare_strings(const void *left, const void *right, void *strings)
{
	return strtab_compare(strings, *(const str_id *)left, *(const str_id *)right);
}

static str_id name_text_labels(struct tagger *tagger, struct label_list labels)
{
	const struct profile *profile = tagger->graph->profile;
	struct strtab *strings = tagger->tags->strings;
	struct buffer *text = &tagger->text;

	CLEANUP(vec_deinit) index_vec pairs = {0};
	vec_for_each (label, &labels) {
		if (!label->text || label->key == tagger->base_key)
			continue;
		text->len = 0;
		buffer_add(text, profile_text(profile, label->key));
		buffer_add_char(text, ':');
		buffer_add(text, profile_text(profile, label->text));
		vec_push(&pairs, strtab_intern(strings, buffer_span(text)));
	}
	vec_sort(&pairs, compare_strings, strings);

	text->len = 0;
	vec_for_each (pair, &pairs) {
		buffer_add_string(text, pair == pairs.items ? "" : "\\n");
		dot_add_escaped(text, strtab_text(strings, *pair));
	}
	return strtab_intern(strings, buffer_span(text));
}

static void add_set_tag(struct tagger *tagger, str_id labels, str_id size, int64_t bytes)
{
	uint32_t kind = number_map_intern(&tagger->kinds, number_pair(labels, size),
					  (uint32_t)tagger->kinds.count);
	vec_push(&tagger->set_tags, {kind, labels, size, bytes});
}

static void list_set_tags(struct tagger *tagger)
{
	const struct profile *profile = tagger->graph->profile;
	AUTO_FREE bool *is_in_use = labels_sets_in_use(profile);
	for (uint32_t set = 1; set < profile->label_sets.len; set++) {
		struct label_list labels =
			is_in_use[set] ? labels_of(profile, set) : (struct label_list){0};
		str_id name = name_text_labels(tagger, labels);
		if (name)
			add_set_tag(tagger, name, 0, 0);
		vec_for_each (label, &labels) {
			if (label->text || label->key != tagger->bytes_key)
				continue;
			tagger->text.len = 0;
			scale_add_label(&tagger->text, tagger->scale, label->number);
			str_id size =
				strtab_intern(tagger->tags->strings, buffer_span(&tagger->text));
			add_set_tag(tagger, name, size, label->number);
		}
		tagger->set_ends[set] = (uint32_t)tagger->set_tags.len;
	}
}

static uint64_t label_set_of(const void *sample, void *samples)
{
	return ((const struct sample *)samples)[*(const uint32_t *)sample].label_set;
}

// Those of one label set follow each other.
static index_vec find_tagged_samples(const struct tagger *tagger)
{
	const struct profile *profile = tagger->graph->profile;
	index_vec tagged = {0};
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		uint32_t set = profile->samples.items[i].label_set;
		if (set && tagger->set_ends[set] > tagger->set_ends[set - 1])
			vec_push(&tagged, i);
	}
	vec_sort_by(&tagged, profile->samples.items, {.number = label_set_of});
	return tagged;
}

struct share_job {
	const struct graph *graph;
	uint32_t *places; // By vertex: where it is in `shown`, or NO_INDEX if it gets no tags.
	size_t place_count;
	struct short_map codes; // Places, shifted past the flag. Empty if it does not suit.
	index_vec tagged;
	struct parallel_queue queue; // Of `tagged`.
	share_vec *shares;	     // Of each thread.
};

struct share_counter {
	share_vec shares;
	uint32_t *latest; // By place: the last of its shares.
	code_vec codes;
	path_vec path;
};

// Leaves the places that the sample passes in `path`. Returns whether the last is its leaf.
static bool list_places(const struct share_job *job, struct share_counter *counter, uint32_t sample,
			uint32_t next_sample)
{
	const struct graph *graph = job->graph;
	path_vec *path = &counter->path;
	if (job->codes.words) {
		bool has_leaf = short_map_path(&job->codes, graph->profile, sample, next_sample,
					       &counter->codes);
		path->len = 0;
		vec_reserve(path, counter->codes.len);
		for (; path->len < counter->codes.len; path->len++)
			path->items[path->len] = counter->codes.items[path->len] >> 1;
		return has_leaf;
	}
	graph_path(graph, &graph->profile->samples.items[sample], path);
	size_t count = 0;
	bool has_place = false;
	vec_for_each (step, path) {
		path->items[count] = job->places[step_node(*step)];
		has_place = path->items[count] != NO_INDEX;
		count += has_place;
	}
	path->len = count;
	return has_place;
}

static void count_sample(const struct share_job *job, struct share_counter *counter,
			 uint32_t sample, uint32_t next_sample)
{
	const struct graph *graph = job->graph;
	struct weight weight = measure_sample(graph->measure, graph->profile, sample);
	if (weight_is_zero(weight))
		return;
	uint32_t set = graph->profile->samples.items[sample].label_set;
	bool has_leaf = list_places(job, counter, sample, next_sample);
	struct share *share = NULL;
	vec_for_each (place, &counter->path) {
		uint32_t *latest = &counter->latest[*place];
		if (*latest == NO_INDEX || counter->shares.items[*latest].label_set != set) {
			*latest = (uint32_t)counter->shares.len;
			vec_push(&counter->shares,
				 {graph->shown.items[*place], set, sample, NO_INDEX});
		}
		share = &counter->shares.items[*latest];
		weight_add(&share->cum, weight_if(share->last_sample != sample, weight));
		share->last_sample = sample;
	}
	if (share)
		weight_add(&share->flat, weight_if(has_leaf, weight));
}

static void count_samples(void *context, size_t thread)
{
	struct share_job *job = context;
	const struct profile *profile = job->graph->profile;
	const uint32_t *tagged = job->tagged.items;
	struct share_counter counter = {.latest = memory_no_indexes(job->place_count)};
	for (struct parallel_slice slice; parallel_take(&job->queue, &slice);) {
		for (size_t i = slice.first; i < slice.end; i++) {
			if (i + 2 * SAMPLES_AHEAD < slice.end) { // These samples lie far apart.
				prefetch(&profile->samples.items[tagged[i + 2 * SAMPLES_AHEAD]]);
				prefetch(profile_values(profile, tagged[i + SAMPLES_AHEAD]));
				profile_prefetch_stack(profile, tagged[i + SAMPLES_AHEAD]);
			}
			count_sample(job, &counter, tagged[i], tagged[MIN(i + 1, slice.end - 1)]);
		}
	}
	job->shares[thread] = counter.shares;
	free(counter.latest);
	vec_deinit(&counter.codes);
	vec_deinit(&counter.path);
}

static void shorten_places(struct share_job *job)
{
	const struct graph *graph = job->graph;
	if (graph->is_tree || job->place_count > INT16_MAX || !short_map_suits(graph->profile))
		return;
	path_step end = step_to((uint32_t)graph->vertices.len, false);
	AUTO_FREE uint16_t *code_of = memory_array(end, sizeof(*code_of));
	for (path_step step = 0; step < end; step++) {
		uint32_t place = job->places[step_node(step)];
		code_of[step] = place == NO_INDEX ? SHORT_LEFT_OUT : (uint16_t)(place << 1);
	}
	short_map_init(&job->codes, &graph->nodes->steps, code_of);
}

static void count_shares(struct tagger *tagger, size_t count)
{
	const struct graph *graph = tagger->graph;
	CLEANUP(vec_deinit) index_vec tagged = find_tagged_samples(tagger);
	if (tagged.len == 0)
		return;
	size_t threads = graph_thread_count(graph);
	AUTO_FREE share_vec *shares = NEW_ARRAY(share_vec, threads);
	AUTO_FREE uint32_t *places = memory_no_indexes(graph->vertices.len);
	struct share_job job = {graph,
				places,
				MIN(count, graph->shown.len),
				.tagged = tagged,
				.queue = {tagged.len, GRAPH_SLICE_SAMPLES},
				.shares = shares};
	for (uint32_t place = 0; place < job.place_count; place++)
		places[graph->shown.items[place]] = place;
	shorten_places(&job);
	parallel_for(threads, threads, count_samples, &job);
	short_map_deinit(&job.codes);

	tagger->shares = shares[0];
	for (size_t i = 1; i < threads; i++) {
		vec_append(&tagger->shares, shares[i].items, shares[i].len);
		vec_deinit(&shares[i]);
	}
}

// The first sample decides which of the numbers that print alike a size stands for.
static uint64_t vertex_and_first_sample(const void *item, UNUSED void *context)
{
	const struct share *share = item;
	return number_pair(share->vertex, share->first_sample);
}

// A vertex at a time, so that only its own tags are held before the light ones go.
static void add_up_shares(struct tagger *tagger, int64_t cutoff)
{
	vec_sort_by(&tagger->shares, NULL, {.number = vertex_and_first_sample});
	AUTO_FREE uint32_t *place_of_kind = memory_no_indexes(tagger->kinds.count);
	CLEANUP(vec_deinit) VEC(struct kind_total) own = {0};
	vec_for_each (share, &tagger->shares) {
		for (uint32_t i = tagger->set_ends[share->label_set - 1];
		     i < tagger->set_ends[share->label_set]; i++) {
			const struct set_tag *tag = &tagger->set_tags.items[i];
			uint32_t *place = &place_of_kind[tag->kind];
			if (*place == NO_INDEX) {
				*place = (uint32_t)own.len;
				vec_push(&own,
					 {tag->kind,
					  {share->vertex, tag->labels, tag->size, tag->bytes}});
			}
			weight_add(&own.items[*place].tag.flat, share->flat);
			weight_add(&own.items[*place].tag.cum, share->cum);
		}
		if (share != &vec_last(&tagger->shares) && share[1].vertex == share->vertex)
			continue;
		vec_for_each (total, &own) {
			place_of_kind[total->kind] = NO_INDEX;
			if ((int64_t)MAX(magnitude(total->tag.flat.sum),
					 magnitude(total->tag.cum.sum)) >= cutoff)
				vec_push(&tagger->tags->tags, total->tag);
		}
		own.len = 0;
	}
}

void graph_tags_init(struct graph_tags *tags, const struct graph *graph, size_t count,
		     struct scale scale, int64_t cutoff)
{
	const struct profile *profile = graph->profile;
	*tags = (struct graph_tags){.strings = strtab_create(NULL)};
	struct tagger tagger = {
		.tags = tags,
		.graph = graph,
		.scale = scale,
		.bytes_key = strtab_find(profile->strings, SPAN("bytes")),
		.base_key = strtab_find(profile->strings, SPAN(BASE_LABEL_KEY)),
		.set_ends = NEW_ARRAY(uint32_t, profile->label_sets.len),
	};
	list_set_tags(&tagger);
	count_shares(&tagger, count);
	add_up_shares(&tagger, cutoff);
	buffer_deinit(&tagger.text);
	vec_deinit(&tagger.set_tags);
	free(tagger.set_ends);
	number_map_deinit(&tagger.kinds);
	vec_deinit(&tagger.shares);
}

void graph_tags_deinit(struct graph_tags *tags)
{
	strtab_destroy(tags->strings);
	vec_deinit(&tags->tags);
	*tags = (struct graph_tags){0};
}

static size_t count_before(const struct graph_tags *tags, uint32_t vertex)
{
	size_t low = 0, high = tags->tags.len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (tags->tags.items[middle].vertex < vertex)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct tag_list graph_tags_of(const struct graph_tags *tags, uint32_t vertex)
{
	size_t first = count_before(tags, vertex), len = count_before(tags, vertex + 1) - first;
	return (struct tag_list){len ? tags->tags.items + first : NULL, len};
}
