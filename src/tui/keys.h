// tui/keys.h: what each key does, unless the view takes it.
#pragma once

#include "tui/state.h"

void keys_press(struct tui *tui, int key);
