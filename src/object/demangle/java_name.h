// object/demangle/java_name.h: the name of a Java frame, the same in dumps, JFR and recordings.
#pragma once

#include "base/buffer.h"

// Appends "PACKAGE.CLASS.METHOD". The class may be spelled with dots or slashes. What differs from
// run to run is left out: the address of a hidden class, and a lambda's number.
//
//	java/util/HashMap				java.util.HashMap
//	shop.Cart$$Lambda$14/0x0000000800c03000		shop.Cart$$Lambda
//	shop/Cart$$Lambda+0x00007f5c0c000a08		shop.Cart$$Lambda
void java_name_add(struct buffer *out, struct span class_name, struct span method);

// The same for "LOADER/MODULE@VERSION/CLASS.METHOD" as a stack trace prints it, where the loader
// and the module are optional, and are left out.
void java_name_add_printed(struct buffer *out, struct span printed);
