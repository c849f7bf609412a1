#include "sampler/look/look.h"

#include "target/access.h"

void look_init(struct look *look, struct target target, pid_t pid, struct profile *profile,
	       bool is_native)
{
	*look = (struct look){target, pid, .files.is_brief = true, .finder = wait_finder_create(),
			      .snapshot = NEW(struct snapshot)};
	stack_table_init_bare(&look->table, profile);
	stack_reader_init(&look->reader, target, &look->files, &look->refusals);
	look->reader.is_native = is_native;
	code_map_refresh(&look->reader.code, target);
	bool has_goroutines = !is_native && stack_reader_count_goroutines(&look->reader, target);
	const char *type = has_goroutines ? "goroutine" : "thread";
	profile_add_sample_type(profile, type, "count");
	profile->period_type = profile_value_type(profile, type, "count");
	profile->period = 1;
	profile->lacks_idle_labels = true;
}

void look_deinit(struct look *look)
{
	vec_for_each (thread, &look->threads) {
		vec_deinit(&thread->stack);
		vec_deinit(&thread->labels);
	}
	vec_deinit(&look->threads);
	number_map_deinit(&look->thread_by_tid);
	number_map_deinit(&look->goroutines);
	number_map_deinit(&look->read_slots);
	stack_deinit(&look->stack);
	snapshot_destroy(look->snapshot);
	wait_finder_destroy(look->finder);
	stack_table_deinit(&look->table);
	stack_reader_deinit(&look->reader);
	string_vec_deinit(&look->refusals);
	code_files_deinit(&look->files);
}

str_id look_intern(struct look *look, struct span text)
{
	return profile_intern(look->table.builder.profile, text);
}

static bool counts_goroutines(const struct look *look)
{
	const struct profile *profile = look->table.builder.profile;
	return span_is(profile_text(profile, profile->period_type.type), "goroutine");
}

// An empty text adds no label.
static void add_text(struct look *look, label_vec *labels, const char *key, str_id text)
{
	if (text)
		vec_push(labels, {look_intern(look, span_of(key)), text});
}

static void add_number(struct look *look, label_vec *labels, const char *key, int64_t number)
{
	vec_push(labels, {look_intern(look, span_of(key)), .number = number});
}

struct seen_thread look_read(struct look *look, struct snapshot *snapshot,
			     const struct task_call *call)
{
	struct seen_thread thread = {snapshot->target.tid, .syscall = NO_SYSCALL};
	// The map is a moment old, so it is checked only where it may be at fault.
	stack_reader_read_mapped(&look->reader, snapshot, &look->stack);
	if (look->stack.stop != UNWIND_COMPLETE &&
	    code_map_search(&look->reader.code, snapshot->target))
		stack_reader_read_mapped(&look->reader, snapshot, &look->stack);
	if (!call)
		return thread;
	thread.is_blocked = true;
	thread.syscall = call->syscall;
	struct waiter waiter = {snapshot->target, &look->reader};
	thread.lock = look_intern(
		look, wait_find(look->finder, waiter, call, &look->stack, &thread.wait));
	return thread;
}

static void take_stack(struct look *look, unsigned outcome, index_vec *stack, label_vec *labels)
{
	bool has_frames = outcome < UNWIND_STOP_COUNT;
	stack_table_locate(&look->table, &look->reader, has_frames ? &look->stack : NULL, outcome,
			   stack);
	for (size_t i = 0; has_frames && i < look->stack.labels.len; i++)
		add_text(look, labels, look->stack.labels.items[i].key,
			 look_intern(look, look->stack.labels.items[i].text));
}

// A goroutine can move from a thread to its slot, or to another thread, while we look.
static bool is_new_goroutine(struct look *look, uint64_t id)
{
	size_t count = look->goroutines.count;
	number_map_intern(&look->goroutines, id, 0);
	return look->goroutines.count > count;
}

// Returns where the thread belongs.
static struct seen_thread *forget_thread(struct look *look, pid_t tid)
{
	uint32_t index =
		number_map_intern(&look->thread_by_tid, (uint32_t)tid, (uint32_t)look->threads.len);
	if (index == look->threads.len)
		vec_push(&look->threads, {0});
	struct seen_thread *old = &look->threads.items[index];
	vec_deinit(&old->stack);
	vec_deinit(&old->labels);
	return old;
}

