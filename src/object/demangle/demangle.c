#include "object/demangle/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/memory.h"

// The parser recurses once per byte at worst, and back references let a short name stand for an
// endless text. Names beyond these limits stay mangled.
enum { MAX_MANGLED = 16 << 10, MAX_READABLE = 1 << 20, MAX_NODES = 1 << 18, MAX_DEPTH = 1024 };

struct printer {
	struct buffer *out;
	jmp_buf too_long;
};

static void print_piece(const char *text, size_t len, void *context)
{
	struct printer *printer = context;
	if (printer->out->len > MAX_READABLE)
		longjmp(printer->too_long, 1);
	buffer_add(printer->out, (struct span){text, len});
}

// Prints a C++ tree if there is one, and else a Rust name.
static bool print(struct buffer *out, struct demangle_component *tree, const char *rust_name)
{
	struct printer printer = {.out = out};
	out->len = 0;
	if (setjmp(printer.too_long))
		return false;
	return tree ? cplus_demangle_print_callback(DMGL_PARAMS | DMGL_ANSI, tree, print_piece,
						    &printer)
		    : rust_demangle_callback(rust_name, 0, print_piece, &printer);
}

// Removes each outermost bracketed run. From a stray closing bracket on, or from an opening one
// that is never closed, the text stays.
static void remove_bracketed(struct buffer *text, char open, char close)
{
	size_t kept = 0, run_start = 0, depth = 0, at = 0;
	for (; at < text->len; at++) {
		char c = text->data[at];
		if (c == close && depth == 0)
			break;
		if (c == open && depth++ == 0)
			run_start = kept;
		text->data[kept++] = c;
		if (c == close && --depth == 0)
			kept = run_start;
	}
	memmove(text->data + kept, text->data + at, text->len - at);
	text->len -= at - kept;
}

static bool is_word_char(char c)
{
	return char_is_letter(c) || char_is_digit(c) || c == '_' || (c & 0x80);
}

// Rust

// The offset of the '>' that ends the generic list starting at `at`, or of the first binding of an
// associated type in it, such as ", Output = T".
static size_t skip_generic_arguments(struct span text, size_t at)
{
	size_t item_start = at;
	for (int depth = 0; at < text.len; at++) {
		char c = text.data[at];
		bool closes = (c == '>' && text.data[at - 1] != '-') || c == ')' || c == ']';
		if (depth == 0 && (closes || c == '='))
			return closes ? at : item_start;
		if (depth == 0 && c == ',')
			item_start = at;
		depth += (c == '<' || c == '(' || c == '[') - closes;
	}
	return at;
}

void demangle_empty_generic_lists(struct buffer *text)
{
	size_t kept = 0;
	for (size_t at = 0; at < text->len;) {
		struct span before = {text->data, kept};
		char c = text->data[at++];
		text->data[kept++] = c;
		if (c != '<' || before.len == 0 || span_ends_with(before, " for") ||
		    span_ends_with(before, "<for"))
			continue;
		char last = before.data[before.len - 1];
		if (is_word_char(last) || last == ':' || last == '}')
			at = skip_generic_arguments(buffer_span(text), at);
	}
	text->len = kept;
}

// Removes each "{Q#N}", and returns how many there were.
static size_t remove_stand_ins(struct buffer *text)
{
	size_t count = 0, kept = 0;
	for (struct span rest = buffer_span(text); rest.len; rest = span_skip(rest, 1)) {
		if (span_starts_with(rest, "{Q#")) {
			rest = span_skip(rest, span_find_char(rest, '}'));
			count++;
		} else {
			text->data[kept++] = rest.data[0];
		}
	}
	text->len = kept;
	return count;
}

// pprof: a part without a name, such as a constant's, still has its "::". libiberty prints such a
// part only if its namespace is a capital, so each likely one is tried as namespace Q.
static bool print_with_nameless_parts(struct buffer *out, const char *name)
{
	enum { MAX_TRIES = 16 };
	AUTO_FREE char *changed = memory_string(name);
	size_t found = 0, tries = 0;
	for (char *at = changed; tries < MAX_TRIES && (at = strchr(at, 'N')) && *++at;) {
		char namespace = *at;
		if (!strchr("cikns", namespace))
			continue;
		tries++;
		*at = 'Q';
		size_t count = print(out, NULL, changed) ? remove_stand_ins(out) : 0;
		*at = count > found ? 'Q' : namespace;
		found = MAX(found, count);
	}
	return print(out, NULL, changed) && remove_stand_ins(out) == found;
}

// libiberty counts through all the lifetimes of a `for<...>`, even where it prints nothing, and
// "FG" or "DG" with a long number asks for 2^64. But those letters also occur in words and hashes.
// Only there can the G be another letter, so the name is tried with one.
static bool binds_few_lifetimes(struct buffer *scratch, const char *name)
{
	AUTO_FREE char *changed = memory_string(name);
	for (char *at = changed + 1; (at = strchr(at, 'G')); at++)
		if ((at[-1] == 'F' || at[-1] == 'D') && strcspn(at + 1, "_") > 1)
			*at = 'H';
	return strcmp(changed, name) == 0 || print(scratch, NULL, changed);
}

