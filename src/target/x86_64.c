#include "target/arch.h"

#ifdef __x86_64__

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

// The kernel's own result for "restart, unless a signal handler runs".
enum { ERESTARTNOHAND = 514 };

const bool arch_can_record = true;

struct syscall {
	const char *name;
	bool only_waits;
};

// clang-format off
#define WAIT(name) [SYS_##name] = {#name, true}
#define CALL(name) [SYS_##name] = {#name, false}

static const struct syscall syscalls[] = {
	WAIT(accept), WAIT(accept4), WAIT(clock_nanosleep), WAIT(epoll_pwait), WAIT(epoll_wait),
	WAIT(futex), WAIT(io_getevents), WAIT(nanosleep), WAIT(pause), WAIT(poll), WAIT(ppoll),
	WAIT(pselect6), WAIT(restart_syscall), WAIT(rt_sigsuspend), WAIT(rt_sigtimedwait),
	WAIT(select), WAIT(semop), WAIT(semtimedop), WAIT(wait4), WAIT(waitid),

	CALL(access), CALL(bind), CALL(bpf), CALL(brk), CALL(chdir), CALL(chmod), CALL(chown),
	CALL(clone), CALL(close), CALL(connect), CALL(copy_file_range), CALL(dup2), CALL(dup3),
	CALL(epoll_ctl), CALL(execve), CALL(execveat), CALL(exit), CALL(exit_group),
	CALL(faccessat), CALL(fadvise64), CALL(fallocate), CALL(fchmod), CALL(fchmodat),
	CALL(fchown), CALL(fchownat), CALL(fcntl), CALL(fdatasync), CALL(flock), CALL(fork),
	CALL(fstat), CALL(fstatfs), CALL(fsync), CALL(ftruncate), CALL(getdents64),
	CALL(getrandom), CALL(getsockopt), CALL(getxattr), CALL(io_submit), CALL(ioctl),
	CALL(kill), CALL(lgetxattr), CALL(link), CALL(linkat), CALL(lseek), CALL(lstat),
	CALL(madvise), CALL(membarrier), CALL(mkdir), CALL(mkdirat), CALL(mlock), CALL(mlockall),
	CALL(mmap), CALL(mount), CALL(mprotect), CALL(mq_timedreceive), CALL(mq_timedsend),
	CALL(mremap), CALL(msgrcv), CALL(msgsnd), CALL(msync), CALL(munmap), CALL(newfstatat),
	CALL(open), CALL(openat), CALL(pread64), CALL(preadv), CALL(preadv2), CALL(ptrace),
	CALL(pwrite64), CALL(pwritev), CALL(pwritev2), CALL(read), CALL(readahead), CALL(readlink),
	CALL(readlinkat), CALL(readv), CALL(recvfrom), CALL(recvmmsg), CALL(recvmsg), CALL(rename),
	CALL(renameat), CALL(renameat2), CALL(rmdir), CALL(sched_setaffinity), CALL(sched_yield),
	CALL(sendfile), CALL(sendmmsg), CALL(sendmsg), CALL(sendto), CALL(setns), CALL(setsockopt),
	CALL(shutdown), CALL(socket), CALL(splice), CALL(stat), CALL(statfs), CALL(statx),
	CALL(symlink), CALL(symlinkat), CALL(sync), CALL(sync_file_range), CALL(syncfs), CALL(tee),
	CALL(tgkill), CALL(truncate), CALL(umount2), CALL(unlink), CALL(unlinkat), CALL(unshare),
	CALL(utimensat), CALL(vfork), CALL(vmsplice), CALL(write), CALL(writev),

	// These are newer than some systems' headers.
	[333] = {"io_pgetevents", true}, [426] = {"io_uring_enter", false}, [435] = {"clone3", false},
	[437] = {"openat2", false}, [441] = {"epoll_pwait2", true}, [449] = {"futex_waitv", true},
	[455] = {"futex_wait", true},
};
// clang-format on

static struct syscall find_syscall(int64_t number)
{
	return (uint64_t)number < ARRAY_LEN(syscalls) ? syscalls[number] : (struct syscall){0};
}

const char *arch_syscall_name(int64_t syscall)
{
	return find_syscall(syscall).name;
}

bool arch_syscall_only_waits(int64_t syscall)
{
	return find_syscall(syscall).only_waits;
}

void arch_set_syscall_arguments(struct registers *registers,
				const uint64_t arguments[SYSCALL_ARGUMENTS])
{
	static const uint8_t numbers[] = {5, 4, 1, 10, 8, 9}; // rdi, rsi, rdx, r10, r8, r9
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		registers_set(registers, numbers[i], arguments[i]);
}

bool arch_read_stopped_thread(pid_t tid, struct task_call *call_out)
{
	struct user_regs_struct r;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
		return false;
	int64_t syscall = MAX((int64_t)r.orig_rax, NO_SYSCALL);
	// close() has released its descriptor whatever it returns.
	if (syscall != NO_SYSCALL && syscall != SYS_close && (int64_t)r.rax == -EINTR)
		ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax),
		       (long)-ERESTARTNOHAND);

	*call_out = (struct task_call){
		syscall, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}, (int64_t)r.rax};
	call_out->registers = (struct registers){
		.values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
		.known = (1U << REGISTER_COUNT) - 1,
	};
	return true;
}

#else

const bool arch_can_record = false;

const char *arch_syscall_name(UNUSED int64_t syscall)
{
	return NULL;
}

bool arch_syscall_only_waits(UNUSED int64_t syscall)
{
	return false;
}

void arch_set_syscall_arguments(UNUSED struct registers *registers,
				UNUSED const uint64_t arguments[SYSCALL_ARGUMENTS])
{
}

bool arch_read_stopped_thread(UNUSED pid_t tid, UNUSED struct task_call *call_out)
{
	return false;
}

#endif
