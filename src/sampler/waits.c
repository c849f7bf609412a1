#include "sampler/waits.h"

#include "base/clock.h"
#include "model/holder_stacks.h"

// After this long, a debt is closed with the holder's name alone.
#define DEBT_KEPT_FOR NANOS_PER_SECOND
#define OTHER_LOCK "(other)"

// Memory must grow with stacks, and not with the locks that come and go, nor with the pairs of
// threads. After so many samples, a brief wait no longer tells apart the threads of a pool, nor
// locks that have only an address.
enum { MOST_PASSING_NAMES = 256, MOST_DETAILED_SAMPLES = 10000 };

static struct profile *profile_of(struct recorder *recorder)
{
	return recorder->sink.stacks.builder.profile;
}

static struct waiter as_waiter(struct thread *thread)
{
	return (struct waiter){live_target(thread->id.task.tid), &thread->id.process->reader};
}

static void forget_indexes(struct waits *waits)
{
	number_map_deinit(&waits->stack_index);
	waits->stack_index = (struct number_map){0};
	for (size_t i = 0; i < ARRAY_LEN(waits->passing_names); i++) {
		number_map_deinit(&waits->passing_names[i]);
		waits->passing_names[i] = (struct number_map){0};
	}
	waits->detailed_samples = 0;
}

void waits_deinit(struct waits *waits)
{
	wait_finder_destroy(waits->finder);
	vec_deinit(&waits->debts);
	forget_indexes(waits);
}

// Locks with a holder have room of their own, which idle threads cannot use up.
static bool has_room_for(struct waits *waits, const struct wait *wait, struct span name)
{
	struct number_map *names = &waits->passing_names[wait->kind == WAIT_UNOWNED];
	uint64_t hash = hash_bytes(name.data, name.len);
	if (names->count < MOST_PASSING_NAMES)
		number_map_intern(names, hash, 0);
	return number_map_get(names, hash) != NO_INDEX;
}

void waits_find(struct recorder *recorder, struct thread *thread, const struct task_call *call)
{
	struct waits *waits = &recorder->waits;
	if (!waits->finder) {
		waits->finder = wait_finder_create();
		waits->salt = hash_mix((uint64_t)clock_wall(), (uint64_t)clock_monotonic());
	}
	waits->epoch++;
	struct thread_wait *own = &thread->waiting;
	struct span name =
		wait_find(waits->finder, as_waiter(thread), call, &recorder->stack, &own->wait);
	if (own->wait.has_passing_name && !has_room_for(waits, &own->wait, name))
		name = SPAN(OTHER_LOCK);
	own->lock = profile_intern(profile_of(recorder), name);
	own->labelled = (struct stack_ref){0};
}

// By what stays the same when the stack table is rebuilt. It fits a double, as JSON needs.
static int64_t key_of(struct recorder *recorder, const index_vec *frames)
{
	const struct profile *profile = profile_of(recorder);
	uint64_t hash = recorder->waits.salt;
	vec_for_each (frame, frames) {
		const struct location *location = &profile->locations.items[*frame];
		hash = hash_mix(hash_mix(hash, location->mapping), location->address);
		for (size_t i = 0; i < location->line_count; i++) {
			const struct line *line = &profile_lines(profile, location)[i];
			const struct function *function = &profile->functions.items[line->function];
			struct span name = profile_text(profile, function->name);
			struct span file = profile_text(profile, function->file);
			hash = hash_mix(hash, hash_bytes(name.data, name.len));
			hash = hash_mix(hash, hash_bytes(file.data, file.len));
			hash = hash_mix(hash, (uint64_t)line->number);
		}
	}
	return (int64_t)(hash >> 11 | 1);
}

static int64_t store_chain(struct recorder *recorder, index_vec *frames)
{
	for (size_t i = 0, k = frames->len - 1; i < k; i++, k--) {
		uint32_t frame = frames->items[i];
		frames->items[i] = frames->items[k];
		frames->items[k] = frame;
	}
	int64_t key = key_of(recorder, frames);
	if (!holder_stacks_find(profile_of(recorder), &recorder->waits.stack_index, key))
		holder_stacks_add(profile_of(recorder), key, frames->items, frames->len);
	return key;
}

