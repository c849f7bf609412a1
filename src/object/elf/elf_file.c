#include "object/elf/elf_file.h"

#include <strings.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "codec/compression.h"
#include "codec/section_packing.h"

enum { COMPRESS_ZSTD = 2, MAX_ZSTD_RATIO = 4096, NOTE_GO_BUILD_ID = 4, PERF_BUILD_ID_DIGITS = 40 };

static struct span image_part(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return span_head(span_skip(file->image, offset), size);
}

char *elf_build_id_text(struct span bytes)
{
	struct buffer text = {0};
	for (size_t i = 0; i < bytes.len; i++)
		buffer_printf(&text, "%02x", (uint8_t)bytes.data[i]);
	return buffer_take_string(&text);
}

static struct span find_note(struct span notes, const char *owner, uint32_t wanted_type)
{
	struct cursor cur = cursor_over(notes);
	while (cursor_left(&cur) >= sizeof(GElf_Nhdr)) {
		GElf_Nhdr note;
		memcpy(&note, cursor_take(&cur, sizeof(note)).data, sizeof(note));
		struct span name = cursor_take(&cur, note.n_namesz);
		cursor_take(&cur, -note.n_namesz % 4);
		struct span content = cursor_take(&cur, note.n_descsz);
		if (note.n_type == wanted_type &&
		    span_is(span_head(name, span_find_char(name, '\0')), owner))
			return content;
		cursor_take(&cur, -note.n_descsz % 4);
	}
	return SPAN("");
}

char *elf_notes_build_id(struct span notes)
{
	return elf_build_id_text(find_note(notes, "GNU", NT_GNU_BUILD_ID));
}

static struct span data_bytes(const Elf_Data *data)
{
	return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : SPAN("");
}

