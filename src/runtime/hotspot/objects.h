// runtime/hotspot/objects.h: reads Java objects, under any collector and any format of pointers and
// headers. An object is its address. A collector may move it at any time, so every read checks the
// object's class, and gives 0 if that is wrong.
#pragma once

#include "runtime/hotspot/jvm.h"

enum java_field {
	FIELD_THREAD_NAME,
	FIELD_THREAD_CONTINUATION,
	FIELD_VIRTUAL_THREAD_CONTINUATION,
	FIELD_THREAD_BLOCKER,
	FIELD_THREAD_NATIVE,
	FIELD_VIRTUAL_THREAD_CARRIER,
	FIELD_SYNCHRONIZER_OWNER,
	FIELD_STRING_VALUE,
	FIELD_STRING_CODER,
	FIELD_CONTINUATION_TAIL,
	FIELD_CHUNK_PARENT,
	FIELD_CHUNK_SP,
	FIELD_CHUNK_BOTTOM,
	FIELD_COUNT,
};

// All zeros but `jvm` is a fresh start.
struct objects {
	struct jvm *jvm;
	bool is_started; // The JVM has settled what follows.
	bool has_narrow_pointers, has_narrow_classes, has_compact_headers;
	enum { POINTERS_PLAIN, POINTERS_SHENANDOAH, POINTERS_Z, POINTERS_GENERATIONAL_Z } pointers;
	uint64_t pointer_base, class_base;
	unsigned pointer_shift, class_shift, mark_class_shift;
	struct known_field {
		uint64_t class; // The one that declares it, which is never unloaded.
		uint32_t offset;
	} fields[FIELD_COUNT];
};

// The object that the JVM refers to from outside the Java heap, at this address.
uint64_t objects_root(struct objects *objects, uint64_t address);

// The address of its Klass.
uint64_t objects_class(struct objects *objects, uint64_t object);

uint64_t objects_reference(struct objects *objects, uint64_t object, enum java_field field);
uint32_t objects_int(struct objects *objects, uint64_t object, enum java_field field);
uint64_t objects_long(struct objects *objects, uint64_t object, enum java_field field);
bool objects_has(struct objects *objects, uint64_t object, enum java_field field);

// Appends a String as UTF-8, cut to `max_length` characters. False if it is none.
bool objects_add_string(struct objects *objects, uint64_t string, size_t max_length,
			struct buffer *out);
