#include "ingest/series_table.h"

#include <pthread.h>

#include "collect/delta.h"
#include "collect/targets.h"
#include "store/batch.h"

enum { MAX_BASELINE_BYTES = 256 << 20 };

#define ACTIVE_NANOS (3600 * NANOS_PER_SECOND)
#define SWEEP_NANOS (60 * NANOS_PER_SECOND)

struct history {
	struct baseline last, before_last; // The second is for a push that is repeated.
};

struct member {
	uint64_t key, owner;
	char *service, *instance;
	int64_t last_push, gaps[2];
	struct history *history; // NULL unless it is cumulative.
};

struct series_table {
	pthread_mutex_t lock;
	size_t max_per_service;
	VEC(struct member) members;
	struct number_map places, owners; // The second leads to the counts.
	index_vec counts;
	size_t baseline_bytes;
	int64_t last_sweep;
};

struct series_table *series_table_create(size_t max_per_service)
{
	struct series_table *table = NEW(struct series_table);
	*table = (struct series_table){PTHREAD_MUTEX_INITIALIZER, max_per_service};
	return table;
}

static size_t baseline_size(const struct baseline *baseline)
{
	return (baseline->keys.cap + baseline->values.cap) * sizeof(uint64_t);
}

static size_t history_size(const struct history *history)
{
	return baseline_size(&history->last) + baseline_size(&history->before_last);
}

static void member_deinit(struct series_table *table, struct member *member)
{
	if (member->history) {
		table->baseline_bytes -= history_size(member->history);
		baseline_deinit(&member->history->last);
		baseline_deinit(&member->history->before_last);
	}
	free(member->history);
	free(member->service);
	free(member->instance);
}

static void forget_places(struct series_table *table)
{
	number_map_deinit(&table->places);
	number_map_deinit(&table->owners);
	table->places = table->owners = (struct number_map){0};
	vec_deinit(&table->counts);
}

void series_table_destroy(struct series_table *table)
{
	vec_for_each (member, &table->members)
		member_deinit(table, member);
	vec_deinit(&table->members);
	forget_places(table);
	free(table);
}

static void enrol(struct series_table *table, struct member member)
{
	uint32_t owner =
		number_map_intern(&table->owners, member.owner, (uint32_t)table->counts.len);
	if (owner == table->counts.len)
		vec_push(&table->counts, 0);
	table->counts.items[owner]++;
	number_map_intern(&table->places, member.key, (uint32_t)table->members.len);
	vec_push(&table->members, member);
}

static void sweep(struct series_table *table, int64_t now)
{
	table->last_sweep = now;
	forget_places(table);
	size_t count = table->members.len;
	table->members.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct member member = table->members.items[i];
		if (now - member.last_push < ACTIVE_NANOS)
			enrol(table, member);
		else
			member_deinit(table, &member);
	}
}

static uint64_t key_of(const struct arrival *arrival)
{
	const struct profile *profile = arrival->profile;
	uint64_t key = 0;
	vec_for_each (type, &profile->sample_types)
		key = hash_mix(key, batch_series_key(profile_text(profile, type->type),
						     profile_text(profile, type->unit),
						     &arrival->labels));
	return key;
}

// What has no service, such as the processes of an agent's host, counts for its instance.
static struct error *add_member(struct series_table *table, uint64_t key,
				const store_labels *labels)
{
	struct span service = store_labels_get(labels, SPAN(SERVICE_LABEL));
	struct span instance = store_labels_get(labels, SPAN(INSTANCE_LABEL));
	struct span name = service.len ? service : instance;
	uint64_t owner = hash_bytes(name.data, name.len);
	uint32_t place = number_map_get(&table->owners, owner);
	if (place != NO_INDEX && table->counts.items[place] >= table->max_per_service)
		return error_new(
			"%.*s has pushed to %zu series within the hour, and gets no new ones; "
			"drop a label that keeps changing, or raise serve's -max_series",
			SPAN_ARG(name), table->max_per_service);
	if (table->members.len / SERIES_TABLE_FULL_SERVICES >= table->max_per_service)
		return error_new(
			"all services together have pushed to %zu series within the hour, and "
			"get no new ones; raise serve's -max_series",
			table->members.len);
	enrol(table,
	      (struct member){key, owner, span_to_string(service), span_to_string(instance)});
	return NULL;
}

static struct error *subtract(struct history *history, struct arrival *arrival)
{
	int64_t time = arrival->profile->time_nanos;
	bool is_repeated = history->last.shape && time == history->last.time;
	// One that was overtaken is taken as a first look: the newer one has counted for it.
	bool is_overtaken = time < history->last.time;
	struct baseline baseline = is_overtaken	 ? (struct baseline){0}
				   : is_repeated ? history->before_last
						 : history->last;
	baseline.keys.cap = baseline.values.cap = 0; // Borrowed.
	CLEANUP(diag_deinit) struct diag unheard = {0};
	TRY(delta_apply_to(&baseline, arrival->profile, &arrival->counters, &unheard));
	if (is_repeated || is_overtaken) {
		baseline_deinit(&baseline);
		return NULL;
	}
	baseline_deinit(&history->before_last);
	*history = (struct history){baseline, history->last};
	return NULL;
}

static struct error *enter(struct series_table *table, uint64_t key, struct arrival *arrival,
			   int64_t now, bool *is_full_out)
{
	if (now - table->last_sweep >= SWEEP_NANOS)
		sweep(table, now);
	*is_full_out = true;
	if (number_map_get(&table->places, key) == NO_INDEX)
		TRY(add_member(table, key, &arrival->labels));
	struct member *member = &table->members.items[number_map_get(&table->places, key)];
	if (arrival->is_cumulative && !member->history &&
	    table->baseline_bytes > MAX_BASELINE_BYTES)
		return error_new(
			"too many series send cumulative counters; have the agent send deltas");
	*is_full_out = false;

	member->gaps[1] = member->gaps[0];
	member->gaps[0] = member->last_push ? now - member->last_push : 0;
	member->last_push = now;
	if (!arrival->is_cumulative)
		return NULL;
	member->history = member->history ? member->history : NEW(struct history);
	table->baseline_bytes -= history_size(member->history);
	struct error *err = subtract(member->history, arrival);
	table->baseline_bytes += history_size(member->history);
	return err;
}

struct error *series_table_enter(struct series_table *table, struct arrival *arrival, int64_t now,
				 bool *is_full_out)
{
	uint64_t key = key_of(arrival);
	pthread_mutex_lock(&table->lock);
	struct error *err = enter(table, key, arrival, now, is_full_out);
	pthread_mutex_unlock(&table->lock);
	return err;
}

void series_table_visit(struct series_table *table,
			void (*visit)(void *context, const struct sender *sender), void *context)
{
	pthread_mutex_lock(&table->lock);
	vec_for_each (member, &table->members)
		visit(context,
		      &(struct sender){member->service, member->instance, member->last_push,
				       MAX(member->gaps[0], member->gaps[1])});
	pthread_mutex_unlock(&table->lock);
}

size_t series_table_count(struct series_table *table)
{
	pthread_mutex_lock(&table->lock);
	size_t count = table->members.len;
	pthread_mutex_unlock(&table->lock);
	return count;
}
