#include "analysis/nodes.h"

#include <inttypes.h>

#include "base/path.h"
#include "transform/trim_paths.h"

struct resolver {
	struct node_table *table;
	struct profile *view;
	const struct node_detail *detail;
	bool has_names, has_files, has_lines, has_addresses;
	struct hash_index index;
	uint32_t *files;	  // By str_id: the name to show.
	uint32_t *named_nodes;	  // By str_id, for nodes that are only a name.
	uint32_t *function_nodes; // By function, where that alone decides the node.
};

static uint32_t intern_node(struct resolver *resolver, struct node node)
{
	struct node_table *table = resolver->table;
	if (node.name &&
	    !(node.file | node.object | node.address | node.line | node.column | node.start_line)) {
		if (resolver->named_nodes[node.name] == NO_INDEX) {
			resolver->named_nodes[node.name] = (uint32_t)table->nodes.len;
			vec_push(&table->nodes, node);
		}
		return resolver->named_nodes[node.name];
	}
	uint64_t hash = hash_mix(node.address, (uint64_t)node.line << 32 ^ node.object);
	hash = hash_mix(hash, number_pair(node.name, node.file));
	hash = hash_mix(hash, (uint64_t)node.column << 32 ^ (uint64_t)node.start_line);
	struct hash_probe probe = hash_index_probe(&resolver->index, hash);
	for (uint32_t i; hash_index_next(&resolver->index, &probe, &i);) {
		const struct node *known = &table->nodes.items[i];
		if (known->name == node.name && known->file == node.file &&
		    known->address == node.address && known->line == node.line &&
		    known->column == node.column && known->object == node.object &&
		    known->start_line == node.start_line)
			return i;
	}
	hash_index_insert(&resolver->index, &probe, (uint32_t)table->nodes.len);
	vec_push(&table->nodes, node);
	return (uint32_t)table->nodes.len - 1;
}

static str_id shown_file(struct resolver *resolver, str_id file)
{
	if (resolver->files[file] == NO_INDEX) {
		const struct node_detail *detail = resolver->detail;
		struct span path = profile_text(resolver->view, file);
		if (detail->trims_paths)
			path = trim_paths_apply(path, detail->trim_path, detail->source_path);
		if (path.len && !path_is_plainly_clean(path)) {
			path_clean(&resolver->table->scratch, path);
			path = buffer_span(&resolver->table->scratch);
		}
		resolver->files[file] = profile_intern(resolver->view, path);
	}
	return resolver->files[file];
}

static struct node node_of_location(const struct resolver *resolver,
				    const struct location *location)
{
	struct node node = {.address = resolver->has_addresses ? location->address : 0};
	if (location->mapping != NO_INDEX)
		node.object = resolver->view->mappings.items[location->mapping].file;
	return node;
}

static uint32_t resolve_line(struct resolver *resolver, const struct location *location,
			     const struct line *line)
{
	struct node node = node_of_location(resolver, location);
	const struct function *function = &resolver->view->functions.items[line->function];
	node.name = resolver->has_names ? function->name : 0;
	node.file = resolver->has_files ? shown_file(resolver, function->file) : 0;
	node.line = resolver->has_lines ? line->number : 0;
	node.column = resolver->has_lines && resolver->detail->has_columns ? line->column : 0;
	// pprof: without a name, even functions of one file stay apart by their start line.
	bool keeps_object = resolver->detail->has_objects || !node.name;
	node.object = keeps_object ? node.object : 0;
	node.start_line = keeps_object ? function->start_line : 0;

	uint32_t index = intern_node(resolver, node);
	if (!keeps_object && !resolver->has_lines)
		resolver->function_nodes[line->function] = index;
	return index;
}

static void resolve_location(struct resolver *resolver, const struct location *location)
{
	struct step_map *map = &resolver->table->steps;
	if (location->line_count == 0)
		vec_push(&map->steps,
			 step_to(intern_node(resolver, node_of_location(resolver, location)),
				 false));
	const struct line *lines = profile_lines(resolver->view, location);
	prefetch_at(location, 16 * CACHE_LINE_BYTES);
	prefetch_at(lines, 16 * CACHE_LINE_BYTES);
	for (size_t i = location->line_count; i--;) {
		uint32_t node = resolver->function_nodes[lines[i].function];
		if (node == NO_INDEX)
			node = resolve_line(resolver, location, &lines[i]);
		vec_push(&map->steps, step_to(node, i + 1 < location->line_count));
	}
	step_map_end_location(map);
}

