#include "report/annotate/source_search.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "transform/trim_paths.h"

enum { MAX_SOURCE_BYTES = 256 << 20, MAX_PATH_BYTES = 4096 };

// `go env GOROOT` would say the same, but may first download a toolchain.
static char *find_goroot(void)
{
	if (span_of(getenv("GOROOT")).len)
		return memory_string(getenv("GOROOT"));
	struct span folders = span_of(getenv("PATH"));
	for (struct span folder; span_next_field(&folders, ':', &folder);) {
		AUTO_FREE char *link = memory_printf("%.*s/go", SPAN_ARG(folder));
		AUTO_FREE char *program = realpath(link, NULL);
		struct span root = span_of(program);
		if (span_strip_suffix(&root, "/bin/go"))
			return span_to_string(root);
	}
	return access("/usr/local/go/src", F_OK) == 0 ? memory_string("/usr/local/go") : NULL;
}

// A process in a container has its scripts there, and the same path may be another file here.
static char *find_root(struct span source)
{
	uint64_t pid;
	if (!span_strip_prefix(&source, "pid:") || !span_take_u64(&source, 10, &pid))
		return NULL;
	return memory_printf("/proc/%" PRIu64 "/root", pid);
}

void source_search_init(struct source_search *search, const char *source_path,
			const char *trim_path, struct span source)
{
	char *folders =
		span_of(source_path).len ? memory_string(source_path) : get_current_dir_name();
	bool is_told_where = span_of(source_path).len || span_of(trim_path).len;
	*search = (struct source_search){trim_path, folders ? folders : memory_string("."),
					 find_goroot(), is_told_where ? NULL : find_root(source)};
}

void source_search_deinit(struct source_search *search)
{
	free(search->source_path);
	free(search->goroot);
	free(search->root);
}

void source_file_deinit(struct source_file *file)
{
	free(file->path);
	free(file->problem);
	free(file->misfit);
	blob_deinit(&file->content);
	vec_deinit(&file->lines);
}

// Files in /proc and /sys pass for regular and empty, and reading some of them never ends.
static struct error *read_text(const char *path, struct blob *content)
{
	CLEANUP(file_closep) int fd = -1;
	TRY(file_open_regular(path, &fd));
	struct stat status;
	if (fstat(fd, &status) != 0 || status.st_size == 0)
		return NULL;
	if (status.st_size > MAX_SOURCE_BYTES)
		return error_new("it is too large for a source file");
	return blob_read_fd(content, fd, MAX_SOURCE_BYTES);
}

static char *join(struct span folder, struct span name)
{
	AUTO_FREE char *joined = memory_printf("%.*s%s%.*s", SPAN_ARG(folder),
					       folder.len ? "/" : "", SPAN_ARG(name));
	struct buffer clean = {0};
	path_clean(&clean, span_of(joined));
	return buffer_take_string(&clean);
}

static bool try_in(struct source_file *file, struct span folder, struct span name)
{
	AUTO_FREE char *path = join(folder, name);
	CLEANUP(error_destroyp) struct error *err = read_text(path, &file->content);
	if (!err)
		file->path = TAKE(path);
	return !err;
}

typedef bool attempt_fn(struct source_file *file, struct span folder, struct span name);

// Tries each folder of -source_path, each followed by all that lie above it.
static bool try_upwards(struct source_file *file, const struct source_search *search,
			struct span name, attempt_fn *attempt)
{
	struct span folders = span_of(search->source_path);
	for (struct span folder; span_next_field(&folders, ':', &folder);)
		for (struct span below = {0}; !below.data || !span_equal(below, folder);) {
			if (attempt(file, folder, name))
				return true;
			below = folder;
			folder = path_folder(folder);
		}
	return false;
}

// pprof: the name is trimmed a second time, and the words of the problem are its own.
static bool find_as_named(struct source_file *file, const struct source_search *search,
			  struct span shown)
{
	struct span name = trim_paths_apply(shown, search->trim_path, search->source_path);
	if (!span_starts_with(name, "/")) {
		if (!try_upwards(file, search, name, try_in))
			file->problem = memory_printf("could not find file %.*s on path %s",
						      SPAN_ARG(name), search->source_path);
		return file->path;
	}
	AUTO_FREE char *path = span_to_string(name);
	CLEANUP(error_destroyp) struct error *err = read_text(path, &file->content);
	if (!err) {
		file->path = TAKE(path);
		return true;
	}
	const char *cause = access(path, R_OK) != 0 ? strerror(errno) : error_message(err);
	file->problem = memory_printf("open %s: %c%s", path, cause[0] | 0x20, cause + 1);
	return false;
}

static bool find_in_root(struct source_file *file, const struct source_search *search,
			 struct span name)
{
	if (!search->root || !try_in(file, span_of(search->root), name))
		return false;
	free(file->path);
	file->path = span_to_string(name);
	return true;
}

