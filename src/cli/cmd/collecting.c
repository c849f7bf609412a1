#include "cli/cmd/collecting.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sampler/sampler.h"
#include "source/stored.h"

#define MIN_INTERVAL (10 * NANOS_PER_MILLI)
#define MAX_INTERVAL (INT64_C(366) * 24 * 3600 * NANOS_PER_SECOND)

enum { MAX_TOKEN_BYTES = 2048 };

struct collecting_options collecting_options_default(void)
{
	return (struct collecting_options){.scrape.source = options_default().source,
					   .spool_size = 1 << 30};
}

void collecting_options_deinit(struct collecting_options *chosen)
{
	vec_deinit(&chosen->labels);
	vec_deinit(&chosen->scrape.source.http.headers);
	vec_deinit(&chosen->parsed_labels);
	free(chosen->push_token);
}

// It must fit into a header and a cookie.
static struct error *take_token(struct span text, char **token_out)
{
	span_strip_prefix(&text, "\xef\xbb\xbf");
	text = span_trim(text);
	bool is_valid = text.len && text.len <= MAX_TOKEN_BYTES;
	for (size_t i = 0; i < text.len; i++)
		is_valid &= text.data[i] > ' ' && text.data[i] <= '~' &&
			    !strchr("\",;\\", text.data[i]);
	if (!is_valid)
		return error_new("expected a token of one word, as openssl rand -hex 16 prints it");
	*token_out = span_to_string(text);
	return NULL;
}

// The user named it, so it may be a pipe.
static struct error *read_token_file(const char *path, char **token_out)
{
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open it");
	CLEANUP(blob_deinit) struct blob file = {0};
	CLEANUP(error_destroyp)
	struct error *unread = blob_read_fd(&file, fd, 2 * (uint64_t)MAX_TOKEN_BYTES);
	return take_token(unread ? SPAN("") : file.bytes, token_out);
}

struct error *collecting_read_token(const char *path, const char *variable, char **token_out)
{
	if (span_of(path).len)
		return error_wrap(read_token_file(path, token_out), "%s", path);
	struct span text = span_of(getenv(variable));
	return text.len ? error_wrap(take_token(text, token_out), "%s", variable) : NULL;
}

// They stay in the order given, with any empty values, since they are overrides.
static struct error *parse_labels(const text_list *texts, store_labels *labels)
{
	vec_for_each (text, texts) {
		struct store_label label;
		if (!span_cut(span_of(*text), "=", &label.key, &label.value) || !label.key.len)
			return error_new("-label: \"%s\" is not KEY=VALUE", *text);
		vec_push(labels, label);
	}
	return NULL;
}

// Each fetch under way holds a few descriptors, and a thread that would get a heap of its own.
static void prepare_for_many_targets(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	mallopt(M_ARENA_MAX, 2);
}

static void exit_now(void)
{
	_exit(STATUS_DONE);
}

struct error *collecting_prepare(struct collecting_options *chosen)
{
	TRY(parse_labels(&chosen->labels, &chosen->parsed_labels));
	if (chosen->scrape.source.hz)
		TRY(sampler_check_hz(chosen->scrape.source.hz));
	prepare_for_many_targets();
	return collecting_read_token(chosen->push_token_file, "STACKTOP_PUSH_TOKEN",
				     &chosen->push_token);
}

struct destination_settings collecting_destination(const struct collecting_options *chosen)
{
	return (struct destination_settings){stored_settings(&chosen->scrape.source),
					     chosen->push_token, chosen->spool, chosen->spool_size};
}

struct error *collecting_service(const struct collecting_options *chosen, const text_list *sources,
				 struct service_settings *settings_out)
{
	int64_t interval;
	TRY(error_wrap(times_parse_duration(span_of(chosen->every), &interval), "-every"));
	if (interval < MIN_INTERVAL || interval > MAX_INTERVAL)
		return error_new("-every: %s is not between 10ms and a year", chosen->every);
	vec_for_each (source, sources)
		if (strcmp(*source, "-") == 0)
			return error_new("standard input can be read only once; leave out -every");
	signal(SIGPIPE, SIG_IGN); // Collecting goes on when the reader of the log has gone.
	*settings_out = (struct service_settings){
		.scrape = chosen->scrape,
		.interval = interval,
		.sources = sources,
		.targets_file = chosen->targets,
		.labels = &chosen->parsed_labels,
		.destination = collecting_destination(chosen),
		.exit_now = exit_now,
	};
	return NULL;
}
