#include "cli/cmd/interim_files.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/pprof/proto.h"
#include "sampler/sampler.h"
#include "symbolize/symbolize.h"
#include "transform/idle.h"

#define EXTENSION ".pb.gz"
#define PARTIAL_PERIOD (4 * NANOS_PER_SECOND)

enum { PARTIAL_SPACING = 20 }; // Times its cost, if that is longer.

static sem_t requests;

static void on_request(UNUSED int signal_number)
{
	sem_post(&requests);
}

struct error *interim_files_name_frames(struct profile *profile, struct diag *diag)
{
	TRY(symbolize_profile(profile, &(struct symbolize_settings){.mode = "local"}, diag));
	idle_add_labels(profile);
	return NULL;
}

// A path that is NULL is claimed first. It stays NULL if the recording has ended.
static struct error *write_so_far(struct interim_files *files, const char *stem, const char *suffix,
				  char **path)
{
	CLEANUP(diag_deinit) struct diag unheard = {0}; // The warnings come in the end.
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	CLEANUP(recording_deinit) struct recording recording = {0};
	if (!handover_take(files->handover, (struct handover_request){0}, profile, &unheard,
			   &recording))
		return NULL;
	TRY(interim_files_name_frames(profile, &unheard));
	CLEANUP(buffer_deinit) struct buffer content = {0};
	proto_write_gzip(profile, &content);
	if (!*path)
		TRY(output_claim_numbered(stem, suffix, path));
	return output_write_file(*path, buffer_span(&content));
}

static void write_requested(struct interim_files *files, struct diag *diag)
{
	AUTO_FREE char *path = NULL;
	CLEANUP(error_destroyp)
	struct error *err = write_so_far(files, files->stem, EXTENSION, &path);
	if (err)
		diag_warn(diag, "SIGUSR1: %s", error_message(err));
	else if (path)
		diag_note(diag, "Wrote %s; the recording goes on.", path);
	if (err && path)
		unlink(path);
}

// It has a number, so that what a killed run has left is not replaced by the next.
static struct error *renew_partial(struct interim_files *files)
{
	if (!files->output_path)
		return write_so_far(files, files->stem, EXTENSION ".partial", &files->partial_path);
	AUTO_FREE char *stem = memory_printf("%s.", files->output_path);
	return write_so_far(files, stem, ".partial", &files->partial_path);
}

static bool await_request(int64_t deadline)
{
	struct timespec until = {deadline / NANOS_PER_SECOND, deadline % NANOS_PER_SECOND};
	return sem_clockwait(&requests, CLOCK_MONOTONIC, &until) == 0;
}

static void *write_files(void *context)
{
	struct interim_files *files = context;
	CLEANUP(diag_deinit) struct diag diag = {.stream = stderr};
	bool has_warned = false;
	for (int64_t due = clock_monotonic() + PARTIAL_PERIOD;;) {
		bool is_requested = await_request(due);
		if (files->is_ending)
			return NULL;
		if (is_requested) {
			write_requested(files, &diag);
			continue;
		}
		int64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
		CLEANUP(error_destroyp)
		struct error *err = files->keeps_partial ? renew_partial(files) : NULL;
		if (err && !has_warned)
			diag_warn(&diag, "a kill would lose the recording: %s", error_message(err));
		has_warned |= err != NULL;
		int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
		due = clock_monotonic() + MAX(PARTIAL_PERIOD, PARTIAL_SPACING * cost);
	}
}

struct error *interim_files_start(struct interim_files *files, const struct output *output,
				  const char *default_stem)
{
	*files = (struct interim_files){handover_create(),
					.keeps_partial = output->final_path || !output->name};
	if (output->final_path) {
		struct span stem = span_of(output->name);
		span_strip_suffix(&stem, EXTENSION);
		files->output_path = memory_string(output->name);
		files->stem = memory_printf("%.*s.", SPAN_ARG(stem));
	} else {
		files->stem = memory_string(default_stem);
	}
	sem_init(&requests, 0, 0);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_RESTART},
		  NULL);

	// The sampler decides when its signals, and Ctrl-Z, may come.
	sigset_t all, old;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	int failure = pthread_create(&files->writer, NULL, write_files, files);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	files->is_running = !failure;
	return failure ? error_errno(failure, "cannot start a thread") : NULL;
}

void interim_files_stop(struct interim_files *files)
{
	if (!files->is_running)
		return;
	files->is_running = false;
	files->is_ending = true;
	sem_post(&requests);
	pthread_join(files->writer, NULL);
}

void interim_files_discard_partial(struct interim_files *files)
{
	if (files->partial_path)
		unlink(files->partial_path);
}

void interim_files_deinit(struct interim_files *files)
{
	interim_files_stop(files);
	handover_destroy(files->handover);
	free(files->output_path);
	free(files->stem);
	free(files->partial_path);
}
