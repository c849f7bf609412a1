#include "format/text/scan.h"

#include <pthread.h>

#include "base/parallel.h"

enum {
	// The results can be many times as large as the text, so a small text has small pieces.
	USUAL_PIECES = 512,
	LEAST_PIECE_BYTES = 8 << 10,
	MOST_PIECE_BYTES = 128 << 10,
	SHARED_FROM_BYTES = 4 << 20, // Below this, a thread saves little.
	MOST_HELPERS = 3,	     // More would only wait for the reader.
	SLOTS = 16,
	STACK_BYTES = 256 << 10,
};

enum slot_state { SLOT_EMPTY, SLOT_READY, SLOT_OUT_OF_MEMORY };

struct scan {
	struct blob input;
	const struct scanner *scanner;
	const void *context;
	size_t piece_bytes, piece_count, slot_count, helper_count;
	void *results[SLOTS]; // Piece i has slot i % slot_count.
	pthread_t helpers[MOST_HELPERS];
	size_t given; // Pieces that the reader has got.

	pthread_mutex_t lock; // For all that follows.
	pthread_cond_t has_room, has_result;
	size_t claimed, finished; // Pieces that a thread has taken, and that the reader has left.
	enum slot_state states[SLOTS];
};

// The lines that start in one stretch of the text. Each byte of a long line is searched twice at
// most.
static struct span cut_piece(struct span text, size_t start, size_t len)
{
	size_t last = MIN(start + len, text.len) - 1;
	if (start) {
		struct span stretch = span_skip(span_head(text, last), start - 1);
		size_t at = span_find_char(stretch, '\n');
		if (at == NOT_FOUND)
			return span_head(stretch, 0);
		start += at;
	}
	size_t overhang = span_find_char(span_skip(text, last), '\n');
	return span_skip(overhang == NOT_FOUND ? text : span_head(text, last + overhang + 1),
			 start);
}

struct task {
	const struct scan *scan;
	size_t index;
};

static void scan_piece(void *context)
{
	const struct task *task = context;
	const struct scan *scan = task->scan;
	size_t len = scan->piece_bytes;
	// One piece is kept behind the reader, which may look back a little.
	if (task->index > scan->slot_count) {
		size_t left_behind = (task->index - scan->slot_count - 1) * len;
		blob_release(scan->input, left_behind, left_behind + len);
	}
	scan->scanner->scan(scan->context, cut_piece(scan->input.bytes, task->index * len, len),
			    scan->results[task->index % scan->slot_count]);
}

// Called with the lock. Returns false if no piece is left, or no slot.
static bool scan_one_more(struct scan *scan)
{
	if (scan->claimed == MIN(scan->piece_count, scan->finished + scan->slot_count))
		return false;
	struct task task = {scan, scan->claimed++};
	pthread_mutex_unlock(&scan->lock);
	bool is_done = memory_suffices(scan_piece, &task);
	pthread_mutex_lock(&scan->lock);
	scan->states[task.index % scan->slot_count] = is_done ? SLOT_READY : SLOT_OUT_OF_MEMORY;
	pthread_cond_signal(&scan->has_result);
	return true;
}

static void *help(void *context)
{
	struct scan *scan = context;
	pthread_mutex_lock(&scan->lock);
	while (scan->claimed < scan->piece_count)
		if (!scan_one_more(scan))
			pthread_cond_wait(&scan->has_room, &scan->lock);
	pthread_mutex_unlock(&scan->lock);
	return NULL;
}

static void start_helpers(struct scan *scan, size_t count)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	while (scan->helper_count < count &&
	       !pthread_create(&scan->helpers[scan->helper_count], &attributes, help, scan))
		scan->helper_count++;
	pthread_attr_destroy(&attributes);
}

struct scan *scan_start(struct blob input, const struct scanner *scanner, const void *context)
{
	CLEANUP(scan_destroyp) struct scan *scan = NEW(struct scan);
	size_t len = input.bytes.len;
	size_t piece_bytes = MIN(MAX(len / USUAL_PIECES, LEAST_PIECE_BYTES), MOST_PIECE_BYTES);
	size_t helpers = len < SHARED_FROM_BYTES ? 0 : parallel_cores() - 1;
	*scan = (struct scan){
		.input = input,
		.scanner = scanner,
		.context = context,
		.piece_bytes = piece_bytes,
		.piece_count = (len + piece_bytes - 1) / piece_bytes,
		.slot_count = helpers ? SLOTS : 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_room = PTHREAD_COND_INITIALIZER,
		.has_result = PTHREAD_COND_INITIALIZER,
	};
	// Apart, so that no two threads write to one line of the cache.
	for (size_t i = 0; i < scan->slot_count; i++)
		scan->results[i] = memory_zeroed(1, scanner->result_size + CACHE_LINE_BYTES);
	start_helpers(scan, MIN(helpers, MOST_HELPERS));
	return TAKE(scan);
}

void scan_destroyp(struct scan **guarded)
{
	struct scan *scan = *guarded;
	if (!scan)
		return;
	pthread_mutex_lock(&scan->lock);
	scan->claimed = scan->piece_count;
	pthread_cond_broadcast(&scan->has_room);
	pthread_mutex_unlock(&scan->lock);
	for (size_t i = 0; i < scan->helper_count; i++)
		pthread_join(scan->helpers[i], NULL);
	for (size_t i = 0; i < scan->slot_count && scan->results[i]; i++) {
		scan->scanner->deinit(scan->results[i]);
		free(scan->results[i]);
	}
	free(scan);
}

const void *scan_next(struct scan *scan)
{
	if (scan->given == scan->piece_count)
		return NULL;
	size_t slot = scan->given % scan->slot_count;
	pthread_mutex_lock(&scan->lock);
	scan->finished = scan->given++;
	// Waking a thread is slow, so it sleeps until it has much to do.
	if (scan->claimed - scan->finished <= scan->slot_count / 2)
		pthread_cond_broadcast(&scan->has_room);
	while (scan->states[slot] == SLOT_EMPTY)
		if (!scan_one_more(scan))
			pthread_cond_wait(&scan->has_result, &scan->lock);
	enum slot_state state = scan->states[slot];
	scan->states[slot] = SLOT_EMPTY;
	pthread_mutex_unlock(&scan->lock);
	if (state == SLOT_OUT_OF_MEMORY)
		memory_exhausted();
	return scan->results[slot];
}
