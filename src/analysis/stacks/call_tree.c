#include "analysis/stacks/call_tree.h"

#include <pthread.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "model/labels.h"

// Each walker's next frames are cache misses, so they are fetched this many walkers ahead.
enum { LOOKAHEAD = 12 };

// One pass over a box's walkers makes the boxes along at most so many steps of one walker's path.
enum { GUIDE_STEPS = 32 };

// In a tree of so many samples, the branches with up to a part of them are grown side by side.
enum { MIN_SHARED_WALKERS = 50000, MOST_PARTS = 4, MAX_THREADS = 8 };

// A sample on its way along its path.
struct walker {
	const uint32_t *frame; // The location that it is in.
	uint32_t frames_left;  // After that one.
	uint32_t step, steps_left;
	path_step turn; // The step by which it left the guide, or NO_STEP if its path ended.
	uint32_t sample;
	uint8_t level; // How many of the guide's steps it took before that.
	bool is_base;
	int64_t value;
};

// A box whose walkers have yet to be divided.
struct task {
	uint32_t box;
	size_t first, count;
};

// The next steps of one walker. Most others go the same way for long, and are touched only once.
struct guide {
	size_t len;
	path_step steps[GUIDE_STEPS]; // One is inlined if it is for all who took it.
	// By level: the location whose steps all follow from here, or NO_INDEX; the level after
	// those.
	uint32_t locations[GUIDE_STEPS + 1];
	uint8_t levels_after[GUIDE_STEPS + 1];
	// By level: the walkers that got at least so far.
	size_t counts[GUIDE_STEPS + 2];
	struct tree_sums sums[GUIDE_STEPS + 2];
};

struct child {
	struct tree_box box;
	size_t count; // Of its walkers. 0 for the child that the guide goes on to.
};

struct tree_builder {
	const struct call_tree_request *request;
	const struct profile *profile;
	uint8_t *marks; // By label set.
	const uint32_t *ends;
	const path_step *steps;
	int direction; // Through a location's steps. Its frames are stored the other way round.
	uint64_t min_width;

	tree_box_vec boxes;
	VEC(struct walker) walkers, spare;
	VEC(struct task) tasks;
	VEC(struct child) children;
	// By node, and NO_INDEX between boxes: its place in `children`, and its next walker's.
	uint32_t *slots, *places;
};

// There must be a frame left.
static inline uint32_t next_location(const struct tree_builder *tree, const struct walker *walker)
{
	return walker->frame[tree->direction > 0 ? -1 : 0];
}

// Returns NO_STEP at the end of the path.
static inline path_step advance(const struct tree_builder *tree, struct walker *walker)
{
	if (walker->steps_left) {
		walker->steps_left--;
		walker->step += (uint32_t)tree->direction;
		return tree->steps[walker->step];
	}
	if (walker->frames_left == 0)
		return NO_STEP;
	walker->frames_left--;
	uint32_t location = next_location(tree, walker);
	walker->frame -= tree->direction;
	uint32_t first = tree->ends[location], end = tree->ends[location + 1];
	walker->steps_left = end - first - 1;
	walker->step = tree->direction > 0 ? first : end - 1;
	return tree->steps[walker->step];
}

static inline void prefetch_frames(const struct tree_builder *tree, const struct walker *walker)
{
	enum { LINES = 2 }; // Few walkers get further in one pass.
	for (ptrdiff_t line = 0; line < LINES; line++)
		prefetch_at(walker->frame, (size_t)(line * CACHE_LINE_BYTES * -tree->direction));
}

static inline void add_walker(const struct tree_builder *tree, struct tree_sums *sums,
			      const struct walker *walker)
{
	sums->total.sum += walker->value;
	sums->base -= walker->is_base ? walker->value : 0;
	sums->width += magnitude(walker->value);
	if (UNLIKELY(tree->request->measure.is_mean))
		sums->total.divisor += profile_values(tree->profile, walker->sample)[0];
}

static void add_sums(struct tree_sums *to, const struct tree_sums *more)
{
	weight_add(&to->total, more->total);
	to->base += more->base;
	to->width += more->width;
}

static bool reach_start(const struct tree_builder *tree, struct walker *walker)
{
	const struct call_tree_request *request = tree->request;
	for (bool is_seeking = request->has_pivot; is_seeking;) {
		path_step step = advance(tree, walker);
		if (step == NO_STEP)
			return false;
		is_seeking = step_node(step) != request->pivot;
	}
	for (size_t i = 0; i < request->zoom_depth; i++) {
		path_step step = advance(tree, walker);
		if (step == NO_STEP || step_node(step) != request->zoom[i])
			return false;
	}
	return true;
}

