// The fuzz target "url-parameters": any query, put to the web interface of a small diff.
#pragma once

#include "base/span.h"

// Aborts if an answer is not JSON.
void fuzz_url_parameters(struct span input);
