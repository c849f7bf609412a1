#include "sampler/access.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sampler/capture/arch.h"
#include "sampler/capture/perf_probe.h"
#include "sampler/capture/stop_probe.h"
#include "sampler/sampler.h"
#include "target/proc.h"
#include "unwind/arch.h"

#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"
#define RUN_PRIVILEGED "run stacktop as root or with CAP_SYS_PTRACE"

// Another recorder holds a thread for a moment only; a debugger holds it for good.
enum { TRACER_LOOKS = 10, TRACER_LOOK_MICROS = 7000 };

static uint64_t yama_scope(void)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	uint64_t scope = 0;
	if (proc_read_path(YAMA_SCOPE, &text))
		span_to_u64(span_trim(buffer_span(&text)), 10, &scope);
	return scope;
}

static struct error *explain_refusal(pid_t pid, int failure)
{
	uint64_t scope = yama_scope(), owner = proc_status_number(pid, "Uid:", 10);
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

static struct error *check_system(void)
{
	if (!arch_can_record)
		return error_new("recording works only on " ARCH_NAME);
	if (access("/proc/self/stat", F_OK) != 0)
		return error_new("/proc is not mounted");
	if (access("/proc/self/schedstat", F_OK) != 0 || access("/proc/self/syscall", F_OK) != 0)
		return error_new("this kernel lacks /proc/PID/schedstat or /proc/PID/syscall");
	CLEANUP(file_closep) int perf = stop_probe_is_allowed() ? -1 : perf_probe_open_idle();
	if (perf < 0 && !stop_probe_is_allowed())
		return error_new(
			"not permitted to trace it: a seccomp filter refuses ptrace, and perf "
			"events are refused too; start the container with --cap-add=SYS_PTRACE");
	return NULL;
}

// The main thread may have ended before the others. Returns 0 if none has memory.
static pid_t find_live_thread(pid_t pid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/task", pid);
	CLEANUP(file_closep) int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(vec_deinit) pid_vec tids = {0};
	proc_list_numbers(folder, &tids);
	vec_for_each (tid, &tids)
		if (proc_status_number(*tid, "VmSize:", 10))
			return *tid;
	return 0;
}

struct error *access_check(pid_t pid)
{
	TRY(check_system());
	pid_t tid = find_live_thread(pid);
	if (!tid) {
		AUTO_FREE char *state = proc_status_text(pid, "State:");
		return state[0] && state[0] != 'Z' ? error_new("it is a thread of the kernel")
						   : error_new("it has ended");
	}
	TRY(check_permission(pid, tid));
	TRY(check_program(tid));
	return check_tracer(tid);
}

struct error *sampler_find_process(int64_t id, pid_t *pid_out)
{
	TRY(check_system());
	*pid_out =
		id > 0 && id <= INT32_MAX ? (pid_t)proc_status_number((pid_t)id, "Tgid:", 10) : 0;
	if (!*pid_out)
		return error_new("there is no such process");
	if (*pid_out == getpid())
		return error_new("it is stacktop itself");
	return access_check(*pid_out);
}