static struct stack_ref open_labelled(struct recorder *recorder, struct debt *debt)
{
	struct profile *profile = profile_of(recorder);
	struct label labels[4] = {{profile_intern(profile, SPAN(LOCK_LABEL_KEY)), debt->lock}};
	size_t count = 1;
	if (debt->holder_name) {
		labels[count++] = (struct label){profile_intern(profile, SPAN(HOLDER_LABEL_KEY)),
						 debt->holder_name};
		labels[count++] =
			(struct label){profile_intern(profile, SPAN(HOLDER_STACK_LABEL_KEY)),
				       .number = store_chain(recorder, &debt->frames)};
	}
	if (debt->holder_tid)
		labels[count++] =
			(struct label){profile_intern(profile, SPAN(HOLDER_TID_LABEL_KEY)),
				       .number = debt->holder_tid};
	size_t before = profile->samples.len;
	struct stack_ref stack =
		stack_table_with_labels(&recorder->sink.stacks, debt->stack, labels, count);
	recorder->waits.detailed_samples += debt->holder_name ? profile->samples.len - before : 0;
	return stack;
}

struct stack_ref waits_labelled_stack(struct recorder *recorder, struct thread *thread)
{
	struct thread_wait *own = &thread->waiting;
	if (own->wait.kind == WAIT_NONE)
		return thread->account.blocked;
	if (!own->labelled.sample_plus_one)
		own->labelled =
			open_labelled(recorder, &(struct debt){.stack = thread->account.blocked,
							       .lock = own->lock});
	return own->labelled;
}

static void close_debt(struct recorder *recorder, struct debt *debt)
{
	struct stack_ref stack = open_labelled(recorder, debt);
	struct thread *waiter = debt->waiter;
	sink_add(&recorder->sink, waiter, stack, debt->weight);
	if (debt->weight.until == waiter->account.seen.time &&
	    debt->stack.sample_plus_one == waiter->account.blocked.sample_plus_one)
		waiter->waiting.labelled = stack;
	vec_deinit(&debt->frames);
}

// Where the thread with this id is listed, or would be.
static struct thread **place_of(struct waits *waits, pid_t tid)
{
	struct thread **place = &waits->threads[(uint32_t)tid % THREAD_BUCKETS];
	while (*place && (*place)->id.task.tid != tid)
		place = &(*place)->waiting.next_in_bucket;
	return place;
}

void waits_begin_thread(struct recorder *recorder, struct thread *thread)
{
	struct thread **place = place_of(&recorder->waits, thread->id.task.tid);
	if (!*place)
		*place = thread;
}

// Whether it has not run since its blocked stack was read.
static bool is_asleep(struct thread *thread)
{
	const struct time_account *account = &thread->account;
	struct task_times times;
	return account->blocked.sample_plus_one && !account->was_overtaken &&
	       task_read_times(&thread->id.task, &times) && task_times_equal(times, account->times);
}

static struct known_holder find_holder(struct recorder *recorder, struct thread *waiter,
				       const struct wait *wait)
{
	struct waits *waits = &recorder->waits;
	uint64_t lock = hash_mix(hash_mix((uint64_t)waiter->id.process->pid, wait->kind), wait->id);
	struct known_holder *known = &waits->known[lock % KNOWN_HOLDERS];
	int64_t tick = recorder->clock.now.tick;
	if (known->lock == lock && known->epoch == waits->epoch && known->tick == tick)
		return *known;
	struct holder holder = wait_find_holder(waits->finder, as_waiter(waiter), wait);
	struct thread *thread = holder.tid ? *place_of(waits, holder.tid) : NULL;
	*known = (struct known_holder){
		lock,	waits->epoch,
		tick,	holder,
		thread, .is_asleep = thread && !holder.is_process && is_asleep(thread)};
	if (!thread)
		known->name = profile_intern(
			profile_of(recorder),
			wait_name_holder(waits->finder, as_waiter(waiter).target, holder));
	return *known;
}