static void plant_root(struct tree_builder *tree, const index_vec *samples)
{
	const struct call_tree_request *request = tree->request;
	const struct profile *profile = tree->profile;
	struct tree_box root = {.node = request->has_pivot ? request->pivot : NO_INDEX,
				.parent = NO_INDEX};
	if (request->zoom_depth)
		root.node = request->zoom[request->zoom_depth - 1];

	size_t count = samples ? samples->len : profile->samples.len;
	tree->walkers.len = 0;
	vec_reserve(&tree->walkers, count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t index = samples ? samples->items[i] : i;
		const struct sample *sample = &profile->samples.items[index];
		if (!samples && (request->zoom_depth || request->has_pivot))
			profile_prefetch_beyond(profile, i);
		struct weight weight = measure_sample(request->measure, profile, index);
		struct walker walker = {
			.frame = profile_stack(profile, sample),
			.frames_left = sample->depth,
			.sample = index,
			.is_base = tree->marks[sample->label_set] & MARK_BASE,
			.value = weight.sum,
		};
		if (sample->depth && !request->is_inverted)
			walker.frame += sample->depth;
		if (weight_is_zero(weight) || !reach_start(tree, &walker))
			continue;
		add_walker(tree, &root.all, &walker);
		vec_push(&tree->walkers, walker);
	}
	vec_reserve(&tree->spare, tree->walkers.len);
	vec_push(&tree->boxes, root);
	vec_push(&tree->tasks, {0, 0, tree->walkers.len});
	double share = MIN(MAX(request->min_share, 0), 1);
	tree->min_width =
		MAX((uint64_t)((double)root.all.width * share), MAX(request->min_width, 1));
}

static void lead(const struct tree_builder *tree, struct walker leader, struct guide *guide)
{
	memset(guide->locations, 0xff, sizeof(guide->locations));
	while (guide->len < GUIDE_STEPS && (leader.steps_left || leader.frames_left)) {
		uint32_t location = leader.steps_left ? NO_INDEX : next_location(tree, &leader);
		size_t level = guide->len;
		guide->steps[guide->len++] = advance(tree, &leader);
		if (leader.steps_left <= GUIDE_STEPS - guide->len) {
			guide->locations[level] = location;
			guide->levels_after[level] = (uint8_t)(guide->len + leader.steps_left);
		}
	}
}

// Returns the level at which the walker turns off.
static inline size_t walk(const struct tree_builder *tree, struct walker *walker,
			  struct guide *guide)
{
	for (size_t level = 0;; level++) {
		// The guide's own locations have its steps, so they need not be spelled out.
		while (!walker->steps_left && walker->frames_left &&
		       next_location(tree, walker) == guide->locations[level]) {
			level = guide->levels_after[level];
			walker->frame -= tree->direction;
			walker->frames_left--;
		}
		walker->turn = advance(tree, walker);
		if (walker->turn == NO_STEP || level == guide->len ||
		    step_node(walker->turn) != step_node(guide->steps[level]))
			return level;
		guide->steps[level] &= walker->turn;
	}
}

// Takes each walker along the guide until it turns off. They end up in `spare`, the deepest first.
static void follow_guide(struct tree_builder *tree, struct task task, struct guide *guide)
{
	struct walker *walkers = tree->walkers.items + task.first;
	for (size_t i = 0; i < MIN(task.count, LOOKAHEAD); i++)
		prefetch_frames(tree, &walkers[i]);
	lead(tree, walkers[task.count / 2], guide);
	for (size_t i = 0; i < task.count; i++) {
		if (i + LOOKAHEAD < task.count)
			prefetch_frames(tree, &walkers[i + LOOKAHEAD]);
		struct walker walker = walkers[i];
		size_t level = walk(tree, &walker, guide);
		walker.level = (uint8_t)level;
		guide->counts[level]++;
		add_walker(tree, &guide->sums[level], &walker);
		walkers[i] = walker;
	}

	size_t places[GUIDE_STEPS + 1] = {0};
	for (size_t level = guide->len + 1; level--;) {
		places[level] = guide->counts[level + 1];
		guide->counts[level] += guide->counts[level + 1];
		add_sums(&guide->sums[level], &guide->sums[level + 1]);
	}
	for (size_t i = 0; i < task.count; i++)
		tree->spare.items[places[walkers[i].level]++] = walkers[i];
}

