#include "analysis/graph_tags.h"

#include "codec/dot.h"
#include "model/labels.h"

// The weight that one vertex has from one label set.
struct share {
	uint32_t vertex, label_set;
	uint32_t last_sample;
	struct weight flat, cum;
};

typedef VEC(struct share) share_vec;

struct tagger {
	struct graph_tags *tags;
	const struct graph *graph;
	struct scale scale;
	str_id bytes_key, base_key;
	uint32_t *set_names; // By label set.
	struct hash_index index;
	struct buffer text;
};

static int compare_strings(const void *left, const void *right, void *strings)
{
	return strtab_compare(strings, *(const str_id *)left, *(const str_id *)right);
}

static str_id name_label_set(struct tagger *tagger, uint32_t set)
{
	if (tagger->set_names[set] != NO_INDEX)
		return tagger->set_names[set];
	const struct profile *profile = tagger->graph->profile;
	struct strtab *strings = tagger->tags->strings;
	struct buffer *text = &tagger->text;

	CLEANUP(vec_deinit) index_vec pairs = {0};
	struct label_list labels = labels_of(profile, set);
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
	return tagger->set_names[set] = strtab_intern(strings, buffer_span(text));
}

static bool has_tags(struct tagger *tagger, uint32_t set)
{
	return name_label_set(tagger, set) ||
	       labels_find_number(labels_of(tagger->graph->profile, set), tagger->bytes_key);
}

static void count_shares(struct tagger *tagger, share_vec *shares)
{
	const struct graph *graph = tagger->graph;
	const struct profile *profile = graph->profile;
	AUTO_FREE bool *is_shown = NEW_ARRAY(bool, graph->vertices.len);
	vec_for_each (vertex, &graph->shown)
		is_shown[*vertex] = true;

	CLEANUP(number_map_deinit) struct number_map known = {0};
	CLEANUP(vec_deinit) path_vec path = {0};
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		uint32_t set = profile->samples.items[i].label_set;
		struct weight weight = measure_sample(graph->measure, profile, i);
		if (weight_is_zero(weight) || !has_tags(tagger, set))
			continue;
		graph_path(graph, &profile->samples.items[i], &path);
		vec_for_each (step, &path) {
			uint32_t vertex = step_node(*step), next = (uint32_t)shares->len;
			if (!is_shown[vertex])
				continue;
			uint32_t index = number_map_intern(&known, number_pair(vertex, set), next);
			if (index == next)
				vec_push(shares, {vertex, set});
			struct share *share = &shares->items[index];
			if (share->last_sample != i + 1)
				weight_add(&share->cum, weight);
			share->last_sample = i + 1;
			if (step == &vec_last(&path))
				weight_add(&share->flat, weight);
		}
	}
}

static void add_to_tag(struct tagger *tagger, struct tag wanted, const struct share *share)
{
	struct graph_tags *tags = tagger->tags;
	uint64_t hash = hash_mix(wanted.size, number_pair(wanted.vertex, wanted.labels) * 31);
	struct hash_probe probe = hash_index_probe(&tagger->index, hash);
	struct tag *tag = NULL;
	for (uint32_t i; !tag && hash_index_next(&tagger->index, &probe, &i);) {
		struct tag *known = &tags->tags.items[i];
		if (known->vertex == wanted.vertex && known->labels == wanted.labels &&
		    known->size == wanted.size)
			tag = known;
	}
	if (!tag) {
		hash_index_insert(&tagger->index, &probe, (uint32_t)tags->tags.len);
		vec_push(&tags->tags, wanted);
		tag = &vec_last(&tags->tags);
	}
	weight_add(&tag->flat, share->flat);
	weight_add(&tag->cum, share->cum);
}

static void add_share(struct tagger *tagger, const struct share *share)
{
	struct tag tag = {.vertex = share->vertex, .labels = tagger->set_names[share->label_set]};
	if (tag.labels)
		add_to_tag(tagger, tag, share);
	struct label_list labels = labels_of(tagger->graph->profile, share->label_set);
	vec_for_each (label, &labels) {
		if (label->text || label->key != tagger->bytes_key)
			continue;
		tagger->text.len = 0;
		scale_add_label(&tagger->text, tagger->scale, label->number);
		tag.size = strtab_intern(tagger->tags->strings, buffer_span(&tagger->text));
		tag.bytes = label->number;
		add_to_tag(tagger, tag, share);
	}
}

static int compare_tags(const void *left, const void *right, UNUSED void *context)
{
	const struct tag *a = left, *b = right;
	int order = COMPARE(a->vertex, b->vertex);
	return order ? order
		     : COMPARE(number_pair(a->labels, a->size), number_pair(b->labels, b->size));
}

void graph_tags_init(struct graph_tags *tags, const struct graph *graph, struct scale scale,
		     int64_t cutoff)
{
	const struct profile *profile = graph->profile;
	*tags = (struct graph_tags){.strings = strtab_create(NULL)};
	struct tagger tagger = {
		.tags = tags,
		.graph = graph,
		.scale = scale,
		.bytes_key = strtab_find(profile->strings, SPAN("bytes")),
		.base_key = strtab_find(profile->strings, SPAN(BASE_LABEL_KEY)),
		.set_names = memory_no_indexes(profile->label_sets.len),
	};
	CLEANUP(vec_deinit) share_vec shares = {0};
	count_shares(&tagger, &shares);
	vec_for_each (share, &shares)
		add_share(&tagger, share);
	free(tagger.set_names);
	hash_index_deinit(&tagger.index);
	buffer_deinit(&tagger.text);

	size_t kept = 0;
	vec_for_each (tag, &tags->tags)
		if ((int64_t)MAX(magnitude(tag->flat.sum), magnitude(tag->cum.sum)) >= cutoff)
			tags->tags.items[kept++] = *tag;
	tags->tags.len = kept;
	vec_sort(&tags->tags, compare_tags, NULL);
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
