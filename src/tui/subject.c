#include "tui/subject.h"

#include "analysis/node_key.h"

void subject_add_escaped(struct buffer *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];
		if ((uint8_t)c < ' ' || strchr(",=&|", c))
			buffer_printf(out, "\\x%02x", c);
		else
			buffer_printf(out, "%s%c", strchr("\\.+*?()[]{}^$", c) ? "\\" : "", c);
	}
}

struct subject subject_of_node(struct node_table *nodes, uint32_t index, struct arena *texts)
{
	const struct node *node = &nodes->nodes.items[index];
	struct span name = node_table_name(nodes, index);
	str_id selector = node->name ? node->name : node->file ? node->file : node->object;
	CLEANUP(buffer_deinit) struct buffer pattern = {0};
	buffer_add_string(&pattern, node->name ? "^" : "(^|/)");
	subject_add_escaped(&pattern, selector ? profile_text(nodes->profile, selector) : name);
	buffer_add_char(&pattern, '$');
	return (struct subject){
		.key = node_key(nodes, index),
		.name = arena_copy(texts, name),
		.function = arena_copy(texts, profile_text(nodes->profile, node->name)),
		.pattern = arena_copy(texts, buffer_span(&pattern)).data,
		.line = node->line,
	};
}

index_vec subject_find_nodes(const struct subject *subject, const struct node_table *nodes)
{
	str_id function = strtab_find(nodes->profile->strings, subject->function);
	index_vec found = {0};
	for (uint32_t i = 0; i < nodes->nodes.len; i++) {
		if (nodes->nodes.items[i].name != function)
			continue;
		if (node_key(nodes, i) == subject->key) {
			found.len = 0;
			vec_push(&found, i);
			break;
		}
		if (function)
			vec_push(&found, i);
	}
	return found;
}
