#include "object/find/locate.h"

#include <unistd.h>

#include "base/cursor.h"
#include "base/path.h"
#include "codec/section_packing.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define DELETED " (deleted)"

// The request, taken apart. Nothing is NULL.
struct wanted {
	const char *local_path, *build_id;
	char *path, *folder,
		*name; // The path is without DELETED. All are "" for an unnamed mapping.
	char *root; // What the local path puts before the files of another mount namespace, or "".
	bool is_deleted;
	string_vec search_path;
};

static void list_search_path(string_vec *folders)
{
	struct span list = span_of(getenv("PPROF_BINARY_PATH"));
	AUTO_FREE char *usual = memory_printf("%s/pprof/binaries", span_of(getenv("HOME")).data);
	if (!list.len)
		list = span_of(usual);
	for (struct span entry; span_next_field(&list, ':', &entry);) {
		AUTO_FREE char *folder = span_to_string(entry.len ? entry : SPAN("."));
		if (access(folder, F_OK) == 0)
			vec_push(folders, TAKE(folder));
	}
}

bool locate_has_search_path(void)
{
	CLEANUP(string_vec_deinit) string_vec folders = {0};
	list_search_path(&folders);
	return folders.len > 0;
}

static char *find_root(struct span local_path, const char *path)
{
	struct span process, rest = local_path;
	if (path[0] == '/' && span_strip_suffix(&local_path, path))
		return span_to_string(local_path);
	if (span_strip_prefix(&rest, "/proc/") && span_next_field(&rest, '/', &process))
		return memory_printf("/proc/%.*s/root", SPAN_ARG(process));
	return memory_string("");
}

static struct wanted read_request(const struct binary_request *request)
{
	struct span path = span_of(request->path);
	struct wanted wanted = {
		.local_path = span_of(request->local_path).data,
		.build_id = span_of(request->build_id).data,
		.is_deleted = span_strip_suffix(&path, DELETED),
	};
	wanted.path = span_to_string(path);
	wanted.folder = span_to_string(path.len ? path_folder(path) : path);
	wanted.name = span_to_string(path.len ? path_base(path) : path);
	wanted.root = find_root(span_of(wanted.local_path), wanted.path);
	list_search_path(&wanted.search_path);
	return wanted;
}

static void wanted_deinit(struct wanted *wanted)
{
	free(wanted->path);
	free(wanted->folder);
	free(wanted->name);
	free(wanted->root);
	string_vec_deinit(&wanted->search_path);
}

#define ADD_PLACE(places, ...) vec_push(places, memory_printf(__VA_ARGS__))

static bool can_name_file(const char *build_id)
{
	return strlen(build_id) > 2 && !strchr(build_id, '/');
}

// pprof's places, in its order, and one more.
static void add_search_places(string_vec *places, const struct wanted *wanted, const char *id)
{
	vec_for_each (entry, &wanted->search_path) {
		const char *top = *entry, *path = wanted->path, *name = wanted->name;
		if (can_name_file(id)) {
			AUTO_FREE char *folder = memory_printf("%s/%s", top, id);
			if (name[0])
				ADD_PLACE(places, "%s/%s", folder, name);
			error_destroy(file_list_folder(folder, places));
			ADD_PLACE(places, "%s/%s/%s", top, path, id);
			ADD_PLACE(places, "%s/%.2s/%s.debug", top, id, id + 2);
			ADD_PLACE(places, "%s/.build-id/%.2s/%s.debug", top, id, id + 2);
		}
		if (!name[0])
			continue;
		ADD_PLACE(places, "%s/%s", top, name);
		ADD_PLACE(places, "%s/%s", top, path);
		ADD_PLACE(places, "%s/%s.debug", top, path);
		ADD_PLACE(places, "%s/%s/.debug/%s.debug", top, wanted->folder, name);
		ADD_PLACE(places, "%s" DEBUG_FOLDER "/%s.debug", top, path);
		ADD_PLACE(places, "%s/%s.debug", top, name);
	}
}

