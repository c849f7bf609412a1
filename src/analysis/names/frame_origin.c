#include "analysis/names/frame_origin.h"

#include "base/path.h"

static const char *const library_folders[] = {
	"/usr/include/", "/libstdc++", "/include/c++/", "/rustc/",
	"/lib/python",	 "node:",      "_testmain.go",
};

// The other lists are of words separated by blanks.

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

// Distributions record glibc's files relative to the top of its tree.
static const char libc_paths[] =
	"sysdeps/ nptl/ csu/ libio/ stdio-common/ resolv/ nss/ dlfcn/ malloc/malloc.c malloc/arena.c "
	"elf/dl- stdlib/abort.c stdlib/exit.c stdlib/msort.c assert/assert.c";

// Whether the text starts with a word of the list that has at least `least` bytes.
static bool has_start(struct span text, const char *list, size_t least)
{
	if (text.len == 0 || text.data[0] == '\0')
		return false;
	for (const char *at = list; (at = strchr(at, text.data[0])); at++) {
		if (at != list && at[-1] != ' ')
			continue;
		struct span word = {at, (size_t)(strchrnul(at, ' ') - at)};
		if (word.len >= least && span_equal(span_head(text, word.len), word))
			return true;
	}
	return false;
}

static bool starts_with_any(struct span text, const char *list)
{
	return has_start(text, list, 1);
}

static bool is_any(struct span text, const char *list)
{
	return has_start(text, list, text.len);
}

static bool is_in_library_folder(struct span file)
{
	for (size_t i = 0; i < ARRAY_LEN(library_folders); i++)
		if (span_contains(file, library_folders[i]))
			return true;
	return false;
}

static bool is_in_libc(struct span file)
{
	span_strip_prefix(&file, "./");
	return !span_ends_with(file, ".go") &&
	       (starts_with_any(file, libc_paths) || span_contains(file, "/sysdeps/") ||
		span_contains(file, "/nptl/") || span_contains(file, "/csu/"));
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
	       is_any(span_head(name, MIN(dot, slash)), go_packages);
}

enum frame_origin frame_origin_guess(struct span name, struct span file)
{
	bool is_python = span_ends_with(file, ".py");
	if (!is_python) {
		struct span bare =
			span_head(name, span_find_char(name, '@')); // As in read@GLIBC_2.2.5.
		// Go's runtime has routines without a package, such as aeshashbody.
		bool is_go_routine = span_ends_with(file, ".s") && span_contains(file, "runtime/");
		if (name.len == 0 || is_go_routine || starts_with_any(name, runtime_prefixes) ||
		    is_any(bare, runtime_names))
			return ORIGIN_RUNTIME;
		if (starts_with_any(name, library_prefixes) || is_any(bare, library_names) ||
		    is_in_go_library(name, file))
			return ORIGIN_STANDARD_LIBRARY;
		if (is_in_libc(file)) // The names that programs call were told above.
			return ORIGIN_RUNTIME;
	}
	bool is_installed_package = is_python && span_contains(file, "-packages/");
	return !is_installed_package && is_in_library_folder(file) ? ORIGIN_STANDARD_LIBRARY
								   : ORIGIN_PROGRAM;
}

// A stripped program is still the place to look. Of a library that cannot be told.
enum frame_origin frame_origin_of_nameless(struct span binary)
{
	struct span name = path_base(binary);
	return binary.len && !span_starts_with(name, "[") && !span_starts_with(binary, "//") &&
			       !span_contains(name, ".so")
		       ? ORIGIN_PROGRAM
		       : ORIGIN_RUNTIME;
}

bool frame_origin_is_script(struct span file)
{
	size_t dot = span_find_last_char(file, '.');
	return dot != NOT_FOUND &&
	       is_any(span_skip(file, dot + 1), "py java kt scala js cjs mjs ts");
}
