#include "runtime/hotspot/methods.h"

#include "object/demangle/java_name.h"

// Beyond these, most of what we hold is of classes long gone, and we start afresh.
enum { MAX_METHODS = 1 << 17, MAX_LINES = 1 << 22 };
enum { MAX_LINE_TABLE = 1 << 18 };

void methods_deinit(struct methods *methods)
{
	number_map_deinit(&methods->by_address);
	vec_deinit(&methods->known);
	vec_deinit(&methods->lines);
	buffer_deinit(&methods->room);
	*methods = (struct methods){0};
}

// The texts, and not their addresses: a class that is loaded in the place of another of the same
// shape gets the same addresses throughout.
static uint64_t mix_symbol(struct jvm *jvm, uint64_t hash, uint64_t symbol, struct buffer *room)
{
	jvm_bytes(jvm, symbol + jvm->layout.symbol_body.at, JVM_GET(jvm, symbol, symbol_length),
		  room);
	return hash_mix(hash, hash_bytes(room->data, room->len));
}

static uint64_t fingerprint(struct jvm *jvm, uint64_t constant, bool is_permanent,
			    struct buffer *room)
{
	uint64_t pool = JVM_GET(jvm, constant, const_pool);
	uint64_t name = JVM_GET(jvm, constant, const_name);
	uint64_t hash = hash_mix(hash_mix(0, constant), pool);
	hash = hash_mix(hash_mix(hash, name), JVM_GET(jvm, constant, const_words));
	if (is_permanent)
		return hash;
	hash = mix_symbol(jvm, hash, jvm_pool_symbol(jvm, pool, name), room);
	return mix_symbol(jvm, hash, JVM_GET(jvm, JVM_GET(jvm, pool, pool_class), class_name),
			  room);
}

static uint32_t take_difference(const struct jvm *jvm, struct cursor *cur)
{
	uint32_t number = jvm_take_number(jvm, cur);
	return number >> 1 ^ -(number & 1);
}

// The table follows the bytecode. Each entry is a step from the last: in one byte if it is small.
static void read_lines(struct methods *methods, struct jvm *jvm, uint64_t constant,
		       struct method *method)
{
	enum { END = 0, LARGE_STEP = 0xff };
	method->first_line = (uint32_t)methods->lines.len;
	if (!(JVM_GET(jvm, constant, const_flags) & jvm->layout.has_lines.at))
		return;
	uint64_t start = method->bytecode + method->bytecode_size;
	uint64_t size = constant + JVM_GET(jvm, constant, const_words) * WORD_SIZE - start;
	struct cursor cur = jvm_bytes(jvm, start, MIN(size, MAX_LINE_TABLE), &methods->room);
	struct line_start entry = {0};
	for (uint8_t step; (step = cursor_u8(&cur)) != END; method->line_count++) {
		entry.bci += step == LARGE_STEP ? take_difference(jvm, &cur) : step >> 3U;
		entry.line += step == LARGE_STEP ? take_difference(jvm, &cur) : step & 7U;
		vec_push(&methods->lines, entry);
	}
}

// It is 0 for a native method, and without debug information.
static uint32_t line_at(const struct methods *methods, const struct method *method, uint32_t bci)
{
	struct line_start best = {0};
	for (uint32_t i = 0; i < method->line_count; i++) {
		struct line_start entry = methods->lines.items[method->first_line + i];
		if (entry.bci == bci)
			return entry.line;
		if (entry.bci < bci && entry.bci >= best.bci)
			best = entry;
	}
	return best.line;
}

// A class file names its source without a folder. By custom that is the package.
static void add_source(struct jvm *jvm, uint64_t pool, struct span class_name, struct buffer *out)
{
	uint64_t index = JVM_GET(jvm, pool, pool_source) |
			 JVM_GET(jvm, JVM_GET(jvm, pool, pool_class), class_source);
	CLEANUP(buffer_deinit) struct buffer file = {0};
	if (!jvm_add_symbol(jvm, jvm_pool_symbol(jvm, pool, index), &file))
		return;
	if (!span_contains(buffer_span(&file), "/"))
		buffer_add(out, span_head(class_name, span_find_last_char(class_name, '/') + 1));
	buffer_add(out, buffer_span(&file));
}

static bool read_method(struct methods *methods, struct jvm *jvm, struct frame_names *names,
			uint64_t constant, struct method *method)
{
	uint64_t pool = JVM_GET(jvm, constant, const_pool), class = JVM_GET(jvm, pool, pool_class);
	CLEANUP(buffer_deinit)
	struct buffer class_name = {0}, own_name = {0}, name = {0}, file = {0};
	// The class leads back to itself. After a redefinition it does so through another pool.
	if (!class || JVM_GET(jvm, JVM_GET(jvm, class, class_pool), pool_class) != class ||
	    !jvm_add_symbol(jvm, JVM_GET(jvm, class, class_name), &class_name) ||
	    !jvm_add_symbol(jvm, jvm_pool_symbol(jvm, pool, JVM_GET(jvm, constant, const_name)),
			    &own_name))
		return false;
	*method = (struct method){
		.bytecode = constant + jvm->layout.const_type.at,
		.bytecode_size = (uint32_t)JVM_GET(jvm, constant, const_code_size),
		.is_permanent = JVM_GET(jvm, class, class_loader) ==
				JVM_GET(jvm, JVM_STATIC(jvm, thread_class), class_loader),
		.checked_in_walk = jvm->walk,
	};
	method->fingerprint = fingerprint(jvm, constant, method->is_permanent, &methods->room);
	read_lines(methods, jvm, constant, method);
	java_name_add(&name, buffer_span(&class_name), buffer_span(&own_name));
	add_source(jvm, pool, buffer_span(&class_name), &file);
	method->function = frame_names_function(names, buffer_span(&name), buffer_span(&file),
						line_at(methods, method, 0));
	return true;
}

const struct method *methods_find(struct methods *methods, struct jvm *jvm,
				  struct frame_names *names, uint64_t address)
{
	if (methods->known.len >= MAX_METHODS || methods->lines.len >= MAX_LINES)
		methods_deinit(methods);
	uint32_t index = number_map_get(&methods->by_address, address);
	struct method *known = index == NO_INDEX ? NULL : &methods->known.items[index];
	if (known && known->checked_in_walk == jvm->walk)
		return known;
	uint64_t constant = address % WORD_SIZE ? 0 : JVM_GET(jvm, address, method_const);
	if (known &&
	    known->fingerprint == fingerprint(jvm, constant, known->is_permanent, &methods->room)) {
		known->checked_in_walk = jvm->walk;
		return known;
	}
	struct method method;
	if (!read_method(methods, jvm, names, constant, &method))
		return NULL;
	if (known) {
		*known = method;
		return known;
	}
	number_map_intern(&methods->by_address, address, (uint32_t)methods->known.len);
	vec_push(&methods->known, method);
	return &vec_last(&methods->known);
}

uint32_t methods_key(const struct methods *methods, struct frame_names *names,
		     const struct method *method, uint32_t bci, uint32_t caller)
{
	return frame_names_key(names, (struct named_frame){method->function,
							   line_at(methods, method, bci), caller});
}
