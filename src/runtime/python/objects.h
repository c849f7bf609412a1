// runtime/python/objects.h: reads Python's objects, given by their addresses. Any address may be
// wrong: the result is then 0, false or empty.
#pragma once

#include "runtime/heap.h"
#include "runtime/python/layout.h"

struct python_heap {
	struct python_layout layout;
	struct heap heap;
};

static inline uint64_t python_word(struct python_heap *python, uint64_t address)
{
	return heap_word(&python->heap, address);
}

// The address of an object's own fields, which follow its count of references and its type.
static inline uint64_t python_body(const struct python_heap *python, uint64_t object)
{
	return object + python->layout.at.object_type + sizeof(uint64_t);
}

static inline uint64_t python_type(struct python_heap *python, uint64_t object)
{
	return python_word(python, object + python->layout.at.object_type);
}

// Whether its type has this name, such as "code".
bool python_is(struct python_heap *python, uint64_t object, const char *type_name);

// These replace the content of `out`. Text becomes UTF-8.
bool python_read_text(struct python_heap *python, uint64_t text, struct buffer *out);
bool python_read_bytes(struct python_heap *python, uint64_t bytes, struct buffer *out);

struct python_item {
	uint64_t hash; // Only where the keys are not all text.
	uint64_t key, value;
};

typedef VEC(struct python_item) python_item_vec;

void python_read_dict(struct python_heap *python, uint64_t dict, python_item_vec *items);

// The value under a key that is text.
uint64_t python_dict_get(struct python_heap *python, uint64_t dict, const char *key);

// Of an instance of a class that is written in Python.
uint64_t python_attribute(struct python_heap *python, uint64_t object, const char *name);

// The variables of a module.
static inline uint64_t python_module_dict(struct python_heap *python, uint64_t module)
{
	return python_word(python, python_body(python, module));
}
