#include "store/sqlite/database.h"

#include <errno.h>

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

struct error *database_failure(struct database *database)
{
	int status = sqlite3_errcode(database->handle) & 0xff;
	const char *message = sqlite3_errmsg(database->handle);
	if (status == SQLITE_FULL)
		return error_errno(ENOSPC, "cannot write");
	if (status == SQLITE_CORRUPT)
		return backend_damaged(message);
	if (status == SQLITE_BUSY)
		return error_new("another process keeps it locked; -timeout=SECONDS waits longer");
	int number = status == SQLITE_IOERR	 ? last_errno(database->handle)
		     : status == SQLITE_CANTOPEN ? sqlite3_system_errno(database->handle)
						 : 0;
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
	TRY(database_script(database, sql));
	int64_t version = 0;
	struct error *err = database_ask(database, "PRAGMA user_version", NULL, &version);
	err = err ? err : backend_check_version(version);
	return err ? database_end(database, err) : NULL;
}

struct error *database_begin_reading(struct store *store)
{
	return begin(database_of(store), "BEGIN");
}

struct error *database_begin_writing(struct database *database)
{
	// SQLite would go on writing to a file that nobody can open any more.
	int has_moved = 0;
	sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
	return has_moved ? error_new("the file was moved or removed")
			 : begin(database, "BEGIN IMMEDIATE");
}

struct error *database_end(struct database *database, struct error *err)
{
	err = err ? err : database_script(database, "COMMIT");
	if (!sqlite3_get_autocommit(database->handle))
		error_destroy(database_script(database, "ROLLBACK"));
	return err;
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