static bool demangle_rust_v0(struct buffer *out, const char *name, enum demangle_mode mode)
{
	if (!binds_few_lifetimes(out, name) || !print_with_nameless_parts(out, name))
		return false;
	if (mode == DEMANGLE_SIMPLE)
		demangle_empty_generic_lists(out);
	return true;
}

// pprof: each part of the path loses a leading underscore. Only the mangled name shows where the
// parts begin, so those underscores are marked there and removed afterwards.
static bool demangle_rust_legacy(struct buffer *out, struct span name)
{
	const char mark = '@';
	AUTO_FREE char *marked = span_to_string(name);
	struct span rest = span_skip(name, strlen("_ZN"));
	for (uint64_t len; span_take_u64(&rest, 10, &len); rest = span_skip(rest, len))
		if (span_starts_with(rest, "_") && !span_starts_with(rest, "_$"))
			marked[rest.data - name.data] = mark;
	if (!print(out, NULL, marked))
		return false;
	size_t kept = 0;
	for (size_t at = 0; at < out->len; at++)
		if (out->data[at] != mark || (kept && out->data[kept - 1] != ':'))
			out->data[kept++] = out->data[at];
	out->len = kept;
	return true;
}

// C++

struct pruning {
	enum demangle_mode mode;
	size_t nodes_left;
};

// Fills in the two places where a node may have children.
static void find_children(struct demangle_component *node, struct demangle_component *children[2])
{
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		children[0] = node->u.s_unary_num.sub;
		break;
	default:
		children[0] = node->u.s_binary.left;
		children[1] = node->u.s_binary.right;
	}
}

// The function that a local name lies in is shown as "f()", or "f() const".
static void clear_signature(struct demangle_component *function)
{
	if (function->type != DEMANGLE_COMPONENT_TYPED_NAME)
		return;
	struct demangle_component *type = function->u.s_binary.right;
	if (type->type == DEMANGLE_COMPONENT_FUNCTION_TYPE)
		type->u.s_binary.left = type->u.s_binary.right = NULL;
}

// Cuts from the tree what the mode does not show. Returns false if it is too large to print.
static bool prune(struct pruning *pruning, struct demangle_component *node, int depth)
{
	if (!node)
		return true;
	if (depth > MAX_DEPTH || pruning->nodes_left-- == 0)
		return false;
	if (pruning->mode == DEMANGLE_SIMPLE) {
		while (node->type == DEMANGLE_COMPONENT_TEMPLATE)
			*node = *node->u.s_binary.left;
		if (node->type == DEMANGLE_COMPONENT_SUB_STD)
			node->u.s_string.len = (int)MIN(strcspn(node->u.s_string.string, "<"),
							(size_t)node->u.s_string.len);
	}
	if (pruning->mode != DEMANGLE_FULL && node->type == DEMANGLE_COMPONENT_LOCAL_NAME)
		clear_signature(node->u.s_binary.left);
	struct demangle_component *children[2] = {0};
	find_children(node, children);
	return prune(pruning, children[0], depth + 1) && prune(pruning, children[1], depth + 1);
}

// cplus_demangle_v3_components() never sets the variable that chooses between two manglings of
// `A<T>::x`, so the choice falls to whatever the stack held. This decides what that is.
__attribute__((noinline, no_sanitize("address"))) static void fill_stack(int value)
{
	char area[512];
	memset(area, value, sizeof(area));
	__asm__ volatile("" : : "r"(area) : "memory");
}

static bool print_cxx(struct buffer *out, const char *name, int options, enum demangle_mode mode)
{
	AUTO_FREE void *nodes = NULL;
	struct demangle_component *tree = NULL;
	for (int is_new_mangling = 1; is_new_mangling >= 0 && !tree; is_new_mangling--) {
		fill_stack(is_new_mangling);
		tree = cplus_demangle_v3_components(name, options, &nodes);
	}
	while (tree && tree->type == DEMANGLE_COMPONENT_CLONE)
		tree = tree->u.s_binary.left;
	struct pruning pruning = {.mode = mode, .nodes_left = MAX_NODES};
	return tree && prune(&pruning, tree, 0) && print(out, tree, NULL);
}

// libiberty forgets the blank in "> >" after an empty parameter pack.
static void separate_closing_brackets(struct buffer *text)
{
	for (size_t at = 1; at < text->len; at++) {
		if (text->data[at] != '>' || text->data[at - 1] != '>')
			continue;
		struct span before = {text->data, at - 1};
		bool is_shift = span_ends_with(before, "operator") ||
				(span_ends_with(before, ")") && at + 1 < text->len &&
				 text->data[at + 1] == '(');
		if (is_shift)
			continue;
		buffer_add_char(text, ' ');
		memmove(text->data + at + 1, text->data + at, text->len - at - 1);
		text->data[at] = ' ';
	}
}