// Sections come first, because the segments of a debug file describe another file.
static struct span find_file_note(const struct elf_file *file, const char *owner, uint32_t type)
{
	struct span found = SPAN("");
	GElf_Shdr section;
	for (Elf_Scn *at = NULL; !found.len && (at = elf_file_next_section(file, at, &section));)
		if (section.sh_type == SHT_NOTE)
			found = find_note(data_bytes(elfutils.elf_getdata(at, NULL)), owner, type);
	GElf_Phdr segment;
	for (int i = 0; !found.len && elfutils.gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			found = find_note(image_part(file, segment.p_offset, segment.p_filesz),
					  owner, type);
	return found;
}

bool elf_file_has_build_id(struct elf_file *file, const char *build_id)
{
	// perf cuts an id to 20 bytes, or fills it up to them with zeros.
	size_t own_len = strlen(file->build_id), len = strlen(build_id), common = MIN(own_len, len);
	if (own_len && (own_len == len || len == PERF_BUILD_ID_DIGITS) &&
	    strncasecmp(file->build_id, build_id, common) == 0 &&
	    strspn(build_id + common, "0") == len - common)
		return true;
	// Some agents record Go's own id, as it is or in hex.
	struct span go_id = find_file_note(file, "Go", NOTE_GO_BUILD_ID);
	AUTO_FREE char *go_hex = elf_build_id_text(go_id);
	return go_id.len && (span_is(go_id, build_id) || strcasecmp(go_hex, build_id) == 0);
}

static bool lies_in_image(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return image_part(file, offset, size).len == size;
}

static struct error *read_layout(struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	bool is_whole = lies_in_image(file, header->e_phoff,
				      (uint64_t)header->e_phnum * header->e_phentsize) &&
			lies_in_image(file, header->e_shoff,
				      (uint64_t)header->e_shnum * header->e_shentsize);
	file->has_code = !elfutils.elf_nextscn(file->elf, NULL);
	GElf_Shdr section;
	for (Elf_Scn *at = NULL; is_whole && (at = elf_file_next_section(file, at, &section));) {
		is_whole = lies_in_image(file, section.sh_offset, section.sh_size);
		file->has_code |= (section.sh_flags & SHF_EXECINSTR) != 0;
	}
	if (!is_whole)
		return error_new("the file is truncated or damaged");

	GElf_Phdr segment;
	for (int i = 0; elfutils.gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(&file->segments, segment);
	return NULL;
}

static struct elf_file *create(const char *name)
{
	struct elf_file *file = NEW(struct elf_file);
	file->path = memory_string(name);
	return file;
}

static struct error *read_headers(struct elf_file *file)
{
	if (!file->elf || !elfutils.gelf_getehdr(file->elf, &file->header))
		return error_new("the file is truncated or damaged");

	if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN &&
	    file->header.e_type != ET_REL)
		return error_new("not a program or library");
	file->image.data = elfutils.elf_rawfile(file->elf, &file->image.len);
	if (!file->image.data)
		return error_new("the file cannot be read");
	TRY(read_layout(file));
	file->build_id = elf_build_id_text(find_file_note(file, "GNU", NT_GNU_BUILD_ID));
	return NULL;
}

bool elf_file_has_magic(int fd)
{
	// The files of /proc have no size, and reading one may take its content from others.
	struct stat status;
	char magic[SELFMAG];
	return fstat(fd, &status) == 0 && status.st_size >= SELFMAG &&
	       pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

struct error *elf_file_open_fd(int fd, const char *name, struct elf_file **file_out)
{
	if (!elf_file_has_magic(fd))
		return error_new("not an ELF file");
	TRY(elfutils_load());
	CLEANUP(elf_file_closep) struct elf_file *file = create(name);
	file->elf = elfutils.elf_begin(fd, ELF_C_READ_MMAP, NULL);
	TRY(read_headers(file));
	elfutils.elf_cntl(file->elf, ELF_C_FDDONE); // It is all mapped, or read, by now.
	*file_out = TAKE(file);
	return NULL;
}

struct error *elf_file_open(const char *path, struct elf_file **file_out)
{
	CLEANUP(file_closep) int fd = -1;
	TRY(file_open_regular(path, &fd));
	return elf_file_open_fd(fd, path, file_out);
}

struct error *elf_file_open_memory(struct span image, const char *name, struct elf_file **file_out)
{
	if (!span_starts_with(image, ELFMAG))
		return error_new("not an ELF file");
	TRY(elfutils_load());
	CLEANUP(elf_file_closep) struct elf_file *file = create(name);
	char *copy = span_to_string(image);
	vec_push(&file->owned, copy);
	file->elf = elfutils.elf_memory(copy, image.len);
	TRY(read_headers(file));
	*file_out = TAKE(file);
	return NULL;
}

struct error *elf_file_open_vdso(struct elf_file **file_out)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return error_new("this kernel has no vdso");
	// The section headers come last.
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_file_open_memory((struct span){(const char *)header, size}, "[vdso]", file_out);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elfutils.elf_end(file->elf);
	vec_for_each (block, &file->owned)
		free(*block);
	vec_deinit(&file->owned);
	vec_deinit(&file->segments);
	free(file->build_id);
	free(file->path);
	free(file);
}

char *elf_file_real_folder(const struct elf_file *file)
{
	AUTO_FREE char *path = realpath(file->path, NULL);
	return span_to_string(path_folder(span_of(path ? path : file->path)));
}

Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *previous,
			       GElf_Shdr *header_out)
{
	for (Elf_Scn *at = previous; (at = elfutils.elf_nextscn(file->elf, at));)
		if (elfutils.gelf_getshdr(at, header_out) && header_out->sh_type != SHT_NOBITS &&
		    header_out->sh_size)
			return at;
	return NULL;
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elfutils.elf_getshdrstrndx(file->elf, &names) == 0
				   ? elfutils.elf_strptr(file->elf, names, header->sh_name)
				   : NULL;
	return name ? name : "";
}

