#include "runtimes.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cursor.h"
#include "runtime/stack_reader.h"
#include "target/arch.h"
#include "target/live.h"

enum { COPY_SIZE = 16 << 10, MAX_DAMAGES = 64, MAX_GOROUTINES = 64 };

struct stopped_thread {
	pid_t tid;
	struct registers registers;
};

// It is started for the first input, and ends with us.
struct subject {
	const char *command; // For a shell in the project's folder. It prints a line when ready.
	VEC(struct stopped_thread) threads;
	struct code_files files;
};

static pid_t launch(const char *command)
{
	int input[2], output[2];
	if (pipe(input) || pipe(output))
		abort();
	pid_t pid = fork();
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(1);
	}
	close(output[1]);
	char ready;
	if (read(output[0], &ready, 1) != 1)
		abort();
	return pid;
}

static void start(struct subject *subject)
{
	struct target target = live_target(launch(subject->command));
	CLEANUP(vec_deinit) pid_vec tids = {0};
	target.kind->list_threads(target, &tids);
	vec_for_each (tid, &tids) {
		struct task_call call;
		if (ptrace(PTRACE_SEIZE, *tid, 0, PTRACE_O_EXITKILL) == 0 &&
		    ptrace(PTRACE_INTERRUPT, *tid, 0, 0) == 0 &&
		    waitpid(*tid, NULL, __WALL) == *tid && arch_read_stopped_thread(*tid, &call))
			vec_push(&subject->threads, (struct stopped_thread){*tid, call.registers});
	}
	if (!subject->threads.len)
		abort();
}

struct damage {
	uint16_t read, word; // Which read is hit, and where.
	uint8_t kind;
	uint64_t value;
};

struct damages {
	struct damage items[MAX_DAMAGES];
	size_t count, reads;
};

// Returns how many of the bytes are left.
static size_t apply(const struct damage *damage, char *bytes, size_t size)
{
	size_t words = size / 8;
	if (!words || damage->kind % 5 == 0)
		return 0;
	uint64_t word, other;
	char *place = bytes + damage->word % words * 8;
	memcpy(&word, place, 8);
	memcpy(&other, bytes + damage->value % words * 8, 8);
	uint64_t choices[] = {0, damage->value, other, word + (uint64_t)(int16_t)damage->value,
			      word ^ UINT64_C(1) << damage->value % 64};
	memcpy(place, &choices[damage->kind % 5], 8);
	return size;
}

static size_t read_damaged(struct target target, uint64_t address, void *out, size_t size)
{
	struct damages *damages = target.data;
	size = target_read_some(live_target(target.tid), address, out, size);
	damages->reads++;
	for (size_t i = 0; i < damages->count; i++)
		if (damages->items[i].read == damages->reads)
			size = apply(&damages->items[i], out, size);
	return size;
}

// So that a sanitizer checks it.
static void look_at_text(struct span text)
{
	hash_bytes(text.data, text.len);
}

static void name_frames(struct stack_reader *reader, const struct stack *stack)
{
	CLEANUP(vec_deinit) script_line_vec lines = {0};
	vec_for_each (frame, &stack->frames) {
		if (frame->kind != FRAME_SCRIPT)
			continue;
		const struct attached_runtime *attached = &reader->runtimes[frame->tag];
		lines.len = 0;
		attached->runtime->name_frame(attached->state, frame->address, &lines);
		vec_for_each (line, &lines) {
			look_at_text(line->function);
			look_at_text(line->file);
		}
	}
}

static void find_locks(struct stack_reader *reader, struct target target, uint64_t futex)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (size_t row = 0; row < RUNTIME_MAX_ROWS; row++) {
		const struct attached_runtime *attached = &reader->runtimes[row];
		struct runtime_lock lock;
		if (attached->runtime && attached->runtime->find_lock)
			attached->runtime->find_lock(attached->state, target, futex, &name, &lock);
	}
}

