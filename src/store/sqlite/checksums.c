#include "store/sqlite/checksums.h"

enum { PERIOD_BITS = 42 };

#define SUM_OF_ROWS "sum(row_hash(series, time, id, duration, total, header, upload))"
#define ADD_ROWS(sign, rows)                                                                       \
	"INSERT INTO checksums SELECT time >> 42, series, " sign SUM_OF_ROWS " FROM " rows         \
	" GROUP BY 2, 1 ON CONFLICT (period, series) DO UPDATE SET sum = sum + excluded.sum"

// It has 32 bits, so that a sum cannot overflow.
static void row_hash(sqlite3_context *call, UNUSED int count, sqlite3_value **columns)
{
	uint64_t words[7];
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		words[i] = sqlite3_value_type(columns[i]) == SQLITE_BLOB
				   ? hash_bytes(sqlite3_value_blob(columns[i]),
						(size_t)sqlite3_value_bytes(columns[i]))
				   : (uint64_t)sqlite3_value_int64(columns[i]);
	sqlite3_result_int64(call, (uint32_t)hash_bytes(words, sizeof(words)));
}

struct error *checksums_connect(struct database *database)
{
	int status = sqlite3_create_function(database->handle, "row_hash", 7, SQLITE_UTF8, NULL,
					     row_hash, NULL, NULL);
	return status == SQLITE_OK ? NULL : database_failure(database);
}

struct error *checksums_create(struct database *database)
{
	if (database->version >= 2)
		return NULL;
	TRY(database_script(
		database,
		"CREATE TABLE checksums (period INTEGER NOT NULL, series INTEGER NOT NULL,"
		" sum INTEGER NOT NULL, PRIMARY KEY (period, series)) WITHOUT ROWID;"
		"PRAGMA user_version = 2"));
	// A series at a time, since grouping sorts its rows in memory.
	CLEANUP(rows_deinit)
	struct rows rows = database_select(database, "SELECT key FROM series", NULL);
	while (rows_next(&rows))
		TRY(database_run(database, ADD_ROWS("", "profiles WHERE series = ?"),
				 WITH(INTEGER(rows_integer(&rows, 0)))));
	return rows_finish(&rows);
}

struct error *checksums_add(struct database *database, uint64_t series, int64_t time,
			    struct span id)
{
	return database_run(database,
			    ADD_ROWS("", "profiles WHERE series = ? AND time = ? AND id = ?"),
			    WITH(INTEGER(series), INTEGER(time), BLOB(id)));
}

// Subtracting keeps damage visible in what remains, which summing it anew would not.
struct error *checksums_remove_before(struct database *database, int64_t before)
{
	if (database->version < 2)
		return NULL;
	TRY(database_run(database, ADD_ROWS("-", PROFILES_BEFORE), WITH(INTEGER(before))));
	return database_run(database,
			    "DELETE FROM checksums WHERE period <= ?1 AND (period < ?1 OR sum = 0)",
			    WITH(INTEGER(before >> PERIOD_BITS)));
}

static bool is_intact(const struct rows *series)
{
	CLEANUP(arena_deinit) struct arena texts = {0};
	CLEANUP(vec_deinit) store_labels labels = {0};
	CLEANUP(error_destroyp)
	struct error *err = store_labels_parse(rows_bytes(series, 3), &texts, &labels);
	return !err && batch_series_key(rows_bytes(series, 1), rows_bytes(series, 2), &labels) ==
			       (uint64_t)rows_integer(series, 0);
}

// A series is its own checksum. All are tested, since a damaged one may seem to be of another type.
static struct error *verify_series(struct database *database, struct time_range range,
				   struct loss *loss)
{
	CLEANUP(rows_deinit)
	struct rows rows =
		database_select(database, "SELECT key, type, unit, labels FROM series", NULL);
	while (rows_next(&rows)) {
		if (is_intact(&rows))
			continue;
		int64_t last = range.from; // If it has no profiles, the damage is in the key.
		TRY(database_ask(database,
				 "SELECT time FROM profiles WHERE series = ? ORDER BY time DESC",
				 WITH(INTEGER(rows_integer(&rows, 0))), &last));
		if (last >= range.from)
			loss_add(loss, last);
	}
	return rows_finish(&rows);
}

static struct error *verify_profiles(struct database *database, const struct span *type,
				     struct time_range range, struct loss *loss)
{
	const struct parameter *parameters =
		WITH(INTEGER(range.from >> PERIOD_BITS), INTEGER(range.until >> PERIOD_BITS),
		     INTEGER(!type), TEXT(type ? *type : SPAN("")));
	CLEANUP(rows_deinit)
	struct rows rows = database_select(
		database,
		"SELECT ~(~period << 42) FROM checksums LEFT JOIN series ON key = checksums.series"
		" WHERE period BETWEEN ? AND ? AND (key IS NULL OR (? OR type = ?) AND sum IS NOT"
		" (SELECT " SUM_OF_ROWS " FROM profiles WHERE series = key"
		"  AND time BETWEEN period << 42 AND ~(~period << 42)))",
		parameters);
	while (rows_next(&rows))
		loss_add(loss, rows_integer(&rows, 0)); // The period's last nanosecond.
	return rows_finish(&rows);
}

struct error *checksums_verify(struct store *store, const struct span *type,
			       struct time_range range, struct loss *loss_out)
{
	struct database *database = database_of(store);
	TRY(verify_series(database, range, loss_out));
	if (database->version >= 2)
		TRY(verify_profiles(database, type, range, loss_out));
	return loss_out->count ? backend_damaged("the list of profiles has a wrong checksum")
			       : NULL;
}
