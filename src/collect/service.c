#include "collect/service.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/parallel.h"
#include "codec/number.h"
#include "collect/scraper.h"

enum { STORE_TIMEOUT_SECONDS = 30 };

#define REREAD_NANOS NANOS_PER_SECOND

struct service {
	const struct service_settings *settings;
	pthread_mutex_t lock; // For the next two, which other threads read.
	struct scraper_context context;
	VEC(struct scraper *) scrapers;
	struct buffer listing; // What the file of targets last held.
	bool is_listing_lost;
	int signal_fd;
};

static void destroy(struct service *service)
{
	vec_for_each (scraper, &service->scrapers)
		scraper_destroy(*scraper);
	vec_deinit(&service->scrapers);
	buffer_deinit(&service->listing);
	file_closep(&service->signal_fd);
	file_closep(&service->context.done_fd);
	free(service);
}

// A scraper that stays keeps its turn and its baseline. New ones are spread over the interval.
static void adopt_targets(struct service *service, target_vec *targets)
{
	CLEANUP(number_map_deinit) struct number_map places = {0};
	for (uint32_t i = 0; i < service->scrapers.len; i++) {
		number_map_intern(&places, service->scrapers.items[i]->target.key, i);
		service->scrapers.items[i]->is_retired = true;
	}
	CLEANUP(vec_deinit) VEC(struct target *) new_targets = {0};
	vec_for_each (target, targets) {
		uint32_t place = number_map_get(&places, target->key);
		if (place == NO_INDEX)
			vec_push(&new_targets, target);
		else
			service->scrapers.items[place]->is_retired = false;
	}
	int64_t now = clock_monotonic(), interval = service->context.interval;
	for (size_t i = 0; i < new_targets.len; i++) {
		int64_t delay = (int64_t)parallel_split((size_t)interval, new_targets.len, i);
		vec_push(&service->scrapers,
			 scraper_create(&service->context, new_targets.items[i], now + delay));
	}

	CLEANUP(buffer_deinit) struct buffer every = {0};
	number_add_duration(&every, interval);
	diag_note(service->context.log, "Collecting from %zu source%s every %s", targets->len,
		  targets->len == 1 ? "" : "s", buffer_string(&every));
}

static struct error *list_targets(const struct service *service, target_vec *targets)
{
	const struct service_settings *settings = service->settings;
	vec_for_each (source, settings->sources)
		TRY(targets_add(targets, *source, settings->labels));
	if (!span_of(settings->targets_file).len)
		return NULL;
	struct error *err =
		targets_add_listed(targets, buffer_span(&service->listing), settings->labels);
	return error_wrap(err, "%s", settings->targets_file);
}

static struct error *read_listing(struct service *service, bool *has_changed_out)
{
	const char *path = service->settings->targets_file;
	if (!span_of(path).len)
		return NULL;
	CLEANUP(buffer_deinit) struct buffer listing = {0};
	TRY(error_wrap(targets_read_file(path, &listing), "%s", path));
	*has_changed_out = !span_equal(buffer_span(&listing), buffer_span(&service->listing));
	service->listing.len = 0;
	buffer_add(&service->listing, buffer_span(&listing));
	return NULL;
}

static void reread_targets(struct service *service)
{
	bool has_changed = false, was_lost = service->is_listing_lost;
	CLEANUP(error_destroyp) struct error *err = read_listing(service, &has_changed);
	service->is_listing_lost = err != NULL;
	if (err ? was_lost : !has_changed)
		return;
	CLEANUP(target_vec_deinit) target_vec targets = {0};
	err = err ? err : list_targets(service, &targets);
	if (err)
		diag_warn(service->context.log, "%s; the targets stay as they were",
			  error_message(err));
	else
		adopt_targets(service, &targets);
}

// Returns when the next scraper is due.
static int64_t tend_scrapers(struct service *service)
{
	int64_t next_due = INT64_MAX;
	size_t kept = 0;
	vec_for_each (place, &service->scrapers) {
		struct scraper *scraper = *place;
		scraper_reap(scraper);
		if (scraper->is_retired && !scraper->is_running)
			scraper_end_recording(scraper);
		if (scraper->is_retired && !scraper->is_running && !scraper->recorder) {
			scraper_destroy(scraper);
			continue;
		}
		service->scrapers.items[kept++] = scraper;
		if (!scraper->is_running && scraper->due <= clock_monotonic())
			scraper_start(scraper);
		if (!scraper->is_running)
			next_due = MIN(next_due, scraper->due);
	}
	service->scrapers.len = kept;
	return next_due;
}

