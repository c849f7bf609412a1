// object/demangle/python_name.h: the name of a Python frame, the same in dumps and in recordings.
#pragma once

#include "base/buffer.h"

// Appends "MODULE:FUNCTION". The module comes from the text of the path alone:
//
//	/usr/lib/python3.11/json/decoder.py	json.decoder	below a folder of libraries
//	/v/site-packages/yaml/__init__.py	yaml
//	/srv/shop/cart/utils.py			shop.cart.utils	elsewhere: its folder, and those
//	/opt/shop-1.2/cart/utils.py		cart.utils	above that can be packages
//	utils.py				utils
//	<frozen importlib._bootstrap>		importlib._bootstrap
//	<string>				<string>
void python_name_add(struct buffer *out, struct span path, struct span function);
