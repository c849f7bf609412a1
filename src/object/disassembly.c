// objdump gets only the function's bytes. So it need not read the symbols of a large program for
// each function, and it serves files in which it would find none: stripped Go, or the vdso.
#include "object/disassembly.h"

#include <inttypes.h>

#include "base/process.h"
#include "object/demangle.h"

enum { TIMEOUT_SECONDS = 60, MNEMONIC_COLUMNS = 6 };

static const struct architecture {
	uint16_t machine;
	const char *name;    // objdump's.
	const char *triplet; // The prefix of its cross tools.
} architectures[] = {
	{EM_X86_64, "i386:x86-64", "x86_64-linux-gnu"},
	{EM_386, "i386", "i686-linux-gnu"},
	{EM_AARCH64, "aarch64", "aarch64-linux-gnu"},
	{EM_ARM, "arm", "arm-linux-gnueabihf"},
	{EM_RISCV, "riscv", "riscv64-linux-gnu"},
	{EM_PPC64, "powerpc:common64", "powerpc64le-linux-gnu"},
	{EM_S390, "s390:64-bit", "s390x-linux-gnu"},
};

void disassembly_deinit(struct disassembly *disassembly)
{
	vec_deinit(&disassembly->instructions);
	arena_deinit(&disassembly->texts);
}

// pprof's -tools is a list like "objdump:/opt/bin,/usr/local/bin".
static char *find_in_tools(const char *tools, const char *program)
{
	struct span rest = span_of(tools);
	for (struct span entry, folder; span_next_field(&rest, ',', &entry);) {
		span_strip_prefix(&entry, "objdump:");
		while (span_next_field(&entry, ':', &folder)) {
			AUTO_FREE char *path = memory_printf("%.*s/%s", SPAN_ARG(folder), program);
			if (folder.len && process_is_installed(path))
				return TAKE(path);
		}
	}
	return NULL;
}

static char *find_objdump(const char *tools, const struct architecture *architecture)
{
	AUTO_FREE char *cross = memory_printf("%s-objdump", architecture->triplet);
	char *path = find_in_tools(tools, cross);
	if (path || (path = find_in_tools(tools, "objdump")))
		return path;
	return memory_string(process_is_installed(cross) ? cross : "objdump");
}

static struct error *run_objdump(const struct disassembly_request *request,
				 const struct architecture *architecture, struct span code,
				 struct buffer *out)
{
	const GElf_Ehdr *header = &request->file->header;
	bool is_x86 = header->e_machine == EM_X86_64 || header->e_machine == EM_386;
	AUTO_FREE char *program = find_objdump(request->tools, architecture);
	AUTO_FREE char *origin = memory_printf("--adjust-vma=0x%" PRIx64, request->address);
	const char *argv[] = {program,
			      "--disassemble-all",
			      "--disassemble-zeroes",
			      "--no-show-raw-insn",
			      "--target=binary",
			      "--architecture",
			      architecture->name,
			      header->e_ident[EI_DATA] == ELFDATA2MSB ? "-EB" : "-EL",
			      origin,
			      "/dev/stdin",
			      is_x86 && request->intel_syntax ? "-Mintel" : NULL,
			      NULL};
	CLEANUP(error_destroyp)
	struct error *err = process_run(
		&(struct process_request){argv, "binutils", code, TIMEOUT_SECONDS}, out);
	if (err && strstr(error_message(err), architecture->name))
		return error_new("this objdump cannot read %s code; install the package "
				 "binutils-multiarch",
				 architecture->name);
	return TAKE(err);
}

// A last word such as 0x401136 that lies in a function becomes "401136 <name+0x10>".
static bool add_target(struct buffer *text, struct span word,
		       const struct disassembly_request *request)
{
	uint64_t address;
	if (!span_strip_prefix(&word, "0x") || !span_to_u64(word, 16, &address))
		return false;
	const struct symbol *symbol = symbol_table_find(request->symbols, address);
	if (!symbol)
		return false;
	CLEANUP(buffer_deinit) struct buffer readable = {0};
	struct span name = span_of(symbol->name);
	bool is_stub = span_strip_suffix(&name, "@plt");
	if (demangle(&readable, name, DEMANGLE_SIMPLE))
		name = buffer_span(&readable);
	buffer_printf(text, "%" PRIx64 " <%.*s%s", address, SPAN_ARG(name), is_stub ? "@plt" : "");
	if (address != symbol->address)
		buffer_printf(text, "+0x%" PRIx64, address - symbol->address);
	buffer_add_char(text, '>');
	return true;
}

static void add_instruction_text(struct buffer *text, struct span rest,
				 const struct disassembly_request *request)
{
	struct span word;
	if (span_next_word(&rest, &word))
		buffer_add_left_aligned(text, word, rest.len ? MNEMONIC_COLUMNS : 0);
	bool is_push = span_is(word, "push"); // Intel's syntax does not mark its constant.
	while (span_next_word(&rest, &word)) {
		buffer_add_char(text, ' ');
		if (rest.len || is_push || !add_target(text, word, request))
			buffer_add(text, word);
	}
}

// Lines of code read "  401136:<tab>push   %rbp".
static void parse_listing(struct span listing, const struct disassembly_request *request,
			  struct disassembly *result)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (struct span line; span_next_line(&listing, &line);) {
		uint64_t address;
		line = span_trim(line);
		if (!span_take_u64(&line, 16, &address) || !span_strip_prefix(&line, ":\t"))
			continue;
		text.len = 0;
		add_instruction_text(&text, line, request);
		vec_push(&result->instructions,
			 (struct instruction){address,
					      arena_copy(&result->texts, buffer_span(&text))});
	}
}

struct error *disassemble(const struct disassembly_request *request, struct disassembly *result)
{
	const struct architecture *architecture = NULL;
	for (size_t i = 0; i < ARRAY_LEN(architectures); i++)
		if (architectures[i].machine == request->file->header.e_machine)
			architecture = &architectures[i];
	if (!architecture)
		return error_new("cannot disassemble code for ELF machine %d",
				 request->file->header.e_machine);
	struct span code =
		span_head(elf_file_bytes_at(request->file, request->address), request->size);
	if (!code.len)
		return error_new("the file holds no code at 0x%" PRIx64, request->address);

	CLEANUP(buffer_deinit) struct buffer listing = {0};
	TRY(run_objdump(request, architecture, code, &listing));
	parse_listing(buffer_span(&listing), request, result);
	// Go's table counts the padding after a function as part of it.
	while (result->instructions.len > 1 &&
	       span_is(vec_last(&result->instructions).text, "int3"))
		result->instructions.len--;
	return result->instructions.len ? NULL : error_new("objdump printed no instructions");
}
