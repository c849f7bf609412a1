#include "format/dump/java/java_deadlocks.h"

void java_deadlocks_deinit(struct java_deadlocks *deadlocks)
{
	number_map_deinit(&deadlocks->samples);
	number_map_deinit(&deadlocks->holders);
}

static str_id name_in(const struct profile *profile, struct label_list labels)
{
	return labels_find_text(labels, strtab_find(profile->strings, SPAN("thread")))->text;
}

static str_id name_of_open_thread(const struct dump *dump)
{
	return name_in(dump->builder.profile,
		       (struct label_list){dump->labels.items, dump->labels.len});
}

// Names need not be unique.
static uint64_t key_of(str_id name, const uint32_t *stack, size_t depth)
{
	return hash_mix(hash_bytes(stack, depth * sizeof(*stack)), name);
}

static uint32_t find_sample(struct java_deadlocks *deadlocks, const struct dump *dump)
{
	const struct profile *profile = dump->builder.profile;
	for (; deadlocks->indexed < profile->samples.len; deadlocks->indexed++) {
		const struct sample *sample = &profile->samples.items[deadlocks->indexed];
		str_id name = name_in(profile, labels_of(profile, sample->label_set));
		number_map_intern(&deadlocks->samples,
				  key_of(name, profile_stack(profile, sample), sample->depth),
				  (uint32_t)deadlocks->indexed);
	}
	return number_map_get(&deadlocks->samples, key_of(name_of_open_thread(dump),
							  dump->stack.items, dump->stack.len));
}

void java_deadlocks_start_report(struct java_deadlocks *deadlocks)
{
	deadlocks->reports++;
	number_map_deinit(&deadlocks->holders);
}

void java_deadlocks_add_holder(struct java_deadlocks *deadlocks, struct dump *dump,
			       struct span holder)
{
	number_map_intern(&deadlocks->holders, name_of_open_thread(dump),
			  profile_intern(dump->builder.profile, holder));
}

void java_deadlocks_mark(struct java_deadlocks *deadlocks, struct dump *dump)
{
	struct profile *profile = dump->builder.profile;
	uint32_t sample = find_sample(deadlocks, dump);
	if (sample == NO_INDEX || !*profile_values(profile, sample)) {
		deadlocks->has_unknown_thread = true;
		dump_discard(dump);
		return;
	}
	str_id holder = number_map_get(&deadlocks->holders, name_of_open_thread(dump));
	AUTO_FREE char *message = memory_printf(
		"waits for a lock held by %s",
		holder == NO_INDEX ? "another thread" : profile_string(profile, holder));
	struct label_list labels = labels_of(profile, profile->samples.items[sample].label_set);
	dump->labels.len = 0;
	vec_append(&dump->labels, labels.items, labels.len);
	dump_label(dump, "deadlock", span_of(message));
	--*profile_values(profile, sample);
	dump_close(dump);
	deadlocks->marked++;
}

void java_deadlocks_finish(const struct java_deadlocks *deadlocks, struct diag *diag)
{
	if (deadlocks->has_unknown_thread || deadlocks->marked < deadlocks->reports)
		diag_warn(diag, "the text reports a deadlock, but lacks stacks of its threads, so "
				"not all of them are marked");
}