void look_add_thread(struct look *look, struct seen_thread thread, unsigned outcome)
{
	struct seen_thread *place = forget_thread(look, thread.tid);
	if (outcome < UNWIND_STOP_COUNT) {
		uint64_t goroutine = look->stack.goroutine.id;
		if (look->stack.thread_name.len)
			thread.name = look_intern(look, look->stack.thread_name);
		if (goroutine &&
		    (goroutine == place->goroutine || is_new_goroutine(look, goroutine)))
			thread.goroutine = goroutine;
	}
	thread.outcome = outcome;
	take_stack(look, outcome, &thread.stack, &thread.labels);
	*place = thread;
}

static void count(struct look *look, const index_vec *stack, label_vec *labels)
{
	struct builder *builder = &look->table.builder;
	add_text(look, labels, "process", look->process);
	add_number(look, labels, "pid", look->pid);
	uint32_t label_set = labels_intern(builder->profile, labels->items, labels->len);
	uint32_t sample = builder_sample(builder, stack->items, stack->len, label_set);
	++*profile_values(builder->profile, sample);
}

void look_add_goroutines(struct look *look)
{
	if (!counts_goroutines(look))
		return;
	CLEANUP(vec_deinit) index_vec stack = {0};
	CLEANUP(vec_deinit) label_vec labels = {0};
	const struct goroutine *goroutine = &look->stack.goroutine;
	size_t slots = stack_reader_count_goroutines(&look->reader, look->target);
	for (size_t slot = 0; slot < slots; slot++) {
		if (number_map_get(&look->read_slots, slot) != NO_INDEX ||
		    !stack_reader_read_goroutine(&look->reader, slot, look->snapshot, &look->stack))
			continue;
		number_map_intern(&look->read_slots, slot, 0);
		if (!is_new_goroutine(look, goroutine->id))
			continue;
		labels.len = 0;
		add_text(look, &labels, "state", look_intern(look, goroutine->wait_reason));
		if (goroutine->lock)
			add_text(look, &labels, LOCK_LABEL_KEY,
				 look_intern(look, goroutine->lock_name));
		take_stack(look, look->stack.stop, &stack, &labels);
		look->incomplete[look->stack.stop]++;
		count(look, &stack, &labels);
	}
}

// NULL if it has none among the threads that were seen.
static struct seen_thread *find_holder(struct look *look, const struct seen_thread *waiter)
{
	struct holder holder = waiter->wait.holder;
	uint32_t index = holder.tid && !holder.is_process
				 ? number_map_get(&look->thread_by_tid, (uint32_t)holder.tid)
				 : NO_INDEX;
	return index == NO_INDEX ? NULL : &look->threads.items[index];
}

// A runtime's locks are reentrant, so a thread that seems to wait for itself is being handed one.
static bool will_end(const struct seen_thread *thread)
{
	const struct wait *wait = &thread->wait;
	return wait->has_timeout || (wait->kind == WAIT_RUNTIME && wait->holder.tid == thread->tid);
}

static void settle_cycle(struct look *look, const index_vec *cycle, cycle_check *confirm,
			 void *context)
{
	struct seen_thread *threads = look->threads.items;
	vec_for_each (index, cycle) {
		if (will_end(&threads[*index])) {
			threads[*index].wait.holder = (struct holder){0};
			return;
		}
	}
	bool is_deadlock = !confirm || confirm(context, cycle);
	vec_for_each (index, cycle) {
		threads[*index].is_deadlocked = is_deadlock;
		if (!is_deadlock) // Some of them are wrong.
			threads[*index].wait.holder = (struct holder){0};
	}
}

