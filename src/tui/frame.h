// tui/frame.h: the whole screen: the rows above and below, and the view between them.
#pragma once

#include "tui/state.h"

void frame_draw(struct tui *tui);