// From "worker-12" to "worker-*".
static str_id pool_name(struct profile *profile, struct span name)
{
	CLEANUP(buffer_deinit) struct buffer pool = {0};
	for (size_t i = 0; i < name.len; i++)
		if (!char_is_digit(name.data[i]))
			buffer_add_char(&pool, name.data[i]);
		else if (i == 0 || !char_is_digit(name.data[i - 1]))
			buffer_add_char(&pool, '*');
	return profile_intern(profile, buffer_span(&pool));
}

// Returns false if there is no holder, or it has ended.
static bool add_name(struct recorder *recorder, struct debt *debt, struct known_holder found)
{
	struct profile *profile = profile_of(recorder);
	const struct thread_identity *id = found.thread ? &found.thread->id : NULL;
	struct span text = profile_text(profile, !id ? found.name
						 : id->runtime_name && !found.holder.is_process
							 ? id->runtime_name
							 : id->name);
	if (!text.len)
		return false;
	str_id name = debt->is_coarse ? pool_name(profile, text) : profile_intern(profile, text);
	if (!debt->holder_name) {
		debt->holder_name = name;
		debt->holder_tid =
			!debt->is_coarse && !found.holder.is_process ? found.holder.tid : 0;
	}
	struct builder *builder = &recorder->sink.stacks.builder;
	struct function function = {.name = holder_stacks_frame_name(profile, name)};
	struct line line = {builder_function(builder, function)};
	vec_push(&debt->frames,
		 builder_location(builder, (struct location){.mapping = NO_INDEX}, &line, 1));
	return true;
}

static void add_stack(struct recorder *recorder, struct debt *debt, struct stack_ref stack)
{
	const struct profile *profile = profile_of(recorder);
	const struct sample *sample = &profile->samples.items[stack.sample_plus_one - 1];
	for (size_t i = sample->depth; i-- > 0;)
		vec_push(&debt->frames, profile_stack(profile, sample)[i]);
}

static bool may_have_holder(const struct thread *thread)
{
	enum wait_kind kind = thread->waiting.wait.kind;
	return kind != WAIT_NONE && kind != WAIT_UNOWNED && !thread->account.was_running;
}

// Goes on from a blocked thread whose stack ends the chain so far, and then closes the debt or
// keeps it. Returns its debtor if it is kept. A cycle ends with the name that closes it.
static struct thread *follow(struct recorder *recorder, struct debt debt, struct thread *link)
{
	struct thread *chain[MAX_HOLDER_CHAIN + 1] = {debt.waiter};
	size_t count = 1;
	debt.debtor = NULL;
	while (count < MAX_HOLDER_CHAIN && may_have_holder(link)) {
		chain[count++] = debt.link = link;
		struct known_holder found = find_holder(recorder, link, &link->waiting.wait);
		link = add_name(recorder, &debt, found) && !found.holder.is_process ? found.thread
										    : NULL;
		for (size_t i = 0; i < count; i++)
			link = chain[i] == link ? NULL : link;
		if (!link)
			break;
		if (!found.is_asleep) {
			debt.debtor = link;
			debt.wait = debt.link->waiting.wait;
			link->waiting.has_debts = true;
			vec_push(&recorder->waits.debts, debt);
			return link;
		}
		add_stack(recorder, &debt, link->account.blocked);
	}
	close_debt(recorder, &debt);
	return NULL;
}

