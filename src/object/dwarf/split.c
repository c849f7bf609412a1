#include "object/dwarf/split.h"

#include "base/path.h"

void split_files_deinit(struct split_files *files)
{
	vec_for_each (package, &files->packages)
		elf_file_close(package->file);
	vec_deinit(&files->packages);
}

const char *split_unit_name(Dwarf_Die *unit)
{
	const char *name = dwarf_entry_text(unit, DW_AT_dwo_name);
	return name ? name : dwarf_entry_text(unit, DW_AT_GNU_dwo_name);
}

void split_unit_close(struct split_unit *unit)
{
	elfutils.dwarf_end(unit->dwarf);
	elf_file_close(unit->own_file);
	*unit = (struct split_unit){0};
}

// The id tells the unit from that of another build.
static bool find_unit(struct elf_file *file, uint64_t wanted_id, struct split_unit *unit)
{
	elf_file_keep_split_sections(file);
	unit->dwarf = dwarf_entries_open(file, ".dwo");
	unit->range_lists = elf_file_section(file, ".debug_rnglists.dwo").bytes;
	uint8_t type;
	uint64_t id;
	for (Dwarf_CU *cu = NULL;
	     elfutils.dwarf_get_units(unit->dwarf, cu, &cu, NULL, &type, &unit->root, NULL) == 0;)
		if (type == DW_UT_split_compile &&
		    elfutils.dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
		    id == wanted_id)
			return true;
	split_unit_close(unit);
	return false;
}

static void open_packages(struct split_files *files)
{
	files->has_opened_packages = true;
	vec_for_each (path, files->package_paths) {
		struct elf_file *file = NULL;
		struct dwarf_package package;
		error_destroy(elf_file_open(*path, &file));
		if (file && dwarf_package_init(&package, file))
			vec_push(&files->packages, package);
		else
			elf_file_close(file);
	}
}

static char *path_from(const char *folder, const char *name)
{
	return name[0] == '/' ? memory_string(name) : memory_printf("%s/%s", folder, name);
}

// Beside the program, and where the compiler ran.
static void add_places(string_vec *places, const struct elf_file *debug, Dwarf_Die *skeleton)
{
	const char *name = split_unit_name(skeleton);
	AUTO_FREE char *beside = elf_file_real_folder(debug);
	AUTO_FREE char *compiled_in =
		path_from(beside, span_of(dwarf_entry_text(skeleton, DW_AT_comp_dir)).data);
	vec_push(places, path_from(beside, name));
	vec_push(places, path_from(compiled_in, name));
	vec_push(places, memory_printf("%s/%.*s", beside, SPAN_ARG(path_base(span_of(name)))));
}

bool split_unit_open(struct split_files *files, Dwarf_Die *skeleton, struct split_unit *unit)
{
	uint64_t id;
	if (elfutils.dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0)
		return false;
	if (!files->has_opened_packages)
		open_packages(files);
	vec_for_each (package, &files->packages)
		if (dwarf_package_select(package, id) && find_unit(package->file, id, unit))
			return true;

	CLEANUP(string_vec_deinit) string_vec places = {0};
	add_places(&places, files->debug, skeleton);
	vec_for_each (place, &places) {
		error_destroy(elf_file_open(*place, &unit->own_file));
		if (unit->own_file && find_unit(unit->own_file, id, unit))
			return true;
	}
	return false;
}
