#include "target/access.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "object/elf/elfutils.h"
#include "target/arch.h"
#include "target/task.h"
#include "unwind/arch.h"

#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"
#define PERF_PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define RUN_PRIVILEGED "run stacktop as root or with CAP_SYS_PTRACE"

// Another recorder holds a thread for a moment only; a debugger holds it for good.
enum { TRACER_LOOKS = 10, TRACER_LOOK_MICROS = 7000 };

static int64_t kernel_setting(const char *path)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int64_t value = 0;
	if (proc_read_path(path, &text))
		span_to_i64(span_trim(buffer_span(&text)), &value);
	return value;
}

// Debian's and Ubuntu's kernels add levels above 2, at which CAP_PERFMON is not enough.
const char *access_perf_remedy(void)
{
	if (geteuid() == 0)
		return "allow perf events, as docker run --cap-add=SYS_ADMIN does";
	return kernel_setting(PERF_PARANOID) > 2 ? "record as root or with CAP_SYS_ADMIN"
						 : "record as root or with CAP_PERFMON";
}

static struct error *explain_refusal(pid_t pid, int failure)
{
	uint64_t scope = (uint64_t)kernel_setting(YAMA_SCOPE),
		 owner = proc_status_number(pid, "Uid:", 10);
	uint64_t own_rights = proc_status_number(getpid(), "CapEff:", 16);
	AUTO_FREE char *private_file = memory_printf("/proc/%d/syscall", pid);
	struct stat file;
	if (scope >= 3)
		return error_new("kernel.yama.ptrace_scope is 3, which forbids all tracing until "
				 "the machine restarts");
	if (own_rights >> CAP_SYS_PTRACE & 1)
		return error_errno(failure,
				   "a security module such as SELinux or AppArmor, or a user "
				   "namespace, keeps stacktop from reading %s",
				   private_file);
	if (geteuid() == 0)
		return error_new("stacktop lacks CAP_SYS_PTRACE; start its container with "
				 "--cap-add=SYS_PTRACE");
	if (owner != geteuid())
		return error_new("it belongs to user %" PRIu64
				 ", and you are user %u; " RUN_PRIVILEGED,
				 owner, geteuid());
	if (stat(private_file, &file) == 0 && file.st_uid != geteuid())
		return error_new("it is not dumpable, as after a change of user; " RUN_PRIVILEGED);
	if (scope > 0)
		return error_new("kernel.yama.ptrace_scope is %" PRIu64 "; " RUN_PRIVILEGED
				 ", %sor set that to 0",
				 scope,
				 scope == 1 ? "start it with stacktop record -- COMMAND, " : "");
	return error_errno(failure,
			   "it has a group or capability that you lack, or a security module "
			   "objects; " RUN_PRIVILEGED);
}

// Reading this file takes the same permission as tracing, and touches nothing.
static struct error *check_permission(pid_t pid, pid_t tid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/syscall", tid);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (proc_read_path(path, &text))
		return NULL;
	if (errno == EACCES || errno == EPERM)
		return error_wrap(explain_refusal(pid, errno), "not permitted to trace it");
	return error_errno(errno, "cannot read %s", path);
}

static struct error *check_program(pid_t tid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/exe", tid);
	CLEANUP(elf_file_closep) struct elf_file *program = NULL;
	CLEANUP(error_destroyp) struct error *unreadable = elf_file_open(path, &program);
	if (!unreadable && !arch_runs(program))
		return error_new("it is no 64-bit " ARCH_NAME
				 " program, and only those can be recorded");
	return NULL;
}

static struct error *check_tracer(pid_t tid)
{
	pid_t tracer = 0;
	for (int i = 0; i < TRACER_LOOKS; i++) {
		tracer = (pid_t)proc_status_number(tid, "TracerPid:", 10);
		if (!tracer)
			return NULL;
		usleep(TRACER_LOOK_MICROS);
	}
	AUTO_FREE char *name = proc_status_text(tracer, "Name:");
	return error_new("a debugger or tracer holds it: %s, pid %d; detach that first", name,
			 tracer);
}

// Its ids would name other processes than ours do. The line has one for each namespace from that of
// /proc down to our own.
static bool is_proc_foreign(void)
{
	CLEANUP(buffer_deinit) struct buffer status = {0};
	if (!proc_read_path("/proc/self/status", &status))
		return access("/proc/version", F_OK) == 0;
	for (struct span rest = buffer_span(&status), line; span_next_line(&rest, &line);)
		if (span_strip_prefix(&line, "NSpid:"))
			return memchr(span_trim(line).data, '\t', span_trim(line).len) != NULL;
	return false;
}

struct error *access_check_system(void)
{
	if (!arch_can_record)
		return error_new("recording works only on " ARCH_NAME);
	if (is_proc_foreign())
		return error_new(
			"/proc belongs to another PID namespace, so its ids name other processes; mount your own, as unshare --mount-proc does");
	if (access("/proc/self/stat", F_OK) != 0)
		return error_new("/proc is not mounted");
	if (access("/proc/self/schedstat", F_OK) != 0 || access("/proc/self/syscall", F_OK) != 0)
		return error_new("this kernel lacks /proc/PID/schedstat or /proc/PID/syscall");
	return elfutils_load(); // Without it no stack could be unwound.
}

// The main thread may have ended before the others. Returns 0 if none has memory.
static pid_t find_live_thread(pid_t pid)
{

	CLEANUP(file_closep) int folder = task_open_folder(pid);
	CLEANUP(vec_deinit) pid_vec tids = {0};
	proc_list_numbers(folder, &tids);
	vec_for_each (tid, &tids)
		if (proc_status_number(*tid, "VmSize:", 10))
			return *tid;
	return 0;
}

static struct error *check_readable(pid_t pid, pid_t tid)
{
	if (!tid) {
		AUTO_FREE char *state = proc_status_text(pid, "State:");
		return state[0] && state[0] != 'Z' ? error_new("it is a thread of the kernel")
						   : error_new("it has ended");
	}
	TRY(check_permission(pid, tid));
	return check_program(tid);
}

struct error *access_check_readable(pid_t pid)
{
	CLEANUP(error_destroyp) struct error *of_main_thread = check_readable(pid, pid);
	return of_main_thread ? check_readable(pid, find_live_thread(pid)) : NULL;
}

struct error *access_check(pid_t pid)
{
	pid_t tid = find_live_thread(pid);
	TRY(check_readable(pid, tid));
	return check_tracer(tid);
}

struct error *access_find_process(int64_t id, pid_t *pid_out)
{

	*pid_out =
		id > 0 && id <= INT32_MAX ? (pid_t)proc_status_number((pid_t)id, "Tgid:", 10) : 0;
	if (!*pid_out)
		return error_new("there is no such process");
	if (*pid_out == getpid())
		return error_new("it is stacktop itself");
	return access_check(*pid_out);
}
