#include "runtime/v8/layout.h"

#include "object/elf/symbol_table.h"

#define VERSION_PREFIX "_ZN2v88internal7Version"
#define CONSTANT_PREFIX "v8dbg_"

// A line of Node keeps one version of V8 for life.
static const struct version {
	uint32_t major, minor;
} versions[] = {{11, 3}, {12, 4}, {13, 6}};

// V8 describes itself in constants, but each version leaves some out. `name` is how a constant's
// name starts, since the rest spells a C++ type.
static const struct field {
	size_t member;
	const char *name;
	uint32_t fallbacks[ARRAY_LEN(versions)];
} fields[] = {
#define AT(member) offsetof(struct v8_layout, member)
	{AT(function_type), "type_JSFunction__", {2066, 2066, 2065}},
	{AT(shared_type), "type_SharedFunctionInfo__", {262, 274, 282}},
	{AT(scope_type), "type_ScopeInfo__", {261, 272, 280}},
	{AT(script_type), "type_Script__", {167, 167, 167}},
	{AT(bytecode_type), "type_BytecodeArray__", {191, 205, 186}},
	{AT(interpreter_data_type), "type_InterpreterData__", {159, 207, 188}},
	{AT(debug_info_type), "type_DebugInfo__", {153, 154, 154}},
	{AT(code_type), "type_Code__", {245, 206, 187}},
	{AT(function_shared), "class_JSFunction__shared__", {24, 32, 32}},
	{AT(shared_data), "class_SharedFunctionInfo__function_data__", {8, 8, 8}},
	{AT(shared_name), "class_SharedFunctionInfo__name_or_scope_info__", {16, 16, 24}},
	{AT(shared_script), "class_SharedFunctionInfo__script_", {32, 32, 40}},
	{AT(scope_flags), NULL, {12, 12, 8}},
	{AT(scope_start), NULL, {0, 0, 32}},
	{AT(scope_locals), NULL, {32, 32, 48}},
	{AT(bytecode_positions), NULL, {32, 24, 24}},
	{AT(bytecode_data), "class_BytecodeArray__data__", {54, 64, 64}},
	{AT(code_data), "class_Code__deoptimization_data__", {16, 8, 8}},
	{AT(code_positions), "class_Code__source_position_table__", {24, 16, 16}},
	{AT(code_instructions), "class_Code__instruction_stream__", {32, 32, 32}},
	{AT(code_start), "class_Code__instruction_start__", {40, 40, 40}},
	{AT(code_flags), "class_Code__flags__", {48, 48, 52}},
	{AT(code_size), "class_Code__instruction_size__", {56, 52, 56}},
	{AT(code_relocations), "class_Code__relocation_info__", {8, 0, 0}},
	{AT(safepoint_count), NULL, {0, 0, 4}},
	{AT(instructions_header), "class_InstructionStream__instruction_start__", {16, 32, 32}},
	{AT(baseline_kind), "CodeKindBaseline", {11, 10, 10}},
	{AT(deopt_literals), "DeoptimizationDataLiteralArrayIndex", {2, 2, 3}},
	{AT(deopt_id), "DeoptimizationDataOptimizationIdIndex", {5, 5, 6}},
	{AT(deopt_shared), "DeoptimizationDataSharedFunctionInfoIndex", {6, 6, 7}},
	{AT(deopt_inlinings), "DeoptimizationDataInliningPositionsIndex", {7, 7, 8}},
#undef AT
};

bool v8_layout_is_in(const struct elf_file *file)
{
	return symbol_table_look_up(file, VERSION_PREFIX "6major_E") ||
	       symbol_table_look_up(file, CONSTANT_PREFIX "SmiTag");
}

// The value of the variable whose name goes on with `name` after `prefix`.
static uint32_t read_constant(const struct elf_file *file, const symbol_vec *symbols,
			      const char *prefix, const char *name, uint32_t fallback)
{
	vec_for_each (symbol, symbols) {
		if (!span_starts_with(span_of(symbol->name + strlen(prefix)), name))
			continue;
		struct cursor cur = cursor_over(elf_file_bytes_at(file, symbol->address));
		return cursor_u32(&cur); // A variable that is zero takes no room in the file.
	}
	return fallback;
}

static struct version read_version(const struct elf_file *file)
{
	CLEANUP(vec_deinit) symbol_vec symbols = {0};
	symbol_table_add_named(&symbols, file, VERSION_PREFIX);
	return (struct version){read_constant(file, &symbols, VERSION_PREFIX, "6major_E", 0),
				read_constant(file, &symbols, VERSION_PREFIX, "6minor_E", 0)};
}

static struct span read_bytecode_sizes(const struct elf_file *file)
{
	CLEANUP(vec_deinit) symbol_vec symbols = {0};
	symbol_table_add_named(&symbols, file,
			       "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
	if (!symbols.len)
		return SPAN("");
	return span_head(elf_file_bytes_at(file, symbols.items->address), symbols.items->size);
}

static struct error *refuse(struct version version, const char *why)
{
	return error_new("V8 %u.%u %s, so its stacks show native frames only", version.major,
			 version.minor, why);
}

struct error *v8_layout_read(const struct elf_file *file, struct v8_layout *layout_out)
{
	struct version version = read_version(file);
	size_t column = 0;
	while (column < ARRAY_LEN(versions) &&
	       memcmp(&versions[column], &version, sizeof(version)) != 0)
		column++;
	if (column == ARRAY_LEN(versions))
		return refuse(version, "is not that of Node 20, 22 or 24");

	CLEANUP(vec_deinit) symbol_vec constants = {0};
	symbol_table_add_named(&constants, file, CONSTANT_PREFIX);
	if (!constants.len)
		return refuse(version, "was built without its " CONSTANT_PREFIX " symbols");
	if (read_constant(file, &constants, CONSTANT_PREFIX, "TaggedSizeLog2", 0) != 3 ||
	    read_constant(file, &constants, CONSTANT_PREFIX, "SmiShiftSize", 0) != 31)
		return refuse(version, "was built with compressed pointers");

	*layout_out = (struct v8_layout){.bytecode_sizes = read_bytecode_sizes(file)};
	for (const struct field *field = fields; field < fields + ARRAY_LEN(fields); field++) {
		uint32_t value = field->fallbacks[column];
		if (field->name)
			value = read_constant(file, &constants, CONSTANT_PREFIX, field->name,
					      value);
		memcpy((char *)layout_out + field->member, &value, sizeof(value));
	}
	return NULL;
}
