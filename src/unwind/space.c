#include "unwind/space.h"

void unwind_space_deinit(struct unwind_space *space)
{
	vec_deinit(&space->regions);
	number_map_deinit(&space->checked_links);
	*space = (struct unwind_space){0};
}

// The index of the first region that ends after the address.
static size_t first_beyond(const struct unwind_space *space, uint64_t address)
{
	size_t first = 0;
	for (size_t count = space->regions.len; count > 0;) {
		size_t half = count / 2;
		bool is_before = space->regions.items[first + half].limit <= address;
		first += is_before ? half + 1 : 0;
		count = is_before ? count - half - 1 : half;
	}
	return first;
}

const struct unwind_region *unwind_space_find(const struct unwind_space *space, uint64_t address)
{
	size_t i = first_beyond(space, address);
	if (i == space->regions.len || address < space->regions.items[i].start)
		return NULL;
	return &space->regions.items[i];
}

static void insert(struct unwind_space *space, struct unwind_region region)
{
	vec_reserve(&space->regions, 2);
	struct unwind_region *all = space->regions.items;
	size_t first = first_beyond(space, region.start), end = first;
	while (end < space->regions.len && all[end].start < region.limit)
		end++;

	// What sticks out on either side stays.
	struct unwind_region pieces[3];
	size_t count = 0;
	if (first < end && all[first].start < region.start) {
		pieces[count] = all[first];
		pieces[count++].limit = region.start;
	}
	pieces[count++] = region;
	if (first < end && all[end - 1].limit > region.limit) {
		pieces[count] = all[end - 1];
		pieces[count++].start = region.limit;
	}
	memmove(all + first + count, all + end, (space->regions.len - end) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->regions.len += count - (end - first);
}

void unwind_space_map(struct unwind_space *space, struct load_range range,
		      struct unwind_module *module, uint32_t tag)
{
	if (range.start >= range.limit)
		return;
	struct unwind_region region = {.start = range.start, .limit = range.limit, .tag = tag};
	if (module) {
		CLEANUP(error_destroyp)
		struct error *err = elf_file_bias(unwind_module_file(module), range, &region.bias);
		region.module = err ? NULL : module;
	}
	insert(space, region);
	number_map_deinit(&space->checked_links);
	space->checked_links = (struct number_map){0};
}
