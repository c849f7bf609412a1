#include "object/disasm/code_excerpt.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

static struct error *last_failure(void)
{
	return error_new("libelf: %s", elfutils.elf_errmsg(-1));
}

static struct error *add_section(Elf *elf, GElf_Shdr header, struct span content)
{
	Elf_Scn *section = elfutils.elf_newscn(elf);
	Elf_Data *data = elfutils.elf_newdata(section);
	if (!data || !elfutils.gelf_update_shdr(section, &header))
		return last_failure();
	data->d_buf = (void *)content.data;
	data->d_size = content.len;
	data->d_align = 1;
	return NULL;
}

static struct error *write_excerpt(Elf *elf, const struct elf_file *file,
				   const symbol_vec *functions)
{
	GElf_Ehdr header = {.e_type = ET_EXEC,
			    .e_machine = file->header.e_machine,
			    .e_version = EV_CURRENT,
			    .e_flags = file->header.e_flags,
			    .e_shstrndx = 1};
	memcpy(header.e_ident, file->header.e_ident, EI_NIDENT);
	if (!elfutils.gelf_newehdr(elf, header.e_ident[EI_CLASS]) ||
	    !elfutils.gelf_update_ehdr(elf, &header))
		return last_failure();
	TRY(add_section(elf, (GElf_Shdr){.sh_type = SHT_STRTAB},
			SPAN("\0" CODE_EXCERPT_SECTION "\0")));
	vec_for_each (function, functions) {
		struct span code =
			span_head(elf_file_bytes_at(file, function->address), function->size);
		if (!code.len)
			return error_new("the file holds no code at 0x%" PRIx64, function->address);
		GElf_Shdr section = {.sh_name = 1,
				     .sh_type = SHT_PROGBITS,
				     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				     .sh_addr = function->address};
		TRY(add_section(elf, section, code));
	}
	return elfutils.elf_update(elf, ELF_C_WRITE) < 0 ? last_failure() : NULL;
}

struct error *code_excerpt_make(const struct elf_file *file, const symbol_vec *functions,
				struct blob *image_out)
{
	CLEANUP(file_closep) int fd = memfd_create("excerpt", MFD_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot make a file in memory");
	Elf *elf = elfutils.elf_begin(fd, ELF_C_WRITE, NULL);
	struct error *err = elf ? write_excerpt(elf, file, functions) : last_failure();
	elfutils.elf_end(elf);
	return err ? err : blob_read_fd(image_out, fd, UINT64_MAX);
}
