// cli/cmd/interim_files.h: the files that `record` writes while it goes on. One is renewed every
// few seconds, in case it is killed, and SIGUSR1 asks for another.
#pragma once

#include <pthread.h>

#include "base/output.h"
#include "sampler/sink/handover.h"

// All zeros has not started. There can be one at a time.
struct interim_files {
	struct handover *handover; // For the sampler's settings.
	char *output_path;	   // Or NULL if the output is no regular file.
	char *stem;		   // The numbered files' names start with this.
	char *partial_path;
	bool keeps_partial; // Not beside a pipe or a device.
	pthread_t writer;
	bool is_running;
	atomic_bool is_ending;
};

// `output` may be unopened, and `default_stem` then names the files, as in "stacktop.cpu.".
struct error *interim_files_start(struct interim_files *files, const struct output *output,
				  const char *default_stem);

// Call it once the recording has ended.
void interim_files_stop(struct interim_files *files);

// Removes the file that was kept against a kill, now that the whole recording is safe.
void interim_files_discard_partial(struct interim_files *files);

void interim_files_deinit(struct interim_files *files);

// Gives a new recording its names, and the labels that depend on them.
struct error *interim_files_name_frames(struct profile *profile, struct diag *diag);
