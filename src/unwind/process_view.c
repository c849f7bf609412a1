#include "unwind/process_view.h"

struct span view_code(struct process_view view, uint64_t address, size_t size, char *room)
{
	const struct unwind_region *region = unwind_space_find(view.space, address);
	if (!region)
		return SPAN("");
	if (region->module) {
		const struct elf_file *file = unwind_module_file(region->module);
		return span_head(elf_file_bytes_at(file, address - region->bias), size);
	}
	size = MIN(size, region->limit - address);
	return room && view_read(view, address, room, size) ? (struct span){room, size} : SPAN("");
}

bool view_function(struct process_view view, uint64_t address, struct code_range *function_out)
{
	const struct unwind_region *region = unwind_space_find(view.space, address);
	if (!region ||
	    !unwind_module_function(region->module, address - region->bias, function_out))
		return false;
	function_out->start += region->bias;
	function_out->limit += region->bias;
	return true;
}
