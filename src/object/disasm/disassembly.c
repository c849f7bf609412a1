// objdump gets an excerpt with only the wanted functions. So one run serves them all, it need not
// read the symbols of a large program, and it does for stripped Go and the vdso too.
#include "object/disasm/disassembly.h"

#include <inttypes.h>

#include "base/process.h"
#include "base/utf8.h"
#include "object/demangle/demangle.h"
#include "object/disasm/code_excerpt.h"

enum { TIMEOUT_SECONDS = 300, MNEMONIC_COLUMNS = 6 };

void disassembly_deinit(struct disassembly *disassembly)
{
	vec_for_each (function, &disassembly->functions)
		vec_deinit(function);
	vec_deinit(&disassembly->functions);
	arena_deinit(&disassembly->texts);
}

static const char *objdump_for(const GElf_Ehdr *header)
{
	switch (header->e_machine) {
	case EM_X86_64:
		return "x86_64-linux-gnu-objdump";
	case EM_AARCH64:
		return "aarch64-linux-gnu-objdump";
	case EM_RISCV:
		return "riscv64-linux-gnu-objdump";
	case EM_PPC64:
		return "powerpc64le-linux-gnu-objdump";
	case EM_S390:
		return "s390x-linux-gnu-objdump";
	default:
		return "objdump";
	}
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

static char *find_objdump(const char *tools, const char *cross)
{
	char *path = find_in_tools(tools, cross);
	if (path || (path = find_in_tools(tools, "objdump")))
		return path;
	return memory_string(process_is_installed(cross) ? cross : "objdump");
}

static struct error *run_objdump(const struct disassembly_request *request, struct span excerpt,
				 struct buffer *out)
{
	const GElf_Ehdr *header = &request->file->header;
	bool is_x86 = header->e_machine == EM_X86_64 || header->e_machine == EM_386;
	AUTO_FREE char *program = find_objdump(request->tools, objdump_for(header));
	const char *argv[] = {program,
			      "--disassemble",
			      "--disassemble-zeroes",
			      "--no-show-raw-insn",
			      "/dev/stdin",
			      is_x86 && request->intel_syntax ? "-Mintel" : NULL,
			      NULL};
	struct process_request process = {argv, "binutils", excerpt, TIMEOUT_SECONDS};
	CLEANUP(error_destroyp) struct error *err = process_run(&process, out);
	if (err && strstr(error_message(err), "UNKNOWN!"))
		return error_new("objdump does not know its processor; install the package "
				 "binutils-multiarch");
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
		utf8_add_left_aligned(text, word, rest.len ? MNEMONIC_COLUMNS : 0);
	bool is_push = span_is(word, "push"); // Intel's syntax does not mark its constant.
	while (span_next_word(&rest, &word)) {
		buffer_add_char(text, ' ');
		if (rest.len || is_push || !add_target(text, word, request))
			buffer_add(text, word);
	}
}

// A function starts with "0000000000401136 <.text>:", and its lines read "401136:<tab>push %rbp".
static void parse_listing(struct span listing, const struct disassembly_request *request,
			  struct disassembly *result)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (struct span line; span_next_line(&listing, &line);) {
		uint64_t address;
		line = span_trim(line);
		if (!span_take_u64(&line, 16, &address))
			continue;
		if (span_is(line, " <" CODE_EXCERPT_SECTION ">:"))
			vec_push(&result->functions, (instruction_vec){0});
		if (!result->functions.len || !span_strip_prefix(&line, ":"))
			continue;
		text.len = 0;
		add_instruction_text(&text, line, request);
		struct span copy = arena_copy(&result->texts, buffer_span(&text));
		vec_push(&vec_last(&result->functions), (struct instruction){address, copy});
	}
}

struct error *disassemble(const struct disassembly_request *request, struct disassembly *result)
{
	CLEANUP(blob_deinit) struct blob excerpt = {0};
	TRY(code_excerpt_make(request->file, request->wanted, &excerpt));
	CLEANUP(buffer_deinit) struct buffer listing = {0};
	TRY(run_objdump(request, excerpt.bytes, &listing));
	parse_listing(buffer_span(&listing), request, result);

	bool is_whole = result->functions.len == request->wanted->len;
	vec_for_each (function, &result->functions) {
		is_whole &= function->len > 0;
		// Go's table counts the padding after a function as part of it.
		while (function->len > 1 && span_is(vec_last(function).text, "int3"))
			function->len--;
	}
	return is_whole ? NULL : error_new("objdump's listing is not in the expected form");
}
