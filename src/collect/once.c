#include "collect/once.h"

#include "base/parallel.h"
#include "collect/spool.h"
#include "source/source.h"

enum { MAX_WAITING_THREADS = 768, FILES_PER_CORE = 8 };

struct one_scrape {
	struct scrape_request request;
	packed_profile_vec packed;
	struct diag own_diag, *diag;
	struct error *err;
};

struct round {
	string_vec sources;
	VEC(struct one_scrape) scrapes; // One for each source.
	bool waits;
	struct destination *destination;
	packed_profile_vec batch; // What the destination was given, and has not sent.
	struct error *failure;	  // Of the destination.
	char *spool_folder;	  // NULL, like the next, if there is no place for a spool.
	struct spool *spool;
	size_t read_count; // Of sources. The rest count profiles.
	size_t profile_count, new_count, spooled_count, lost_count;
};

static void round_deinit(struct round *round)
{
	vec_for_each (one, &round->scrapes) {
		packed_profile_vec_deinit(&one->packed);
		diag_deinit(&one->own_diag);
		error_destroy(one->err);
	}
	vec_deinit(&round->scrapes);
	string_vec_deinit(&round->sources);
	destination_close(round->destination);
	packed_profile_vec_deinit(&round->batch);
	error_destroy(round->failure);
	free(round->spool_folder);
	if (round->spool)
		spool_destroy(round->spool);
}

static struct error *plan(struct round *round, const target_vec *targets,
			  const struct scrape_settings *settings)
{
	vec_for_each (target, targets) {
		size_t first = round->sources.len;
		TRY(scrape_list_sources(target, &round->sources));
		if (round->sources.len == first)
			return error_new("%s: there are no profiles in this folder",
					 target->source);
		for (size_t i = first; i < round->sources.len; i++)
			vec_push(&round->scrapes, {{settings, target, round->sources.items[i]}});
		round->waits |= source_kind_of(target->source)->waits;
	}
	return NULL;
}

static void run_scrape(void *context, size_t index)
{
	struct one_scrape *one = (struct one_scrape *)context + index;
	one->err = scrape(&one->request, one->diag ? one->diag : &one->own_diag, &one->packed);
}

static void flush(struct round *round)
{
	struct sending sending = {0};
	if (!round->failure)
		round->failure = destination_send(round->destination, &sending);
	destination_clear(round->destination);
	round->new_count += round->failure ? 0 : sending.new_count;
	for (size_t i = 0; round->failure && i < round->batch.len; i++) {
		bool is_kept = round->spool &&
			       spool_add_if_room(round->spool, buffer_span(&round->batch.items[i]));
		++*(is_kept ? &round->spooled_count : &round->lost_count);
	}
	packed_profile_vec_deinit(&round->batch);
}

static struct error *explain_failure(const struct round *round)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (round->spooled_count)
		buffer_printf(&text, "; %zu profile%s in %s for the next collect",
			      round->spooled_count, round->spooled_count == 1 ? " waits" : "s wait",
			      round->spool_folder);
	if (round->lost_count)
		buffer_printf(&text, "; %zu could not be spooled", round->lost_count);
	return error_new("%s%s", error_message(round->failure), buffer_string(&text));
}

static struct error *empty_spool(struct round *round, struct diag *diag)
{
	size_t count = 0;
	for (struct spool_progress progress = {.has_more = round->spool}; progress.has_more;) {
		TRY(spool_deliver(round->spool, round->destination, SIZE_MAX, diag, &progress));
		count += progress.new_count;
	}
	if (count)
		diag_note(diag, "Stored %zu more that waited in the spool", count);
	CLEANUP(error_destroyp) struct error *cause = NULL;
	size_t lost_count = round->spool ? spool_take_losses(round->spool, &cause) : 0;
	if (lost_count)
		diag_warn(diag, "dropped %zu from the spool: %s", lost_count, error_message(cause));
	return NULL;
}

static struct error *take_result(struct round *round, struct one_scrape *one, struct diag *diag)
{
	diag_forward(&one->own_diag, diag);
	if (one->err && round->scrapes.len == 1)
		return TAKE(one->err);
	if (one->err) {
		diag_warn(diag, "skipping %s", error_message(one->err));
		return NULL;
	}
	round->read_count++;
	vec_for_each (packed, &one->packed) {
		TRY(destination_add(round->destination, buffer_span(packed)));
		vec_push(&round->batch, *packed);
		*packed = (struct buffer){0};
		round->profile_count++;
		if (destination_is_full(round->destination))
			flush(round);
	}
	return NULL;
}

struct error *collect_once(const target_vec *targets, const struct scrape_settings *settings,
			   const struct destination_settings *destination, struct diag *diag)
{
	CLEANUP(round_deinit) struct round round = {0};
	TRY(plan(&round, targets, settings));
	TRY(destination_open(destination, &round.destination));
	error_destroy(destination_spool_folder(round.destination, &round.spool_folder));
	if (round.spool_folder)
		round.spool = spool_create(round.spool_folder, destination->spool_bytes);

	size_t count = round.scrapes.len, cores = parallel_cores();
	size_t step = round.waits ? MAX_WAITING_THREADS : FILES_PER_CORE * cores;
	for (size_t first = 0; first < count; first += step) {
		struct one_scrape *scrapes = round.scrapes.items + first;
		size_t len = MIN(step, count - first);
		scrapes[0].diag = diag; // It is first in order too, so it can show progress.
		diag_progress(diag, (double)first / (double)count, "Storing: %zu of %zu", first,
			      count);
		parallel_for(len, round.waits ? len : cores, run_scrape, scrapes);
		for (size_t i = 0; i < len; i++)
			TRY(take_result(&round, &scrapes[i], diag));
	}
	flush(&round);
	if (round.failure)
		return explain_failure(&round);

	size_t known_count = round.profile_count - round.new_count;
	AUTO_FREE char *known = memory_printf("; %zu %s there already", known_count,
					      known_count == 1 ? "was" : "were");
	diag_note(diag, "Stored %zu profile%s in %s%s", round.new_count,
		  round.new_count == 1 ? "" : "s", destination_name(round.destination),
		  known_count ? known : "");
	TRY(empty_spool(&round, diag));
	return round.read_count == count ? NULL
					 : error_new("%zu of %zu sources could not be read",
						     count - round.read_count, count);
}