static void run_until_signal(struct service *service)
{
	struct pollfd waits[] = {{service->signal_fd, POLLIN}, {service->context.done_fd, POLLIN}};
	for (int64_t next_reread = clock_monotonic() + REREAD_NANOS; !waits[0].revents;) {
		pthread_mutex_lock(&service->lock);
		if (clock_monotonic() >= next_reread) {
			reread_targets(service);
			next_reread = clock_monotonic() + REREAD_NANOS;
		}
		int64_t next_due = tend_scrapers(service);
		pthread_mutex_unlock(&service->lock);
		int64_t pause = MIN(next_due, next_reread) - clock_monotonic();
		poll(waits, ARRAY_LEN(waits), pause < 0 ? 0 : (int)(pause / NANOS_PER_MILLI) + 1);
		eventfd_t ended;
		eventfd_read(service->context.done_fd, &ended);
	}
	struct signalfd_siginfo taken;
	UNUSED ssize_t len = read(service->signal_fd, &taken, sizeof(taken));
}

// Only a second Ctrl-C does not wait for the store. Programs such as timeout send their signal
// twice.
static void take_further_signal(int number, siginfo_t *info, UNUSED void *context)
{
	if (info->si_code != SI_KERNEL)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

// What they have recorded since their last round is stored too.
static void end_recordings(struct service *service)
{
	pthread_mutex_lock(&service->lock);
	vec_for_each (scraper, &service->scrapers) {
		if (!(*scraper)->has_standing_recorder)
			continue;
		scraper_await(*scraper);
		scraper_end_recording(*scraper);
	}
	vec_for_each (scraper, &service->scrapers)
		if ((*scraper)->has_standing_recorder)
			scraper_await(*scraper);
	pthread_mutex_unlock(&service->lock);
}

void service_finish(struct service *service)
{
	struct scraper_context *context = &service->context;
	end_recordings(service);
	delivery_stop(context->delivery);
	struct delivery_counts counts = delivery_counts(context->delivery);
	bool is_fetching = false;
	vec_for_each (scraper, &service->scrapers) {
		scraper_reap(*scraper);
		if ((*scraper)->is_running)
			pthread_detach((*scraper)->thread);
		is_fetching |= (*scraper)->is_running || (*scraper)->recorder;
	}
	diag_note(context->log,
		  "Stopped. Profiles stored: %" PRIu64 ", in the spool: %" PRIu64
		  ", dropped: %" PRIu64 ". Fetches failed: %" PRIu64 ", missed: %" PRIu64 ".",
		  counts.stored, counts.spooled, counts.dropped, context->failed_count,
		  context->missed_count);
	if (is_fetching)
		service->settings->exit_now();
	delivery_destroy(context->delivery);
	destroy(service);
}

static sigset_t stop_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	return signals;
}

static struct error *start(struct service *service)
{
	const struct service_settings *settings = service->settings;
	if (service->signal_fd < 0 || service->context.done_fd < 0)
		return error_errno(errno, "cannot start");
	bool has_listing;
	TRY(read_listing(service, &has_listing));
	CLEANUP(target_vec_deinit) target_vec targets = {0};
	TRY(list_targets(service, &targets));
	struct destination_settings destination = settings->destination;
	if (destination.store.timeout_seconds <= 0)
		destination.store.timeout_seconds = STORE_TIMEOUT_SECONDS;
	TRY(delivery_start(&destination, service->context.log->stream, &service->context.delivery));
	if (targets.len || span_of(settings->targets_file).len)
		adopt_targets(service, &targets);
	return NULL;
}

struct error *service_create(const struct service_settings *settings, struct diag *diag,
			     struct service **service_out)
{
	// Threads inherit the mask, so these signals come only through the descriptor.
	sigset_t signals = stop_signals();
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	struct service *service = NEW(struct service);
	*service = (struct service){
		.settings = settings,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.context = {settings->scrape, settings->interval, .log = diag,
			    .done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)},
		.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC),
	};
	struct error *err = start(service);
	if (err)
		destroy(TAKE(service));
	*service_out = service;
	return err;
}

void service_run(struct service *service)
{
	run_until_signal(service);
	struct sigaction further = {.sa_sigaction = take_further_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART};
	sigaction(SIGTERM, &further, NULL);
	sigaction(SIGINT, &further, NULL);
	sigset_t signals = stop_signals();
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

struct delivery *service_delivery(struct service *service)
{
	return service->context.delivery;
}

uint64_t service_visit_targets(struct service *service,
			       void (*visit)(void *context, const struct target_health *health),
			       void *context)
{
	pthread_mutex_lock(&service->lock);
	vec_for_each (place, &service->scrapers) {
		const struct scraper *scraper = *place;
		const char *problem = scraper->last_err ? error_message(scraper->last_err) : NULL;
		if (!scraper->is_retired)
			visit(context, &(struct target_health){&scraper->target,
							       scraper->last_fetch, problem});
	}
	uint64_t failed_count = service->context.failed_count;
	pthread_mutex_unlock(&service->lock);
	return failed_count;
}