// Where a system keeps debug files: under our root, the process's, or one that was copied here.
static void add_system_places(string_vec *places, const struct wanted *wanted, const char *relative)
{
	if (wanted->root[0])
		ADD_PLACE(places, "%s" DEBUG_FOLDER "/%s", wanted->root, relative);
	vec_for_each (top, &wanted->search_path)
		ADD_PLACE(places, "%s" DEBUG_FOLDER "/%s", *top, relative);
	ADD_PLACE(places, DEBUG_FOLDER "/%s", relative);
}

static void add_build_id_places(string_vec *places, const struct wanted *wanted, const char *id)
{
	if (!can_name_file(id))
		return;
	AUTO_FREE char *relative = memory_printf(".build-id/%.2s/%s.debug", id, id + 2);
	add_system_places(places, wanted, relative);
	const char *home = getenv("HOME");
	if (home) // perf record keeps a copy of each file that it met.
		ADD_PLACE(places, "%s/.debug/.build-id/%.2s/%s/elf", home, id, id + 2);
}

static struct error *check_build(struct elf_file *file, const char *build_id)
{
	if (!build_id[0] || elf_file_has_build_id(file, build_id))
		return NULL;
	return error_new("build id mismatch: the profile has %s, the file has %s", build_id,
			 file->build_id[0] ? file->build_id : "none");
}

static struct error *open_build(const char *path, const char *build_id, struct elf_file **file_out)
{
	CLEANUP(elf_file_closep) struct elf_file *file = NULL;
	TRY(strcmp(path, "[vdso]") == 0 ? elf_file_open_vdso(&file) : elf_file_open(path, &file));
	TRY(check_build(file, build_id));
	*file_out = TAKE(file);
	return NULL;
}

struct search {
	const struct wanted *wanted;
	struct elf_file *best;
	struct error *failure; // Of the first file that is there, but of no use.
};

static void search_deinit(struct search *search)
{
	elf_file_close(search->best);
	error_destroy(search->failure);
}

static bool has_found_code(const struct search *search)
{
	return search->best && search->best->has_code;
}

// Returns why the place is of no use, or NULL.
static struct error *try_place(struct search *search, const char *path)
{
	CLEANUP(elf_file_closep) struct elf_file *file = NULL;
	if (has_found_code(search))
		return NULL;
	TRY(open_build(path, search->wanted->build_id, &file));
	if (!search->best || file->has_code) {
		elf_file_close(search->best);
		search->best = TAKE(file);
	}
	return NULL;
}

static void try_places(struct search *search, const string_vec *places)
{
	CLEANUP(buffer_deinit) struct buffer clean = {0};
	vec_for_each (place, places) {
		if (has_found_code(search) || access(*place, F_OK) != 0)
			continue;
		path_clean(&clean, span_of(*place));
		const char *path = buffer_string(&clean);
		struct error *err = error_wrap(try_place(search, path), "%s", path);
		if (search->failure)
			error_destroy(err);
		else
			search->failure = err;
	}
}

static struct error *try_own_path(struct search *search)
{
	const struct wanted *wanted = search->wanted;
	if (!wanted->path[0])
		return error_new("the profile does not say which file this is");
	// Without a build id, nothing shows that what is at the path now is what was there.
	if (!wanted->build_id[0] && wanted->is_deleted)
		return error_new("the file was deleted while the program ran");
	if (!wanted->build_id[0] && wanted->path[0] == '[')
		return error_new("the profile has no build id for it");
	if (!wanted->build_id[0] && wanted->local_path[0])
		return NULL;
	return try_place(search, wanted->path);
}

// Tries the places that come before the mapping's own path. The error is the local path's.
static struct error *try_given_places(struct search *search)
{
	const struct wanted *wanted = search->wanted;
	struct error *err = wanted->local_path[0] ? try_place(search, wanted->local_path) : NULL;
	CLEANUP(string_vec_deinit) string_vec places = {0};
	add_search_places(&places, wanted, wanted->build_id);
	try_places(search, &places);
	return err;
}

// For names, a debug file alone is enough.
static void download(struct search *search, const struct binary_request *request)
{
	const char *id = search->wanted->build_id;
	if (!search->best && !request->needs_code)
		search->best = debuginfod_fetch(request->servers, DEBUGINFOD_DEBUG_FILE, id);
	if (request->needs_code ? has_found_code(search) : search->best != NULL)
		return;
	struct elf_file *program = debuginfod_fetch(request->servers, DEBUGINFOD_EXECUTABLE, id);
	if (program) {
		elf_file_close(search->best);
		search->best = program;
	}
}

