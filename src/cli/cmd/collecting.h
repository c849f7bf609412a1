// cli/cmd/collecting.h: the options that collect and serve share, and what they stand for.
#pragma once

#include "cli/cmd/command.h"
#include "collect/service.h"

// The first member of each command's own options.
struct collecting_options {
	struct scrape_settings scrape;
	const char *every, *targets, *spool, *push_token_file;
	uint64_t spool_size;
	text_list labels;

	// These come with collecting_prepare().
	store_labels parsed_labels;
	char *push_token;
};

#define COLLECTING_AT(member) offsetof(struct collecting_options, member)

// Rows for a command's table of options.
// clang-format off
#define COLLECTING_TARGET_OPTIONS(group) \
	{"label", OPTION_LIST, COLLECTING_AT(labels), "KEY=VALUE", \
	 "Give every collected profile this label", group}, \
	{"targets", OPTION_TEXT, COLLECTING_AT(targets), "FILE", \
	 "More sources, in Prometheus's file_sd JSON", group}, \
	{"no_gc", OPTION_BOOL, COLLECTING_AT(scrape.skips_gc), NULL, \
	 "Spare a Go server the garbage collection that makes its heap profile current", group}

#define COLLECTING_SPOOL_OPTIONS(group) \
	{"spool", OPTION_TEXT, COLLECTING_AT(spool), "FOLDER", \
	 "Where profiles wait while the store is down", group}, \
	{"spool_size", OPTION_SIZE, COLLECTING_AT(spool_size), "SIZE", \
	 "Beyond this the oldest are dropped; 1GB unless set", group}

#define COLLECTING_SOURCE_OPTIONS(group) \
	{"seconds", OPTION_INTEGER, COLLECTING_AT(scrape.source.seconds), "N", \
	 "How long a CPU profile or a recording lasts", group}, \
	{"hz", OPTION_INTEGER, COLLECTING_AT(scrape.source.hz), "N", \
	 "Samples a second of a pid's threads; 99 unless set, and 19 for many processes", group}, \
	{"children", OPTION_BOOL, COLLECTING_AT(scrape.source.children), NULL, \
	 "Record a pid's child processes too", group}, \
	{"native", OPTION_BOOL, COLLECTING_AT(scrape.source.native), NULL, \
	 "Record only a pid's native frames and threads", group}, \
	{"kernel", OPTION_BOOL, COLLECTING_AT(scrape.source.kernel), NULL, \
	 "Record a pid's kernel frames too", group}, \
	{"timeout", OPTION_INTEGER, COLLECTING_AT(scrape.source.timeout_seconds), "SECONDS", \
	 "How long to wait for a target or the store", group}, \
	{"header", OPTION_LIST, COLLECTING_AT(scrape.source.http.headers), "'NAME: VALUE'", \
	 "Send the targets an HTTP header; @FILE sends a file of them", group}, \
	{"unix_socket", OPTION_TEXT, COLLECTING_AT(scrape.source.http.unix_socket), "PATH", \
	 "Reach the targets through a Unix socket", group}, \
	{"max_input", OPTION_SIZE, COLLECTING_AT(scrape.source.max_input), "SIZE", \
	 "Refuse a profile that unpacks to more; 4GB unless set", group}, \
	{"symbolize", OPTION_TEXT, COLLECTING_AT(scrape.symbolize), "MODE[:MODE]", \
	 "How to name addresses before storing them, as for reports", group}, \
	{"symbolize_skip", OPTION_TEXT, COLLECTING_AT(scrape.symbolize_skip), "REGEX", \
	 "Leave the addresses of the matching files unnamed", group}
// clang-format on

struct collecting_options collecting_options_default(void);
void collecting_options_deinit(struct collecting_options *chosen);

// Once the flags are parsed. It also readies the process for many targets.
struct error *collecting_prepare(struct collecting_options *chosen);

// The results borrow from the options.
struct destination_settings collecting_destination(const struct collecting_options *chosen);
struct error *collecting_service(const struct collecting_options *chosen, const text_list *sources,
				 struct service_settings *settings_out);

// From the file if one is named, or else from the variable. The result stays NULL without either,
// and the caller frees it.
struct error *collecting_read_token(const char *path, const char *variable, char **token_out);
