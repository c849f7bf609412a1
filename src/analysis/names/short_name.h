// analysis/names/short_name.h: a function's name without the packages and namespaces that lead up
// to it.
#pragma once

#include "base/buffer.h"

// example.com/shop/v2/cart.(*Cart).Add	gives	cart.(*Cart).Add
// java.util.HashMap.get(Object)		gives	HashMap.get
// shop::cart::Cart::add			gives	Cart::add
// A name of any other shape stays whole.
void short_name_add(struct buffer *out, struct span name);
