#include "runtime/hotspot/objects.h"

enum { MAX_SUPERCLASSES = 64, MAX_FIELD_TABLE = 1 << 14, MARK_SIZE = 8 };

static const struct {
	const char *class, *name;
} field_names[FIELD_COUNT] = {
	[FIELD_THREAD_NAME] = {"java/lang/Thread", "name"},
	[FIELD_THREAD_CONTINUATION] = {"java/lang/Thread", "cont"},
	[FIELD_VIRTUAL_THREAD_CONTINUATION] = {"java/lang/VirtualThread", "cont"},
	[FIELD_THREAD_BLOCKER] = {"java/lang/Thread", "parkBlocker"},
	[FIELD_THREAD_NATIVE] = {"java/lang/Thread", "eetop"},
	[FIELD_VIRTUAL_THREAD_CARRIER] = {"java/lang/VirtualThread", "carrierThread"},
	[FIELD_SYNCHRONIZER_OWNER] = {"java/util/concurrent/locks/AbstractOwnableSynchronizer",
				      "exclusiveOwnerThread"},
	[FIELD_STRING_VALUE] = {"java/lang/String", "value"},
	[FIELD_STRING_CODER] = {"java/lang/String", "coder"},
	[FIELD_CONTINUATION_TAIL] = {"jdk/internal/vm/Continuation", "tail"},
	[FIELD_CHUNK_PARENT] = {"jdk/internal/vm/StackChunk", "parent"},
	[FIELD_CHUNK_SP] = {"jdk/internal/vm/StackChunk", "sp"},
	[FIELD_CHUNK_BOTTOM] = {"jdk/internal/vm/StackChunk", "bottom"},
};

// The heap is set up before the first class is loaded.
static bool start(struct objects *objects)
{
	struct jvm *jvm = objects->jvm;
	if (objects->is_started || !JVM_STATIC(jvm, thread_class))
		return objects->is_started;
	*objects = (struct objects){
		.jvm = jvm,
		.is_started = true,
		.has_narrow_pointers = jvm_flag(jvm, "UseCompressedOops"),
		.has_narrow_classes = jvm_flag(jvm, "UseCompressedClassPointers"),
		.has_compact_headers = jvm_flag(jvm, "UseCompactObjectHeaders"),
		.pointer_base = JVM_STATIC(jvm, oop_base),
		.pointer_shift = JVM_STATIC(jvm, oop_shift) % 32,
		.class_base = JVM_STATIC(jvm, class_base),
		.class_shift = JVM_STATIC(jvm, class_shift) % 32,
		.mark_class_shift = jvm->layout.mark_class_shift.at % 64,
	};
	if (jvm_flag(jvm, "UseShenandoahGC"))
		objects->pointers = POINTERS_SHENANDOAH;
	else if (jvm_flag(jvm, "UseZGC"))
		objects->pointers = jvm->layout.version >= 24 || jvm_flag(jvm, "ZGenerational")
					    ? POINTERS_GENERATIONAL_Z
					    : POINTERS_Z;
	return true;
}

// From a pointer as it is stored to where the object is now.
static uint64_t resolve(struct objects *objects, uint64_t pointer)
{
	enum { FORWARDED = 3 };
	if (objects->pointers == POINTERS_SHENANDOAH) {
		uint64_t mark = heap_word(&objects->jvm->heap, pointer);
		return (mark & FORWARDED) == FORWARDED ? mark - FORWARDED : pointer;
	}
	if (objects->pointers == POINTERS_GENERATIONAL_Z) {
		// One of four bits is set, and the address begins just above it.
		uint64_t remapped = pointer & 0xf000;
		return remapped ? pointer >> (__builtin_ctzll(remapped) + 1) : 0;
	}
	return pointer;
}

uint64_t objects_root(struct objects *objects, uint64_t address)
{
	return start(objects) ? resolve(objects, heap_word(&objects->jvm->heap, address)) : 0;
}

uint64_t objects_class(struct objects *objects, uint64_t object)
{
	struct heap *heap = &objects->jvm->heap;
	if (!objects->has_narrow_classes)
		return heap_word(heap, object + MARK_SIZE);
	uint64_t narrow = objects->has_compact_headers
				  ? heap_word(heap, object) >> objects->mark_class_shift
				  : heap_number(heap, object + MARK_SIZE, sizeof(uint32_t));
	return narrow ? objects->class_base + (narrow << objects->class_shift) : 0;
}

// Until Java 20, a field is six 16-bit numbers.
static uint32_t find_in_array(struct jvm *jvm, uint64_t class, const char *name)
{
	struct {
		uint16_t access, name, signature, value, offset_low, offset_high;
	} field;
	uint64_t pool = JVM_GET(jvm, class, class_pool);
	uint64_t first = JVM_GET(jvm, class, class_fields) + sizeof(int32_t);
	size_t count = JVM_GET(jvm, class, class_field_count);
	for (size_t i = 0; i < MIN(count, MAX_FIELD_TABLE / sizeof(field)); i++)
		if (heap_read(&jvm->heap, first + i * sizeof(field), &field, sizeof(field)) &&
		    jvm_symbol_is(jvm, jvm_pool_symbol(jvm, pool, field.name), name))
			return ((uint32_t)field.offset_high << 16 | field.offset_low) >> 2;
	return 0;
}

