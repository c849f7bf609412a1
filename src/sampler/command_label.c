#include "sampler/command_label.h"

// A title can hold a counter, and each new label costs a sample for every stack.
enum { MAX_LABELS = 32 };

void command_label_deinit(struct command_label *command)
{
	vec_deinit(&command->known);
}

static bool admit(struct command_label *command, struct span text)
{
	uint64_t hash = hash_bytes(text.data, text.len);
	vec_for_each (known, &command->known)
		if (*known == hash)
			return true;
	if (command->known.len == MAX_LABELS)
		return false;
	vec_push(&command->known, hash);
	return true;
}

static struct span common_words(struct span a, struct span b)
{
	size_t len = 0;
	for (size_t i = 0; i < a.len && i < b.len && a.data[i] == b.data[i];) {
		i++;
		if ((i == a.len || a.data[i] == ' ') && (i == b.len || b.data[i] == ' '))
			len = i;
	}
	return span_head(a, len);
}

void command_label_update(struct command_label *command, pid_t pid, int64_t tick, bool is_renamed,
			  struct profile *profile)
{
	if (is_renamed)
		command->raw_hash = command->label = command->changes = 0;
	else if (tick < command->next_tick)
		return;
	command->next_tick = tick + 1;
	CLEANUP(buffer_deinit) struct buffer raw = {0}, described = {0};
	command_line_read(pid, &raw);
	uint64_t hash = raw.len ? hash_bytes(raw.data, raw.len) : command->raw_hash;
	if (hash == command->raw_hash) {
		command->next_tick += command->changes > 1 ? 0 : command->steady_ticks;
		return;
	}
	command->changes++;
	command->raw_hash = hash;
	command_line_describe(pid, buffer_span(&raw), &described);
	struct span text = buffer_span(&described);
	if (!admit(command, text))
		text = common_words(text, profile_text(profile, command->label));
	command->label = profile_intern(profile, text);
}