// Older tools, Go's linker among them, call a compressed .debug_info ".zdebug_info".
static Elf_Scn *find_section(const struct elf_file *file, const char *name, GElf_Shdr *header_out)
{
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, header_out));) {
		struct span own = span_of(elf_file_section_name(file, header_out));
		if (span_is(own, name) ||
		    (span_starts_with(own, ".zdebug") && span_is(span_skip(own, 2), name + 1)))
			return at;
	}
	return NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	return find_section(file, name, &header) != NULL;
}

static void hide(Elf_Scn *section)
{
	GElf_Shdr header;
	if (!elfutils.gelf_getshdr(section, &header))
		return;
	header.sh_type = SHT_NOBITS;
	header.sh_name = 0; // By the names alone, libdw tells a .dwo file from a program.
	elfutils.gelf_update_shdr(section, &header);
}

void elf_file_hide_section(struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	hide(find_section(file, name, &header));
}

void elf_file_keep_split_sections(struct elf_file *file)
{
	Elf_Scn *entries = NULL;
	GElf_Shdr header;
	for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &header));) {
		struct span name = span_of(elf_file_section_name(file, &header));
		if (span_contains(name, "debug") && !span_ends_with(name, ".dwo"))
			hide(at);
		// gcc writes a section for each unit of types, and last the one for the code.
		if (span_ends_with(name, "debug_info.dwo")) {
			hide(entries);
			entries = at;
		}
	}
}

// libelf has two views of a section, and which one libdw reads depends on its version.
static bool replace_content(Elf_Scn *section, struct span content)
{
	Elf_Data *views[] = {elfutils.elf_getdata(section, NULL),
			     elfutils.elf_rawdata(section, NULL)};
	if (!views[0] || !views[1])
		return false;
	for (size_t i = 0; i < ARRAY_LEN(views); i++) {
		views[i]->d_buf = (void *)content.data;
		views[i]->d_size = content.len;
		views[i]->d_type = ELF_T_BYTE;
	}
	return true;
}

void elf_file_narrow_section(struct elf_file *file, const char *name, struct span part)
{
	GElf_Shdr header;
	replace_content(find_section(file, name, &header), part);
}

static bool unpack(const GElf_Chdr *header, struct span packed, struct blob *unpacked_out)
{
	if (header->ch_type == ELFCOMPRESS_ZLIB)
		return zlib_unpack(packed, header->ch_size, unpacked_out);
	if (header->ch_type != COMPRESS_ZSTD || header->ch_size / MAX_ZSTD_RATIO > packed.len)
		return false;
	CLEANUP(error_destroyp)
	struct error *err = compression_unpack(packed, header->ch_size, unpacked_out);
	return !err;
}

// libelf could do this, but at half the speed, and not for zstd.
static bool unpack_in_place(struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	GElf_Chdr packing;
	struct blob unpacked;
	struct span packed = span_skip(image_part(file, header->sh_offset, header->sh_size),
				       elfutils.gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
	if (!elfutils.gelf_getchdr(section, &packing) || !unpack(&packing, packed, &unpacked))
		return false;
	vec_push(&file->owned, (void *)unpacked.bytes.data);
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return replace_content(section, unpacked.bytes) &&
	       elfutils.gelf_update_shdr(section, header);
}

struct elf_section elf_file_section(struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(file, name, &header);
	if (!section)
		return (struct elf_section){.bytes = SPAN("")};
	if ((header.sh_flags & SHF_COMPRESSED) && !unpack_in_place(file, section, &header)) {
		file->has_lost_section = true;
		elf_file_hide_section(file, name);
		return (struct elf_section){.bytes = SPAN("")};
	}
	if (span_starts_with(span_of(elf_file_section_name(file, &header)), ".zdebug"))
		elfutils.elf_compress_gnu(section, 0, 0); // Fails harmlessly the second time.
	return (struct elf_section){data_bytes(elfutils.elf_getdata(section, NULL)),
				    header.sh_addr};
}
