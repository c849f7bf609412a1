// object/frames.h: the answer to a look-up of many addresses. All zeros is empty.
#pragma once

#include "base/arena.h"
#include "base/vec.h"

// The strings are never NULL. They last while both the list and the files that were read do.
struct source_frame {
	const char *function; // Mangled.
	const char *file;
	uint32_t line, column;
	uint32_t start_line; // Where the function begins. As with the others, 0 is unknown.
};

struct frame_run {
	uint32_t first, count;
};

struct frame_list {
	// One run for each address: the innermost inlined call first, the real function last.
	// An address that nothing is known about has a count of 0.
	struct frame_run *runs;
	VEC(struct source_frame) frames;
	struct arena strings;
};

static inline void frame_list_init(struct frame_list *list, size_t address_count)
{
	*list = (struct frame_list){.runs = NEW_ARRAY(struct frame_run, address_count)};
}

static inline void frame_list_deinit(struct frame_list *list)
{
	free(list->runs);
	vec_deinit(&list->frames);
	arena_deinit(&list->strings);
}

// Adds the next outer frame of address number `i`. No other address may have come between.
static inline void frame_list_add(struct frame_list *list, size_t i, struct source_frame frame)
{
	if (list->runs[i].count++ == 0)
		list->runs[i].first = (uint32_t)list->frames.len;
	vec_push(&list->frames, frame);
}

// Adds a frame of which only the function is known.
static inline void frame_list_add_name(struct frame_list *list, size_t i, const char *function)
{
	frame_list_add(list, i, (struct source_frame){.function = function, .file = ""});
}
