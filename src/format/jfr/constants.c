#include "format/jfr/constants.h"

#include "format/verbatim.h"
#include "object/demangle/java_name.h"
#include "unwind/unwind.h"

#define UNKNOWN_FRAME "[unknown]"

static void forget_keys(struct jfr_constants *constants)
{
	struct number_map *maps[] = {&constants->stack_by_key,	    &constants->function_by_key,
				     &constants->thread_by_key,	    &constants->class_by_key,
				     &constants->is_inlined_by_key, &constants->state_by_key};
	for (size_t i = 0; i < ARRAY_LEN(maps); i++) {
		number_map_deinit(maps[i]);
		*maps[i] = (struct number_map){0};
	}
	constants->threads.len = 0;
}

void jfr_constants_deinit(struct jfr_constants *constants)
{
	forget_keys(constants);
	builder_deinit(&constants->builder);
	vec_deinit(&constants->stacks);
	hash_index_deinit(&constants->stack_index);
	vec_deinit(&constants->threads);
	vec_deinit(&constants->lines);
	buffer_deinit(&constants->owner);
	buffer_deinit(&constants->member);
	buffer_deinit(&constants->text);
}

void jfr_constants_enter(struct jfr_constants *constants, const struct jfr_chunk *chunk)
{
	forget_keys(constants);
	constants->chunk = chunk;
}

typedef uint32_t resolver(struct jfr_constants *constants, const struct jfr_record *record,
			  enum jfr_name field);

static ALWAYS_INLINE uint32_t resolve_once(struct jfr_constants *constants,
					   struct number_map *known, resolver *resolve,
					   const struct jfr_record *record, enum jfr_name field)
{
	// A field that is missing must not pass for the key 0.
	uint64_t key =
		record->type->field_by_name[field] ? (uint64_t)record->values[field] : UINT64_MAX;
	uint32_t result = number_map_get(known, key);
	return result != NO_INDEX
		       ? result
		       : number_map_intern(known, key, resolve(constants, record, field));
}

// The result is valid until `room` changes.
static struct span text_of(const struct jfr_constants *constants, const struct jfr_record *record,
			   enum jfr_name field, struct buffer *room)
{
	room->len = 0;
	jfr_record_add_text(constants->chunk, record, field, room);
	return buffer_span(room);
}

// JFR names no files. That of shop/Cart$Item is most likely shop/Cart.java.
static void add_source_file(struct buffer *out, struct span class_name)
{
	if (span_contains(class_name, "$$Lambda"))
		return;
	struct span rest = class_name, part;
	while (span_next_field(&rest, '/', &part) && part.len && !char_is_digit(part.data[0])) {
		size_t end = strcspn(part.data, "$+./");
		buffer_add_string(out, out->len ? "/" : "");
		buffer_add(out, span_head(part, end ? end : part.len));
		if (end < part.len)
			break;
	}
	buffer_add_string(out, ".java");
}

// async-profiler writes native code as methods of its library, with a descriptor that no method
// can have. Where it found no symbol, the name is the library's path.
static struct function native_function(struct jfr_constants *constants, struct span name)
{
	struct profile *profile = constants->builder.profile;
	if (!span_starts_with(name, "/")) {
		str_id id = profile_intern(profile, name);
		return (struct function){.name = id, .system_name = id, .is_printed = true};
	}
	struct buffer *text = &constants->text;
	text->len = 0;
	buffer_add_char(text, '[');
	buffer_add(text, span_skip(name, span_find_last_char(name, '/') + 1));
	buffer_add_char(text, ']');
	return (struct function){.name = profile_intern(profile, buffer_span(text))};
}

static struct function java_function(struct jfr_constants *constants, struct span name)
{
	struct profile *profile = constants->builder.profile;
	struct buffer *text = &constants->text;
	struct span class_name = span_of(buffer_string(&constants->owner));
	text->len = 0;
	java_name_add(text, class_name, name);
	struct function function = {.name = profile_intern(profile, buffer_span(text))};
	text->len = 0;
	add_source_file(text, class_name);
	function.file = profile_intern(profile, buffer_span(text));
	return function;
}

static uint32_t resolve_function(struct jfr_constants *constants, const struct jfr_record *frame,
				 enum jfr_name field)
{
	struct jfr_record method;
	jfr_record_follow(constants->chunk, frame, field, &method);
	struct span name = text_of(constants, &method, JFR_NAME, &constants->member);
	struct span owner = text_of(constants, &method, JFR_TYPE, &constants->owner);
	struct span descriptor = text_of(constants, &method, JFR_DESCRIPTOR, &constants->text);
	struct function function;
	if (!name.len)
		function = (struct function){
			.name = profile_intern(constants->builder.profile, SPAN(UNKNOWN_FRAME))};
	else if (!owner.len || span_ends_with(descriptor, ")L;"))
		function = native_function(constants, name);
	else
		function = java_function(constants, name);
	return builder_function(&constants->builder, function);
}

static uint32_t resolve_is_inlined(struct jfr_constants *constants, const struct jfr_record *frame,
				   enum jfr_name field)
{
	return span_is(text_of(constants, frame, field, &constants->text), "Inlined");
}

// An inlined call shares the location of its caller, which follows it.
static void add_frames(struct jfr_constants *constants, struct jfr_array frames)
{
	struct builder *builder = &constants->builder;
	for (size_t left = frames.count; left; left--) {
		struct jfr_record frame;
		jfr_record_read(constants->chunk, frames.type, &frames.items, &frame);
		uint32_t function = resolve_once(constants, &constants->function_by_key,
						 resolve_function, &frame, JFR_METHOD);
		vec_push(&constants->lines, {function, MAX(frame.values[JFR_LINE], 0)});
		if (left > 1 && resolve_once(constants, &constants->is_inlined_by_key,
					     resolve_is_inlined, &frame, JFR_TYPE))
			continue;
		vec_push(&builder->profile->frames,
			 builder_location(builder, (struct location){.mapping = NO_INDEX},
					  constants->lines.items, constants->lines.len));
		constants->lines.len = 0;
	}
}