void look_settle_cycles(struct look *look, cycle_check *confirm, void *context)
{
	struct seen_thread *threads = look->threads.items;
	AUTO_FREE uint32_t *reached_from = memory_no_indexes(look->threads.len);
	CLEANUP(vec_deinit) index_vec cycle = {0};
	for (uint32_t start = 0; start < look->threads.len; start++) {
		struct seen_thread *thread = &threads[start];
		for (; thread && reached_from[thread - threads] == NO_INDEX;
		     thread = find_holder(look, thread))
			reached_from[thread - threads] = start;
		if (!thread || reached_from[thread - threads] != start)
			continue;
		cycle.len = 0;
		for (; !cycle.len || thread != &threads[*cycle.items];
		     thread = find_holder(look, thread))
			vec_push(&cycle, (uint32_t)(thread - threads));
		settle_cycle(look, &cycle, confirm, context);
	}
}

static void add_wait_labels(struct look *look, struct seen_thread *thread)
{
	label_vec *labels = &thread->labels;
	struct holder holder = thread->wait.holder;
	add_text(look, labels, LOCK_LABEL_KEY, thread->lock);
	if (!holder.tid)
		return;
	const struct seen_thread *seen = find_holder(look, thread);
	str_id name =
		seen ? seen->name
		     : look_intern(look, wait_name_holder(look->finder, look->target, holder));
	add_text(look, labels, HOLDER_LABEL_KEY, name);
	if (!holder.is_process)
		add_number(look, labels, HOLDER_TID_LABEL_KEY, holder.tid);
	if (!thread->is_deadlocked)
		return;
	AUTO_FREE char *message = memory_printf("waits for a lock held by %s",
						profile_string(look->table.builder.profile, name));
	add_text(look, labels, "deadlock", look_intern(look, span_of(message)));
}

static void count_thread(struct look *look, struct seen_thread *thread)
{
	label_vec *labels = &thread->labels;
	const char *asleep = thread->goroutine ? "syscall" : "blocked";
	add_text(look, labels, "thread", thread->name);
	add_number(look, labels, "tid", thread->tid);
	add_text(look, labels, "state",
		 look_intern(look, span_of(thread->is_blocked ? asleep : "running")));
	add_text(look, labels, "syscall",
		 look_intern(look, span_of(arch_syscall_name(thread->syscall))));
	add_text(look, labels, "crash", thread->crash);
	add_wait_labels(look, thread);
	count(look, &thread->stack, labels);
}

// Among goroutines, a thread that runs none is shown only if it is part of the trouble.
static void count_threads(struct look *look)
{
	AUTO_FREE bool *is_holder = NEW_ARRAY(bool, look->threads.len);
	vec_for_each (thread, &look->threads) {
		const struct seen_thread *holder = find_holder(look, thread);
		if (holder)
			is_holder[holder - look->threads.items] = true;
	}
	vec_for_each (thread, &look->threads) {
		bool is_shown = !counts_goroutines(look) || thread->goroutine || thread->crash ||
				is_holder[thread - look->threads.items] ||
				find_holder(look, thread);
		look->incomplete[thread->outcome] += is_shown || thread->outcome == STACK_SPARED;
		if (is_shown)
			count_thread(look, thread);
	}
}

static void warn_of(unsigned outcome, size_t count, struct diag *diag)
{
	const char *stacks = count == 1 ? "stack is" : "stacks are";
	if (outcome == STACK_SPARED)
		diag_warn(diag,
			  "%zu %s " UNSAMPLED_FRAME
			  ": a thread that makes large blocking writes is "
			  "not stopped, as that would cut them short; for its stack, %s",
			  count, stacks, access_perf_remedy());
	else if (outcome == STACK_MISSED)
		diag_warn(diag, "%zu %s " UNSAMPLED_FRAME ": a running thread could not be stopped",
			  count, stacks);
	else
		diag_warn(diag, "%zu %s " UNWIND_INCOMPLETE_FRAME ": %s", count, stacks,
			  outcome == STACK_HIDDEN ? "a thread could not be traced"
						  : unwind_stop_text(outcome));
}

void look_finish(struct look *look, struct recording *recording, struct diag *diag)
{
	count_threads(look);
	stack_table_close_map(&look->table, &look->reader.code);
	stack_table_finish(&look->table, recording);
	vec_for_each (refusal, &look->refusals)
		diag_warn(diag, "%s", *refusal);
	for (unsigned outcome = UNWIND_COMPLETE + 1; outcome <= STACK_MISSED; outcome++)
		if (look->incomplete[outcome])
			warn_of(outcome, look->incomplete[outcome], diag);
}
