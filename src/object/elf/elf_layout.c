// The part of elf_file.h that relates a file's segments to a process's mappings.
#include "object/elf/elf_file.h"

#define KERNEL_HALF (UINT64_C(1) << 63)

static bool holds(const GElf_Phdr *segment, uint64_t address)
{
	return address - segment->p_vaddr < segment->p_memsz;
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	vec_for_each (segment, &file->segments) {
		if (!file->has_code || !holds(segment, address))
			continue;
		struct span bytes = span_skip(file->image, segment->p_offset);
		return span_skip(span_head(bytes, segment->p_filesz), address - segment->p_vaddr);
	}
	return SPAN("");
}

bool elf_file_is_code(const struct elf_file *file, uint64_t address)
{
	vec_for_each (segment, &file->segments)
		if ((segment->p_flags & PF_X) && holds(segment, address))
			return true;
	return false;
}

// A debug file keeps the addresses of the segments but not their offsets. Linkers put each at the
// first offset that agrees with its address modulo the alignment, so they can be worked out again.
static uint64_t original_offset(const struct elf_file *file, const GElf_Phdr *wanted)
{
	if (file->has_code)
		return wanted->p_offset;
	uint64_t offset = 0;
	for (const GElf_Phdr *segment = file->segments.items;; segment++) {
		offset += (segment->p_vaddr - offset) % MAX(segment->p_align, 1);
		if (segment == wanted)
			return offset;
		offset += segment->p_memsz;
	}
}

// How much of [start, start + size) lies in [other, other + other_size).
static uint64_t overlap(uint64_t start, uint64_t size, uint64_t other, uint64_t other_size)
{
	if (start >= other)
		return start - other < other_size ? MIN(size, other_size - (start - other)) : 0;
	return other - start < size ? MIN(other_size, size - (other - start)) : 0;
}

static bool is_unknown(struct load_range range)
{
	return range.start == 0 && range.offset == 0 &&
	       (range.limit == 0 || range.limit >= INT64_MAX);
}

struct error *elf_file_bias(const struct elf_file *file, struct load_range range,
			    uint64_t *bias_out)
{
	*bias_out = 0;
	if (is_unknown(range))
		return NULL;
	uint64_t size = range.limit > range.start ? range.limit - range.start : UINT64_MAX;
	uint64_t best = 0;
	// Neighbouring segments can share a page of the file, so only those with code are asked.
	vec_for_each (segment, &file->segments) {
		if (!(segment->p_flags & PF_X))
			continue;
		if (range.start >= KERNEL_HALF && segment->p_vaddr >= KERNEL_HALF) {
			// A kernel's mapping starts at its text, wherever that was moved to.
			*bias_out = range.start - segment->p_vaddr;
			return NULL;
		}
		if (file->header.e_type == ET_EXEC &&
		    overlap(range.start, size, segment->p_vaddr, segment->p_memsz)) {
			*bias_out = 0;
			return NULL;
		}
		uint64_t offset = original_offset(file, segment);
		uint64_t shared = overlap(range.offset, size, offset, segment->p_memsz);
		if (shared > best) {
			best = shared;
			*bias_out = range.start - range.offset + offset - segment->p_vaddr;
		}
	}
	return best ? NULL
		    : error_new("it has no code where it was mapped, so it is another build");
}

static bool rounds_up_to(uint64_t value, uint64_t rounded)
{
	for (uint64_t page = 4 << 10; page <= 64 << 10; page *= 4)
		if (rounded % page == 0 && rounded - value < page)
			return true;
	return false;
}

bool elf_file_fits(const struct elf_file *file, struct load_range range)
{
	bool is_from_loader = range.start && range.limit > range.start &&
			      range.limit < KERNEL_HALF && rounds_up_to(range.limit, range.limit);
	if (!is_from_loader)
		return true;
	uint64_t end = range.offset + (range.limit - range.start);
	vec_for_each (segment, &file->segments)
		if ((segment->p_flags & PF_X) &&
		    rounds_up_to(original_offset(file, segment) + segment->p_memsz, end))
			return true;
	// The loader first maps the whole span, and perf may report that.
	return file->segments.len &&
	       rounds_up_to(vec_last(&file->segments).p_vaddr + vec_last(&file->segments).p_memsz -
				    file->segments.items[0].p_vaddr,
			    end);
}