void node_table_init(struct node_table *table, struct profile *view,
		     const struct node_detail *detail)
{
	*table = (struct node_table){.profile = view};
	enum granularity granularity = detail->granularity;
	struct resolver resolver = {
		.table = table,
		.view = view,
		.detail = detail,
		.has_names = granularity != GRANULARITY_FILES,
		.has_files = granularity >= GRANULARITY_FILE_FUNCTIONS,
		.has_lines = granularity >= GRANULARITY_LINES,
		.has_addresses = granularity == GRANULARITY_ADDRESSES,
		.files = memory_no_indexes(strtab_count(view->strings)),
		.named_nodes = memory_no_indexes(strtab_count(view->strings)),
		.function_nodes = memory_no_indexes(view->functions.len),
	};
	hash_index_reserve(&resolver.index, resolver.has_files ? view->functions.len : 0);
	vec_reserve(&table->steps.ends, view->locations.len + 1);
	vec_reserve(&table->steps.steps, view->lines.len);
	vec_reserve(&table->nodes, view->functions.len);
	step_map_end_location(&table->steps);
	vec_for_each (location, &view->locations)
		resolve_location(&resolver, location);
	table->names = NEW_ARRAY(struct span, table->nodes.len);
	table->origins = NEW_ARRAY(uint8_t, table->nodes.len);

	hash_index_deinit(&resolver.index);
	free(resolver.files);
	free(resolver.named_nodes);
	free(resolver.function_nodes);
}

void node_table_deinit(struct node_table *table)
{
	vec_deinit(&table->nodes);
	step_map_deinit(&table->steps);
	free(table->names);
	free(table->origins);
	arena_deinit(&table->name_bytes);
	buffer_deinit(&table->scratch);
	*table = (struct node_table){0};
}

static void add_position(struct buffer *out, int64_t number)
{
	buffer_add_char(out, ':');
	buffer_add_i64(out, number);
}

void node_add_name(struct buffer *out, const struct node *node, const struct node_name_style *style)
{
	if (node->address)
		buffer_printf(out, "%016" PRIx64 "%s", node->address, style->separator);
	buffer_add(out, style->function);
	if (node->line || style->file.len) {
		buffer_add_string(out, style->function.len ? style->separator : "");
		buffer_add(out, style->file);
		if (node->line)
			add_position(out, node->line);
		if (node->line && node->column)
			add_position(out, node->column);
	} else if (!style->function.len && node->object) {
		buffer_add_char(out, '[');
		buffer_add(out, style->object);
		buffer_add_char(out, ']');
	} else if (!style->function.len) {
		buffer_add_string(out, "<unknown>");
	}
}

enum { ORIGIN_BITS = 3, ORIGIN_IS_SCRIPT = 4, ORIGIN_IS_KNOWN = 8 };

static unsigned classify(const struct node_table *table, uint32_t index)
{
	if (table->origins[index])
		return table->origins[index];
	const struct profile *profile = table->profile;
	const struct node *node = &table->nodes.items[index];
	struct span file = profile_text(profile, node->file);
	enum frame_origin origin =
		node->name ? frame_origin_guess(profile_text(profile, node->name), file)
			   : frame_origin_of_nameless(profile_text(profile, node->object));
	bool is_script = origin != ORIGIN_RUNTIME && frame_origin_is_script(file);
	return table->origins[index] =
		       (uint8_t)(ORIGIN_IS_KNOWN | (is_script ? ORIGIN_IS_SCRIPT : 0) | origin);
}

enum frame_origin node_table_origin(const struct node_table *table, uint32_t index)
{
	return classify(table, index) & ORIGIN_BITS;
}

struct span node_table_name(struct node_table *table, uint32_t index)
{
	struct span *name = &table->names[index];
	if (name->data)
		return *name;
	const struct node *node = &table->nodes.items[index];
	if (node->name && !node->address && !node->file && !node->line)
		return *name = profile_text(table->profile, node->name);

	struct node_name_style style = {
		.separator = " ",
		.function = profile_text(table->profile, node->name),
		.file = profile_text(table->profile, node->file),
		.object = path_base(profile_text(table->profile, node->object)),
	};
	table->scratch.len = 0;
	node_add_name(&table->scratch, node, &style);
	return *name = arena_copy(&table->name_bytes, buffer_span(&table->scratch));
}

size_t node_table_first_own_frame(const struct node_table *nodes, const path_vec *path)
{
	size_t best = path->len - 1;
	unsigned best_rank = ORIGIN_IS_KNOWN | ORIGIN_RUNTIME;
	for (size_t i = path->len; i--;) {
		unsigned rank = classify(nodes, step_node(path->items[i]));
		if (rank > best_rank) {
			best = i;
			best_rank = rank;
		}
	}
	return best;
}
