#include "wait/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>

enum { LOCK_PI_WITH_CLOCK = 13 }; // FUTEX_LOCK_PI2 is newer than some systems' headers.

bool futex_decode(const struct task_call *call, struct futex_wait *futex_out)
{
	int operation = (int)call->arguments[1], command = operation & FUTEX_CMD_MASK;
	*futex_out = (struct futex_wait){
		.address = call->arguments[0],
		.value = (uint32_t)call->arguments[2],
		.is_shared = !(operation & FUTEX_PRIVATE_FLAG),
		.inherits_priority = command == FUTEX_LOCK_PI || command == LOCK_PI_WITH_CLOCK,
		.has_timeout = call->arguments[3] != 0,
	};
	// After a stop, a wait with a timeout goes on under another number. So do sleeps and polls,
	// whose second argument is seldom that of a private futex.
	bool is_restarted = call->syscall == SYS_restart_syscall && futex_out->has_timeout &&
			    command == FUTEX_WAIT_BITSET && !futex_out->is_shared;
	return (call->syscall == SYS_futex || is_restarted) &&
	       (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
		futex_out->inherits_priority);
}

static bool read_mutex(struct target target, struct futex_wait futex, struct futex_lock *lock)
{
	enum { TYPE = 3, RECURSIVE = 1, ROBUST = 16, CEILING = 64, SHARED = 128, ELISION = 768 };
	enum { CONTENDED = 2, CEILING_SHIFT = 19 };
	struct {
		uint32_t word, count;
		int32_t owner;
		uint32_t users, kind, spins;
		uint64_t robust_list[2];
	} mutex;
	if (futex.address % 8 || !target_read(target, futex.address, &mutex, sizeof(mutex)) ||
	    mutex.kind & ~(uint32_t)(TYPE | ROBUST | CEILING | SHARED | ELISION))
		return false;
	bool is_robust = mutex.kind & ROBUST, is_held;
	if (is_robust) { // Its word is the owner's id.
		if (!(futex.value & FUTEX_WAITERS))
			return false;
		mutex.owner = (int32_t)(mutex.word & FUTEX_TID_MASK);
		is_held = mutex.count && mutex.robust_list[0] && mutex.robust_list[1];
	} else {
		uint32_t state = mutex.kind & CEILING ? (1U << CEILING_SHIFT) - 1 : UINT32_MAX;
		if ((futex.value & state) != CONTENDED || (mutex.word & state) > CONTENDED ||
		    mutex.robust_list[0] || mutex.robust_list[1] ||
		    futex.is_shared != !!(mutex.kind & SHARED))
			return false;
		bool counts = (mutex.kind & TYPE) == RECURSIVE || mutex.kind & CEILING;
		is_held = mutex.word & state && mutex.users && counts == (mutex.count != 0);
	}
	// Every robust mutex is marked as shared.
	*lock = (struct futex_lock){WAIT_MUTEX, futex.address, is_held ? mutex.owner : 0,
				    futex.is_shared};
	return true;
}

// Waiters sleep on one of two words in its second 8 bytes, or else on its first word.
static bool read_rwlock(struct target target, struct futex_wait futex, uint64_t address,
			struct futex_lock *lock)
{
	enum { WRITE_LOCKED = 3, READERS_WAIT = 4, IS_USED = 2, LAST_KIND = 2 };
	struct {
		uint32_t readers, writers, phase_futex, writers_futex;
		uint64_t padding;
		int32_t writer;
		uint32_t is_shared;
		uint64_t elision, more_padding;
		uint32_t kind;
	} rw;
	bool is_expected = futex.address == address ? futex.value & READERS_WAIT
						    : (futex.value | 1) == (IS_USED | 1);
	if (!is_expected || !target_read(target, address, &rw, sizeof(rw)) || rw.padding ||
	    rw.more_padding || rw.elision > UINT8_MAX || rw.kind > LAST_KIND || !rw.readers ||
	    rw.is_shared != futex.is_shared || (rw.phase_futex | rw.writers_futex) > (IS_USED | 1))
		return false;
	bool is_written = (rw.readers & WRITE_LOCKED) == WRITE_LOCKED;
	*lock = (struct futex_lock){WAIT_RWLOCK, address, is_written ? rw.writer : 0,
				    futex.is_shared};
	return true;
}

// A joiner waits for the kernel to clear the id in a thread's record, which points to itself.
static bool read_join(struct target target, struct futex_wait futex, struct futex_lock *lock)
{
	enum { TID_OFFSET = 720 };
	uint64_t record = futex.address - TID_OFFSET, head[3];
	if (!futex.is_shared || !futex.value || !target_read(target, record, head, sizeof(head)) ||
	    head[0] != record || head[2] != record)
		return false;
	*lock = (struct futex_lock){WAIT_JOIN, futex.address, (pid_t)futex.value};
	return true;
}

struct futex_lock futex_read_lock(struct target target, struct futex_wait futex, bool is_in_libc)
{
	// The waiters of a condition variable take turns between two words that lie side by side.
	uint64_t aligned = futex.address & ~UINT64_C(7);
	struct futex_lock lock = {WAIT_UNOWNED, aligned};
	uint32_t word;
	// Here the kernel itself lays down what the word means.
	if (futex.inherits_priority && target_read(target, futex.address, &word, sizeof(word)))
		return (struct futex_lock){WAIT_PI_FUTEX, futex.address,
					   (pid_t)(word & FUTEX_TID_MASK), futex.is_shared};
	if (is_in_libc && futex.value && !read_join(target, futex, &lock) &&
	    !read_mutex(target, futex, &lock) && !read_rwlock(target, futex, aligned - 8, &lock))
		read_rwlock(target, futex, aligned, &lock);
	return lock;
}