// In a conversion operator, libiberty parses the arguments after a template parameter ("T_I") on
// trial, and then again. Where they nest, each doubles the time.
static bool needs_too_many_trials(const char *name)
{
	enum { MAX_TRIALS = 12 };
	size_t trials = 0;
	for (const char *at = strstr(name, "cv"); at && (at = strchr(at + 1, 'T'));)
		trials += strncmp(at + 1 + strspn(at + 1, "0123456789"), "_I", 2) == 0;
	return trials > MAX_TRIALS;
}

static bool demangle_cxx(struct buffer *out, const char *name, int options, enum demangle_mode mode)
{
	if (needs_too_many_trials(name))
		return false;
	if (mode == DEMANGLE_SIMPLE && print_cxx(out, name, options, mode))
		return true;
	// A name that refers to its own template arguments cannot be printed without them.
	if (!print_cxx(out, name, options, MAX(mode, DEMANGLE_TEMPLATES)))
		return false;
	if (mode == DEMANGLE_SIMPLE)
		remove_bracketed(out, '<', '>');
	else
		separate_closing_brackets(out);
	return true;
}

static void prepend(struct buffer *out, const char *prefix)
{
	AUTO_FREE char *text = buffer_take_string(out);
	buffer_printf(out, "%s%s", prefix, text);
}

// "_GLOBAL__I_KEY" and "_GLOBAL__D_KEY", of which `rest` follows "_GLOBAL_".
static bool demangle_initializer(struct buffer *out, struct span rest, enum demangle_mode mode)
{
	if (rest.len < 4 || !memchr("._$", rest.data[0], 3) || !memchr("ID", rest.data[1], 2) ||
	    rest.data[2] != '_')
		return false;
	struct span key = span_skip(rest, 3);
	out->len = 0;
	if (!span_starts_with(key, "_Z"))
		buffer_add(out, rest);
	else if (!demangle_cxx(out, key.data, DMGL_PARAMS, mode))
		return false;
	prepend(out, rest.data[1] == 'I' ? "global constructors keyed to "
					 : "global destructors keyed to ");
	return true;
}

static bool demangle_symbol(struct buffer *out, struct span name, enum demangle_mode mode)
{
	int options = mode == DEMANGLE_FULL ? DMGL_PARAMS : 0;
	if (span_starts_with(name, "_R"))
		return demangle_rust_v0(out, name.data, mode);
	if (span_starts_with(name, "_ZN") && span_contains(name, "17h") &&
	    demangle_rust_legacy(out, name))
		return true;
	if (span_starts_with(name, "_Z"))
		return demangle_cxx(out, name.data, options, mode);
	if (span_strip_prefix(&name, "_GLOBAL_"))
		return demangle_initializer(out, name, mode);

	struct span function, suffix;
	if (!span_starts_with(name, "___Z") || !span_cut(name, "_block_invoke", &function, &suffix))
		return false;
	AUTO_FREE char *inner = span_to_string(span_skip(function, 2));
	if (!demangle_cxx(out, inner, options, mode))
		return false;
	prepend(out, "invocation function for block in ");
	return true;
}

static bool demangle_mangled(struct buffer *out, struct span name, enum demangle_mode mode)
{
	if (!span_starts_with(name, "_") || name.len > MAX_MANGLED)
		return false;
	AUTO_FREE char *text = span_to_string(name);
	// macOS puts one more underscore before every symbol.
	return demangle_symbol(out, span_of(text), mode) ||
	       demangle_symbol(out, span_of(text + 1), mode);
}

static bool is_readable_cxx(struct span name)
{
	static const bool telling[256] = {['<'] = 1, ['>'] = 1, ['['] = 1, [']'] = 1, [':'] = 1};
	bool found = false;
	for (size_t at = 0; at < name.len && !found; at++)
		found = telling[(uint8_t)name.data[at]] &&
			(name.data[at] != ':' || span_starts_with(span_skip(name, at), "::"));
	// Java has "Class.<init>", and Go has "pkg.(*List[...]).Push".
	return found && !span_contains(name, ".<") && !span_contains(name, "]).");
}

bool demangle(struct buffer *out, struct span name, enum demangle_mode mode)
{
	if (mode == DEMANGLE_NONE)
		return false;
	if (demangle_mangled(out, name, mode))
		return true;
	if (mode == DEMANGLE_FULL || !is_readable_cxx(name))
		return false;
	out->len = 0;
	buffer_add(out, name);
	remove_bracketed(out, '(', ')');
	if (mode == DEMANGLE_SIMPLE)
		remove_bracketed(out, '<', '>');
	return out->len != name.len;
}
