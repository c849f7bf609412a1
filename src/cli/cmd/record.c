#include "cli/cmd/record.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"
#include "cli/args/flags.h"
#include "cli/cmd/interim_files.h"
#include "codec/times.h"
#include "driver/saved_copy.h"
#include "format/pprof/proto.h"
#include "sampler/sampler.h"
#include "source/pid.h"
#include "symbolize/symbolize.h"

#define NO_MODE (-1)
#define MAX_SECONDS 1e9

struct record_options {
	const char *pid;
	int mode; // An enum sampler_mode, or NO_MODE.
	int64_t hz;
	double seconds;
	bool children, native, kernel;
	const char *last, *output;
};

static const struct option_choice modes[] = {
	{"wall", SAMPLER_WALL, "Or -mode=wall: all time, running or waiting (the default)"},
	{"cpu", SAMPLER_CPU, "Or -mode=cpu: only the time on a CPU"},
	{0},
};

#define FIELD(name, type) #name, OPTION_##type, offsetof(struct record_options, name)

static const struct option option_rows[] = {
	{FIELD(pid, TEXT), "N", "The process to record; or all, name=REGEX or cgroup=PATH"},
	{FIELD(mode, CHOICE), "MODE", "Which time to record", .choices = modes},
	{FIELD(hz, INTEGER), "N", "Samples a second of each thread (default 99)"},
	{FIELD(seconds, REAL), "S", "How long (default: until the target ends, or Ctrl-C)"},
	{FIELD(last, TEXT), "DURATION", "Keep only the end, such as 60s; SIGUSR1 writes it out"},
	{FIELD(children, BOOL), NULL, "Record child processes too (the default for a command)"},
	{FIELD(native, BOOL), NULL, "Only native frames and threads, none of a runtime's own"},
	{FIELD(kernel, BOOL), NULL, "The kernel's frames too; this takes root"},
	{FIELD(output, TEXT), "FILE", "Where to write the profile (default: a new file here)"},
};

static const struct option_table option_table = {option_rows, ARRAY_LEN(option_rows)};

// A terminal signals the command as well as us, so then it is worth waiting for.
enum { SIGNAL_FROM_TERMINAL = 1, SIGNAL_TO_US };
static atomic_int interruption;

static void on_interruption(UNUSED int signal_number, siginfo_t *info, UNUSED void *context)
{
	interruption =
		info->si_code == SI_KERNEL && !interruption ? SIGNAL_FROM_TERMINAL : SIGNAL_TO_US;
}

static void catch_interruptions(void)
{
	struct sigaction action = {.sa_sigaction = on_interruption, .sa_flags = SA_SIGINFO}, hangup;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 &&
	    hangup.sa_handler != SIG_IGN) // Not under nohup.
		sigaction(SIGHUP, &action, NULL);
	signal(SIGCHLD, SIG_DFL); // If it is ignored, the command's status is thrown away.
}

static struct error *check_options(const struct record_options *options,
				   const struct flag_parser *parser)
{
	if (parser->before_dashes)
		return error_new(
			"unexpected \"%s\"; name a process as -pid=N, or a command after --",
			parser->arguments.items[0]);
	if ((options->pid != NULL) == (parser->arguments.len > 0))
		return error_new("record needs either -pid=N or -- COMMAND...");
	TRY(sampler_check_hz(options->hz));
	if (!(options->seconds >= 0 && options->seconds <= MAX_SECONDS))
		return error_new("-seconds must be from 0 to %.0f", MAX_SECONDS);
	return NULL;
}

// Before the recording, which would be a waste if it could not be written.
static struct error *open_output(const struct record_options *options, const char *const *command,
				 struct output *output)
{
	if (span_is(span_of(options->output), "-"))
		return error_new("-output names a file; for standard output, say /dev/stdout");
	if (span_of(options->output).len && (symbolize_is_binary(options->output) ||
					     (command && file_is_same(*command, options->output))))
		return error_new("the output would replace the program %s", options->output);
	if (span_of(options->output).len)
		return output_open_path(output, options->output);
	if (access(".", W_OK) != 0)
		return error_errno(errno, "name a file with -output: cannot write in this folder");
	return NULL;
}

