#include "codec/yaml.h"

#include <jansson.h>
#include <yaml.h>

#include "base/memory.h"

// An alias can hold itself, or multiply the document at each level.
enum { MAX_DEPTH = 16, MAX_NODES = 1 << 20 };

struct conversion {
	yaml_document_t *document;
	size_t node_count;
	const char *fault;
};

static struct span text_of(const yaml_node_t *scalar)
{
	return (struct span){(const char *)scalar->data.scalar.value, scalar->data.scalar.length};
}

static json_t *convert_scalar(const yaml_node_t *node)
{
	struct span text = text_of(node);
	bool is_null = !text.len || span_is(text, "~") || span_is(text, "null") ||
		       span_is(text, "Null") || span_is(text, "NULL");
	return is_null && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE
		       ? json_null()
		       : json_stringn_nocheck(text.data, text.len);
}

static json_t *convert(struct conversion *to, int index, int depth);

static json_t *convert_mapping(struct conversion *to, const yaml_node_t *node, int depth)
{
	json_t *object = json_object();
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     !to->fault && pair < node->data.mapping.pairs.top; pair++) {
		const yaml_node_t *key = yaml_document_get_node(to->document, pair->key);
		if (key->type != YAML_SCALAR_NODE) {
			to->fault = "a key is not text";
			break;
		}
		json_t *value = convert(to, pair->value, depth + 1);
		if (span_is(text_of(key), "<<") && json_is_object(value)) // YAML's merge key.
			json_object_update_missing_new(object, value);
		else
			json_object_set_new_nocheck(object, text_of(key).data, value);
	}
	return object;
}

static json_t *convert(struct conversion *to, int index, int depth)
{
	const yaml_node_t *node = yaml_document_get_node(to->document, index);
	if (depth > MAX_DEPTH || ++to->node_count > MAX_NODES)
		to->fault = "it is too large, or nested too deeply";
	if (!node || to->fault)
		return json_null();
	if (node->type == YAML_SCALAR_NODE)
		return convert_scalar(node);
	if (node->type == YAML_MAPPING_NODE)
		return convert_mapping(to, node, depth);
	json_t *array = json_array();
	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     !to->fault && item < node->data.sequence.items.top; item++)
		json_array_append_new(array, convert(to, *item, depth + 1));
	return array;
}

static struct error *explain(const yaml_parser_t *parser)
{
	return error_new("bad YAML at line %zu, column %zu: %s", parser->problem_mark.line + 1,
			 parser->problem_mark.column + 1,
			 parser->problem ? parser->problem : "out of memory");
}

static void start(yaml_parser_t *parser, struct span text)
{
	if (!yaml_parser_initialize(parser))
		memory_exhausted();
	yaml_parser_set_input_string(parser, (const uint8_t *)(text.len ? text.data : ""),
				     text.len);
}

// libyaml's time grows with the square of the depth, and it would ignore a second document.
static struct error *check_shape(struct span text)
{
	CLEANUP(yaml_parser_delete) yaml_parser_t parser;
	start(&parser, text);
	for (int depth = 0, documents = 0; depth <= MAX_DEPTH;) {
		CLEANUP(yaml_event_delete) yaml_event_t event = {0};
		if (!yaml_parser_parse(&parser, &event))
			return explain(&parser);
		yaml_event_type_t type = event.type;
		if (type == YAML_STREAM_END_EVENT)
			return NULL;
		if (type == YAML_DOCUMENT_START_EVENT && documents++)
			return error_new("bad YAML: it has more than one document");
		depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
		depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
	}
	return error_new("bad YAML: it is nested too deeply");
}

struct error *yaml_parse(struct span text, struct json **json_out)
{
	TRY(check_shape(text));
	CLEANUP(yaml_parser_delete) yaml_parser_t parser;
	start(&parser, text);
	yaml_document_t document;
	if (!yaml_parser_load(&parser, &document))
		return explain(&parser);
	struct conversion to = {&document};
	CLEANUP(json_destroyp) struct json *root = (struct json *)convert(&to, 1, 0);
	yaml_document_delete(&document);
	if (to.fault)
		return error_new("bad YAML: %s", to.fault);
	*json_out = TAKE(root);
	return NULL;
}
