// cli/cmd/collect.h: stacktop collect, which puts profiles into a store.
#pragma once

#include "cli/cmd/command.h"

extern const struct command collect_command;