struct error *locate_binary(const struct binary_request *request, struct elf_file **file_out)
{
	CLEANUP(wanted_deinit) struct wanted wanted = read_request(request);
	CLEANUP(search_deinit) struct search search = {.wanted = &wanted};
	CLEANUP(error_destroyp) struct error *local_failure = try_given_places(&search);
	CLEANUP(error_destroyp) struct error *own_failure = try_own_path(&search);
	CLEANUP(string_vec_deinit) string_vec places = {0};
	add_build_id_places(&places, &wanted, wanted.build_id);
	try_places(&search, &places);
	download(&search, request);
	if (search.best) {
		*file_out = TAKE(search.best);
		return NULL;
	}
	const char *cause = error_message(local_failure ? local_failure : own_failure);
	return search.failure ? error_new("%s; and %s", cause, error_message(search.failure))
			      : error_new("%s", cause);
}

char *locate_in_search_path(const struct binary_request *request)
{
	CLEANUP(wanted_deinit) struct wanted wanted = read_request(request);
	CLEANUP(search_deinit) struct search search = {.wanted = &wanted};
	error_destroy(try_given_places(&search));
	if (!search.best || strcmp(search.best->path, wanted.local_path) == 0)
		return NULL;
	AUTO_FREE char *found = memory_string(search.best->path);
	bool is_debug_file = !search.best->has_code;
	error_destroy(try_own_path(&search));
	return is_debug_file && has_found_code(&search) ? NULL : TAKE(found);
}

// .gnu_debuglink: the name of the debug file, and its checksum.
struct debug_link {
	const char *name; // Or NULL.
	uint32_t crc;
};

static struct debug_link read_debug_link(struct elf_file *binary)
{
	struct span bytes = elf_file_section(binary, ".gnu_debuglink").bytes;
	struct cursor end = cursor_over(span_skip(bytes, bytes.len - MIN(bytes.len, 4)));
	return (struct debug_link){
		elf_string_at(bytes, 0),
		(uint32_t)elf_read_number(&end, 4, elf_file_is_big_endian(binary))};
}

// gdb's places.
static void add_link_places(string_vec *places, const struct wanted *wanted,
			    const struct elf_file *binary, const char *name)
{
	AUTO_FREE char *found_in = elf_file_real_folder(binary);
	AUTO_FREE char *mapped_from = memory_printf("%s%s", wanted->root, wanted->folder);
	const char *const folders[] = {found_in, mapped_from};
	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		ADD_PLACE(places, "%s/%s", folders[i], name);
		ADD_PLACE(places, "%s/.debug/%s", folders[i], name);
		AUTO_FREE char *relative =
			memory_printf("%s/%s", i ? wanted->folder : found_in, name);
		add_system_places(places, wanted, relative);
	}
	vec_for_each (top, &wanted->search_path)
		ADD_PLACE(places, "%s/%s", *top, name);
}

static bool has_same_segments(const struct elf_file *a, const struct elf_file *b)
{
	bool same = a->segments.len == b->segments.len;
	for (size_t i = 0; same && i < a->segments.len; i++)
		same = a->segments.items[i].p_vaddr == b->segments.items[i].p_vaddr &&
		       a->segments.items[i].p_memsz == b->segments.items[i].p_memsz;
	return same;
}

static bool belongs_to(const struct elf_file *debug, const struct elf_file *binary,
		       struct debug_link link)
{
	if (binary->build_id[0] || debug->build_id[0])
		return strcmp(binary->build_id, debug->build_id) == 0;
	return link.name ? crc32_of(debug->image) == link.crc : has_same_segments(debug, binary);
}

struct elf_file *locate_debug_file(const struct binary_request *request, struct elf_file *binary)
{
	CLEANUP(wanted_deinit) struct wanted wanted = read_request(request);
	CLEANUP(string_vec_deinit) string_vec places = {0};
	struct debug_link link = read_debug_link(binary);
	add_search_places(&places, &wanted, binary->build_id);
	if (link.name)
		add_link_places(&places, &wanted, binary, link.name);
	if (binary->build_id[0])
		ADD_PLACE(&places, "%s.debug", binary->path);
	add_build_id_places(&places, &wanted, binary->build_id);
	if (binary->build_id[0])
		ADD_PLACE(&places, "%s", wanted.path); // A stripped copy may have been found first.

