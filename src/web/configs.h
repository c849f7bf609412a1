// web/configs.h: saved configurations, which are shared with pprof in its settings.json.
#pragma once

#include "codec/json_writer.h"
#include "driver/options.h"

// An array of {name, parameters}, with a text for each saved option by its name in URLs.
struct error *configs_write_list(struct json_writer *json);

// It replaces one of the same name.
struct error *configs_save(const char *name, const struct options *options);

struct error *configs_delete(const char *name);
