#include "store/sqlite/database.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"

// After a commit has failed, only the file that it failed on still knows why.
static int last_errno(sqlite3 *handle)
{
	int number = sqlite3_system_errno(handle);
	sqlite3_file *log = NULL;
	sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
	if (!number && log && log->pMethods)
		log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &number);
	if (!number)
		sqlite3_file_control(handle, "main", SQLITE_FCNTL_LAST_ERRNO, &number);
	return number;
}

static struct error *is_locked(void)
{
	return error_new("another process keeps it locked; -timeout=SECONDS waits longer");
}

struct error *database_failure(struct database *database)
{
	int status = sqlite3_errcode(database->handle) & 0xff;
	const char *message = sqlite3_errmsg(database->handle);
	database->is_full = status == SQLITE_FULL;
	if (status == SQLITE_FULL)
		return error_errno(ENOSPC, "cannot write");
	if (status == SQLITE_CORRUPT)
		return backend_damaged(message);
	if (status == SQLITE_BUSY)
		return is_locked();
	int number = status == SQLITE_IOERR	 ? last_errno(database->handle)
		     : status == SQLITE_CANTOPEN ? sqlite3_system_errno(database->handle)
						 : 0;
	database->is_full = number == ENOSPC || number == EDQUOT;
	return number ? error_errno(number, "%s", message) : error_new("%s", message);
}

static int prepare(struct database *database, const char *sql, sqlite3_stmt **statement_out)
{
	vec_for_each (known, &database->prepared)
		if (known->sql == sql) {
			*statement_out = known->statement;
			return SQLITE_OK;
		}
	int status = sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
					statement_out, NULL);
	if (status == SQLITE_OK)
		vec_push(&database->prepared, {sql, *statement_out});
	return status;
}

static int bind_parameter(sqlite3_stmt *statement, int place, const struct parameter *parameter)
{
	if (parameter->kind == PARAMETER_INTEGER)
		return sqlite3_bind_int64(statement, place, parameter->integer);
	struct span bytes = parameter->bytes.len ? parameter->bytes : SPAN(""); // Never NULL.
	return parameter->kind == PARAMETER_TEXT
		       ? sqlite3_bind_text64(statement, place, bytes.data, bytes.len, SQLITE_STATIC,
					     SQLITE_UTF8)
		       : sqlite3_bind_blob64(statement, place, bytes.data, bytes.len,
					     SQLITE_STATIC);
}

struct rows database_select(struct database *database, const char *sql,
			    const struct parameter *parameters)
{
	struct rows rows = {database};
	rows.status = prepare(database, sql, &rows.statement);
	for (int i = 0; parameters && parameters[i].kind && rows.status == SQLITE_OK; i++)
		rows.status = bind_parameter(rows.statement, i + 1, &parameters[i]);
	return rows;
}

bool rows_next(struct rows *rows)
{
	if (rows->status == SQLITE_OK || rows->status == SQLITE_ROW)
		rows->status = sqlite3_step(rows->statement);
	return rows->status == SQLITE_ROW;
}

struct error *rows_finish(struct rows *rows)
{
	bool is_well = rows->status == SQLITE_ROW || rows->status == SQLITE_DONE;
	return is_well ? NULL : database_failure(rows->database);
}

void rows_deinit(struct rows *rows)
{
	sqlite3_reset(rows->statement);
}

struct span rows_bytes(const struct rows *rows, int column)
{
	const char *data = sqlite3_column_blob(rows->statement, column);
	return data ? (struct span){data, (size_t)sqlite3_column_bytes(rows->statement, column)}
		    : SPAN("");
}

struct error *database_ask(struct database *database, const char *sql,
			   const struct parameter *parameters, int64_t *answer_out)
{
	CLEANUP(rows_deinit) struct rows rows = database_select(database, sql, parameters);
	if (rows_next(&rows))
		*answer_out = rows_integer(&rows, 0);
	return rows_finish(&rows);
}

struct error *database_run(struct database *database, const char *sql,
			   const struct parameter *parameters)
{
	int64_t ignored;
	return database_ask(database, sql, parameters, &ignored);
}

struct error *database_script(struct database *database, const char *sql)
{
	return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK
		       ? NULL
		       : database_failure(database);
}

static struct error *begin(struct database *database, const char *sql)
{
	struct error *err = database_script(database, sql);
	err = err ? err : database_ask(database, "PRAGMA user_version", NULL, &database->version);
	err = err ? err : backend_check_version(database->version, DATABASE_VERSION);
	return err ? database_end(database, err) : NULL;
}

struct error *database_begin_reading(struct store *store)
{
	return begin(database_of(store), "BEGIN");
}

// Before 3.51.3, SQLite can lose commits if one connection writes while another checkpoints. So a
// writer holds this lock over both. It is on the log, since closing a descriptor of the store
// itself would drop SQLite's own locks.
static struct error *lock_writers(struct database *database)
{
	CLEANUP(file_closep)
	int fd = open(sqlite3_filename_wal(database_path(database)), O_RDWR | O_CLOEXEC);
	if (fd < 0) // A copy made by VACUUM INTO has no log.
		return errno == ENOENT ? NULL : error_errno(errno, "cannot write");
	int64_t deadline = clock_monotonic() + database->timeout_millis * NANOS_PER_MILLI;
	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK)
			return error_errno(errno, "cannot lock it");
		if (clock_monotonic() > deadline)
			return is_locked();
		sqlite3_sleep(DATABASE_POLL_MILLIS);
	}
	database->lock_fd = fd;
	fd = -1;
	return NULL;
}

static bool has_moved(struct database *database)
{
	int answer = 0;
	sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_HAS_MOVED, &answer);
	return answer;
}

// Moves the log into the file. After a failure the commits are still safe in the log.
static void checkpoint(struct database *database, bool waits_for_readers)
{
	sqlite3_busy_timeout(database->handle, waits_for_readers ? database->timeout_millis : 0);
	sqlite3_wal_checkpoint_v2(database->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	sqlite3_busy_timeout(database->handle, database->timeout_millis);
}

struct error *database_begin_writing(struct database *database)
{
	database->is_full = false;
	TRY(lock_writers(database));
	TRY(begin(database, "BEGIN IMMEDIATE"));
	// SQLite would go on writing to a file that nobody can open any more.
	return has_moved(database)
		       ? database_end(database, error_new("the file was moved or removed"))
		       : NULL;
}

struct error *database_end(struct database *database, struct error *err)
{
	err = err ? err : database_script(database, "COMMIT");
	if (!sqlite3_get_autocommit(database->handle))
		sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	if (database->lock_fd >= 0) {
		// A rename leaves the log behind, so the file itself must hold every commit.
		checkpoint(database, database->is_full);
		file_closep(&database->lock_fd);
		database->lock_fd = -1;
	}
	return err;
}

void database_follow_rename(struct database *database)
{
	if (database->handle && database->version && has_moved(database))
		checkpoint(database, true);
}

void database_seal(struct buffer *body)
{
	uint32_t checksum = (uint32_t)hash_bytes(body->data, body->len);
	buffer_add(body, (struct span){(const char *)&checksum, sizeof(checksum)});
}

struct error *database_unseal(struct span *body)
{
	uint32_t checksum;
	if (body->len >= sizeof(checksum)) {
		body->len -= sizeof(checksum);
		memcpy(&checksum, body->data + body->len, sizeof(checksum));
		if (checksum == (uint32_t)hash_bytes(body->data, body->len))
			return NULL;
	}
	return backend_damaged("a checksum is wrong");
}