static uint32_t find_in_stream(struct jvm *jvm, uint64_t class, const char *name)
{
	enum { FLAGS_WITH_NUMBER = 1 << 0 | 1 << 2 | 1 << 4 }; // Initialized, generic, contended.
	uint64_t pool = JVM_GET(jvm, class, class_pool);
	uint64_t stream = JVM_GET(jvm, class, class_field_stream);
	size_t size = heap_number(&jvm->heap, stream, sizeof(int32_t));
	CLEANUP(buffer_deinit) struct buffer room = {0};
	struct cursor cur =
		jvm_bytes(jvm, stream + sizeof(int32_t), MIN(size, MAX_FIELD_TABLE), &room);
	uint32_t count = jvm_take_number(jvm, &cur);
	jvm_take_number(jvm, &cur); // The JVM's own fields, which come last.
	for (; count && !cur.fault; count--) {
		enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, PART_COUNT };
		uint32_t parts[PART_COUNT];
		for (size_t i = 0; i < PART_COUNT; i++)
			parts[i] = jvm_take_number(jvm, &cur);
		if (jvm_symbol_is(jvm, jvm_pool_symbol(jvm, pool, parts[NAME]), name))
			return parts[OFFSET];
		for (int i = __builtin_popcount(parts[FLAGS] & FLAGS_WITH_NUMBER); i > 0; i--)
			jvm_take_number(jvm, &cur);
	}
	return 0;
}

static uint64_t field_address(struct objects *objects, uint64_t object, enum java_field field)
{
	struct jvm *jvm = objects->jvm;
	struct known_field *known = &objects->fields[field];
	uint64_t class = objects_class(objects, object);
	for (size_t i = 0; class && i < MAX_SUPERCLASSES; i++) {
		if (!known->class &&
		    jvm_symbol_is(jvm, JVM_GET(jvm, class, class_name), field_names[field].class)) {
			known->offset =
				jvm->layout.class_field_stream.size
					? find_in_stream(jvm, class, field_names[field].name)
					: find_in_array(jvm, class, field_names[field].name);
			known->class = known->offset ? class : 0;
		}
		if (class == known->class)
			return object + known->offset;
		class = JVM_GET(jvm, class, class_super);
	}
	return 0;
}

uint64_t objects_reference(struct objects *objects, uint64_t object, enum java_field field)
{
	uint64_t address = field_address(objects, object, field);
	if (!objects->has_narrow_pointers)
		return objects_root(objects, address);
	uint64_t narrow = heap_number(&objects->jvm->heap, address, sizeof(uint32_t));
	return narrow ? resolve(objects, objects->pointer_base + (narrow << objects->pointer_shift))
		      : 0;
}

uint32_t objects_int(struct objects *objects, uint64_t object, enum java_field field)
{
	return (uint32_t)heap_number(&objects->jvm->heap, field_address(objects, object, field),
				     sizeof(uint32_t));
}

uint64_t objects_long(struct objects *objects, uint64_t object, enum java_field field)
{
	return heap_word(&objects->jvm->heap, field_address(objects, object, field));
}

bool objects_has(struct objects *objects, uint64_t object, enum java_field field)
{
	return field_address(objects, object, field) != 0;
}

bool objects_add_string(struct objects *objects, uint64_t string, size_t max_length,
			struct buffer *out)
{
	// An array's Klass says where its items start, and how large they are.
	enum { KIND_MASK = ~0xff0000, BYTE_ARRAY = (int)0xc0000800 };
	struct jvm *jvm = objects->jvm;
	uint64_t array = objects_reference(objects, string, FIELD_STRING_VALUE);
	int32_t layout = (int32_t)JVM_GET(jvm, objects_class(objects, array), class_layout);
	if ((layout & KIND_MASK) != BYTE_ARRAY)
		return false;
	size_t class_size = objects->has_compact_headers ? 0 : objects->has_narrow_classes ? 4 : 8;
	size_t size = heap_number(&jvm->heap, array + MARK_SIZE + class_size, sizeof(int32_t));
	size_t width =
		heap_number(&jvm->heap, field_address(objects, string, FIELD_STRING_CODER), 1) ? 2
											       : 1;
	CLEANUP(buffer_deinit) struct buffer room = {0};
	struct cursor cur = jvm_bytes(jvm, array + (uint8_t)(layout >> 16),
				      MIN(size, max_length * width), &room);
	for (uint32_t pending = 0; cursor_left(&cur) >= width;)
		jvm_add_utf16(out, (uint32_t)cursor_uint(&cur, width), &pending);
	return true;
}
