// Java's threads in JSON: "jcmd PID Thread.dump_to_file -format=json", and ThreadInfo as Spring
// Boot's /actuator/threaddump gives it.
#include "codec/json.h"
#include "format/dump/java/java_frames.h"
#include "format/dump/java/java_locks.h"
#include "format/dump/readers.h"
#include "object/demangle/java_name.h"

static struct span text_of(const struct json *object, const char *key)
{
	return json_text(json_member(object, key));
}

// The dump file has its numbers in quotes.
static int64_t number_of(const struct json *object, const char *key)
{
	int64_t number = 0;
	if (!json_to_i64(json_member(object, key), &number) &&
	    !span_to_i64(text_of(object, key), &number))
		return 0;
	return MAX(number, 0);
}

static bool is_dump_file(struct span input)
{
	enum { HEADER_BYTES = 1024 };
	return span_contains(span_head(input, HEADER_BYTES), "\"threadDump\"") &&
	       span_contains(input, "\"threadContainers\"");
}

static void read_dump_file_locks(struct java_waits *waits, struct dump *dump,
				 const struct json *thread)
{
	const struct json *blocker = json_member(thread, "parkBlocker");
	java_waits_add_wait(waits, dump, java_locks_parse(text_of(thread, "blockedOn")));
	java_waits_add_wait(waits, dump, java_locks_parse(text_of(thread, "waitingOn")));
	java_waits_add_wait(waits, dump, java_locks_parse(text_of(blocker, "object")));
	java_waits_add_owner(waits, (struct java_owner){.id = number_of(blocker, "owner")});
	const struct json *frames = json_member(thread, "monitorsOwned");
	for (size_t i = 0; i < json_item_count(frames); i++) {
		const struct json *locks = json_member(json_item(frames, i), "locks");
		for (size_t k = 0; k < json_item_count(locks); k++)
			java_waits_add_held(
				waits, dump, JAVA_MONITOR,
				java_locks_parse(json_text(json_item(locks, k))).address);
	}
}

static struct error *read_dump_file_thread(struct java_waits *waits, struct dump *dump,
					   const struct json *thread)
{
	struct java_heading heading = {text_of(thread, "name"), text_of(thread, "state")};
	heading.id = heading.tid = number_of(thread, "tid");
	java_waits_open_thread(waits, dump, &heading);
	const struct json *stack = json_member(thread, "stack");
	for (size_t i = 0; i < json_item_count(stack); i++)
		if (!java_frames_add(dump, json_text(json_item(stack, i))))
			return error_new("frame %zu of thread \"%.*s\" is not METHOD(PLACE)", i + 1,
					 SPAN_ARG(heading.name));
	read_dump_file_locks(waits, dump, thread);
	java_frames_close_thread(dump);
	return NULL;
}

static struct error *read_dump_file(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(json_destroyp) struct json *root = NULL;
	TRY(json_parse(text, &root));
	CLEANUP(dump_deinit) struct dump dump = dump_start(SPAN(""), profile, "thread");
	CLEANUP(java_waits_deinit) struct java_waits waits = {0};
	const struct json *groups =
		json_member(json_member(root, "threadDump"), "threadContainers");
	for (size_t i = 0; i < json_item_count(groups); i++) {
		const struct json *threads = json_member(json_item(groups, i), "threads");
		for (size_t k = 0; k < json_item_count(threads); k++)
			TRY(read_dump_file_thread(&waits, &dump, json_item(threads, k)));
	}
	java_waits_settle(&waits, &dump);
	return dump_finish(&dump, diag);
}

const struct reader java_dump_json_reader = {
	.name = "a Java dump in JSON",
	.recognizes = is_dump_file,
	.read = read_dump_file,
};

static bool is_thread_info(struct span input)
{
	enum { HEADER_BYTES = 64 * 1024 };
	input = span_head(input, HEADER_BYTES);
	return span_contains(input, "\"threadName\"") && span_contains(input, "\"threadState\"") &&
	       span_contains(input, "\"stackTrace\"");
}

static struct error *read_thread_info(struct java_waits *waits, struct dump *dump,
				      const struct json *thread)
{
	struct java_heading heading = {text_of(thread, "threadName"),
				       text_of(thread, "threadState")};
	heading.id = heading.tid = number_of(thread, "threadId");
	java_waits_open_thread(waits, dump, &heading);
	const struct json *stack = json_member(thread, "stackTrace");
	for (size_t i = 0; i < json_item_count(stack); i++) {
		const struct json *frame = json_item(stack, i);
		if (!text_of(frame, "methodName").len)
			return error_new("frame %zu of thread \"%.*s\" has no methodName", i + 1,
					 SPAN_ARG(heading.name));
		dump->name.len = 0;
		java_name_add(&dump->name, text_of(frame, "className"),
			      text_of(frame, "methodName"));
		dump_final_frame(dump, buffer_span(&dump->name), text_of(frame, "fileName"),
				 number_of(frame, "lineNumber"));
	}
	java_waits_add_wait(waits, dump, java_locks_parse(text_of(thread, "lockName")));
	str_id owner = profile_intern(dump->builder.profile, text_of(thread, "lockOwnerName"));
	java_waits_add_owner(waits, (struct java_owner){owner, number_of(thread, "lockOwnerId")});
	java_frames_close_thread(dump);
	return NULL;
}

static struct error *read_spring(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(json_destroyp) struct json *root = NULL;
	TRY(json_parse(text, &root));
	CLEANUP(dump_deinit) struct dump dump = dump_start(SPAN(""), profile, "thread");
	CLEANUP(java_waits_deinit) struct java_waits waits = {0};
	// Spring Boot 1 gives the array alone.
	const struct json *threads =
		json_kind_of(root) == JSON_KIND_ARRAY ? root : json_member(root, "threads");
	for (size_t i = 0; i < json_item_count(threads); i++)
		TRY(read_thread_info(&waits, &dump, json_item(threads, i)));
	java_waits_settle(&waits, &dump);
	return dump_finish(&dump, diag);
}

const struct reader spring_reader = {
	.name = "a Spring thread dump",
	.recognizes = is_thread_info,
	.read = read_spring,
};
