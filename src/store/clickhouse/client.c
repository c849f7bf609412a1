#include "store/clickhouse/client.h"

#include <inttypes.h>
#include <sys/random.h>

#include "net/http_client.h"
#include "net/url.h"

enum { DEFAULT_TIMEOUT_SECONDS = 120, QUOTED_BYTES = 400 };

static bool is_name(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!char_is_letter(text.data[i]) && !char_is_digit(text.data[i]) &&
		    text.data[i] != '_' && text.data[i] != '-')
			return false;
	return text.len > 0;
}

static struct error *take_addresses(struct client *client, struct span list, const char *usual_port)
{
	for (struct span address; span_next_field(&list, ',', &address);) {
		CLEANUP(url_deinit) struct url url = {0};
		TRY(error_wrap(url_parse(address, &url), "\"%.*s\" is not HOST:PORT",
			       SPAN_ARG(address)));
		struct span port = url.port.len ? url.port : span_of(usual_port);
		vec_push(&client->addresses,
			 memory_printf("%.*s:%.*s", SPAN_ARG(url.host), SPAN_ARG(port)));
	}
	if (client->addresses.len == 0)
		return error_new("it names no host");
	client->port = span_of(strrchr(client->addresses.items[0], ':') + 1);
	return NULL;
}

static struct error *take_location(struct client *client, struct span location)
{
	bool is_secure = span_strip_prefix(&location, "clickhouses://");
	if (!is_secure && !span_strip_prefix(&location, "clickhouse://"))
		return error_new(
			"a store is a path, or starts with clickhouse:// or clickhouses://; only collect takes the URL of stacktop serve");
	if (span_contains(location, "@") || span_contains(location, "password="))
		return error_new("give the user and password in CLICKHOUSE_USER and "
				 "CLICKHOUSE_PASSWORD, where other users cannot see them");
	client->scheme = is_secure ? "https" : "http";

	struct span addresses, database, cluster;
	bool has_query = span_cut(location, "?", &location, &cluster);
	span_cut(location, "/", &addresses, &database);
	if (!is_name(database) ||
	    (has_query && (!span_strip_prefix(&cluster, "cluster=") || !is_name(cluster))))
		return error_new(
			"expected clickhouse://HOST:PORT/DATABASE[?cluster=NAME], with names "
			"of letters, digits, _ and -");
	client->database = span_to_string(database);
	client->cluster = span_to_string(cluster);
	return take_addresses(client, addresses, is_secure ? "8443" : "8123");
}

struct error *client_init(struct client *client, const struct store_settings *settings)
{
	TRY(error_wrap(take_location(client, span_of(settings->location)), "-store"));
	client->store.name = memory_string(settings->location);
	const char *user = getenv("CLICKHOUSE_USER"), *password = getenv("CLICKHOUSE_PASSWORD");
	vec_push(&client->headers,
		 memory_printf("X-ClickHouse-User: %s", span_of(user).len ? user : "default"));
	if (span_of(password).len)
		vec_push(&client->headers, memory_printf("X-ClickHouse-Key: %s", password));
	// The headers and the socket among the settings are meant for the profiled servers.
	if (settings->http)
		client->http = (struct http_settings){.tls_cert = settings->http->tls_cert,
						      .tls_key = settings->http->tls_key,
						      .tls_ca = settings->http->tls_ca};
	client->timeout_seconds = settings->timeout_seconds > 0
					  ? MIN(settings->timeout_seconds, INT32_MAX)
					  : DEFAULT_TIMEOUT_SECONDS;
	return NULL;
}

void client_deinit(struct client *client)
{
	string_vec_deinit(&client->addresses);
	string_vec_deinit(&client->headers);
	vec_for_each (node, &client->nodes) {
		free(node->address);
		free(node->parameters);
	}
	vec_deinit(&client->nodes);
	free(client->database);
	free(client->cluster);
}

uint64_t client_random(void)
{
	uint64_t number = 0;
	if (getrandom(&number, sizeof(number), 0) != sizeof(number))
		number = hash_mix((uint64_t)clock_wall(), (uintptr_t)&number);
	return number;
}

void answer_deinit(struct answer *answer)
{
	buffer_deinit(&answer->bytes);
}

struct error *answer_finish(const struct answer *answer)
{
	return answer->rows.fault ? error_new("the server's answer is %s", answer->rows.fault)
				  : NULL;
}