// Takes the profile's frames from `first` on for a stack, and drops them if it is a known one.
static uint32_t intern_stack(struct jfr_constants *constants, size_t first)
{
	index_vec *frames = &constants->builder.profile->frames;
	struct sample stack = {first, (uint32_t)(frames->len - first)};
	size_t size = stack.depth * sizeof(*frames->items);
	struct hash_probe probe =
		hash_index_probe(&constants->stack_index, hash_bytes(frames->items + first, size));
	for (uint32_t i; hash_index_next(&constants->stack_index, &probe, &i);) {
		const struct sample *known = &constants->stacks.items[i];
		if (known->depth == stack.depth &&
		    memcmp(frames->items + known->first_frame, frames->items + first, size) == 0) {
			frames->len = first;
			return i;
		}
	}
	hash_index_insert(&constants->stack_index, &probe, (uint32_t)constants->stacks.len);
	vec_push(&constants->stacks, stack);
	return (uint32_t)constants->stacks.len - 1;
}

static void add_mark(struct builder *builder, struct span name)
{
	vec_push(&builder->profile->frames,
		 verbatim_location(builder, (struct verbatim_frame){name, SPAN("")}));
}

static uint32_t resolve_stack(struct jfr_constants *constants, const struct jfr_record *event,
			      enum jfr_name field)
{
	struct jfr_record trace;
	jfr_record_follow(constants->chunk, event, field, &trace);
	struct jfr_array frames = jfr_record_array(constants->chunk, &trace, JFR_FRAMES);
	size_t first = constants->builder.profile->frames.len;
	add_frames(constants, frames);
	if (!frames.count)
		add_mark(&constants->builder, SPAN(UNKNOWN_FRAME));
	else if (trace.values[JFR_TRUNCATED])
		add_mark(&constants->builder, SPAN(UNWIND_INCOMPLETE_FRAME));
	return intern_stack(constants, first);
}

uint32_t jfr_constants_stack(struct jfr_constants *constants, const struct jfr_record *event)
{
	return resolve_once(constants, &constants->stack_by_key, resolve_stack, event, JFR_STACK);
}

static uint32_t resolve_thread(struct jfr_constants *constants, const struct jfr_record *event,
			       enum jfr_name field)
{
	struct jfr_record record;
	struct jfr_thread thread = {0};
	if (jfr_record_follow(constants->chunk, event, field, &record)) {
		struct span name = text_of(constants, &record, JFR_JAVA_NAME, &constants->text);
		if (!name.len)
			name = text_of(constants, &record, JFR_OS_NAME, &constants->text);
		thread.name = profile_intern(constants->builder.profile,
					     name.len ? name : SPAN("(unnamed)"));
		thread.tid = record.values[JFR_OS_THREAD_ID];
	}
	vec_push(&constants->threads, thread);
	return (uint32_t)constants->threads.len - 1;
}

struct jfr_thread jfr_constants_thread(struct jfr_constants *constants,
				       const struct jfr_record *event, enum jfr_name field)
{
	uint32_t index =
		resolve_once(constants, &constants->thread_by_key, resolve_thread, event, field);
	return constants->threads.items[index];
}

// An array's class is named by its descriptor: "[[I", "[Ljava/lang/String;".
static struct span element_class(struct span descriptor)
{
	static const char *const primitives[][2] = {{"Z", "boolean"}, {"B", "byte"},  {"C", "char"},
						    {"S", "short"},   {"I", "int"},   {"J", "long"},
						    {"F", "float"},   {"D", "double"}};
	for (size_t i = 0; i < ARRAY_LEN(primitives); i++)
		if (span_is(descriptor, primitives[i][0]))
			return span_of(primitives[i][1]);
	span_strip_prefix(&descriptor, "L");
	span_strip_suffix(&descriptor, ";");
	return descriptor;
}

static uint32_t resolve_class(struct jfr_constants *constants, const struct jfr_record *event,
			      enum jfr_name field)
{
	struct span name = text_of(constants, event, field, &constants->owner);
	size_t dimensions = 0;
	while (span_strip_prefix(&name, "["))
		dimensions++;
	struct buffer *text = &constants->text;
	text->len = 0;
	java_name_add(text, dimensions ? element_class(name) : name, SPAN(""));
	text->len -= text->len > 0; // The dot before the method.
	while (dimensions--)
		buffer_add_string(text, "[]");
	return profile_intern(constants->builder.profile, buffer_span(text));
}

str_id jfr_constants_class(struct jfr_constants *constants, const struct jfr_record *event)
{
	return resolve_once(constants, &constants->class_by_key, resolve_class, event, JFR_CLASS);
}

static uint32_t resolve_state(struct jfr_constants *constants, const struct jfr_record *event,
			      enum jfr_name field)
{
	struct span name = text_of(constants, event, field, &constants->text);
	if (!name.len || span_is(name, "STATE_DEFAULT"))
		return JFR_STATE_UNKNOWN;
	return span_is(name, "STATE_RUNNABLE") ? JFR_STATE_RUNNING : JFR_STATE_BLOCKED;
}

enum jfr_state jfr_constants_state(struct jfr_constants *constants, const struct jfr_record *event)
{
	return resolve_once(constants, &constants->state_by_key, resolve_state, event, JFR_STATE);
}