static const char *default_stem(enum sampler_mode mode)
{
	return mode == SAMPLER_CPU ? "stacktop.cpu." : "stacktop.wall.";
}

static struct error *write_profile(const struct profile *profile, enum sampler_mode mode,
				   struct output *output)
{
	if (!output->name) {
		AUTO_FREE char *path = NULL;
		TRY(output_claim_numbered(default_stem(mode), ".pb.gz", &path));
		TRY(output_open_path(output, path));
	}
	proto_write_gzip(profile, &output->buffer);
	return output_commit(output);
}

static void add_count(struct buffer *text, int64_t count, const char *one, const char *many)
{
	buffer_printf(text, "%" PRId64 " %s", count, count == 1 ? one : many);
}

static void add_shell_word(struct buffer *text, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789+,-./:=@_";
	const char *quote = word[strspn(word, plain)] ? "'" : "";
	buffer_printf(text, "%s%s", quote, word[0] == '-' ? "./" : "");
	for (; *word; word++)
		buffer_add(text, *word == '\'' ? SPAN("'\\''") : (struct span){word, 1});
	buffer_add_string(text, quote);
}

static void summarize(const struct profile *profile, const struct recording *recording,
		      const char *path, struct diag *diag)
{
	CLEANUP(buffer_deinit) struct buffer counts = {0}, file = {0};
	add_count(&counts, recording->samples, "sample of ", "samples of ");
	add_count(&counts, (int64_t)recording->threads, "thread", "threads");
	if (recording->processes > 1)
		buffer_printf(&counts, " in %zu processes", recording->processes);
	diag_note(diag, "Recorded %s over %.2f s%s; %.1f%% of the stacks are incomplete.",
		  buffer_string(&counts), (double)profile->duration_nanos / NANOS_PER_SECOND,
		  recording->has_stopped_threads ? ", using ptrace" : "",
		  100 * recording->incomplete_share);
	add_shell_word(&file, path);
	if (profile->samples.len)
		diag_note(diag, "View it with: stacktop -topdown %s", buffer_string(&file));
	else
		diag_warn(
			diag,
			"%s is empty: the target was idle, or ended before a sample; for a daemon, use -pid",
			path);
}

static struct error *record_to_file(struct sampler_settings settings, struct output *output,
				    struct diag *diag, struct recording *recording)
{
	CLEANUP(interim_files_deinit) struct interim_files interim;
	TRY(interim_files_start(&interim, output, default_stem(settings.mode)));
	settings.handover = interim.handover;
	CLEANUP(profile_destroyp) struct profile *profile = profile_create();
	TRY(sampler_record(&settings, profile, diag, recording));
	interim_files_stop(&interim);
	TRY(interim_files_name_frames(profile, diag));
	struct error *err = write_profile(profile, settings.mode, output);
	if (err) {
		saved_copy_write(profile, diag);
		return err;
	}
	interim_files_discard_partial(&interim);
	summarize(profile, recording, output->name, diag);
	return NULL;
}

static struct error *parse_last(const char *text, int64_t *nanos_out)
{
	TRY(times_parse_duration(span_of(text), nanos_out));
	return *nanos_out ? NULL : error_new("it must be above 0");
}

// As a shell gives it. If we are told to end first, the command is left running.
static int wait_for_command(pid_t pid, struct diag *diag)
{
	for (bool is_first = true;; is_first = false) {
		int status;
		pid_t ended = waitpid(pid, &status,
				      is_first || interruption == SIGNAL_TO_US ? WNOHANG : 0);
		if (ended == pid && !WIFSTOPPED(status))
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		if (ended < 0 && errno != EINTR)
			return STATUS_DONE;
		if (ended == 0 && interruption == SIGNAL_TO_US) {
			diag_note(diag, "The command runs on, as pid %d.", pid);
			return STATUS_DONE;
		}
		if (is_first && !interruption)
			diag_note(diag, "Waiting for the command to end.");
	}
}

