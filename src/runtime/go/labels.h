// runtime/go/labels.h: the labels that a program gives its goroutines through runtime/pprof.
#pragma once

#include "runtime/go/state.h"

// Adds all the labels at `address`, or none if they do not look right.
void go_labels_add(struct go_state *go, struct target target, uint64_t address,
		   struct stack *stack);