// Of the box at this level of the guide.
static void count_children(struct tree_builder *tree, uint32_t box, const struct guide *guide,
			   size_t level)
{
	struct tree_box *parent = &tree->boxes.items[box];
	tree->children.len = 0;
	if (level < guide->len)
		vec_push(&tree->children, {{step_node(guide->steps[level]), box, parent->depth + 1,
					    .is_inlined = step_is_inlined(guide->steps[level]),
					    .all = guide->sums[level + 1]}});
	for (size_t i = guide->counts[level + 1]; i < guide->counts[level]; i++) {
		const struct walker *walker = &tree->spare.items[i];
		if (walker->turn == NO_STEP) {
			add_walker(tree, &parent->self, walker);
			continue;
		}
		uint32_t *slot = &tree->slots[step_node(walker->turn)];
		if (*slot == NO_INDEX) {
			*slot = (uint32_t)tree->children.len;
			vec_push(&tree->children, {{step_node(walker->turn), box, parent->depth + 1,
						    .is_inlined = true}});
		}
		struct child *child = &tree->children.items[*slot];
		child->count++;
		child->box.is_inlined &= step_is_inlined(walker->turn);
		add_walker(tree, &child->box.all, walker);
	}
	vec_for_each (child, &tree->children)
		tree->slots[child->box.node] = NO_INDEX;
}

static uint64_t widest_first(const void *child, UNUSED void *nodes)
{
	return sort_descending(((const struct child *)child)->box.all.width);
}

static struct span name_of(const void *child, void *nodes)
{
	return node_table_name(nodes, ((const struct child *)child)->box.node);
}

static uint64_t node_of(const void *child, UNUSED void *nodes)
{
	return ((const struct child *)child)->box.node;
}

static void sort_children(struct tree_builder *tree)
{
	vec_sort_by(&tree->children, tree->request->nodes, {.number = widest_first},
		    {.text = name_of}, {.number = node_of});
}

static void count_as_thin(struct tree_box *parent, const struct tree_sums *sums)
{
	parent->thin_count += sums->width > 0; // It can be 0 in a mean.
	add_sums(&parent->thin, sums);
}

static void drop_thin_children(struct tree_builder *tree, struct tree_box *parent)
{
	size_t kept = 0;
	vec_for_each (child, &tree->children) {
		if (child->box.all.width >= tree->min_width &&
		    !(tree->request->drops_negative && child->box.all.total.sum < 0))
			tree->children.items[kept++] = *child;
		else
			count_as_thin(parent, &child->box.all);
	}
	tree->children.len = kept;
}

static void keep_page_of_children(struct tree_builder *tree, struct tree_box *root)
{
	const struct call_tree_request *request = tree->request;
	sort_children(tree);
	size_t kept = 0, seen = 0;
	uint64_t width = 0;
	vec_for_each (child, &tree->children) {
		if (++seen <= request->first_child)
			continue;
		if (kept < request->child_limit && child->box.all.width) {
			width += child->box.all.width;
			tree->children.items[kept++] = *child;
		} else {
			count_as_thin(root, &child->box.all);
		}
	}
	tree->children.len = kept;
	tree->min_width = MAX((uint64_t)((double)width * request->min_share), 1);
}

// Makes a box of each child, and a task of those off the guide, with walkers from `place` on.
// Returns the box that the guide goes on to, or NO_INDEX.
static uint32_t add_children(struct tree_builder *tree, const struct guide *guide, size_t level,
			     size_t place)
{
	uint32_t guided = NO_INDEX;
	vec_for_each (child, &tree->children) {
		if (child->count) {
			tree->places[child->box.node] = (uint32_t)place;
			vec_push(&tree->tasks, {(uint32_t)tree->boxes.len, place, child->count});
			place += child->count;
		} else {
			guided = (uint32_t)tree->boxes.len;
		}
		vec_push(&tree->boxes, child->box);
	}
	for (size_t i = guide->counts[level + 1]; i < guide->counts[level]; i++) {
		const struct walker *walker = &tree->spare.items[i];
		if (walker->turn != NO_STEP && tree->places[step_node(walker->turn)] != NO_INDEX)
			tree->walkers.items[tree->places[step_node(walker->turn)]++] = *walker;
	}
	vec_for_each (child, &tree->children)
		tree->places[child->box.node] = NO_INDEX;
	return guided;
}

static void divide(struct tree_builder *tree, struct task task)
{
	if (!task.count)
		return;
	struct guide guide = {0};
	follow_guide(tree, task, &guide);
	for (uint32_t box = task.box, level = 0; box != NO_INDEX; level++) {
		count_children(tree, box, &guide, level);
		struct tree_box *parent = &tree->boxes.items[box];
		if (parent->depth == 0 && tree->request->child_limit)
			keep_page_of_children(tree, parent);
		else
			drop_thin_children(tree, parent);
		sort_children(tree);
		parent->first_child = tree->children.len ? (uint32_t)tree->boxes.len : 0;
		parent->child_count = (uint32_t)tree->children.len;
		box = add_children(tree, &guide, level, task.first + guide.counts[level + 1]);
	}
}

static struct tree_builder tree_builder_for(const struct call_tree_request *request)
{
	const struct node_table *nodes = request->nodes;
	return (struct tree_builder){
		.request = request,
		.profile = nodes->profile,
		.marks = labels_find_marks(nodes->profile),
		.ends = nodes->steps.ends.items,
		.steps = nodes->steps.steps.items,
		.direction = request->is_inverted ? -1 : 1,
		.slots = memory_no_indexes(nodes->nodes.len),
		.places = memory_no_indexes(nodes->nodes.len),
	};
}

