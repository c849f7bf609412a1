// format/legacy/address_stacks.h: samples whose frames are bare addresses, a location for each.
#pragma once

#include "base/error.h"
#include "model/profile.h"

// Which addresses of a stack are return addresses. They are moved back by one, into their call.
enum return_addresses { RETURNS_NONE, RETURNS_ALL, RETURNS_ALL_BUT_LEAF };

// Start from {.profile = profile, .returns = ...}. The profile stays the caller's.
struct address_stacks {
	struct profile *profile;
	enum return_addresses returns;
	struct number_map location_by_address;
	index_vec stack; // Of the sample being put together, the leaf first.
};

void address_stacks_deinit(struct address_stacks *stacks);

void address_stacks_push(struct address_stacks *stacks, uint64_t address);

// Pushes every "0x..." in the text.
struct error *address_stacks_push_text(struct address_stacks *stacks, struct span text);

// Pushes the addresses that the text starts with. What follows them is a remark.
struct error *address_stacks_push_list(struct address_stacks *stacks, struct span text);

// Makes a sample of what was pushed, and starts the next.
void address_stacks_add_sample(struct address_stacks *stacks, uint32_t label_set,
			       const int64_t *values);

// The label that gives the size of a heap sample's objects.
struct label address_stacks_size_label(struct address_stacks *stacks, int64_t bytes);

// A signal handler may see the leaf twice: in the saved registers, and again when it unwinds.
void address_stacks_drop_repeated_leaves(struct address_stacks *stacks);