// With -trimpath, the files of the main module are named MODULE/PATH.
static bool try_in_module(struct source_file *file, struct span folder, struct span name)
{
	AUTO_FREE char *path = join(folder, SPAN("go.mod"));
	CLEANUP(blob_deinit) struct blob content = {0};
	error_destroy(read_text(path, &content));
	struct span rest = content.bytes;
	for (struct span line, word; span_next_line(&rest, &line);) {
		if (!span_next_word(&line, &word) || !span_is(word, "module") ||
		    !span_next_word(&line, &word))
			continue;
		AUTO_FREE char *prefix = memory_printf("%.*s/", SPAN_ARG(word));
		return span_strip_prefix(&name, prefix) && try_in(file, folder, name);
	}
	return false;
}

// The cache writes each capital of a module's name and version as "!" and the small letter.
static char *name_in_module_cache(struct span name)
{
	struct span before, cached;
	if (span_cut(name, "/pkg/mod/", &before, &cached))
		return span_to_string(cached);
	struct buffer escaped = {0};
	bool is_in_version = false, is_past_module = false;
	for (size_t i = 0; i < name.len; i++) {
		char c = name.data[i];
		is_in_version |= c == '@';
		is_past_module |= is_in_version && c == '/';
		bool escapes = !is_past_module && c >= 'A' && c <= 'Z';
		buffer_add_string(&escaped, escapes ? "!" : "");
		buffer_add_char(&escaped, (char)(escapes ? c | 0x20 : c));
	}
	return buffer_take_string(&escaped);
}

static char *find_module_cache(void)
{
	struct span gopath = span_of(getenv("GOPATH")), first;
	if (span_of(getenv("GOMODCACHE")).len)
		return memory_string(getenv("GOMODCACHE"));
	if (span_next_field(&gopath, ':', &first))
		return join(first, SPAN("pkg/mod"));
	return join(span_of(getenv("HOME")), SPAN("go/pkg/mod"));
}

// A dependency's file is named MODULE@VERSION/PATH.
static bool find_in_dependencies(struct source_file *file, const struct source_search *search,
				 struct span name)
{
	struct span module, rest;
	if (!span_cut(name, "@v", &module, &rest))
		return false;
	AUTO_FREE char *cache = find_module_cache(), *cached = name_in_module_cache(name);
	AUTO_FREE char *vendored =
		memory_printf("vendor/%.*s%.*s", SPAN_ARG(module),
			      SPAN_ARG(span_skip(rest, span_find_char(rest, '/'))));
	return try_in(file, span_of(cache), span_of(cached)) ||
	       try_upwards(file, search, span_of(vendored), try_in);
}

static bool find_in_goroot(struct source_file *file, const struct source_search *search,
			   struct span name)
{
	if (!search->goroot || !(span_ends_with(name, ".go") || span_ends_with(name, ".s")))
		return false;
	file->trust = SOURCE_GOROOT;
	AUTO_FREE char *sources = join(span_of(search->goroot), SPAN("src"));
	struct span before;
	do {
		if (!span_starts_with(name, "/") && try_in(file, span_of(sources), name))
			return true;
	} while (span_cut(name, "/src/", &before, &name));
	return false;
}

// The longest end of the name wins. A bare file name counts only in the folders that were given.
static bool find_by_suffix(struct source_file *file, const struct source_search *search,
			   struct span name)
{
	file->trust = SOURCE_SUFFIX;
	struct span element;
	while (span_next_field(&name, '/', &element) && span_contains(name, "/"))
		if (try_upwards(file, search, name, try_in))
			return true;
	struct span folders = span_of(search->source_path);
	for (struct span folder; name.len && span_next_field(&folders, ':', &folder);)
		if (try_in(file, folder, name))
			return true;
	return false;
}

struct span source_go_release(struct span path)
{
	struct span rest = path, before;
	while (span_cut(rest, "/src/", &before, &rest)) {
		struct span sources = span_head(path, path.len - rest.len);
		AUTO_FREE char *landmark = join(sources, SPAN("runtime/proc.go"));
		if (access(landmark, F_OK) == 0)
			return sources;
	}
	return SPAN("");
}

void source_file_init(struct source_file *file, const struct source_search *search,
		      struct span shown, struct span recorded)
{
	*file = (struct source_file){0};
	recorded = span_head(recorded, MAX_PATH_BYTES);
	bool is_absolute = span_starts_with(recorded, "/");
	// /usr/local/go is on most machines, whichever release it holds.
	bool prefers_goroot = span_of(getenv("GOROOT")).len && source_go_release(recorded).len;
	if ((prefers_goroot && find_in_goroot(file, search, recorded)) ||
	    (is_absolute && find_in_root(file, search, recorded)) ||
	    find_as_named(file, search, shown) ||
	    (is_absolute ? try_in(file, SPAN(""), recorded)
			 : try_upwards(file, search, recorded, try_in_module)) ||
	    find_in_dependencies(file, search, recorded) ||
	    find_in_goroot(file, search, recorded) || find_by_suffix(file, search, recorded)) {
		struct span rest = file->content.bytes;
		for (struct span line; span_next_line(&rest, &line);)
			vec_push(&file->lines, line);
	}
}