static void tree_builder_deinit(struct tree_builder *tree)
{
	free(tree->marks);
	vec_deinit(&tree->walkers);
	vec_deinit(&tree->spare);
	vec_deinit(&tree->tasks);
	vec_deinit(&tree->children);
	free(tree->places);
	free(tree->slots);
}

// A branch is a box whose descendants one thread makes, in a tree of their own with it as the root.
struct branch_job {
	struct tree_builder *trunk;
	pthread_mutex_t lock; // For the trunk's boxes.
	VEC(struct task) branches;
	_Atomic size_t next;
};

static uint64_t largest_first(const void *task, UNUSED void *context)
{
	return sort_descending(((const struct task *)task)->count);
}

static void graft(tree_box_vec *tree, uint32_t place, const tree_box_vec *branch)
{
	uint32_t shift = (uint32_t)tree->len - 1;
	vec_for_each (grown, branch) {
		struct tree_box box = *grown;
		box.first_child += box.child_count ? shift : 0;
		if (grown == branch->items) {
			tree->items[place] = box;
			continue;
		}
		box.parent = box.parent ? box.parent + shift : place;
		vec_push(tree, box);
	}
}

static void grow_branches(void *context, UNUSED size_t thread)
{
	struct branch_job *job = context;
	struct tree_builder *trunk = job->trunk;
	CLEANUP(tree_builder_deinit) struct tree_builder tree = tree_builder_for(trunk->request);
	tree.min_width = trunk->min_width;
	tree.walkers.items = trunk->walkers.items; // Borrowed. No two tasks share any.
	for (size_t i; (i = job->next++) < job->branches.len;) {
		struct task branch = job->branches.items[i];
		pthread_mutex_lock(&job->lock);
		vec_push(&tree.boxes, trunk->boxes.items[branch.box]);
		pthread_mutex_unlock(&job->lock);

		vec_reserve(&tree.spare, branch.count);
		vec_push(&tree.tasks, {0, branch.first, branch.count});
		while (tree.tasks.len)
			divide(&tree, tree.tasks.items[--tree.tasks.len]);
		vec_deinit(&tree.spare);

		pthread_mutex_lock(&job->lock);
		graft(&trunk->boxes, branch.box, &tree.boxes);
		pthread_mutex_unlock(&job->lock);
		vec_deinit(&tree.boxes);
	}
}

static tree_box_vec grow(struct tree_builder *tree, const index_vec *samples)
{
	tree->boxes = (tree_box_vec){0};
	plant_root(tree, samples);
	bool is_shared = tree->request->may_share_work && tree->walkers.len >= MIN_SHARED_WALKERS;
	size_t threads = is_shared ? MIN(parallel_cores(), MAX_THREADS) : 1;
	struct branch_job job = {tree, PTHREAD_MUTEX_INITIALIZER};
	while (tree->tasks.len) {
		struct task task = tree->tasks.items[--tree->tasks.len];
		if (threads > 1 && task.count <= tree->walkers.len / MIN(threads, MOST_PARTS))
			vec_push(&job.branches, task);
		else
			divide(tree, task);
	}
	if (!job.branches.len)
		return tree->boxes;

	// A name is made on first use, which must not happen in two threads.
	for (uint32_t i = 0; i < tree->request->nodes->nodes.len; i++)
		node_table_name(tree->request->nodes, i);
	vec_sort_by(&job.branches, NULL, {.number = largest_first});
	vec_deinit(&tree->spare);
	parallel_for(threads, threads, grow_branches, &job);
	vec_deinit(&job.branches);
	return tree->boxes;
}

tree_box_vec call_tree_build(const struct call_tree_request *request)
{
	CLEANUP(tree_builder_deinit) struct tree_builder tree = tree_builder_for(request);
	return grow(&tree, request->samples);
}

void call_tree_build_each(const struct call_tree_request *request, const thread_group_vec *threads,
			  tree_box_vec *trees_out)
{
	CLEANUP(tree_builder_deinit) struct tree_builder tree = tree_builder_for(request);
	for (size_t i = 0; i < threads->len; i++)
		trees_out[i] = grow(&tree, &threads->items[i].samples);
}

uint32_t call_tree_next(const tree_box_vec *tree, uint32_t box)
{
	if (tree->items[box].child_count)
		return tree->items[box].first_child;
	for (; box != 0; box = tree->items[box].parent) {
		const struct tree_box *parent = &tree->items[tree->items[box].parent];
		if (box + 1 < parent->first_child + parent->child_count)
			return box + 1;
	}
	return NO_INDEX;
}
