#include "format/dump/java/java_locks.h"

struct java_lock java_locks_parse(struct span text)
{
	struct java_lock lock = {0};
	struct span word, address;
	if (!span_next_word(&text, &word))
		return lock;
	bool is_bracketed = span_strip_prefix(&word, "<");
	if (!span_cut(word, "@", &lock.class_name, &address)) {
		if (!is_bracketed)
			return lock;
		address = word;
		lock.class_name = SPAN("");
		if (token_take(&text, "(a "))
			lock.class_name = span_head(text, span_find_char(text, ')'));
	}
	span_strip_prefix(&address, "0x");
	// A line that was cut or wrapped in the address would name another lock.
	if (span_take_u64(&address, 16, &lock.address) &&
	    (is_bracketed ? !span_starts_with(address, ">")
			  : address.len && char_is_alphanumeric(address.data[0])))
		lock.address = 0;
	return lock;
}

// "NAME" Id=12, NAME id=12, Android's "thread 12" or "tid=12 (NAME)", or Hadoop's "12 (NAME)".
static struct java_owner parse_owner(struct profile *profile, struct span text)
{
	struct span name = text = span_trim(text), rest = text;
	if (span_strip_prefix(&name, "\"")) {
		name = span_head(name, span_find_last_char(name, '"'));
		return (struct java_owner){profile_intern(profile, name),
					   java_heading_find_id(span_skip(text, name.len + 1))};
	}
	int64_t id;
	token_take(&rest, "thread");
	token_take(&rest, "id=");
	token_take(&rest, "tid=");
	token_take(&rest, "#");
	if (span_to_i64(token_take_digits(&rest), &id) &&
	    (!rest.len || span_starts_with(rest, " ("))) {
		bool has_name = token_take(&rest, "(") && span_strip_suffix(&rest, ")");
		return (struct java_owner){has_name ? profile_intern(profile, rest) : 0, id};
	}
	name = span_head(text, MIN(span_find(text, SPAN(" id=")), span_find(text, SPAN(" Id="))));
	if (name.len == text.len || span_is(name, "null"))
		return (struct java_owner){0};
	return (struct java_owner){profile_intern(profile, name),
				   java_heading_find_id(span_skip(text, name.len))};
}

static bool read_owner(struct java_waits *waits, struct dump *dump, struct span text)
{
	static const char *const marks[] = {"owned by ", "held by ", "Blocked by ", ", owner "};
	for (size_t i = 0; i < ARRAY_LEN(marks); i++) {
		struct span owner;
		if (span_cut(text, marks[i], &(struct span){0}, &owner)) {
			java_waits_add_owner(waits, parse_owner(dump->builder.profile, owner));
			return true;
		}
	}
	return false;
}

void java_locks_read_heading(struct java_waits *waits, struct dump *dump, struct span details)
{
	struct span lock;
	if (span_cut(details, " on ", &(struct span){0}, &lock)) {
		span_strip_prefix(&lock, "lock=");
		java_waits_add_wait(waits, dump, java_locks_parse(lock));
	}
	read_owner(waits, dump, details);
}

static bool take_wait(struct span *line)
{
	static const char *const verbs[] = {
		"waiting to lock ",	"waiting to re-lock in wait() ",
		"parking to wait for ", "waiting on ",
		"blocked on ",		"sleeping on ",
		"Waiting on ",		"Blocked on ",
	};
	for (size_t i = 0; i < ARRAY_LEN(verbs); i++)
		if (token_take(line, verbs[i]))
			return true;
	return false;
}

bool java_locks_read_line(struct java_waits *waits, struct dump *dump, struct span line)
{
	if (span_starts_with(line, "Locked ") || span_starts_with(line, "Number of locked ")) {
		waits->lists_synchronizers = span_contains(line, "ynchronizers");
		return true;
	}
	bool is_item = span_strip_prefix(&line, "-");
	if (is_item && token_take(&line, "locked ")) {
		bool is_synchronizer =
			token_take(&line, "synchronizer ") || waits->lists_synchronizers;
		struct java_lock lock = java_locks_parse(line);
		if (!is_synchronizer && java_waits_is_reported(waits, lock.address))
			java_waits_add_wait(waits, dump, lock);
		else if (dump->is_open || is_synchronizer)
			java_waits_add_held(waits, dump,
					    is_synchronizer ? JAVA_SYNCHRONIZER : JAVA_MONITOR,
					    lock.address);
		return true;
	}
	if (is_item && waits->lists_synchronizers) {
		java_waits_add_held(waits, dump, JAVA_SYNCHRONIZER, java_locks_parse(line).address);
		return true;
	}
	if (!dump->is_open)
		return false;
	if (take_wait(&line)) {
		struct java_lock lock = java_locks_parse(line);
		java_waits_add_wait(waits, dump, lock);
		if (lock.address)
			read_owner(waits, dump, line);
		return is_item || lock.address;
	}
	return (span_starts_with(line, "owned by ") || span_starts_with(line, "Blocked by ")) &&
	       read_owner(waits, dump, line);
}
