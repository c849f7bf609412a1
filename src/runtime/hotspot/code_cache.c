#include "runtime/hotspot/code_cache.h"

#include "runtime/hotspot/debug_info.h"
#include "runtime/hotspot/x86_64.h"

enum { MAX_POINTS = 1 << 16 }; // Beyond that we start afresh.
enum { MAX_HEAPS = 8, MAX_HOPS = 1 << 14, MAX_STUBS = 2048, MAX_CODELETS = 1024, MAX_NAME = 128 };
enum { MAX_FRAME_WORDS = 1 << 17, FREE_SEGMENT = 0xff };

static void forget_code(struct code_cache *cache)
{
	number_map_deinit(&cache->blob_by_address);
	number_map_deinit(&cache->point_by_address);
	cache->blob_by_address = cache->point_by_address = (struct number_map){0};
	vec_deinit(&cache->blobs);
	vec_deinit(&cache->points);
}

void code_cache_deinit(struct code_cache *cache)
{
	forget_code(cache);
	vec_deinit(&cache->method_entries);
	methods_deinit(&cache->methods);
	frame_names_deinit(&cache->names);
}

// A heap is cut into segments, and a byte for each says how far to go back towards its block.
static uint64_t find_in_heap(struct jvm *jvm, uint64_t heap, uint64_t address)
{
	uint64_t memory = heap + jvm->layout.heap_memory.at, low = JVM_GET(jvm, memory, space_low);
	if (address < low || address >= JVM_GET(jvm, memory, space_high))
		return 0;
	uint64_t map = JVM_GET(jvm, heap + jvm->layout.heap_segment_map.at, space_low);
	unsigned shift = JVM_GET(jvm, heap, heap_segment_shift) % 32;
	uint64_t segment = (address - low) >> shift;
	for (size_t hops = 0; hops < MAX_HOPS; hops++) {
		uint8_t back;
		if (!heap_read(&jvm->heap, map + segment, &back, 1) || back == FREE_SEGMENT ||
		    back > segment)
			return 0;
		if (!back)
			return low + (segment << shift) + jvm->layout.block_type.at;
		segment -= back;
	}
	return 0;
}

static uint64_t find_blob_address(struct jvm *jvm, uint64_t address)
{
	uint64_t heaps = JVM_STATIC(jvm, code_heaps), items = JVM_GET(jvm, heaps, array_items);
	uint64_t count = JVM_GET(jvm, heaps, array_length), blob = 0;
	for (size_t i = 0; i < MIN(count, MAX_HEAPS) && !blob; i++)
		blob = find_in_heap(jvm, heap_word(&jvm->heap, items + i * WORD_SIZE), address);
	return blob;
}

static bool is_method(enum blob_kind kind)
{
	return kind == BLOB_COMPILED || kind == BLOB_NATIVE_WRAPPER;
}

// Each compilation has an id of its own. The fingerprint of a free block is 0.
static uint64_t fingerprint(struct jvm *jvm, uint64_t blob, enum blob_kind kind)
{
	if (!JVM_GET(jvm, blob - jvm->layout.block_type.at, block_is_used))
		return 0;
	uint64_t hash =
		hash_mix(JVM_GET(jvm, blob, blob_name), JVM_GET(jvm, blob, blob_size) << 32);
	return hash_mix(hash, is_method(kind) ? JVM_GET(jvm, blob, nmethod_id) : 0) | 1;
}

static enum blob_kind kind_of(struct span name)
{
	static const struct {
		const char *prefix;
		enum blob_kind kind;
	} kinds[] = {
		{"nmethod", BLOB_COMPILED},
		{"native nmethod", BLOB_NATIVE_WRAPPER},
		{"Interpreter", BLOB_INTERPRETER},
		{"I2C/C2I adapters", BLOB_ADAPTER},
		{"MethodHandles adapters", BLOB_ADAPTER},
		{"vtable chunks", BLOB_DISPATCH},
		{"InlineCacheBuffer", BLOB_DISPATCH},
		{"StubRoutines", BLOB_ROUTINES},
	};
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (span_starts_with(name, kinds[i].prefix))
			return kinds[i].kind;
	return BLOB_STUB;
}