static const char *address_of(const struct client *client, const struct statement *statement)
{
	return statement->address ? statement->address : client->addresses.items[0];
}

static void write_url(const struct client *client, const struct statement *statement,
		      struct buffer *url)
{
	// Without wait_end_of_query, an error can follow a status of 200.
	buffer_printf(url, "%s://%s/?wait_end_of_query=1&default_format=RowBinary", client->scheme,
		      address_of(client, statement));
	if (!statement->lacks_database)
		buffer_printf(url, "&database=%s", client->database);
	// Whatever the server's defaults are, a limit must be an error and not cut an answer short,
	// and no shard may be skipped or written to later.
	static const char *const limits[] = {"read", "result",	 "timeout", "group_by",
					     "sort", "distinct", "set",	    "transfer"};
	for (size_t i = 0; i < ARRAY_LEN(limits); i++)
		buffer_printf(url, "&%s_overflow_mode=throw", limits[i]);
	if (*client->cluster)
		buffer_add_string(url, "&skip_unavailable_shards=0&insert_distributed_sync=1");
	for (size_t i = 0; i < ARRAY_LEN(statement->tables) && statement->tables[i].name; i++)
		buffer_printf(url, "&%s_structure=%s&%s_format=RowBinary",
			      statement->tables[i].name,
			      statement->tables[i].structure ? statement->tables[i].structure
							     : "k%20UInt64",
			      statement->tables[i].name);
}

// Returns the Content-Type header, which the caller frees.
static char *write_form(const struct statement *statement, struct buffer *form)
{
	AUTO_FREE char *boundary =
		memory_printf("%016" PRIx64 "%016" PRIx64, client_random(), client_random());
	for (size_t i = 0; i < ARRAY_LEN(statement->tables) && statement->tables[i].name; i++) {
		const struct key_table *table = &statement->tables[i];
		buffer_printf(form,
			      "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\""
			      "\r\n\r\n",
			      boundary, table->name, table->name);
		buffer_add(form, (struct span){(const char *)table->keys->items,
					       table->keys->len * sizeof(uint64_t)});
		buffer_add_string(form, "\r\n");
	}
	buffer_printf(form, "--%s--\r\n", boundary);
	return memory_printf("Content-Type: multipart/form-data; boundary=%s", boundary);
}

// Old servers end the code with a comma, and new ones with a full stop. A table that another node
// lacks has the code of a failed connection.
static bool tells_of_missing_table(struct span body)
{
	static const char *const signs[] = {"Code: 60,", "Code: 60.", "Code: 81,", "Code: 81.",
					    "There is no table "};
	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (span_contains(body, signs[i]))
			return true;
	return false;
}

static struct error *check_response(struct client *client, const struct http_response *response,
				    bool expects_rows)
{
	struct span body = buffer_span(&response->body), before, after;
	client->is_down = response->status >= 500;
	if (response->status == 400 && span_contains(body, "is for clickhouse-client"))
		return error_new(
			"this is ClickHouse's native port; name its HTTP port, usually 8123");
	// A server that has sent its status already can only add this header, or the error's text.
	struct span code = http_response_header(response, "X-ClickHouse-Exception-Code");
	bool has_text = span_starts_with(body, "Code: ");
	if (!code.len && !(has_text && (response->status != 200 || !expects_rows)))
		return response->status == 200 && !expects_rows && span_trim(body).len
			       ? error_new("the server's answer is not ClickHouse's")
			       : http_response_check(response);
	if (!has_text && !span_contains(body, "Exception: "))
		return error_new("ClickHouse: error %.*s", SPAN_ARG(span_head(code, QUOTED_BYTES)));
	client->lacks_tables = tells_of_missing_table(body);
	if (span_cut(body, "Exception: ", &before, &after))
		body = after;
	span_cut(body, ", e.what()", &body, &after);
	CLEANUP(buffer_deinit) struct buffer line = {0};
	for (struct span word; line.len < QUOTED_BYTES && span_next_word(&body, &word);)
		buffer_printf(&line, " %.*s", SPAN_ARG(span_head(word, QUOTED_BYTES)));
	if (response->status == 401 || response->status == 403)
		buffer_add_string(&line, "; see CLICKHOUSE_USER and CLICKHOUSE_PASSWORD");
	if (client->lacks_tables)
		buffer_printf(&line, "%s " CLIENT_NEW_NODE_ADVICE,
			      span_ends_with(buffer_span(&line), ".") ? "" : ".");
	bool is_shard_down = !client->lacks_tables &&
			     span_contains(buffer_span(&line), "All connection tries failed");
	return error_new("%sClickHouse:%s", is_shard_down ? "a shard is down: " : "",
			 buffer_string(&line));
}