struct thread *waits_charge(struct recorder *recorder, struct thread *thread, struct weight weight)
{
	if (!may_have_holder(thread)) {
		sink_add(&recorder->sink, thread, waits_labelled_stack(recorder, thread), weight);
		return NULL;
	}
	struct debt debt = {thread, thread->account.blocked, weight, thread->waiting.lock};
	debt.is_coarse = recorder->waits.detailed_samples >= MOST_DETAILED_SAMPLES &&
			 !thread->account.is_quiet;
	if (debt.is_coarse && thread->waiting.wait.has_passing_name)
		debt.lock = profile_intern(profile_of(recorder), SPAN(OTHER_LOCK));
	struct thread *debtor = follow(recorder, debt, thread);
	if (!debtor)
		return NULL;
	debtor->account.is_quiet = false;
	// If its look is yet to come in this tick, that will do.
	bool is_wanted = debtor->account.seen.tick == recorder->clock.now.tick &&
			 debtor->waiting.asked_at != recorder->clock.now.tick;
	if (is_wanted)
		debtor->waiting.asked_at = recorder->clock.now.tick;
	return is_wanted ? debtor : NULL;
}

static int newest_first(const void *left, const void *right, UNUSED void *context)
{
	const struct debt *a = left, *b = right;
	return COMPARE(b->weight.until, a->weight.until);
}

// The newest come first, as a runtime's lock can be found only through a thread that still waits.
static debt_vec take_debts(struct waits *waits, const struct thread *thread,
			   bool (*is_taken)(const struct debt *debt, const struct thread *thread))
{
	debt_vec taken = {0};
	for (size_t i = waits->debts.len; i-- > 0;) {
		if (!is_taken(&waits->debts.items[i], thread))
			continue;
		vec_push(&taken, waits->debts.items[i]);
		waits->debts.items[i] = vec_last(&waits->debts);
		waits->debts.len--;
	}
	vec_sort(&taken, newest_first, NULL);
	return taken;
}

static bool is_owed_by(const struct debt *debt, const struct thread *thread)
{
	return debt->debtor == thread;
}

void waits_pay(struct recorder *recorder, struct thread *thread, const struct stack_ref *running)
{
	if (!thread->waiting.has_debts)
		return;
	thread->waiting.has_debts = false;
	struct waits *waits = &recorder->waits;
	waits->epoch++;
	CLEANUP(vec_deinit) debt_vec debts = take_debts(waits, thread, is_owed_by);
	vec_for_each (debt, &debts) {
		struct known_holder found = find_holder(recorder, debt->link, &debt->wait);
		int64_t age = recorder->clock.now.time - debt->weight.until;
		// Its runtime may have named it only with this stack.
		if (found.thread == thread) {
			debt->holder_name = --debt->frames.len ? debt->holder_name : 0;
			add_name(recorder, debt, found);
		}
		if (found.thread == thread && running) {
			add_stack(recorder, debt, *running);
			close_debt(recorder, debt);
		} else if (found.thread == thread && found.is_asleep && age <= DEBT_KEPT_FOR) {
			add_stack(recorder, debt, thread->account.blocked);
			follow(recorder, *debt, thread);
		} else if (age > DEBT_KEPT_FOR) {
			close_debt(recorder, debt);
		} else {
			vec_push(&waits->debts, *debt);
			thread->waiting.has_debts = true;
		}
	}
}

static bool involves(const struct debt *debt, const struct thread *thread)
{
	return !thread || debt->waiter == thread || debt->link == thread || debt->debtor == thread;
}

// Those of all threads, if it is NULL.
static void close_debts(struct recorder *recorder, const struct thread *thread)
{
	recorder->waits.epoch++;
	CLEANUP(vec_deinit) debt_vec debts = take_debts(&recorder->waits, thread, involves);
	vec_for_each (debt, &debts)
		close_debt(recorder, debt);
}

void waits_end_thread(struct recorder *recorder, struct thread *thread)
{
	close_debts(recorder, thread);
	struct thread **place = place_of(&recorder->waits, thread->id.task.tid);
	if (*place == thread)
		*place = thread->waiting.next_in_bucket;
}

void waits_reset(struct recorder *recorder)
{
	close_debts(recorder, NULL);
	forget_indexes(&recorder->waits);
}
