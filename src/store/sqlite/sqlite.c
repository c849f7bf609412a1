#include "store/sqlite/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/sqlite/checksums.h"
#include "store/sqlite/prune.h"
#include "store/sqlite/read.h"
#include "store/sqlite/reserve.h"
#include "store/sqlite/write.h"

enum {
	APPLICATION_ID = 0x73746b74, // "stkt"
	DEFAULT_TIMEOUT_SECONDS = 60,
	RETRY_MILLIS = 20,
};

static const char schema[] =
	"CREATE TABLE series (key INTEGER PRIMARY KEY, type TEXT NOT NULL, unit TEXT NOT NULL,"
	" labels TEXT NOT NULL);"
	"CREATE TABLE profiles (series INTEGER NOT NULL, time INTEGER NOT NULL, id BLOB NOT NULL,"
	" duration INTEGER NOT NULL, total INTEGER NOT NULL, header INTEGER NOT NULL,"
	" upload INTEGER NOT NULL, PRIMARY KEY (series, time, id)) WITHOUT ROWID;"
	"CREATE TABLE samples (upload INTEGER PRIMARY KEY, body BLOB NOT NULL);"
	"CREATE TABLE stacks (id INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE,"
	" day INTEGER NOT NULL, body BLOB NOT NULL);"
	"CREATE TABLE parts (id INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE,"
	" day INTEGER NOT NULL, body BLOB NOT NULL);";

static void destroy(struct store *store)
{
	struct database *database = database_of(store);
	vec_for_each (prepared, &database->prepared)
		sqlite3_finalize(prepared->statement);
	vec_deinit(&database->prepared);
	database_follow_rename(database);
	sqlite3_close(database->handle);
	free(database);
}

static void end_reading(struct store *store)
{
	error_destroy(database_end(database_of(store), NULL));
}

static struct error *check(struct store *store)
{
	struct database *database = database_of(store);
	CLEANUP(rows_deinit)
	struct rows rows = database_select(database, "PRAGMA integrity_check(1)", NULL);
	if (rows_next(&rows) && !span_is(rows_bytes(&rows, 0), "ok"))
		return backend_damaged((const char *)sqlite3_column_text(rows.statement, 0));
	TRY(rows_finish(&rows));
	int64_t has_strays = 0;
	TRY(database_ask(database,
			 "SELECT 1 FROM profiles WHERE series NOT IN (SELECT key FROM series)",
			 NULL, &has_strays));
	return has_strays ? backend_damaged("some profiles have lost their labels") : NULL;
}

static const struct backend backend = {
	.destroy = destroy,
	.put = sqlite_put,
	.prune = sqlite_prune,
	.check = check,
	.begin_reading = database_begin_reading,
	.end_reading = end_reading,
	.find_missing = checksums_verify,
	.read_series = sqlite_read_series,
	.read_entries = sqlite_read_entries,
	.read_samples = sqlite_read_samples,
	.read_stacks = sqlite_read_stacks,
	.read_parts = sqlite_read_parts,
};

// It only reads, so a file that is refused stays as it was.
static struct error *identify(struct database *database, bool *is_blank_out)
{
	CLEANUP(rows_deinit)
	struct rows rows = database_select(database,
					   "SELECT application_id, user_version,"
					   " (SELECT count(*) FROM sqlite_master)"
					   " FROM pragma_application_id, pragma_user_version",
					   NULL);
	if (!rows_next(&rows) && (rows.status & 0xff) != SQLITE_NOTADB)
		return database_failure(database);
	bool is_database = rows.status == SQLITE_ROW;
	*is_blank_out = is_database && !rows_integer(&rows, 0) && !rows_integer(&rows, 2);
	if (*is_blank_out)
		return NULL;
	if (!is_database || rows_integer(&rows, 0) != APPLICATION_ID)
		return error_new("this file is not a store of stacktop's");
	return backend_check_version(rows_integer(&rows, 1), DATABASE_VERSION);
}

static struct error *create_tables(struct database *database)
{
	bool is_blank = false;
	TRY(identify(database, &is_blank)); // Another process may have come first.
	if (!is_blank)
		return NULL;
	AUTO_FREE char *sql =
		memory_printf("%s PRAGMA application_id = %d", schema, APPLICATION_ID);
	TRY(database_script(database, sql));
	return checksums_create(database);
}

