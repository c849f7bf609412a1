// base/before_exit.h: what to do before the program ends for lack of memory.
#pragma once

// Such as to put a terminal back. It must not allocate. NULL means nothing.
void before_exit_set(void (*act)(void));
