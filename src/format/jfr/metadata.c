// The event holds a list of strings, and then a tree of elements like those of XML, whose names and
// attributes are indexes into that list. A `class` element has a `field` child for each field.
#include "format/jfr/metadata.h"

#include "format/jfr/wire.h"

static const struct {
	const char *text;
	enum jfr_name name;
} field_names[] = {
	{"address", JFR_ADDRESS},
	{"allocationSize", JFR_SIZE},
	{"description", JFR_VALUE},
	{"descriptor", JFR_DESCRIPTOR},
	{"duration", JFR_DURATION},
	{"eventThread", JFR_THREAD},
	{"frames", JFR_FRAMES},
	{"id", JFR_ID},
	{"javaName", JFR_JAVA_NAME},
	{"lineNumber", JFR_LINE},
	{"lostSamples", JFR_COUNT},
	{"method", JFR_METHOD},
	{"monitorClass", JFR_CLASS},
	{"name", JFR_NAME},
	{"objectClass", JFR_CLASS},
	{"osName", JFR_OS_NAME},
	{"osThreadId", JFR_OS_THREAD_ID},
	{"parkedClass", JFR_CLASS},
	{"previousOwner", JFR_PREVIOUS_OWNER},
	{"sampledThread", JFR_THREAD},
	{"samples", JFR_COUNT},
	{"samplingPeriod", JFR_WEIGHT},
	{"stackTrace", JFR_STACK},
	{"startTime", JFR_START},
	{"state", JFR_STATE},
	{"string", JFR_VALUE},
	{"tlabSize", JFR_WEIGHT},
	{"truncated", JFR_TRUNCATED},
	{"type", JFR_TYPE},
	{"value", JFR_VALUE},
	{"weight", JFR_WEIGHT},
};

static const struct {
	const char *name;
	enum jfr_kind kind;
} primitives[] = {
	{"boolean", JFR_BYTE}, {"byte", JFR_BYTE},     {"char", JFR_INT},
	{"short", JFR_INT},    {"int", JFR_INT},       {"long", JFR_LONG},
	{"float", JFR_FLOAT},  {"double", JFR_DOUBLE}, {"java.lang.String", JFR_STRING},
};

void jfr_metadata_deinit(struct jfr_metadata *metadata)
{
	vec_deinit(&metadata->types);
	vec_deinit(&metadata->fields);
	number_map_deinit(&metadata->type_by_id);
	vec_deinit(&metadata->strings);
	arena_deinit(&metadata->arena);
}

static void read_strings(struct jfr_metadata *metadata, struct cursor *cur)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t left = jfr_take_count(cur); left && !cur->fault; left--) {
		text.len = 0;
		jfr_add_string(&text, *cur);
		jfr_skip_string(cur);
		vec_push(&metadata->strings, arena_copy(&metadata->arena, buffer_span(&text)));
	}
}

static struct span take_string(const struct jfr_metadata *metadata, struct cursor *cur)
{
	uint64_t index = jfr_take_number(cur);
	if (index < metadata->strings.len)
		return metadata->strings.items[index];
	cursor_fail(cur, "the metadata refers to a string that it lacks");
	return SPAN("");
}

struct element {
	struct span tag, name;
	uint64_t type_id; // A class's own, or that of a field's type.
	bool is_array, is_pooled;
	size_t child_count;
};

static struct element take_element(const struct jfr_metadata *metadata, struct cursor *cur)
{
	struct element element = {take_string(metadata, cur), SPAN("")};
	for (size_t left = jfr_take_count(cur); left && !cur->fault; left--) {
		struct span key = take_string(metadata, cur), value = take_string(metadata, cur);
		if (span_is(key, "name"))
			element.name = value;
		else if (span_is(key, "id") || span_is(key, "class"))
			span_to_u64(value, 10, &element.type_id);
		else if (span_is(key, "dimension"))
			element.is_array = !span_is(value, "0");
		else if (span_is(key, "constantPool"))
			element.is_pooled = span_is(value, "true");
	}
	element.child_count = jfr_take_count(cur);
	return element;
}

static void add_type(struct jfr_metadata *metadata, const struct element *element)
{
	struct jfr_type type = {element->name, .first_field = (uint32_t)metadata->fields.len};
	for (size_t i = 0; i < ARRAY_LEN(primitives); i++)
		if (span_is(type.name, primitives[i].name))
			type.kind = primitives[i].kind;
	number_map_intern(&metadata->type_by_id, element->type_id, (uint32_t)metadata->types.len);
	vec_push(&metadata->types, type);
}

static void add_field(struct jfr_metadata *metadata, const struct element *element)
{
	struct jfr_field field = {.type_id = element->type_id,
				  .is_array = element->is_array,
				  .is_pooled = element->is_pooled};
	for (size_t i = 0; i < ARRAY_LEN(field_names) && !field.name; i++)
		if (span_is(element->name, field_names[i].text))
			field.name = field_names[i].name;
	vec_push(&metadata->fields, field);
	vec_last(&metadata->types).field_count++;
}

// Of two fields that go by one name here, the first counts.
static void link_fields(struct jfr_metadata *metadata, struct cursor *cur)
{
	vec_for_each (type, &metadata->types) {
		for (uint32_t i = 0; i < type->field_count; i++) {
			struct jfr_field *field = &metadata->fields.items[type->first_field + i];
			field->type = jfr_metadata_type(metadata, field->type_id);
			if (!field->type)
				cursor_fail(cur, "a field's type is not in the metadata");
			if (type->field_by_name[field->name])
				field->name = JFR_UNUSED_FIELD;
			type->field_by_name[field->name] = field;
		}
	}
}

void jfr_metadata_read(struct jfr_metadata *metadata, struct cursor *event)
{
	enum { TIME_DURATION_AND_ID = 3 };
	for (size_t i = 0; i < TIME_DURATION_AND_ID; i++)
		jfr_take_number(event);
	read_strings(metadata, event);
	// Parents come before their children, so a field belongs to the latest class.
	for (size_t left = 1; left && !event->fault; left--) {
		struct element element = take_element(metadata, event);
		if (span_is(element.tag, "class"))
			add_type(metadata, &element);
		else if (span_is(element.tag, "field") && metadata->types.len)
			add_field(metadata, &element);
		left += element.child_count;
	}
	link_fields(metadata, event);
}
