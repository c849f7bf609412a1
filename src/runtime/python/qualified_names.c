#include "runtime/python/qualified_names.h"

enum { MAX_OBJECTS = 20000, MAX_TUPLE = 4096, MAX_KEPT = 1 << 16, WORD = 8 };

// From the body of each.
enum { CODE_CONSTANTS = 40, TYPE_FLAGS = 152, TYPE_DICT = 248, TUPLE_ITEMS = 8 };

static const struct function_offsets {
	uint32_t code, globals, closure, qualified_name;
} functions[] = {[9] = {0, 8, 32, 88}, [10] = {32, 0, 56, 24}};

struct search {
	struct python_qualified_names *names;
	struct python_heap *python;
	uint64_t globals;
	u64_vec queue;
	struct number_map queued;
};

void python_qualified_names_deinit(struct python_qualified_names *names)
{
	number_map_deinit(&names->by_code);
	vec_deinit(&names->texts);
	*names = (struct python_qualified_names){0};
}

static void enqueue(struct search *search, uint64_t object)
{
	uint32_t next = (uint32_t)search->queue.len;
	if (object && next < MAX_OBJECTS &&
	    number_map_intern(&search->queued, object, next) == next)
		vec_push(&search->queue, object);
}

static void enqueue_values(struct search *search, uint64_t dict)
{
	CLEANUP(vec_deinit) python_item_vec items = {0};
	python_read_dict(search->python, dict, &items);
	vec_for_each (item, &items)
		enqueue(search, item->value);
}

// A name among the constants wins over that of a function, which a decorator can change.
static void note(struct search *search, uint64_t code, uint64_t text, bool is_constant)
{
	u64_vec *texts = &search->names->texts;
	uint32_t index = number_map_intern(&search->names->by_code, code, (uint32_t)texts->len);
	if (index == texts->len)
		vec_push(texts, text);
	else if (is_constant)
		texts->items[index] = text;
	enqueue(search, code);
}

static uint64_t tuple_len(struct python_heap *python, uint64_t tuple)
{
	uint64_t len = python_word(python, python_body(python, tuple));
	return len <= MAX_TUPLE ? len : 0;
}

static uint64_t tuple_item(struct python_heap *python, uint64_t tuple, uint64_t i)
{
	return python_word(python, python_body(python, tuple) + TUPLE_ITEMS + i * WORD);
}

// The code of a nested function is a constant, and its name is the next.
static void visit_code(struct search *search, uint64_t body)
{
	struct python_heap *python = search->python;
	uint64_t constants = python_word(python, body + CODE_CONSTANTS);
	for (uint64_t i = 0; i + 1 < tuple_len(python, constants); i++)
		if (python_is(python, tuple_item(python, constants, i), "code"))
			note(search, tuple_item(python, constants, i),
			     tuple_item(python, constants, i + 1), true);
}

// A decorator's wrapper holds the function in its closure.
static void visit_function(struct search *search, uint64_t body)
{
	struct python_heap *python = search->python;
	const struct function_offsets *at = &functions[python->layout.minor];
	if (python_word(python, body + at->globals) == search->globals)
		note(search, python_word(python, body + at->code),
		     python_word(python, body + at->qualified_name), false);
	uint64_t closure = python_word(python, body + at->closure);
	for (uint64_t i = 0; i < tuple_len(python, closure); i++)
		enqueue(search,
			python_word(python, python_body(python, tuple_item(python, closure, i))));
}

static void visit(struct search *search, uint64_t object)
{
	enum { WRITTEN_IN_PYTHON = 1 << 9, IS_METACLASS = 31, WRAPPER_FIELDS = 6 };
	struct python_heap *python = search->python;
	uint64_t body = python_body(python, object);
	uint64_t type = python_body(python, python_type(python, object));
	if (python_is(python, object, "function")) {
		visit_function(search, body);
	} else if (python_is(python, object, "code")) {
		visit_code(search, body);
	} else if (python_word(python, type + TYPE_FLAGS) >> IS_METACLASS & 1) {
		if (python_word(python, body + TYPE_FLAGS) & WRITTEN_IN_PYTHON)
			enqueue_values(search, python_word(python, body + TYPE_DICT));
	} else if (python_is(python, object, "staticmethod") ||
		   python_is(python, object, "classmethod") ||
		   python_is(python, object, "property") ||
		   python_is(python, object, "functools._lru_cache_wrapper")) {
		for (uint64_t i = 0; i < WRAPPER_FIELDS; i++)
			if (python_is(python, python_word(python, body + i * WORD), "function"))
				enqueue(search, python_word(python, body + i * WORD));
	}
}

// What was noted may have been freed since, or renamed, so it must end in the code's own name.
static bool look_up(const struct python_qualified_names *names, struct python_heap *python,
		    uint64_t code, struct buffer *name)
{
	uint32_t index = number_map_get(&names->by_code, code);
	CLEANUP(buffer_deinit) struct buffer found = {0};
	if (index == NO_INDEX || !python_read_text(python, names->texts.items[index], &found))
		return false;
	struct span whole = buffer_span(&found);
	if (!span_equal(span_skip(whole, span_find_last_char(whole, '.') + 1), buffer_span(name)))
		return false;
	name->len = 0;
	buffer_add(name, whole);
	return true;
}

void python_qualify_name(struct python_qualified_names *names, struct python_heap *python,
			 uint64_t code, uint64_t globals, struct buffer *name)
{
	if (span_is(buffer_span(name), "<module>") || look_up(names, python, code, name))
		return;
	if (names->texts.len > MAX_KEPT)
		python_qualified_names_deinit(names);
	struct search search = {names, python, globals};
	enqueue_values(&search, globals);
	for (size_t i = 0; i < search.queue.len; i++)
		visit(&search, search.queue.items[i]);
	vec_deinit(&search.queue);
	number_map_deinit(&search.queued);
	look_up(names, python, code, name);
}
