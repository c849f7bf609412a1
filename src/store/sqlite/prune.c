#include "store/sqlite/prune.h"

#include "store/sqlite/checksums.h"
#include "store/sqlite/reserve.h"

enum { FIRST_STEP = 16, MAX_STEP = 4096 }; // In times, rows or pages.

// It moves on only when a step is committed.
struct progress {
	int64_t position;
	bool is_done;
	int64_t profile_count;
	int32_t first_day; // Stacks and parts of earlier days are not needed.
};

struct pruning {
	struct database *database;
	int64_t before;
	VEC(int64_t) times; // Of the profiles to remove, rising.
	struct progress progress;
};

static void pruning_deinit(struct pruning *pruning)
{
	vec_deinit(&pruning->times);
}

static struct error *list_times(struct pruning *pruning)
{
	CLEANUP(rows_deinit)
	struct rows rows = database_select(pruning->database,
					   "SELECT time FROM " PROFILES_BEFORE " GROUP BY time",
					   WITH(INTEGER(pruning->before)));
	while (rows_next(&rows))
		vec_push(&pruning->times, rows_integer(&rows, 0));
	return rows_finish(&rows);
}

static struct error *remove_profiles(struct pruning *pruning, int64_t step, struct progress *next)
{
	struct database *database = pruning->database;
	next->position += step;
	next->is_done = next->position >= (int64_t)pruning->times.len;
	int64_t before = next->is_done ? pruning->before : pruning->times.items[next->position];
	const struct parameter *limit = WITH(INTEGER(before));
	int64_t count = 0;
	TRY(database_ask(database, "SELECT count(DISTINCT id) FROM " PROFILES_BEFORE, limit,
			 &count));
	next->profile_count += count;
	TRY(checksums_remove_before(database, before));
	TRY(database_run(database,
			 "DELETE FROM samples WHERE upload IN (SELECT upload FROM " PROFILES_BEFORE
			 ")",
			 limit));
	TRY(database_run(database, "DELETE FROM " PROFILES_BEFORE, limit));
	return database_script(database, "DELETE FROM series WHERE NOT EXISTS"
					 " (SELECT 1 FROM profiles WHERE series = key)");
}

#define UNUSED_ROWS(table) "FROM " table " WHERE id > ? AND day < ?"
#define REMOVAL_FROM(table)                                                                        \
	"SELECT coalesce(max(id), 0) FROM (SELECT id " UNUSED_ROWS(table) " ORDER BY id LIMIT ?)", \
		"DELETE " UNUSED_ROWS(table) " AND id <= ?"

static struct error *remove_rows(struct database *database, const char *find_last,
				 const char *remove, int64_t step, struct progress *next)
{
	// An older profile may have been stored since the last step.
	int64_t oldest = INT64_MAX, last = 0;
	TRY(database_ask(database,
			 "SELECT (SELECT min(time) FROM profiles WHERE series = key) FROM series"
			 " ORDER BY 1 LIMIT 1",
			 NULL, &oldest));
	int32_t day = next->first_day = MIN(next->first_day, times_day(oldest));
	int64_t after = next->position;
	TRY(database_ask(database, find_last, WITH(INTEGER(after), INTEGER(day), INTEGER(step)),
			 &last));
	next->position = last;
	next->is_done = last == 0;
	return database_run(database, remove, WITH(INTEGER(after), INTEGER(day), INTEGER(last)));
}

static struct error *remove_stacks(struct pruning *pruning, int64_t step, struct progress *next)
{
	return remove_rows(pruning->database, REMOVAL_FROM("stacks"), step, next);
}

static struct error *remove_parts(struct pruning *pruning, int64_t step, struct progress *next)
{
	return remove_rows(pruning->database, REMOVAL_FROM("parts"), step, next);
}

static struct error *shrink_file(struct pruning *pruning, int64_t step, struct progress *next)
{
	int64_t before = 0, after = 0;
	AUTO_FREE char *sql = memory_printf("PRAGMA incremental_vacuum(%d)", (int)step);
	TRY(database_ask(pruning->database, "PRAGMA freelist_count", NULL, &before));
	TRY(database_script(pruning->database, sql));
	TRY(database_ask(pruning->database, "PRAGMA freelist_count", NULL, &after));
	next->is_done = after == 0 || after >= before;
	return NULL;
}

// Each step is a transaction that leaves a sound store.
static struct error *run_in_steps(struct pruning *pruning,
				  struct error *(*take_step)(struct pruning *pruning, int64_t step,
							     struct progress *next))
{
	struct database *database = pruning->database;
	pruning->progress.position = 0;
	pruning->progress.is_done = false;
	for (int64_t step = FIRST_STEP; !pruning->progress.is_done;) {
		struct progress next = pruning->progress;
		TRY(database_begin_writing(database));
		CLEANUP(error_destroyp)
		struct error *err = database_end(database, take_step(pruning, step, &next));
		if (err && (!database->is_full || step == 1))
			return TAKE(err);
		if (!err)
			pruning->progress = next;
		step = err ? MAX(step / 4, 1) : MIN(step * 2, MAX_STEP);
		sqlite3_sleep(2 * DATABASE_POLL_MILLIS); // Lets a collector in.
	}
	return NULL;
}

struct error *sqlite_prune(struct store *store, int64_t before, uint64_t *count_out)
{
	CLEANUP(pruning_deinit)
	struct pruning pruning = {database_of(store), before, .progress.first_day = INT32_MAX};
	TRY(database_begin_reading(store));
	TRY(database_end(pruning.database, list_times(&pruning)));
	TRY(run_in_steps(&pruning, remove_profiles));
	*count_out = (uint64_t)pruning.progress.profile_count;
	struct error *err = run_in_steps(&pruning, remove_stacks);
	err = err ? err : run_in_steps(&pruning, remove_parts);
	err = err ? err : run_in_steps(&pruning, shrink_file);
	reserve_keep(database_path(pruning.database));
	return error_wrap(err, "the profiles are gone, but the file did not shrink");
}
