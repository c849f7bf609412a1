// runtime/v8/layout.h: where one build of V8 keeps the fields that we read, and how it numbers its
// types. Offsets count from the start of an object, which is one less than a pointer to it.
#pragma once

#include "object/elf/elf_file.h"

struct v8_layout {
	uint32_t function_type, shared_type, scope_type, script_type, bytecode_type;
	uint32_t interpreter_data_type, debug_info_type, code_type;

	uint32_t function_shared;
	uint32_t shared_data, shared_name, shared_script;
	uint32_t scope_flags, scope_start, scope_locals; // 0 if the start follows the names.
	uint32_t bytecode_positions, bytecode_data;
	uint32_t code_data, code_positions, code_instructions, code_start, code_flags, code_size;
	uint32_t code_relocations;    // 0 if the header of the instructions has them.
	uint32_t safepoint_count;     // In the header of Maglev's table.
	uint32_t instructions_header; // Its size.
	uint32_t baseline_kind;	      // Maglev's and TurboFan's are the next two.

	// Indexes into optimized code's deoptimization data.
	uint32_t deopt_literals, deopt_id, deopt_shared, deopt_inlinings;

	struct span bytecode_sizes; // For each of three operand widths. Empty if they are unknown.
};

// Whether the file holds V8, of any version.
bool v8_layout_is_in(const struct elf_file *file);

// The layout borrows from the file. The error names a version or build that is not known.
struct error *v8_layout_read(const struct elf_file *file, struct v8_layout *layout_out);