static bool add_stub_name(struct jvm *jvm, uint64_t address, struct buffer *out)
{
	if (!heap_add_c_string(&jvm->heap, address, MAX_NAME, out))
		return false;
	for (size_t i = 0; i < out->len; i++)
		if (out->data[i] < ' ' || out->data[i] > '~')
			return false;
	return out->len > 0;
}

static bool read_blob(struct code_cache *cache, struct jvm *jvm, uint64_t address,
		      struct code_blob *blob)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	if (!add_stub_name(jvm, JVM_GET(jvm, address, blob_name), &name))
		return false;
	uint64_t words = JVM_GET(jvm, address, blob_frame_size);
	*blob = (struct code_blob){
		.kind = kind_of(buffer_span(&name)),
		.address = address,
		.code = jvm->layout.blob_code.size
				? JVM_GET(jvm, address, blob_code)
				: address + JVM_GET(jvm, address, blob_code_offset),
		.limit = address + JVM_GET(jvm, address, blob_size),
		.frame_size = words < MAX_FRAME_WORDS ? (uint32_t)words * WORD_SIZE : 0,
		.checked_in_walk = jvm->walk,
	};
	int16_t prologue = (int16_t)JVM_GET(jvm, address, blob_frame_complete); // -1 for none.
	blob->frame_complete = blob->code + (uint64_t)MAX(prologue, 0);
	blob->fingerprint = fingerprint(jvm, address, blob->kind);
	if (!blob->fingerprint)
		return false;
	if (!is_method(blob->kind)) {
		blob->key = frame_names_stub(&cache->names, buffer_span(&name));
		return true;
	}
	const struct method *method = methods_find(&cache->methods, jvm, &cache->names,
						   JVM_GET(jvm, address, nmethod_method));
	if (method)
		blob->key = methods_key(&cache->methods, &cache->names, method, 0, NO_INDEX);
	return method != NULL;
}

static bool is_current(struct jvm *jvm, struct code_blob *blob)
{
	if (blob->checked_in_walk != jvm->walk &&
	    blob->fingerprint != fingerprint(jvm, blob->address, blob->kind))
		return false;
	blob->checked_in_walk = jvm->walk;
	return true;
}

static uint32_t find_blob(struct code_cache *cache, struct jvm *jvm, uint64_t pc)
{
	uint64_t address = find_blob_address(jvm, pc);
	uint32_t index = number_map_get(&cache->blob_by_address, address);
	if (index != NO_INDEX && is_current(jvm, &cache->blobs.items[index]))
		return index;
	if (index != NO_INDEX)
		forget_code(cache);
	struct code_blob blob;
	if (!read_blob(cache, jvm, address, &blob))
		return NO_INDEX;
	vec_push(&cache->blobs, blob);
	return number_map_intern(&cache->blob_by_address, address, (uint32_t)cache->blobs.len - 1);
}

// The routines share a few blobs. Their list is not among the tables, so it counts only where an
// entry's range holds the address.
static void name_routine(struct code_cache *cache, struct jvm *jvm, uint64_t pc,
			 struct code_point *point)
{
	struct {
		uint64_t next, group, name, start, limit;
	} entry = {.next = heap_word(&jvm->heap, jvm->layout.stub_list)};
	for (size_t i = 0;
	     i < MAX_STUBS && heap_read(&jvm->heap, entry.next, &entry, sizeof(entry)); i++) {
		if (pc < entry.start || pc >= entry.limit || entry.start < point->blob.address ||
		    entry.limit > point->blob.limit)
			continue;
		CLEANUP(buffer_deinit) struct buffer name = {0};
		if (add_stub_name(jvm, entry.name, &name))
			point->key = frame_names_stub(&cache->names, buffer_span(&name));
		return;
	}
}

