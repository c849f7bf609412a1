#include "symbolize/kernel.h"

#include <strings.h>

#include "base/clock.h"
#include "base/file.h"
#include "object/elf/symbol_table.h"
#include "object/loaded_code.h"

// The list has no sizes, and there are wide gaps between modules.
enum { MAX_FUNCTION_SIZE = 256 << 10 };

static struct error *require_running_kernel(const char *build_id)
{
	if (!build_id[0])
		return error_new("the profile has no build id for the kernel");
	AUTO_FREE char *running = NULL;
	TRY(loaded_code_kernel_build_id(&running));
	if (strcasecmp(running, build_id) == 0)
		return NULL;
	return error_new("build id mismatch: the profile has %s, the running kernel has %s",
			 build_id, running[0] ? running : "none");
}

struct kernel_symbols {
	symbol_vec table; // What is not code is named "", and only ends the function before it.
	uint64_t anchor;  // The address of the symbol that the mapping starts at, if it names one.
	uint64_t text_end;
};

// Lines are "ADDRESS TYPE NAME [MODULE]".
static void add_line(struct kernel_symbols *symbols, struct span line, struct span anchor,
		     struct arena *names)
{
	uint64_t address;
	struct span type, name;
	if (!span_take_u64(&line, 16, &address) || !address || !span_next_word(&line, &type) ||
	    !span_next_word(&line, &name))
		return;
	if (span_equal(name, anchor))
		symbols->anchor = address;
	if (span_is(name, "_etext"))
		symbols->text_end = address;
	bool is_code = strchr("tTwW", type.data[0]) && !span_is(name, "_etext") &&
		       !span_is(name, "_einittext");
	uint32_t rank = 1 + (type.data[0] == 'T') + 2 * (name.data[0] != '_');
	vec_push(&symbols->table, (struct symbol){
					  .address = address,
					  .size = MAX_FUNCTION_SIZE,
					  .name = is_code ? arena_copy(names, name).data : "",
					  .rank = is_code ? rank : 0,
					  .size_is_limit = true,
				  });
}

static struct error *read_symbols(struct kernel_symbols *symbols, struct span anchor,
				  struct arena *names)
{
	CLEANUP(blob_deinit) struct blob file = {0};
	TRY(error_wrap(blob_read_regular(&file, "/proc/kallsyms"), "/proc/kallsyms"));
	for (struct span rest = file.bytes, line; span_next_line(&rest, &line);)
		add_line(symbols, line, anchor, names);
	if (!symbols->table.len)
		return error_new("/proc/kallsyms hides its addresses from this user");
	symbol_table_finish(&symbols->table);
	return NULL;
}

static void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
	vec_deinit(&symbols->table);
}

struct error *kernel_find_frames(const struct profile *profile, const struct mapping *mapping,
				 const uint64_t *addresses, size_t count, struct frame_list *list)
{
	TRY(require_running_kernel(profile_string(profile, mapping->build_id)));
	frame_list_init(list, count);
	struct span anchor =
		span_skip(profile_text(profile, mapping->file), strlen(KERNEL_MAPPING));
	CLEANUP(kernel_symbols_deinit) struct kernel_symbols symbols = {0};
	TRY(read_symbols(&symbols, anchor, &list->strings));

	// Each boot puts the kernel somewhere else, and its modules somewhere else again.
	uint64_t shift = symbols.anchor ? mapping->start - symbols.anchor : 0;
	int64_t boot_time = clock_wall() - clock_read(CLOCK_BOOTTIME);
	bool is_other_boot = shift || (profile->time_nanos && profile->time_nanos < boot_time);
	if (is_other_boot && !symbols.anchor)
		return error_new("the profile is older than the last boot, which moved the kernel");

	for (size_t i = 0; i < count; i++) {
		uint64_t address = addresses[i] - shift;
		const struct symbol *symbol = symbol_table_find(&symbols.table, address);
		bool is_in_image = address >= symbols.anchor && address < symbols.text_end;
		if (symbol && symbol->name[0] && (is_in_image || !is_other_boot))
			frame_list_add_name(list, i, symbol->name);
	}
	return NULL;
}
