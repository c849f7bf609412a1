#include "web/overview.h"

#include "report/page/page.h"
#include "source/source.h"
#include "source/stored.h"
#include "store/sample_kind.h"

enum { MAX_SERVICES = 500, MAX_TARGETS = 500, LATE_INTERVALS = 3 };

#define DEFAULT_PERIOD (3600 * NANOS_PER_SECOND)
#define MAX_PERIOD (INT64_C(3660) * 86400 * NANOS_PER_SECOND)
#define MIN_SILENCE (60 * NANOS_PER_SECOND)
#define REFUSAL_SHOWN_NANOS (600 * NANOS_PER_SECOND)

// A series belongs to the first of these that it has.
static const char *service_keys[] = {SERVICE_LABEL, "service", "job",	      "container",
				     "unit",	    "process", INSTANCE_LABEL};

// Rather than show nothing, it moves on to a type that the store has.
static struct span choose_type(const struct store_costs *costs)
{
	vec_for_each (type, &costs->types)
		if (span_is(*type, "wall"))
			return *type;
	return costs->types.items[0];
}

static struct error *read_costs(const struct options *options, struct cost_query *wanted,
				struct store_costs *first, struct store_costs *costs)
{
	struct store_settings place = stored_settings(&options->source);
	CLEANUP(store_closep) struct store *store = NULL;
	TRY(store_open(&place, STORE_READ, &store));
	bool is_chosen = wanted->type.len;
	wanted->type = is_chosen ? wanted->type : SPAN("cpu");
	TRY(store_read_costs(store, wanted, costs));
	if (is_chosen || costs->groups.len || !costs->types.len)
		return NULL;
	*first = *costs; // The type borrows from it.
	*costs = (struct store_costs){0};
	wanted->type = choose_type(first);
	return store_read_costs(store, wanted, costs);
}

static void write_service(struct json_writer *json, const struct group_cost *group)
{
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "key"), group->label.key);
	json_write_text(json_write_key(json, "name"), group->label.value);
	json_write_text(json_write_key(json, "kind"), group->kind);
	json_write_real(json_write_key(json, "level"), group->level);
	json_write_real(json_write_key(json, "before"), group->level_before);
	json_write_real(json_write_key(json, "seconds"), group->live_seconds);
	json_write_integer(json_write_key(json, "series"), (int64_t)group->series_count);
	json_write_open(json_write_key(json, "levels"), '[');
	for (size_t i = 0; i < COST_BUCKETS; i++)
		json_write_real(json, group->levels[i]);
	json_write_close(json, ']');
	json_write_close(json, '}');
}

static void write_costs(struct json_writer *json, struct span type, const struct store_costs *costs)
{
	json_write_text(json_write_key(json, "type"), type);
	json_write_bool(json_write_key(json, "isSnapshot"),
			sample_kind_of(type) == SAMPLE_SNAPSHOT);
	page_write_units(json, scale_automatic(costs->unit), 1);
	json_write_open(json_write_key(json, "types"), '[');
	vec_for_each (other, &costs->types)
		json_write_text(json, *other);
	json_write_close(json, ']');
	json_write_open(json_write_key(json, "keys"), '[');
	for (size_t i = 0; i < ARRAY_LEN(service_keys); i++)
		json_write_text(json, span_of(service_keys[i]));
	json_write_close(json, ']');

	double total = 0;
	json_write_open(json_write_key(json, "services"), '[');
	vec_for_each (group, &costs->groups) {
		total += group->live_seconds > 0 ? group->level * group->live_seconds : 0;
		if (group < costs->groups.items + MAX_SERVICES)
			write_service(json, group);
	}
	json_write_close(json, ']');
	json_write_real(json_write_key(json, "total"), total);
	json_write_integer(json_write_key(json, "serviceCount"), (int64_t)costs->groups.len);
	json_write_integer(json_write_key(json, "leftOut"), (int64_t)costs->left_out_count);
}

// The worst come first.
enum health { HEALTH_FAILING, HEALTH_REFUSED, HEALTH_SILENT, HEALTH_WAITING, HEALTH_UP };

struct target_row {
	enum health health;
	struct span name, service, problem;
	bool pushes;
	int64_t time;
};

struct target_list {
	int64_t now;
	VEC(struct target_row) rows;
	struct number_map senders;
	struct arena texts;
};

static void target_list_deinit(struct target_list *list)
{
	vec_deinit(&list->rows);
	number_map_deinit(&list->senders);
	arena_deinit(&list->texts);
}

static void add_row(struct target_list *list, struct target_row row)
{
	row.name = arena_copy(&list->texts, row.name);
	row.service = arena_copy(&list->texts, row.service);
	row.problem = arena_copy(&list->texts, row.problem);
	vec_push(&list->rows, row);
}

