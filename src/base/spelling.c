#include "base/spelling.h"

enum { MAX_WORD_BYTES = 128, MAX_EDITS = 3, BYTES_PER_EDIT = 3, SHORTEST_STEM = 3 };

static int folded(char c)
{
	return c == '-' ? '_' : char_is_letter(c) ? c | 0x20 : c;
}

// An edit adds, drops or changes a byte, or swaps two neighbours.
static size_t count_edits(struct span a, struct span b)
{
	int rows[3][MAX_WORD_BYTES + 1] = {0};
	for (size_t j = 0; j <= b.len; j++)
		rows[0][j] = (int)j;
	for (size_t i = 1; i <= a.len; i++) {
		int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		row[0] = (int)i;
		for (size_t j = 1; j <= b.len; j++) {
			int from = folded(a.data[i - 1]), to = folded(b.data[j - 1]);
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + (from != to));
			if (i > 1 && j > 1 && from == folded(b.data[j - 2]) &&
			    to == folded(a.data[i - 2]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return (size_t)rows[a.len % 3][b.len];
}

// NOT_FOUND if the two are not near.
static size_t distance_to(const struct spelling *spelling, struct span candidate)
{
	struct span typed = spelling->typed;
	size_t shorter = MIN(typed.len, candidate.len), longer = MAX(typed.len, candidate.len);
	if (shorter == 0 || longer > MAX_WORD_BYTES)
		return NOT_FOUND;
	size_t allowed = MIN(typed.len / BYTES_PER_EDIT, MAX_EDITS);
	size_t edits = longer - shorter <= allowed ? count_edits(typed, candidate) : NOT_FOUND;
	bool is_stem = spelling->completes && (shorter == typed.len || shorter >= SHORTEST_STEM) &&
		       memcmp(typed.data, candidate.data, shorter) == 0;
	// A shared start ranks between one edit and two. The first letter is seldom the wrong one.
	bool starts_apart = folded(typed.data[0]) != folded(candidate.data[0]);
	return MIN(edits <= allowed ? 2 * (edits + starts_apart) : NOT_FOUND,
		   is_stem ? 3 : NOT_FOUND);
}

bool spelling_offer(struct spelling *spelling, struct span candidate)
{
	size_t distance = distance_to(spelling, candidate);
	if (distance == NOT_FOUND || (spelling->nearest.len && distance >= spelling->distance))
		return false;
	spelling->nearest = candidate;
	spelling->distance = distance;
	return true;
}
