// web/query.h: the parameters of a URL, and the options that they stand for.
#pragma once

#include "driver/options.h"
#include "net/http_server.h"

struct query_parameter {
	char *name, *value;
};

struct query {
	VEC(struct query_parameter) parameters;
	int client; // The socket that it came by.
};

void query_init(struct query *query, const struct server_request *request);
void query_add(struct query *query, const char *name, const char *value);
void query_deinit(struct query *query);

// The first value, or "" if there is none. Valid as long as the query.
const char *query_get(const struct query *query, const char *name);

// False unless it is given and true.
bool query_flag(const struct query *query, const char *name);

uint64_t query_number(const struct query *query, const char *name, uint64_t otherwise);

// The parameter that sets an option, or NULL if no URL may.
const char *query_name_of(const struct option *option);

// Lays the parameters over the options, which then borrow from the query. An empty one changes
// nothing, so `unset` lists those whose text from the command line is to go.
struct error *query_apply(const struct query *query, struct options *options);