static void add_target(void *list, const struct target_health *target)
{
	AUTO_FREE char *name = source_display_name(target->target->source);
	struct span service = {0}, problem = span_of(target->problem);
	for (size_t i = 0; !service.len && i + 1 < ARRAY_LEN(service_keys); i++)
		service = store_labels_get(&target->target->labels, span_of(service_keys[i]));
	if (span_strip_prefix(&problem, name))
		span_strip_prefix(&problem, ": ");
	enum health health = target->problem	  ? HEALTH_FAILING
			     : target->last_fetch ? HEALTH_UP
						  : HEALTH_WAITING;
	add_row(list, (struct target_row){health, span_of(name), service, problem,
					  .time = target->last_fetch});
}

// A client is as healthy as its liveliest series.
static void add_sender(void *context, const struct sender *sender)
{
	struct target_list *list = context;
	int64_t patience = sender->interval ? MAX(LATE_INTERVALS * sender->interval, MIN_SILENCE)
					    : 5 * MIN_SILENCE;
	enum health health = list->now - sender->last_push > patience ? HEALTH_SILENT : HEALTH_UP;
	struct span name = span_of(sender->instance), service = span_of(sender->service);
	uint64_t key = hash_mix(hash_bytes(name.data, name.len) * 3,
				hash_bytes(service.data, service.len));
	uint32_t place = number_map_intern(&list->senders, key, (uint32_t)list->rows.len);
	if (place == list->rows.len)
		add_row(list, (struct target_row){health, name, service, .pushes = true});
	struct target_row *row = &list->rows.items[place];
	row->health = MAX(row->health, health);
	row->time = MAX(row->time, sender->last_push);
}

static void add_refusals(struct target_list *list, struct fleet *fleet)
{
	pthread_mutex_lock(&fleet->lock);
	vec_for_each (refusal, &fleet->refusals)
		if (list->now - refusal->time < REFUSAL_SHOWN_NANOS)
			add_row(list, (struct target_row){HEALTH_REFUSED, span_of(refusal->sender),
							  .problem = span_of(refusal->cause), true,
							  refusal->time});
	pthread_mutex_unlock(&fleet->lock);
}

static int compare_rows(const void *left, const void *right, UNUSED void *context)
{
	const struct target_row *a = left, *b = right;
	int order = COMPARE(a->health, b->health);
	order = order ? order : span_compare(a->service, b->service);
	return order ? order : span_compare(a->name, b->name);
}

static void write_target(struct json_writer *json, const struct target_row *row)
{
	static const char *const healths[] = {"failing", "refused", "silent", "waiting", "up"};
	json_write_open(json, '{');
	json_write_text(json_write_key(json, "health"), span_of(healths[row->health]));
	json_write_text(json_write_key(json, "name"), row->name);
	json_write_text(json_write_key(json, "service"), row->service);
	json_write_text(json_write_key(json, "problem"), row->problem);
	json_write_bool(json_write_key(json, "pushes"), row->pushes);
	json_write_integer(json_write_key(json, "time"), row->time / NANOS_PER_MILLI);
	json_write_close(json, '}');
}

static void write_targets(struct json_writer *json, struct fleet *fleet, int64_t now)
{
	CLEANUP(target_list_deinit) struct target_list list = {now};
	service_visit_targets(fleet->service, add_target, &list);
	series_table_visit(fleet->receiver.series_table, add_sender, &list);
	add_refusals(&list, fleet);
	vec_sort(&list.rows, compare_rows, NULL);
	int64_t up_count = 0;
	json_write_open(json_write_key(json, "targets"), '[');
	vec_for_each (row, &list.rows) {
		up_count += row->health == HEALTH_UP;
		if (row < list.rows.items + MAX_TARGETS)
			write_target(json, row);
	}
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "targetCount"), (int64_t)list.rows.len);
	json_write_integer(json_write_key(json, "upCount"), up_count);
}

struct error *overview_write(struct fleet *fleet, const struct query *query,
			     const struct options *options, struct json_writer *json)
{
	int64_t now = clock_wall(), period = DEFAULT_PERIOD;
	if (*query_get(query, "period"))
		TRY(error_wrap(times_parse_duration(span_of(query_get(query, "period")), &period),
			       "period"));
	if (period < NANOS_PER_SECOND || period > MAX_PERIOD)
		return error_new("period: it is not between a second and ten years");
	struct cost_query wanted = {span_of(query_get(query, "type")),
				    {now - period, now},
				    {service_keys, ARRAY_LEN(service_keys)}};
	// The targets stay in sight while the store is down.
	CLEANUP(store_costs_deinit) struct store_costs first = {0}, costs = {0};
	CLEANUP(error_destroyp) struct error *unread = read_costs(options, &wanted, &first, &costs);

	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "now"), now / NANOS_PER_MILLI);
	json_write_integer(json_write_key(json, "period"), period / NANOS_PER_MILLI);
	json_write_text(json_write_key(json, "problem"),
			span_of(unread ? error_message(unread) : ""));
	write_costs(json, wanted.type, unread ? &(struct store_costs){.unit = SPAN("")} : &costs);
	write_targets(json, fleet, now);
	struct delivery_counts delivery = delivery_counts(service_delivery(fleet->service));
	json_write_integer(json_write_key(json, "backlog"),
			   delivery.is_store_up ? 0 : (int64_t)delivery.spooled);
	json_write_close(json, '}');
	return NULL;
}