	CLEANUP(elf_file_closep) struct elf_file *symbols_only = NULL;
	vec_for_each (place, &places) {
		CLEANUP(elf_file_closep) struct elf_file *file = NULL;
		error_destroy(elf_file_open(*place, &file));
		if (!file || !belongs_to(file, binary, link))
			continue;
		if (elf_file_has_section(file, ".debug_info"))
			return TAKE(file);
		if (!symbols_only && elf_file_has_section(file, ".symtab") &&
		    !elf_file_has_section(binary, ".symtab"))
			symbols_only = TAKE(file);
	}
	struct elf_file *downloaded =
		debuginfod_fetch(request->servers, DEBUGINFOD_DEBUG_FILE, binary->build_id);
	return downloaded ? downloaded : TAKE(symbols_only);
}

// How a debug file names the file of dwz. That one says the same of itself, under DWARF 5.
struct shared_link {
	const char *name; // Or NULL.
	struct span id;
};

static struct shared_link read_shared_link(struct elf_file *file)
{
	struct span bytes = elf_file_section(file, ".gnu_debugaltlink").bytes;
	const char *name = elf_string_at(bytes, 0);
	if (name)
		return (struct shared_link){name, span_skip(bytes, strlen(name) + 1)};
	// A version and a flag come first, and the id has its length before it.
	bytes = span_skip(elf_file_section(file, ".debug_sup").bytes, 3);
	name = elf_string_at(bytes, 0);
	struct cursor rest = cursor_over(span_skip(bytes, span_of(name).len + 1));
	return (struct shared_link){name, cursor_take(&rest, cursor_varint(&rest))};
}

static bool is_shared_file(struct elf_file *file, const char *id)
{
	struct shared_link own = read_shared_link(file);
	AUTO_FREE char *own_id = elf_build_id_text(own.id);
	return own.name ? !own.name[0] && strcmp(own_id, id) == 0 : elf_file_has_build_id(file, id);
}

struct elf_file *locate_shared_dwarf(const struct binary_request *request, struct elf_file *debug,
				     const char **name_out)
{
	struct shared_link link = read_shared_link(debug);
	const char *name = *name_out = link.name;
	if (!name)
		return NULL;
	AUTO_FREE char *id = elf_build_id_text(link.id);
	AUTO_FREE char *folder = elf_file_real_folder(debug);
	CLEANUP(wanted_deinit) struct wanted wanted = read_request(request);
	CLEANUP(string_vec_deinit) string_vec places = {0};
	ADD_PLACE(&places, "%s/%s", name[0] == '/' ? wanted.root : folder, name);
	ADD_PLACE(&places, "%s/%.*s", folder, SPAN_ARG(path_base(span_of(name))));
	struct span relative = span_of(name);
	if (span_strip_prefix(&relative, DEBUG_FOLDER "/"))
		add_system_places(&places, &wanted, relative.data);
	add_search_places(&places, &wanted, id);
	add_build_id_places(&places, &wanted, id);
	vec_for_each (place, &places) {
		CLEANUP(elf_file_closep) struct elf_file *file = NULL;
		error_destroy(elf_file_open(*place, &file));
		if (file && is_shared_file(file, id))
			return TAKE(file);
	}
	return debuginfod_fetch(request->servers, DEBUGINFOD_DEBUG_FILE, id);
}

void locate_list_packages(const struct binary_request *request, const struct elf_file *binary,
			  const struct elf_file *debug, string_vec *places)
{
	CLEANUP(wanted_deinit) struct wanted wanted = read_request(request);
	AUTO_FREE char *name = memory_printf("%s.dwp", wanted.name);
	add_link_places(places, &wanted, binary, name);
	// Either file may have been renamed, and the package with it.
	const struct elf_file *const files[] = {binary, debug};
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		struct span path = span_of(files[i]->path);
		ADD_PLACE(places, "%s.dwp", path.data);
		if (span_strip_suffix(&path, ".debug"))
			ADD_PLACE(places, "%.*s.dwp", SPAN_ARG(path));
	}
}
