// symbolize/symbolize.h: gives names to the addresses of a profile, and says why where it cannot.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "symbolize/settings.h"

// Looks in local files, then asks the servers that the mappings came from, then demangles.
// Only a bad setting is an error. A mapping that stays nameless is a warning.
struct error *symbolize_profile(struct profile *profile, const struct symbolize_settings *settings,
				struct diag *diag);

// Gives the error that symbolize_profile() would for this `skip`.
struct error *symbolize_check_skip(const char *pattern);

// Whether the path is a program or library, so that it can be told from a profile.
bool symbolize_is_binary(const char *path);

// Whether it is one, and has this build id.
bool symbolize_is_build(const char *path, const char *build_id);

// Whether a value of -symbolize leaves the profile's names as they are.
bool symbolize_is_off(const char *mode_text);

// Whether it lets files be fetched from debuginfod.
bool symbolize_may_download(const char *mode_text);
