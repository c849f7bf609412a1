// store/sqlite/database.h: what the files of the SQLite back end share.
#pragma once

#include <sqlite3.h>

#include "store/backend.h"

// Version 2 added the table `checksums`.
enum { DATABASE_VERSION = 2, DATABASE_POLL_MILLIS = 1 };

// Going by series lets a statement use the primary key.
#define PROFILES_BEFORE "profiles WHERE series IN (SELECT key FROM series) AND time < ?"

struct prepared {
	const char *sql;
	sqlite3_stmt *statement;
};

struct database {
	struct store store;
	sqlite3 *handle;
	VEC(struct prepared) prepared;
	int timeout_millis;
	int64_t version; // As of the transaction under way.
	int lock_fd;	 // Not negative while we have the writers' lock.
	bool is_full;	 // The last failure was a full disk.
};

// Absolute, and without links.
static inline const char *database_path(struct database *database)
{
	return sqlite3_db_filename(database->handle, "main");
}

static inline struct database *database_of(struct store *store)
{
	return (struct database *)store;
}

// A value for the next "?" of a statement.
struct parameter {
	enum { PARAMETER_END, PARAMETER_INTEGER, PARAMETER_TEXT, PARAMETER_BLOB } kind;
	int64_t integer;
	struct span bytes;
};

#define INTEGER(value)                                                                             \
	{                                                                                          \
		PARAMETER_INTEGER, .integer = (int64_t)(value)                                     \
	}
#define TEXT(value)                                                                                \
	{                                                                                          \
		PARAMETER_TEXT, .bytes = (value)                                                   \
	}
#define BLOB(value)                                                                                \
	{                                                                                          \
		PARAMETER_BLOB, .bytes = (value)                                                   \
	}
#define WITH(...) ((const struct parameter[]){__VA_ARGS__, {PARAMETER_END}})

// A statement under way. The first failure sticks, and rows_finish() reports it:
//
//	CLEANUP(rows_deinit) struct rows rows = database_select(database, "...", WITH(INTEGER(1)));
//	while (rows_next(&rows))
//		...
//	return rows_finish(&rows);
struct rows {
	struct database *database;
	sqlite3_stmt *statement;
	int status;
};

// `sql` is a constant, which is compiled once. `parameters` may be NULL.
struct rows database_select(struct database *database, const char *sql,
			    const struct parameter *parameters);
bool rows_next(struct rows *rows);
struct error *rows_finish(struct rows *rows);
void rows_deinit(struct rows *rows);

static inline int64_t rows_integer(const struct rows *rows, int column)
{
	return sqlite3_column_int64(rows->statement, column);
}

// Valid until the next row.
struct span rows_bytes(const struct rows *rows, int column);

struct error *database_run(struct database *database, const char *sql,
			   const struct parameter *parameters);

// The first column of the first row. Without a row, it leaves the result alone.
struct error *database_ask(struct database *database, const char *sql,
			   const struct parameter *parameters, int64_t *answer_out);

// Runs statements that have no parameters.
struct error *database_script(struct database *database, const char *sql);

// Why the last call failed.
struct error *database_failure(struct database *database);

// These start a transaction, and see that no later release has changed the format meanwhile.
struct error *database_begin_reading(struct store *store);
struct error *database_begin_writing(struct database *database);

// Commits if `err` is NULL, and else rolls back and passes it on.
struct error *database_end(struct database *database, struct error *err);

// Call it before closing. If the store was renamed, it brings the last commits into the file.
void database_follow_rename(struct database *database);

// SQLite keeps no checksums, so each body ends in one. Unsealing checks it, and cuts it off.
void database_seal(struct buffer *body);
struct error *database_unseal(struct span *body);