static struct error *find_processes(const struct record_options *options, struct pid_name *name,
				    struct sampler_settings *settings)
{
	TRY(pid_name_parse(options->pid, name));
	if (strcmp(name->time, "now") == 0)
		return error_new("one look is no recording; to keep one, run stacktop -proto "
				 "-output=FILE " PID_PREFIX "%s",
				 options->pid);
	enum sampler_mode mode = strcmp(name->time, "cpu") == 0 ? SAMPLER_CPU : SAMPLER_WALL;
	if (name->has_time && options->mode != NO_MODE && mode != settings->mode)
		return error_new("-mode asks for another time");
	if (name->has_time)
		settings->mode = mode;
	return pid_name_resolve(name, settings);
}

// `command` ends with NULL, or is NULL for a pid.
static struct error *record(const struct record_options *options, const char *const *command,
			    struct diag *diag, int *status_out)
{
	struct sampler_settings settings = {
		.mode = options->mode == SAMPLER_CPU ? SAMPLER_CPU : SAMPLER_WALL,
		.hz = options->hz,
		.duration = (int64_t)(options->seconds * NANOS_PER_SECOND) + (options->seconds > 0),
		.follows_children = options->children,
		.native = options->native,
		.kernel = options->kernel,
		// A line that is redrawn would garble what the command writes.
		.shows_progress = !command || !isatty(STDOUT_FILENO),
		.stop = &interruption,
	};
	if (span_of(options->last).len)
		TRY(error_wrap(parse_last(options->last, &settings.last), "-last"));
	if (settings.kernel)
		TRY(sampler_check_kernel());
	CLEANUP(output_deinit) struct output output = {0};
	TRY(open_output(options, command, &output));
	CLEANUP(pid_name_deinit) struct pid_name name = {0};
	if (command)
		TRY(error_wrap(sampler_launch(command, &settings.pid), "%s", command[0]));
	else
		TRY(error_wrap(find_processes(options, &name, &settings), "pid %s", options->pid));
	catch_interruptions();
	if (!settings.shows_progress && isatty(STDERR_FILENO))
		diag_note(diag, "Recording %s, pid %d.", command[0], settings.pid);

	CLEANUP(recording_deinit) struct recording recording = {0};
	struct error *err = record_to_file(settings, &output, diag, &recording);
	if (command)
		*status_out = recording.has_reaped ? recording.exit_status
						   : wait_for_command(settings.pid, diag);
	return err;
}

static bool has_command(char **words)
{
	while (*words && strcmp(*words, "--") != 0)
		words++;
	return words[0] && words[1];
}

// pid:N means -pid=N, so that a source is spelt the same everywhere.
static void take_source(struct record_options *options, struct flag_parser *parser)
{
	if (options->pid || parser->arguments.len != 1 || !parser->before_dashes ||
	    !pid_source.recognizes(*parser->arguments.items))
		return;
	options->pid = *parser->arguments.items + strlen(PID_PREFIX);
	parser->arguments.len = parser->before_dashes = 0;
}

static struct error *run(char **words, struct diag *diag, int *status_out)
{
	struct record_options options = {
		.mode = NO_MODE, .hz = SAMPLER_DEFAULT_HZ, .children = has_command(words)};
	CLEANUP(flag_parser_deinit)
	struct flag_parser parser = {.table = &option_table, .target = &options};
	struct error *err = flags_parse(&parser, words);
	if (err && parser.arguments.len)
		return error_wrap(err, "put -- before the command %s", *parser.arguments.items);
	TRY(err);
	take_source(&options, &parser);
	TRY(check_options(&options, &parser));
	vec_push(&parser.arguments, NULL);
	return record(&options, options.pid ? NULL : parser.arguments.items, diag, status_out);
}

const struct command record_command = {
	.name = "record",
	.usage =
		"[-mode=wall|cpu] [-hz=N] [-seconds=S] [-output=FILE] (-pid=N | pid:... | -- COMMAND...)",
	.help = "Record where a process runs and where it waits",
	.options = &option_table,
	.run = run,
	.takes_command = true,
};
