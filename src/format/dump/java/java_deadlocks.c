#include "format/dump/java/java_deadlocks.h"

void java_deadlocks_deinit(struct java_deadlocks *deadlocks)
{
	number_map_deinit(&deadlocks->holders);
}

void java_deadlocks_start_report(struct java_deadlocks *deadlocks, bool repeats_stacks)
{
	deadlocks->reports += repeats_stacks;
	number_map_deinit(&deadlocks->holders);
}

static str_id name_of_open_thread(const struct dump *dump)
{
	return dump->labels.items[0].text;
}

void java_deadlocks_read_line(struct java_deadlocks *deadlocks, struct java_waits *waits,
			      struct dump *dump, struct span line)
{
	struct profile *profile = dump->builder.profile;
	struct span rest;
	if (span_strip_prefix(&line, "which is held by ")) {
		number_map_intern(&deadlocks->holders, name_of_open_thread(dump),
				  profile_intern(profile, line));
		if (deadlocks->address && span_strip_prefix(&line, "\"") &&
		    span_strip_suffix(&line, "\""))
			java_waits_add_reported(waits, name_of_open_thread(dump),
						deadlocks->address, profile_intern(profile, line));
	}
	deadlocks->address = 0;
	if (span_cut(line, "(object ", &(struct span){0}, &rest) ||
	    span_cut(line, "(Object@", &(struct span){0}, &rest) ||
	    span_cut(line, "ownable synchronizer ", &(struct span){0}, &rest))
		token_take_address(&rest, &deadlocks->address);
}

void java_deadlocks_mark(struct java_deadlocks *deadlocks, struct java_waits *waits,
			 struct dump *dump)
{
	struct profile *profile = dump->builder.profile;
	str_id name = name_of_open_thread(dump);
	struct java_thread *thread = java_waits_take_repeated(waits, name, &dump->stack);
	dump_discard(dump);
	if (!thread) {
		deadlocks->has_unknown_thread = true;
		return;
	}
	str_id holder = number_map_get(&deadlocks->holders, name);
	AUTO_FREE char *message = memory_printf(
		"waits for a lock held by %s",
		holder == NO_INDEX ? "another thread" : profile_string(profile, holder));
	thread->deadlock = profile_intern(profile, span_of(message));
	deadlocks->marked++;
}

void java_deadlocks_finish(const struct java_deadlocks *deadlocks, struct diag *diag)
{
	if (deadlocks->has_unknown_thread || deadlocks->marked < deadlocks->reports)
		diag_warn(diag, "the text reports a deadlock, but lacks stacks of its threads, so "
				"not all of them are marked");
}
