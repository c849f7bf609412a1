#include "analysis/frame_origin.h"

// Each list is of words separated by blanks.

static const char runtime_prefixes[] =
	"runtime. runtime/ internal/ sync.runtime_ syscall. __ _dl_ _IO_ _int_ futex_ entry_SYSCALL "
	"do_syscall jdk.internal. sun.misc. [ ?? <unknown>";

static const char runtime_names[] = "panic _start start_thread clone clone3 syscall ####";

static const char library_prefixes[] =
	"std:: core:: alloc:: <std:: <core:: <alloc:: pthread_ sem_ epoll_ java. javax. jdk. sun. "
	"kotlin. scala. _Py Py";

static const char library_names[] =
	"accept accept4 clock_nanosleep close connect fdatasync flock free fsync ioctl malloc nanosleep "
	"open pause poll ppoll pread pread64 pselect pwrite pwrite64 read readv recv recvfrom recvmsg "
	"select send sendmsg sendto sigsuspend sigtimedwait sigwait sleep usleep wait4 waitpid write "
	"writev raise abort clock_gettime gettimeofday sched_yield";

static const char go_packages[] =
	"archive bufio bytes cmp compress container context crypto database debug embed encoding errors "
	"expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect "
	"regexp slices sort strconv strings sync testing text time unicode unique vendor weak";

static const char library_folders[] =
	"/usr/include/ /sysdeps/ /nptl/ /csu/ /libstdc++ /include/c++/ /rustc/ /lib/python node: _testmain.go";

// Distributions record glibc's files relative to the top of its tree.
static const char libc_paths[] =
	"sysdeps/ nptl/ csu/ libio/ stdio-common/ resolv/ nss/ dlfcn/ malloc/malloc.c malloc/arena.c "
	"elf/dl- stdlib/abort.c stdlib/exit.c stdlib/msort.c assert/assert.c";

static bool any_word(const char *list, bool (*test)(struct span text, struct span word),
		     struct span text)
{
	struct span rest = span_of(list);
	for (struct span word; span_next_word(&rest, &word);)
		if (test(text, word))
			return true;
	return false;
}

static bool starts_with(struct span text, struct span word)
{
	return span_equal(span_head(text, word.len), word);
}

static bool contains(struct span text, struct span word)
{
	return span_find(text, word) != NOT_FOUND;
}

// As in "net/http.(*conn).serve". A host, as in "go.etcd.io/etcd", has its dot before a slash.
static bool is_in_go_library(struct span name, struct span file)
{
	if (file.len && !span_ends_with(file, ".go") && !span_ends_with(file, ".s"))
		return false;
	struct span package =
		span_head(name, MIN(span_find_char(name, '('), span_find_char(name, '[')));
	size_t dot = span_find_char(package, '.'), slash = span_find_char(package, '/');
	return dot != NOT_FOUND && (slash == NOT_FOUND || slash < dot) &&
	       any_word(go_packages, span_equal, span_head(name, MIN(dot, slash)));
}

enum frame_origin frame_origin_guess(struct span name, struct span file)
{
	bool is_python = span_ends_with(file, ".py");
	if (!is_python) {
		struct span bare =
			span_head(name, span_find_char(name, '@')); // As in read@GLIBC_2.2.5.
		// Go's runtime has routines without a package, such as aeshashbody.
		bool is_go_routine = span_ends_with(file, ".s") && span_contains(file, "runtime/");
		if (name.len == 0 || is_go_routine ||
		    any_word(runtime_prefixes, starts_with, name) ||
		    any_word(runtime_names, span_equal, bare))
			return ORIGIN_RUNTIME;
		if (any_word(library_prefixes, starts_with, name) ||
		    any_word(library_names, span_equal, bare) || is_in_go_library(name, file))
			return ORIGIN_STANDARD_LIBRARY;
	}
	span_strip_prefix(&file, "./");
	if (!is_python && !span_ends_with(file, ".go") && any_word(libc_paths, starts_with, file))
		return ORIGIN_STANDARD_LIBRARY;
	bool is_installed_package = is_python && span_contains(file, "-packages/");
	return !is_installed_package && any_word(library_folders, contains, file)
		       ? ORIGIN_STANDARD_LIBRARY
		       : ORIGIN_PROGRAM;
}
