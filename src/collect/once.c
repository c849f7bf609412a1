#include "collect/once.h"

#include "base/parallel.h"
#include "source/source.h"
#include "source/stored.h"

enum { MAX_WAITING_THREADS = 768, FILES_PER_CORE = 8 };

struct one_scrape {
	struct scrape_request request;
	struct buffer packed;
	struct diag own_diag, *diag;
	struct error *err;
};

struct round {
	string_vec sources;
	VEC(struct one_scrape) scrapes; // One for each source.
	bool waits;
	struct store *store;
	struct store_batch batch;
	size_t read_count, new_count;
};

static void round_deinit(struct round *round)
{
	vec_for_each (one, &round->scrapes) {
		buffer_deinit(&one->packed);
		diag_deinit(&one->own_diag);
		error_destroy(one->err);
	}
	vec_deinit(&round->scrapes);
	string_vec_deinit(&round->sources);
	store_close(round->store);
	batch_deinit(&round->batch);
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

static struct error *flush(struct round *round)
{
	size_t new_count = 0;
	TRY(store_put(round->store, &round->batch, &new_count));
	round->new_count += new_count;
	batch_deinit(&round->batch);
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
	TRY(packed_profile_add_to_batch(buffer_span(&one->packed), &round->batch));
	buffer_deinit(&one->packed);
	round->read_count++;
	return batch_is_full(&round->batch) ? flush(round) : NULL;
}

struct error *collect_once(const target_vec *targets, const struct scrape_settings *settings,
			   struct diag *diag)
{
	CLEANUP(round_deinit) struct round round = {0};
	TRY(plan(&round, targets, settings));
	struct store_settings place = stored_settings(&settings->source);
	TRY(store_open(&place, STORE_CREATE, &round.store));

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
	TRY(flush(&round));

	size_t known_count = round.read_count - round.new_count;
	AUTO_FREE char *known = memory_printf("; %zu %s there already", known_count,
					      known_count == 1 ? "was" : "were");
	diag_note(diag, "Stored %zu profile%s in %s%s", round.new_count,
		  round.new_count == 1 ? "" : "s", store_name(round.store),
		  known_count ? known : "");
	return round.read_count == count ? NULL
					 : error_new("%zu of %zu sources could not be read",
						     count - round.read_count, count);
}