static struct error *create(struct database *database)
{
	// A change of the journal mode does not wait for a lock by itself.
	const char *sql = "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";
	int64_t deadline = clock_monotonic() + database->timeout_millis * NANOS_PER_MILLI;
	for (int status; (status = sqlite3_exec(database->handle, sql, NULL, NULL, NULL));) {
		if ((status & 0xff) != SQLITE_BUSY || clock_monotonic() > deadline)
			return database_failure(database);
		sqlite3_sleep(RETRY_MILLIS);
	}
	TRY(database_script(database, "BEGIN IMMEDIATE"));
	return database_end(database, create_tables(database));
}

// Reading takes two more files beside the store. Where we may not make them and they are not
// there, nobody is writing, and the store can be read as it lies.
static bool is_at_rest(const char *path)
{
	AUTO_FREE char *log = memory_printf("%s-wal", path);
	return access(path, W_OK) != 0 && access(log, F_OK) != 0;
}

// As a URI, so that no name such as ":memory:" has a meaning.
static char *uri_for(const char *path, enum store_access access)
{
	struct buffer uri = {0};
	buffer_add_string(&uri, path[0] == '/' ? "file:" : "file:./");
	for (const char *c = path; *c; c++)
		buffer_printf(&uri, "%%%02x", (uint8_t)*c);
	if (access == STORE_READ && is_at_rest(path))
		buffer_add_string(&uri, "?immutable=1");
	return buffer_take_string(&uri);
}

// After a rename, whoever has the old store open still uses the log and its index under this name.
// A new store must not share them. The lock keeps us from removing those of another new store.
static void remove_stale_log(const char *path)
{
	AUTO_FREE char *log = memory_printf("%s-wal", path), *index = memory_printf("%s-shm", path);
	CLEANUP(file_closep) int fd = open(log, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, &status) != 0 || status.st_nlink == 0 ||
	    access(path, F_OK) == 0)
		return;
	unlink(index);
	unlink(log);
}

static struct error *connect_file(struct database *database, const char *path,
				  enum store_access access)
{
	struct stat status;
	if (stat(path, &status) != 0) {
		if (errno != ENOENT)
			return error_errno(errno, "cannot open it");
		if (access != STORE_CREATE)
			return backend_missing();
		remove_stale_log(path);
	} else if (!S_ISREG(status.st_mode)) {
		return error_new("a store must be a regular file");
	}
	AUTO_FREE char *uri = uri_for(path, access);
	int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE |
		    (access == STORE_CREATE ? SQLITE_OPEN_CREATE : 0);
	if (sqlite3_open_v2(uri, &database->handle, flags, NULL) != SQLITE_OK)
		return database_failure(database);
	// The file may come from anyone, and a view or a trigger in it could run for ever.
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	return NULL;
}

static struct error *open_file(struct database *database, const struct store_settings *settings,
			       enum store_access access)
{
	TRY(connect_file(database, settings->location, access));
	int64_t seconds =
		settings->timeout_seconds > 0 ? settings->timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
	database->timeout_millis = (int)MIN(seconds, INT32_MAX / 1000) * 1000;
	sqlite3_busy_timeout(database->handle, database->timeout_millis);
	TRY(checksums_connect(database));
	if (access == STORE_CHANGE)
		reserve_release_if_full(database_path(database));

	bool is_blank = false;
	struct error *err = identify(database, &is_blank);
	if (err) {
		// Closing would move what is in the file's log into the file.
		AUTO_FREE char *log = memory_printf("%s-wal", settings->location);
		struct stat status;
		sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
				  stat(log, &status) == 0 && status.st_size > 0, NULL);
		return err;
	}
	if (is_blank)
		TRY(access == STORE_CREATE ? create(database) : backend_missing());
	return database_script(database, access == STORE_READ
						 ? "PRAGMA query_only = ON"
						 : "PRAGMA synchronous = FULL;"
						   "PRAGMA secure_delete = FAST;"
						   "PRAGMA temp_store = MEMORY;"
						   "PRAGMA cache_size = -16384;"
						   "PRAGMA journal_size_limit = 16777216");
}

struct error *sqlite_open(const struct store_settings *settings, enum store_access access,
			  struct store **store_out)
{
	struct database *database = NEW(struct database);
	database->store = (struct store){&backend, memory_string(settings->location)};
	database->lock_fd = -1;
	CLEANUP(backend_closep) struct store *store = &database->store;
	TRY(error_wrap(open_file(database, settings, access), "%s", store->name));
	*store_out = TAKE(store);
	return NULL;
}
