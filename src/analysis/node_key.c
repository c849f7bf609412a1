#include "analysis/node_key.h"

uint64_t node_key(const struct node_table *nodes, uint32_t index)
{
	const struct node *node = &nodes->nodes.items[index];
	uint64_t hash = hash_mix(node->address, (uint64_t)node->line);
	hash = hash_mix(hash, (uint64_t)node->column << 32 ^ (uint64_t)node->start_line);
	const str_id parts[] = {node->name, node->file, node->object};
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		struct span text = profile_text(nodes->profile, parts[i]);
		hash = hash_mix(hash, text.len ? hash_bytes(text.data, text.len) : 0);
	}
	return hash;
}