static struct error *exchange(struct client *client, const struct statement *statement,
			      struct span sql, const char *parameters, struct answer *answer)
{
	CLEANUP(buffer_deinit) struct buffer start = {0};
	write_url(client, statement, &start);
	buffer_add_string(&start, parameters);
	CLEANUP(url_deinit) struct url url = {0};
	TRY(url_parse(buffer_span(&start), &url));
	url_add_parameter(&url, "query", sql);
	AUTO_FREE char *whole = url_to_string(&url);

	CLEANUP(buffer_deinit) struct buffer form = {0};
	AUTO_FREE char *content_type =
		statement->tables[0].name ? write_form(statement, &form)
					  : memory_string("Content-Type: application/octet-stream");
	const string_vec *identity = &client->headers;
	struct http_request request = {
		.url = whole,
		.settings = &client->http,
		.headers =
			(const char *const[]){content_type, identity->items[0],
					      identity->len > 1 ? identity->items[1] : NULL, NULL},
		.is_post = true,
		.body = form.len ? buffer_span(&form) : statement->rows,
		.deadline = clock_monotonic() + client->timeout_seconds * NANOS_PER_SECOND,
	};
	CLEANUP(http_response_deinit) struct http_response response = {0};
	struct error *err = http_send(&request, &response);
	client->is_down = err != NULL;
	client->lacks_tables = false;
	if (err && response.is_late)
		err = error_wrap(
			err, "the server or a shard hangs, or needs more than -timeout=%" PRId64,
			client->timeout_seconds);
	err = err ? err : check_response(client, &response, answer != NULL);
	TRY(statement->address ? error_wrap(err, "%s", statement->address) : err);
	if (answer) {
		answer->bytes = response.body;
		answer->rows = cursor_over(buffer_span(&answer->bytes));
		response.body = (struct buffer){0};
	}
	return NULL;
}

// A server refuses a request with a setting that it does not know, so it is asked first.
static struct error *find_settings(struct client *client, const struct statement *statement,
				   const char **parameters_out)
{
	// An asynchronous insert can be answered before it is stored.
	static const char *const newer[][2] = {{"async_insert", "0"},
					       {"read_overflow_mode_leaf", "throw"},
					       {"timeout_overflow_mode_leaf", "throw"}};
	const char *address = address_of(client, statement);
	vec_for_each (node, &client->nodes)
		if (strcmp(node->address, address) == 0) {
			*parameters_out = node->parameters;
			return NULL;
		}
	CLEANUP(buffer_deinit) struct buffer sql = {0};
	buffer_add_string(&sql, "SELECT name FROM system.settings WHERE 0");
	for (size_t i = 0; i < ARRAY_LEN(newer); i++)
		buffer_printf(&sql, " OR name = '%s'", newer[i][0]);
	CLEANUP(answer_deinit) struct answer names = {0};
	TRY(exchange(client, &(struct statement){statement->address, .lacks_database = true},
		     buffer_span(&sql), "", &names));
	struct buffer parameters = {0};
	while (cursor_left(&names.rows)) {
		struct span name = answer_text(&names);
		for (size_t i = 0; i < ARRAY_LEN(newer); i++)
			if (span_is(name, newer[i][0]))
				buffer_printf(&parameters, "&%s=%s", newer[i][0], newer[i][1]);
	}
	vec_push(&client->nodes, {memory_string(address), buffer_take_string(&parameters)});
	*parameters_out = vec_last(&client->nodes).parameters;
	return NULL;
}

struct error *client_send(struct client *client, const struct statement *statement,
			  struct answer *answer, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer sql = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&sql, format, arguments);
	va_end(arguments);
	const char *parameters = "";
	TRY(find_settings(client, statement, &parameters));
	return exchange(client, statement, buffer_span(&sql), parameters, answer);
}