static void read_goroutines(struct stack_reader *reader, struct target target,
			    struct snapshot *snapshot, struct stack *stack)
{
	size_t count = MIN(stack_reader_count_goroutines(reader, target), MAX_GOROUTINES);
	for (size_t slot = 0; slot < count; slot++) {
		stack_reader_peek_goroutine(reader, slot);
		if (!stack_reader_read_goroutine(reader, slot, snapshot, stack))
			continue;
		const struct goroutine *goroutine = &stack->goroutine;
		look_at_text(goroutine->start_function);
		look_at_text(goroutine->wait_reason);
		look_at_text(goroutine->lock_name);
		vec_for_each (label, &stack->labels) {
			look_at_text(span_of(label->key));
			look_at_text(label->text);
		}
	}
}

static void fuzz_subject(struct subject *subject, struct span input)
{
	if (!subject->threads.len)
		start(subject);
	struct cursor cur = cursor_over(input);
	struct stopped_thread *thread =
		&subject->threads.items[cursor_u8(&cur) % subject->threads.len];
	uint8_t flags = cursor_u8(&cur);
	bool is_changing = flags & 1, spares_layout = flags & 2, lacks_registers = flags & 4;
	struct damages damages = {0};
	while (cursor_left(&cur) && damages.count < MAX_DAMAGES) {
		struct damage *damage = &damages.items[damages.count++];
		damage->read = (uint16_t)cursor_uint(&cur, 1 + (damages.count % 4 == 0));
		damage->word = (uint16_t)cursor_uint(&cur, 2);
		damage->kind = cursor_u8(&cur);
		damage->value = cursor_u64(&cur);
	}
	struct target_kind kind = *live_target(thread->tid).kind;
	kind.read_memory = read_damaged;
	struct target target = {&kind, &damages, thread->tid};

	CLEANUP(string_vec_deinit) string_vec refusals = {0};
	CLEANUP(stack_reader_deinit) struct stack_reader reader;
	stack_reader_init(&reader, target, &subject->files, &refusals);
	code_map_refresh(&reader.code, live_target(thread->tid));
	CLEANUP(stack_deinit) struct stack stack = {0};
	struct snapshot *snapshot = NEW(struct snapshot);
	if (spares_layout) { // Reading a runtime's tables would use up most of the damage.
		snapshot_init(snapshot, live_target(thread->tid), &(struct registers){0}, 0);
		stack_reader_read_mapped(&reader, snapshot, &stack);
	}
	for (int walk = 0; walk < 2; walk++) { // The second meets what the first has kept.
		snapshot_take(snapshot, target,
			      walk && lacks_registers ? &(struct registers){0} : &thread->registers,
			      COPY_SIZE);
		snapshot->memory.is_changing = is_changing;
		stack_reader_read_mapped(&reader, snapshot, &stack);
		name_frames(&reader, &stack);
		find_locks(&reader, target, thread->registers.values[REGISTER_FIRST_ARGUMENT]);
		read_goroutines(&reader, target, snapshot, &stack);
	}
	snapshot_destroy(snapshot);
}

void fuzz_python(struct span input)
{
	static struct subject subject = {
		"exec ${STACKTOP_FUZZ_PYTHON:-/usr/bin/python3} tests/fixtures/runtime/src/shop/subject.py"};
	fuzz_subject(&subject, input);
}

void fuzz_node(struct span input)
{
	static struct subject subject = {
		"exec ${STACKTOP_FUZZ_NODE:-node} --allow-natives-syntax --v8-pool-size=1 "
		"tests/fixtures/runtime/subject.cjs interpreted baseline maglev turbofan "
		"turbofanUndone names pasted spin"};
	fuzz_subject(&subject, input);
}

void fuzz_hotspot(struct span input)
{
	static struct subject subject = {
		"exec ${STACKTOP_FUZZ_JAVA:-java} -XX:+UseSerialGC -XX:-UsePerfData "
		"tests/fixtures/runtime/shop/Subject.java rest spin copy squeeze virtual"};
	fuzz_subject(&subject, input);
}

void fuzz_go(struct span input)
{
	// The program is run through a descriptor, so that no file is left behind.
	static struct subject subject = {
		"folder=$(mktemp -d) && CGO_ENABLED=0 ${STACKTOP_FUZZ_GO:-go} build -o $folder/subject "
		"tests/fixtures/runtime/subject.go && exec 3<$folder/subject && rm -r $folder && "
		"exec /proc/self/fd/3 labelled lock readLock receive read spin allocate"};
	fuzz_subject(&subject, input);
}
