#include "codec/re2_bridge.h"

#include <new>

#include <re2/re2.h>

struct regex : RE2 {
	using RE2::RE2;
};

regex *re2_bridge_create(re2_bridge_text pattern)
{
	RE2::Options options;
	options.set_log_errors(false);
	options.set_max_mem(64 << 20); // Go accepts larger patterns than RE2's default allows.
	try {
		return new regex(re2::StringPiece(pattern.data, pattern.len), options);
	} catch (const std::bad_alloc &) {
		return nullptr;
	}
}

void re2_bridge_destroy(regex *regex)
{
	delete regex;
}

const char *re2_bridge_complaint(const regex *regex)
{
	return regex->ok() ? nullptr : regex->error().c_str();
}

bool re2_bridge_match(const regex *regex, re2_bridge_text text)
{
	return RE2::PartialMatch(re2::StringPiece(text.data, text.len), *regex);
}
