#include "ingest/roster.h"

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

struct roster {
	pthread_mutex_t lock;
	size_t max_per_service;
	VEC(struct member) members;
	struct number_map places, owners; // The second leads to the counts.
	index_vec counts;
	size_t baseline_bytes;
	int64_t last_sweep;
};

struct roster *roster_create(size_t max_per_service)
{
	struct roster *roster = NEW(struct roster);
	*roster = (struct roster){PTHREAD_MUTEX_INITIALIZER, max_per_service};
	return roster;
}

static size_t baseline_size(const struct baseline *baseline)
{
	return (baseline->keys.cap + baseline->values.cap) * sizeof(uint64_t);
}

static size_t history_size(const struct history *history)
{
	return baseline_size(&history->last) + baseline_size(&history->before_last);
}

static void member_deinit(struct roster *roster, struct member *member)
{
	if (member->history) {
		roster->baseline_bytes -= history_size(member->history);
		baseline_deinit(&member->history->last);
		baseline_deinit(&member->history->before_last);
	}
	free(member->history);
	free(member->service);
	free(member->instance);
}

static void forget_places(struct roster *roster)
{
	number_map_deinit(&roster->places);
	number_map_deinit(&roster->owners);
	roster->places = roster->owners = (struct number_map){0};
	vec_deinit(&roster->counts);
}

void roster_destroy(struct roster *roster)
{
	vec_for_each (member, &roster->members)
		member_deinit(roster, member);
	vec_deinit(&roster->members);
	forget_places(roster);
	free(roster);
}

static void enrol(struct roster *roster, struct member member)
{
	uint32_t owner =
		number_map_intern(&roster->owners, member.owner, (uint32_t)roster->counts.len);
	if (owner == roster->counts.len)
		vec_push(&roster->counts, 0);
	roster->counts.items[owner]++;
	number_map_intern(&roster->places, member.key, (uint32_t)roster->members.len);
	vec_push(&roster->members, member);
}

static void sweep(struct roster *roster, int64_t now)
{
	roster->last_sweep = now;
	forget_places(roster);
	size_t count = roster->members.len;
	roster->members.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct member member = roster->members.items[i];
		if (now - member.last_push < ACTIVE_NANOS)
			enrol(roster, member);
		else
			member_deinit(roster, &member);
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
static struct error *add_member(struct roster *roster, uint64_t key, const store_labels *labels)
{
	struct span service = store_labels_get(labels, SPAN(SERVICE_LABEL));
	struct span instance = store_labels_get(labels, SPAN(INSTANCE_LABEL));
	struct span name = service.len ? service : instance;
	uint64_t owner = hash_bytes(name.data, name.len);
	uint32_t place = number_map_get(&roster->owners, owner);
	if (place != NO_INDEX && roster->counts.items[place] >= roster->max_per_service)
		return error_new(
			"%.*s has pushed to %zu series within the hour, and gets no new ones; "
			"drop a label that keeps changing, or raise serve's -max_series",
			SPAN_ARG(name), roster->max_per_service);
	if (roster->members.len / ROSTER_FULL_SERVICES >= roster->max_per_service)
		return error_new(
			"all services together have pushed to %zu series within the hour, and "
			"get no new ones; raise serve's -max_series",
			roster->members.len);
	enrol(roster,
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

static struct error *enter(struct roster *roster, uint64_t key, struct arrival *arrival,
			   int64_t now, bool *is_full_out)
{
	if (now - roster->last_sweep >= SWEEP_NANOS)
		sweep(roster, now);
	*is_full_out = true;
	if (number_map_get(&roster->places, key) == NO_INDEX)
		TRY(add_member(roster, key, &arrival->labels));
	struct member *member = &roster->members.items[number_map_get(&roster->places, key)];
	if (arrival->is_cumulative && !member->history &&
	    roster->baseline_bytes > MAX_BASELINE_BYTES)
		return error_new(
			"too many series send cumulative counters; have the agent send deltas");
	*is_full_out = false;

	member->gaps[1] = member->gaps[0];
	member->gaps[0] = member->last_push ? now - member->last_push : 0;
	member->last_push = now;
	if (!arrival->is_cumulative)
		return NULL;
	member->history = member->history ? member->history : NEW(struct history);
	roster->baseline_bytes -= history_size(member->history);
	struct error *err = subtract(member->history, arrival);
	roster->baseline_bytes += history_size(member->history);
	return err;
}

struct error *roster_enter(struct roster *roster, struct arrival *arrival, int64_t now,
			   bool *is_full_out)
{
	uint64_t key = key_of(arrival);
	pthread_mutex_lock(&roster->lock);
	struct error *err = enter(roster, key, arrival, now, is_full_out);
	pthread_mutex_unlock(&roster->lock);
	return err;
}

void roster_visit(struct roster *roster, void (*visit)(void *context, const struct sender *sender),
		  void *context)
{
	pthread_mutex_lock(&roster->lock);
	vec_for_each (member, &roster->members)
		visit(context,
		      &(struct sender){member->service, member->instance, member->last_push,
				       MAX(member->gaps[0], member->gaps[1])});
	pthread_mutex_unlock(&roster->lock);
}

size_t roster_count(struct roster *roster)
{
	pthread_mutex_lock(&roster->lock);
	size_t count = roster->members.len;
	pthread_mutex_unlock(&roster->lock);
	return count;
}
