#include "runtime/hotspot/debug_info.h"

enum { MAX_INLINING = 256, LONGEST_SCOPE_HEAD = 15 };

// Where a compiled method has its tables. Over the versions they have moved out of its blob.
struct tables {
	uint64_t records, record_count; // PcDesc, by address.
	uint64_t scopes;
	uint64_t metadata; // Pointers to methods, among others.
};

static struct tables find_tables(struct jvm *jvm, uint64_t blob)
{
	struct tables tables;
	uint64_t first = JVM_GET(jvm, blob, nmethod_records), limit;
	if (jvm->layout.nmethod_immutable_data.size) {
		uint64_t data = JVM_GET(jvm, blob, nmethod_immutable_data);
		limit = JVM_GET(jvm, blob, nmethod_scopes_offset);
		tables = (struct tables){
			.records = data + first,
			.scopes = data + limit,
			.metadata = blob + JVM_GET(jvm, blob, blob_data_offset) +
				    JVM_GET(jvm, blob, nmethod_metadata),
		};
	} else {
		limit = JVM_GET(jvm, blob, nmethod_dependencies);
		tables = (struct tables){.records = blob + first,
					 .scopes = JVM_GET(jvm, blob, nmethod_scopes),
					 .metadata = blob + JVM_GET(jvm, blob, nmethod_metadata)};
	}
	if (jvm->layout.blob_mutable_data.size)
		tables.metadata = JVM_GET(jvm, blob, blob_mutable_data) +
				  JVM_GET(jvm, blob, blob_relocation_size);
	tables.record_count = (uint32_t)(limit - first) / MAX(jvm->layout.record_type.at, 1);
	return tables;
}

// The first record at or after an offset in the code, or 0.
static uint64_t find_record(struct jvm *jvm, const struct tables *tables, int64_t offset)
{
	uint64_t low = 0, high = tables->record_count, size = jvm->layout.record_type.at;
	while (low < high) {
		uint64_t middle = (low + high) / 2;
		if ((int32_t)JVM_GET(jvm, tables->records + middle * size, record_pc) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < tables->record_count ? tables->records + low * size : 0;
}

struct scope {
	uint64_t method;
	uint32_t bci;
};

// Returns their number, the innermost first, or 0. A scope's caller always lies before it.
static size_t read_scopes(struct jvm *jvm, const struct tables *tables, uint32_t offset,
			  struct scope scopes[static MAX_INLINING])
{
	CLEANUP(buffer_deinit) struct buffer room = {0};
	for (size_t count = 0; count < MAX_INLINING;) {
		struct cursor cur =
			jvm_bytes(jvm, tables->scopes + offset, LONGEST_SCOPE_HEAD, &room);
		uint32_t caller = jvm_take_number(jvm, &cur), method = jvm_take_number(jvm, &cur);
		uint32_t bci = jvm_take_number(jvm, &cur); // Plus one; 0 is the method's entry.
		if (cur.fault || !method || caller >= offset)
			return 0;
		scopes[count++] = (struct scope){
			heap_word(&jvm->heap, tables->metadata + (method - 1ULL) * WORD_SIZE),
			bci ? bci - 1 : 0};
		if (!caller)
			return count;
		offset = caller;
	}
	return 0;
}

// A record describes the code that leads up to it. Unless the JVM runs with DebugNonSafepoints,
// only calls and polls have one, and the next is the best that is known.
bool debug_info_describe(struct methods *methods, struct frame_names *names, struct jvm *jvm,
			 uint64_t pc, bool is_return, struct code_point *point)
{
	struct tables tables = find_tables(jvm, point->blob.address);
	uint32_t offset = (uint32_t)(pc - point->blob.code);
	uint64_t record = find_record(jvm, &tables, (int64_t)offset + !is_return);
	uint32_t scope = (uint32_t)JVM_GET(jvm, record, record_scope);
	if (!scope)
		return true;
	point->has_record = JVM_GET(jvm, record, record_pc) == offset;
	struct scope scopes[MAX_INLINING];
	size_t count = read_scopes(jvm, &tables, scope, scopes);
	point->key = NO_INDEX;
	while (count--) {
		const struct method *method =
			methods_find(methods, jvm, names, scopes[count].method);
		if (!method)
			return false;
		point->key = methods_key(methods, names, method, scopes[count].bci, point->key);
	}
	return point->key != NO_INDEX;
}