static bool is_deopt_handler(struct jvm *jvm, uint64_t blob, uint64_t pc)
{
	return pc == JVM_GET(jvm, blob, deopt_handler) ||
	       pc == JVM_GET(jvm, blob, deopt_handle_handler) ||
	       pc == blob + JVM_GET(jvm, blob, deopt_handler_offset) ||
	       pc == blob + JVM_GET(jvm, blob, deopt_handle_handler_offset);
}

static bool read_point(struct code_cache *cache, struct jvm *jvm, uint64_t pc, bool is_return,
		       struct code_point *point)
{
	const struct code_blob *blob = &point->blob;
	if (pc < blob->code || pc > blob->limit)
		return false;
	point->key = blob->key;
	if (is_return)
		point->follows_call = x86_call_before(&jvm->heap, pc, &point->call_target);
	if (blob->kind == BLOB_ROUTINES)
		name_routine(cache, jvm, pc, point);
	if (blob->kind != BLOB_COMPILED)
		return true;
	point->original_pc = (uint32_t)JVM_GET(jvm, blob->address, nmethod_original_pc);
	point->is_deopt_handler = is_return && is_deopt_handler(jvm, blob->address, pc);
	return point->is_deopt_handler ||
	       debug_info_describe(&cache->methods, &cache->names, jvm, pc, is_return, point);
}

bool code_cache_find(struct code_cache *cache, struct jvm *jvm, uint64_t pc, bool is_return,
		     struct code_point *point_out)
{
	if (!code_cache_holds(jvm, pc))
		return false;
	uint64_t id = pc << 1 | is_return;
	uint32_t index = number_map_get(&cache->point_by_address, id);
	if (index != NO_INDEX &&
	    is_current(jvm, &cache->blobs.items[cache->points.items[index].blob])) {
		*point_out = cache->points.items[index].point;
		return true;
	}
	if (index != NO_INDEX || MAX(cache->points.len, cache->blobs.len) >= MAX_POINTS)
		forget_code(cache);
	uint32_t blob = find_blob(cache, jvm, pc - is_return);
	if (blob == NO_INDEX)
		return false;
	*point_out = (struct code_point){cache->blobs.items[blob]};
	if (!read_point(cache, jvm, pc, is_return, point_out))
		return false;
	number_map_intern(&cache->point_by_address, id, (uint32_t)cache->points.len);
	vec_push(&cache->points, (struct known_point){*point_out, blob});
	return true;
}

static void read_method_entries(struct code_cache *cache, struct jvm *jvm)
{
	uint64_t queue = JVM_STATIC(jvm, interpreter), codelet = JVM_GET(jvm, queue, queue_buffer);
	uint64_t limit = codelet + JVM_GET(jvm, queue, queue_end);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t i = 0; i < MAX_CODELETS && codelet < limit; i++) {
		uint64_t next = codelet + JVM_GET(jvm, codelet, codelet_size);
		text.len = 0;
		if (add_stub_name(jvm, JVM_GET(jvm, codelet, codelet_description), &text) &&
		    span_starts_with(buffer_span(&text), "method entry point"))
			vec_push(&cache->method_entries, (struct code_range){codelet, next});
		codelet = next;
	}
}

const struct code_range *code_cache_method_entry(struct code_cache *cache, struct jvm *jvm,
						 uint64_t pc)
{
	if (!cache->method_entries.len)
		read_method_entries(cache, jvm);
	vec_for_each (entry, &cache->method_entries)
		if (pc >= entry->start && pc < entry->limit)
			return entry;
	return NULL;
}

uint32_t code_cache_interpreted_key(struct code_cache *cache, struct jvm *jvm, uint64_t address,
				    uint64_t bytecode)
{
	const struct method *method = methods_find(&cache->methods, jvm, &cache->names, address);
	if (!method)
		return NO_INDEX;
	uint64_t bci = method->bytecode_size ? bytecode - method->bytecode : 0;
	return bci > method->bytecode_size ? NO_INDEX
					   : methods_key(&cache->methods, &cache->names, method,
							 (uint32_t)bci, NO_INDEX);
}
