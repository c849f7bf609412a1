// report/page/assets.h: the files of ui/, which cmake/ui.cmake makes part of the program.
#pragma once

struct asset {
	const char *name; // Its path within ui/. NULL ends the table.
	const char *text;
};

extern const struct asset assets[];

// Defines `symbol` as the content of a file, with a NUL after it.
#define ASSET_EMBED(symbol, path)                                                                  \
	__asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))
