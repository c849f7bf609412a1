// runtime/hotspot/jvm.h: reads the JVM's own structures, by its layout. What cannot be read is 0.
#pragma once

#include "base/cursor.h"
#include "runtime/hotspot/layout.h"

struct jvm {
	struct vm_layout layout;
	struct heap heap;
	struct code_range code; // The code cache. Empty until the JVM has made it.
	uint64_t call_stub_return;
	uint64_t walk; // Counts the walks. What a cache holds is checked once in each.
};

static inline uint64_t jvm_get(struct jvm *jvm, uint64_t object, struct vm_field field)
{
	return object && field.size ? heap_number(&jvm->heap, object + field.at, field.size) : 0;
}

static inline uint64_t jvm_static(struct jvm *jvm, struct vm_field field)
{
	return field.size ? heap_number(&jvm->heap, field.at, field.size) : 0;
}

// JVM_GET(jvm, method, method_const) is Method::_constMethod of `method`.
#define JVM_GET(jvm, object, field) jvm_get(jvm, object, (jvm)->layout.field)
#define JVM_STATIC(jvm, field) jvm_static(jvm, (jvm)->layout.field)

// Whether a boolean option such as UseZGC exists and is on.
bool jvm_flag(struct jvm *jvm, const char *name);

// Appends a Symbol's text as UTF-8. False if that is no symbol.
bool jvm_add_symbol(struct jvm *jvm, uint64_t symbol, struct buffer *out);
bool jvm_symbol_is(struct jvm *jvm, uint64_t symbol, const char *text);

// The Symbol at an index of a constant pool.
uint64_t jvm_pool_symbol(struct jvm *jvm, uint64_t pool, uint64_t index);

// Replaces the content of `room` by as much of the range as can be read.
struct cursor jvm_bytes(struct jvm *jvm, uint64_t address, size_t size, struct buffer *room);

// A number in UNSIGNED5, the encoding of debug information, line tables and fields.
uint32_t jvm_take_number(const struct jvm *jvm, struct cursor *cur);

// Appends UTF-16 as UTF-8, a unit at a time. `pending` starts as 0, and holds half a pair.
void jvm_add_utf16(struct buffer *out, uint32_t unit, uint32_t *pending);
