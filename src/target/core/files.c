#include "target/core/files.h"

#include <sys/stat.h>

#include "object/find/locate.h"

enum { PAGE_BYTES = 4096 };

void core_file_deinit(struct core_file *file)
{
	free(file->found);
	free(file->problem);
	blob_deinit(&file->content);
}

// Steps through the segments of one type that the first page of an ELF file lists. Start from 0.
static bool next_segment(struct span head, uint32_t type, size_t *index, Elf64_Phdr *segment_out)
{
	Elf64_Ehdr header;
	if (head.len < sizeof(header) || !span_starts_with(head, ELFMAG))
		return false;
	memcpy(&header, head.data, sizeof(header));
	struct span table = span_skip(span_head(head, PAGE_BYTES), header.e_phoff);
	while (*index < MIN(header.e_phnum, table.len / sizeof(*segment_out))) {
		memcpy(segment_out, table.data + (*index)++ * sizeof(*segment_out),
		       sizeof(*segment_out));
		if (segment_out->p_type == type)
			return true;
	}
	return false;
}

// "" if the page shows none. The caller frees it.
static char *find_build_id(struct span head)
{
	Elf64_Phdr notes;
	for (size_t i = 0; next_segment(head, PT_NOTE, &i, &notes);) {
		AUTO_FREE char *id = elf_notes_build_id(
			span_head(span_skip(head, notes.p_offset), notes.p_filesz));
		if (id[0])
			return TAKE(id);
	}
	return memory_string("");
}

// For a file without a build id. The ELF header is left out, since `strip` changes it.
static bool has_head(const struct elf_file *elf, struct span head)
{
	const GElf_Phdr *first = elf->segments.items;
	head = span_head(head, elf->segments.len ? first->p_filesz : head.len);
	return span_equal(span_skip(head, sizeof(Elf64_Ehdr)),
			  span_skip(span_head(elf->image, head.len), sizeof(Elf64_Ehdr)));
}

static struct error *take_if_same(struct core_file *file, struct elf_file *elf, const char *id)
{
	if (!elf->has_code)
		return error_new("only its debug file is here");
	if (id[0] ? !elf_file_has_build_id(elf, id) : !has_head(elf, file->head))
		return error_new("the file here differs from the one that ran");
	file->found = memory_string(elf->path);
	return NULL;
}

static struct error *seek_code(struct core_file *file, const char *path,
			       const struct core_search *search)
{
	AUTO_FREE char *id = find_build_id(file->head);
	file->has_build_id = id[0];
	vec_for_each (binary, &search->binaries) {
		CLEANUP(elf_file_closep) struct elf_file *elf = NULL;
		error_destroy(elf_file_open(*binary, &elf));
		if (elf && file->head.len > sizeof(Elf64_Ehdr))
			error_destroy(take_if_same(file, elf, id));
		if (file->found)
			return NULL;
	}
	CLEANUP(elf_file_closep) struct elf_file *elf = NULL;
	struct binary_request request = {path, NULL, id, search->servers, .needs_code = true};
	TRY(locate_binary(&request, &elf));
	return take_if_same(file, elf, id);
}

void core_file_seek(struct core_file *file, const struct core_search *search)
{
	if (file->is_sought)
		return;
	file->is_sought = true;
	AUTO_FREE char *path = span_to_string(file->path);
	CLEANUP(error_destroyp) struct error *err = NULL;
	CLEANUP(file_closep) int fd = -1;
	if (span_starts_with(file->head, ELFMAG))
		err = seek_code(file, path, search);
	else if (!(err = file_open_regular(path, &fd)))
		file->found = TAKE(path); // Data, such as Java's archive of classes, has no id.
	file->problem = err ? memory_string(error_message(err)) : NULL;
}

struct span core_file_content(struct core_file *file)
{
	// What has no size, as the files of /proc, cannot have been mapped.
	struct stat status;
	if (file->found && !file->content.bytes.len && stat(file->found, &status) == 0 &&
	    status.st_size)
		error_destroy(blob_read_regular(&file->content, file->found));
	return file->content.bytes;
}

bool core_file_is_code(struct core_file *file, uint64_t base, struct load_range range)
{
	struct span head = file->head.len ? file->head : core_file_content(file);
	Elf64_Phdr first, segment;
	size_t i = 0;
	if (!next_segment(head, PT_LOAD, &i, &first))
		return false;
	uint64_t address = range.start - base + (first.p_vaddr & -(uint64_t)PAGE_BYTES);
	for (i = 0; next_segment(head, PT_LOAD, &i, &segment);)
		if (segment.p_flags & PF_X &&
		    address >= (segment.p_vaddr & -(uint64_t)PAGE_BYTES) &&
		    address < segment.p_vaddr + segment.p_memsz)
			return true;
	return false;
}
