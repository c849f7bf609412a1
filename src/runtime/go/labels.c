#include "runtime/go/labels.h"

enum { MAX_LABELS = 64, MAX_TEXT_LEN = 4096, STRING_SIZE = 16, FIRST_MINOR_WITH_LIST = 24 };

// In label_texts: a key, a NUL, and the value.
struct pair {
	size_t key, value, end;
};

struct pairs {
	struct heap *heap;
	struct buffer *texts;
	struct pair items[MAX_LABELS];
	size_t len;
};

static bool add_string(struct pairs *pairs, uint64_t address)
{
	uint64_t header[2];
	if (!heap_read(pairs->heap, address, header, sizeof(header)))
		return false;
	size_t len = MIN(header[1], MAX_TEXT_LEN);
	if (len && !heap_read(pairs->heap, header[0], buffer_reserve(pairs->texts, len), len))
		return false;
	pairs->texts->len += len;
	return true;
}

static bool is_recorders_key(struct span key)
{
	static const char *const keys[] = {"thread",	"process",     "tid",	    "pid",
					   "state",	"syscall",     "idle",	    "lock",
					   "goroutine", "wait_reason", "created_by"};
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (span_is(key, keys[i]))
			return true;
	return false;
}

static bool add_pair(struct pairs *pairs, uint64_t key, uint64_t value)
{
	struct pair pair = {.key = pairs->texts->len};
	buffer_add_string(pairs->texts, "pprof.");
	size_t bare_key = pairs->texts->len;
	if (pairs->len == MAX_LABELS || !add_string(pairs, key))
		return false;
	if (!is_recorders_key(span_skip(buffer_span(pairs->texts), bare_key)))
		pair.key = bare_key;
	buffer_add_char(pairs->texts, '\0');
	pair.value = pairs->texts->len;
	if (!add_string(pairs, value))
		return false;
	pair.end = pairs->texts->len;
	pairs->items[pairs->len++] = pair;
	return true;
}

// A slice of pairs of strings.
static bool read_list(struct pairs *pairs, uint64_t address)
{
	uint64_t item = heap_word(pairs->heap, address);
	for (uint64_t left = heap_word(pairs->heap, address + 8); left; left--) {
		if (!add_pair(pairs, item, item + STRING_SIZE))
			return false;
		item += 2 * (uint64_t)STRING_SIZE;
	}
	return true;
}

// A bucket has a mark for each of its cells, then the keys, the values, and a link to one more.
static bool read_buckets(struct pairs *pairs, uint64_t first, size_t count)
{
	enum { CELLS = 8, LEAST_FULL_MARK = 5, MAX_CHAIN = 8 };
	enum { VALUES_AT = CELLS + CELLS * STRING_SIZE, LINK_AT = VALUES_AT + CELLS * STRING_SIZE };
	for (size_t i = 0; first && i < count; i++) {
		uint64_t bucket = first + i * (LINK_AT + 8);
		for (int chain = 0; bucket && chain < MAX_CHAIN; chain++) {
			for (uint64_t cell = 0; cell < CELLS; cell++)
				if (heap_number(pairs->heap, bucket + cell, 1) >= LEAST_FULL_MARK &&
				    !add_pair(pairs, bucket + CELLS + cell * STRING_SIZE,
					      bucket + VALUES_AT + cell * STRING_SIZE))
					return false;
			bucket = heap_word(pairs->heap, bucket + LINK_AT);
		}
	}
	return true;
}

// A map that has grown may still have some of its entries in the old buckets, half as many.
static bool read_map(struct pairs *pairs, uint64_t map)
{
	enum { LOG_SIZE_AT = 9, BUCKETS_AT = 16, OLD_BUCKETS_AT = 24, MAX_LOG_SIZE = 5 };
	uint64_t log_size = heap_number(pairs->heap, map + LOG_SIZE_AT, 1);
	if (log_size > MAX_LOG_SIZE)
		return false;
	size_t count = (size_t)1 << log_size;
	return read_buckets(pairs, heap_word(pairs->heap, map + BUCKETS_AT), count) &&
	       read_buckets(pairs, heap_word(pairs->heap, map + OLD_BUCKETS_AT), count / 2) &&
	       pairs->len == heap_word(pairs->heap, map);
}

static int compare_keys(const void *a, const void *b, void *texts)
{
	return strcmp((const char *)texts + ((const struct pair *)a)->key,
		      (const char *)texts + ((const struct pair *)b)->key);
}

void go_labels_add(struct go_state *go, struct target target, uint64_t address, struct stack *stack)
{
	heap_reset(&go->heap, target);
	go->label_texts.len = 0;
	struct pairs pairs = {&go->heap, &go->label_texts};
	bool is_read = go->layout.minor_version >= FIRST_MINOR_WITH_LIST
			       ? read_list(&pairs, address)
			       : read_map(&pairs, heap_word(&go->heap, address));
	if (!is_read)
		return;
	// Equal maps differ in their order.
	char *texts = go->label_texts.data;
	qsort_r(pairs.items, pairs.len, sizeof(*pairs.items), compare_keys, texts);
	for (const struct pair *pair = pairs.items; pair < pairs.items + pairs.len; pair++)
		if (texts[pair->key] && pair->end > pair->value)
			vec_push(&stack->labels, {texts + pair->key,
						  {texts + pair->value, pair->end - pair->value}});
}
