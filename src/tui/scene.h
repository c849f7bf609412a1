// tui/scene.h: a report that is ready to be explored: its nodes, and what the search finds in them.
#pragma once

#include "analysis/search.h"
#include "analysis/totals.h"
#include "driver/session.h"
#include "tui/pen.h"

// All zeros is empty. Do not move it once it is made.
struct scene {
	struct report report;
	struct node_table nodes;
	bool is_diff;	      // Values come with what the base had.
	bool shows_changes;   // So they have signs: it is a diff, or some values are negative.
	struct search search; // All zeros without one.
	char *searched;
	struct totals shown, found; // Of all samples that the filters leave, and of the search's.
};

// Call scene_deinit() whether or not this fails. `granularity` counts unless the user chose one.
struct error *scene_init(struct scene *scene, struct session *session, struct viewpoint *at,
			 const struct report_type *type, const char *pattern,
			 enum granularity granularity);
void scene_deinit(struct scene *scene);

// It costs nothing if the text is that of the last call. An invalid regex finds nothing.
void scene_search(struct scene *scene, const char *text);

static inline bool scene_matches(const struct scene *scene, uint32_t node)
{
	return scene->search.nodes && node != NO_INDEX && scene->search.nodes[node];
}

// Such as "1.5s" or "+20ms". Valid until the next call.
struct span scene_value(struct scene *scene, int64_t value);

// Of the total, with a sign where values have one. It is empty for a mean.
struct percentage scene_share(const struct scene *scene, int64_t value);
double scene_fraction(const struct scene *scene, int64_t value);

// Both as columns: "     1.5s  12.50%".
enum { VALUE_CELLS = 9, SHARE_CELLS = 8 };
void scene_add_columns(struct scene *scene, struct buffer *out, int64_t value);

// As "1.5s (12.50%)", or in a diff "+0.5s (1s → 1.5s)".
void scene_add_amount(struct scene *scene, struct buffer *out, int64_t value, int64_t base);

// Orange for growth and blue for shrinking, if values are changes.
unsigned scene_ink(const struct scene *scene, int64_t value);

// The colour of a frame's box, by its package or by what the search finds.
unsigned scene_fill(struct scene *scene, uint32_t node);

// A box that takes all the pen's room.
void scene_draw_box(struct pen pen, unsigned fill, struct span name);
