// cli/collect.h: stacktop collect, which puts profiles into a store.
#pragma once

#include "cli/commands.h"

extern const struct command collect_command;
