// object/find/debuginfod.h: downloads files by build id from the servers in $DEBUGINFOD_URLS.
#pragma once

#include "base/diag.h"
#include "object/elf/elf_file.h"

// Serves one run. Start from {.diag = diag}.
struct debuginfod {
	struct diag *diag;	 // For progress, and for a server's failure.
	int64_t timeout_seconds; // For each download; 0 or less means the default.
	bool has_failed; // The servers are not asked again, so that the run waits only once.
};

enum debuginfod_kind { DEBUGINFOD_DEBUG_FILE, DEBUGINFOD_EXECUTABLE };

// Returns NULL if `servers` is NULL, if none are set, or if none has a file with this build id.
struct elf_file *debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
				  const char *build_id);

// Whether DEBUGINFOD_URLS names any server.
bool debuginfod_is_set_up(void);
