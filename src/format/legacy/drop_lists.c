#include "format/legacy/drop_lists.h"

// pprof: which names are matched decides what every report of a legacy profile shows.
static const struct {
	const char *drop, *keep;
} lists[] = {
	[DROP_SIGNAL_HANDLERS] = {"ProfileData::Add|(ProfileData|CpuProfiler)::prof_handler"
				  "|__pthread_sighandler|__restore"},
	[DROP_ALLOCATORS] =
		{"(tc_)?((c|m|p?v|re)alloc|c?free|(posix_)?memalign)"
		 "|(do|__posix)_memalign|__libc_malloc"
		 "|malloc_zone_((c|m|v|re)alloc|memalign|free)"
		 "|tc_(new(array)?(_nothrow)?|delete(array)?)"
		 "|(::)?do_malloc(_no_errno|_pages)?|DoSampledAllocation|cpp_alloc"
		 "|(tcmalloc|BaseArena)::.*|MallocedMemBlock::MallocedMemBlock"
		 "|operator new(\\[\\])?|__builtin_(vec_)?(new|delete)"
		 "|(_M_|(__gnu_cxx::new_allocator|__malloc_alloc_template|simple_alloc)::)?"
		 "allocate"
		 "|runtime\\..*",
		 "runtime\\.(panic|reflectcall|call[0-9]*)"},
	[DROP_UNLOCKING] = {"(base::)?(RecordLock|SubmitMutex|SubmitSpinLock)ProfileData.*"
			    "|((base::)?Mutex::)?(AwaitCommon|Unlock|ReaderUnlock).*"
			    "|((base::)?MutexLock::)?~MutexLock.*"
			    "|(SpinLock::)?(Slow)?Unlock.*|(SpinLockHolder::)?~SpinLockHolder.*"},
};

void drop_list_apply(struct profile *profile, enum drop_list list)
{
	profile->drop_frames = profile_intern(profile, span_of(lists[list].drop));
	profile->keep_frames = profile_intern(profile, span_of(lists[list].keep));
}
