// runtime/python/qualified_names.h: names such as "Cart.add" for Python 3.9 and 3.10, whose code
// objects know only "add". Functions know the rest, so those of the module are searched.
#pragma once

#include "base/hash.h"
#include "runtime/python/objects.h"

// All zeros is empty.
struct python_qualified_names {
	struct number_map by_code;
	u64_vec texts;
};

void python_qualified_names_deinit(struct python_qualified_names *names);

// Replaces `name`, which is the code's own, if the module's variables lead to a longer one.
void python_qualify_name(struct python_qualified_names *names, struct python_heap *python,
			 uint64_t code, uint64_t globals, struct buffer *name);
