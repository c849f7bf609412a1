#include "driver/viewer.h"

#include <errno.h>

#include "base/file.h"
#include "base/process.h"

// The command may have arguments, separated by blanks.
static struct error *start(const char *command, const char *target, bool *is_installed_out)
{
	CLEANUP(string_vec_deinit) string_vec argv = {0};
	struct span rest = span_of(command);
	for (struct span word; span_next_word(&rest, &word);)
		vec_push(&argv, span_to_string(word));
	*is_installed_out = argv.len && process_is_installed(argv.items[0]);
	if (!*is_installed_out)
		return NULL;
	vec_push(&argv, memory_string(target));
	vec_push(&argv, NULL);
	return process_start_detached((const char *const *)argv.items);
}

struct error *viewer_open_browser(const char *file_or_url)
{
	bool has_desktop = getenv("DISPLAY") || getenv("WAYLAND_DISPLAY");
	const char *browsers[] = {getenv("BROWSER"), has_desktop ? "xdg-open" : NULL,
				  "chrome",	     "google-chrome",
				  "chromium",	     "firefox",
				  "sensible-browser"};
	for (size_t i = 0; i < ARRAY_LEN(browsers); i++) {
		bool is_installed;
		struct error *err = start(browsers[i], file_or_url, &is_installed);
		if (is_installed)
			return err;
	}
	return error_new("cannot find a browser to open %s; set BROWSER, or install the package "
			 "firefox-esr or chromium",
			 file_or_url);
}

struct error *viewer_open_report(const struct report_type *type, struct span content)
{
	if (type->viewer && !process_is_installed(type->viewer))
		return error_new("cannot find the program %s; install the package %s, or save the "
				 "report with -output=FILE",
				 type->viewer, type->viewer_package);

	AUTO_FREE char *path =
		memory_printf("%s/stacktop-XXXXXX.%s", file_temporary_folder(), type->extension);
	CLEANUP(file_closep) int fd = mkstemps(path, (int)strlen(type->extension) + 1);
	int failure = fd < 0 ? errno : file_write_all(fd, content);
	if (failure)
		return error_errno(failure, "cannot write %s", path);
	return type->viewer ? process_start_detached((const char *[]){type->viewer, path, NULL})
			    : viewer_open_browser(path);
}
