// codec/yaml.h: reads YAML into the tree that JSON is read into.
#pragma once

#include "codec/json.h"

// The text must be one document. Each scalar is text or null. The caller owns the result.
struct error *yaml_parse(struct span text, struct json **json_out);
