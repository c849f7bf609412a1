#include "base/sort.h"

#include <endian.h>

enum {
	FEW = 48, // Up to here, insertion is faster than counting digits.
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
	PIECE_BYTES = 7,    // Of a text in one rank. The eighth holds a length.
	LONGEST_SKIP = 256, // Bounds the bytes that are compared in vain.
	LOOKAHEAD = 12,	    // A text is fetched this many entries ahead.
};

struct entry {
	uint64_t rank; // A number key, or a piece of a text key.
	size_t item;
};

// Entries that tie on the keys before `key`, and on the first `offset` bytes of that one.
struct tie {
	size_t first, count;
	size_t key, offset;
};

struct sorter {
	char *items;
	size_t count, item_size;
	const struct sort_key *keys;
	size_t key_count;
	void *context;

	struct entry *entries, *spare;
	struct span *texts; // By item: its latest text key.
	VEC(struct tie) ties;
};

static void sort_few(struct entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct entry entry = entries[i];
		size_t at = i;
		for (; at > 0 && entries[at - 1].rank > entry.rank; at--)
			entries[at] = entries[at - 1];
		entries[at] = entry;
	}
}

static void sort_by_digit(const struct entry *from, struct entry *to, size_t count, int shift)
{
	size_t places[DIGITS] = {0};
	for (size_t i = 0; i < count; i++)
		places[(from[i].rank >> shift) % DIGITS]++;
	for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
		size_t with_digit = places[digit];
		places[digit] = start;
		start += with_digit;
	}
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].rank >> shift) % DIGITS]++] = from[i];
}

// A radix sort that passes over the bits which all ranks share.
static void sort_many(struct entry *entries, struct entry *spare, size_t count)
{
	uint64_t varying = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= entries[i].rank ^ entries[0].rank;
		is_sorted &= entries[i - 1].rank <= entries[i].rank;
	}
	struct entry *from = entries;
	while (varying && !is_sorted) {
		int shift = __builtin_ctzll(varying);
		struct entry *to = from == entries ? spare : entries;
		sort_by_digit(from, to, count, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		from = to;
	}
	if (from != entries)
		memcpy(entries, from, count * sizeof(*entries));
}

// The text's first bytes, and in the lowest byte its length, as far as that tells whether it goes
// on.
static uint64_t rank_of_piece(struct span text)
{
	uint64_t bytes = 0;
	if (text.len > PIECE_BYTES)
		memcpy(&bytes, text.data, sizeof(bytes));
	else if (text.len)
		memcpy(&bytes, text.data, text.len);
	return (be64toh(bytes) & ~(uint64_t)UINT8_MAX) | MIN(text.len, PIECE_BYTES + 1);
}

static bool goes_on(uint64_t piece)
{
	return (piece & UINT8_MAX) > PIECE_BYTES;
}

static const void *item_of(const struct sorter *sorter, const struct entry *entry)
{
	return sorter->items + entry->item * sorter->item_size;
}

// Names often share a long start, which is passed over at once. Returns where the pieces start.
static size_t rank_texts(struct sorter *sorter, struct tie tie)
{
	if (!sorter->texts)
		sorter->texts = memory_array(sorter->count, sizeof(*sorter->texts));
	struct entry *first = sorter->entries + tie.first, *end = first + tie.count;
	if (tie.offset == 0)
		for (struct entry *entry = first; entry < end; entry++)
			sorter->texts[entry->item] =
				sorter->keys[tie.key].text(item_of(sorter, entry), sorter->context);

	struct span shared =
		span_head(span_skip(sorter->texts[first->item], tie.offset), LONGEST_SKIP);
	for (struct entry *entry = first + 1; entry < end && shared.len; entry++) {
		if (end - entry > LOOKAHEAD)
			prefetch_at(sorter->texts[entry[LOOKAHEAD].item].data, tie.offset);
		shared = span_common_start(shared,
					   span_skip(sorter->texts[entry->item], tie.offset));
	}
	size_t offset = tie.offset + shared.len;
	for (struct entry *entry = first; entry < end; entry++)
		entry->rank = rank_of_piece(span_skip(sorter->texts[entry->item], offset));
	return offset;
}

static void break_tie(struct sorter *sorter, struct tie tie)
{
	const struct sort_key *key = &sorter->keys[tie.key];
	struct entry *entries = sorter->entries + tie.first;
	size_t offset = key->text ? rank_texts(sorter, tie) : 0;
	if (key->number)
		for (size_t i = 0; i < tie.count; i++)
			entries[i].rank =
				key->number(item_of(sorter, &entries[i]), sorter->context);
	if (tie.count <= FEW)
		sort_few(entries, tie.count);
	else
		sort_many(entries, sorter->spare, tie.count);

	for (size_t start = 0, end; start < tie.count; start = end) {
		for (end = start + 1; end < tie.count && entries[end].rank == entries[start].rank;)
			end++;
		struct tie rest = {tie.first + start, end - start, tie.key + 1, 0};
		if (key->text && goes_on(entries[start].rank))
			rest = (struct tie){rest.first, rest.count, tie.key, offset + PIECE_BYTES};
		if (rest.count > 1 && rest.key < sorter->key_count)
			vec_push(&sorter->ties, rest);
	}
}

static void move_items(const struct sorter *sorter)
{
	size_t size = sorter->item_size;
	AUTO_FREE char *sorted = memory_array(sorter->count, size);
	for (size_t i = 0; i < sorter->count; i++)
		memcpy(sorted + i * size, item_of(sorter, &sorter->entries[i]), size);
	memcpy(sorter->items, sorted, sorter->count * size);
}

void sort_by_keys(void *items, size_t count, size_t item_size, const struct sort_key *keys,
		  size_t key_count, void *context)
{
	if (count < 2)
		return;
	AUTO_FREE struct entry *entries = memory_array(count, sizeof(*entries));
	struct sorter sorter = {items, count, item_size, keys, key_count, context, entries};
	if (count > FEW)
		sorter.spare = memory_array(count, sizeof(*entries));
	for (size_t i = 0; i < count; i++)
		entries[i].item = i;

	break_tie(&sorter, (struct tie){.count = count});
	while (sorter.ties.len)
		break_tie(&sorter, sorter.ties.items[--sorter.ties.len]);
	vec_deinit(&sorter.ties);
	free(sorter.texts);
	free(sorter.spare);
	move_items(&sorter);
}
