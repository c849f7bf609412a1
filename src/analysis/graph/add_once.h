// analysis/graph/add_once.h: adds a sample's value to the sums that it passes, once to each.
#pragma once

#include "analysis/measure.h"

// `indexes` is a vector of any unsigned type and is not empty. Its items stay, but it may grow and
// is written past its length. `room` is an i64_vec.
//
// All sums are read before any is written, so an index that recurs does no harm. That also lets
// the last one fill up a block, which saves mispredicted branches.
#define ADD_ONCE(sums, indexes, value, room)                                                       \
	do {                                                                                       \
		enum { BLOCK_ = 8 };                                                               \
		vec_reserve(indexes, BLOCK_);                                                      \
		vec_reserve(room, (indexes)->len + BLOCK_);                                        \
		__typeof__(*(indexes)->items) *at_ = (indexes)->items, last_ = vec_last(indexes);  \
		int64_t *sums_ = (sums), *added_ = (room)->items;                                  \
		size_t len_ = (indexes)->len;                                                      \
		for (size_t i_ = 0; i_ < BLOCK_; i_++)                                             \
			at_[len_ + i_] = last_;                                                    \
		FOR_BLOCKS_(added_[i_] = wrapping_add(sums_[at_[i_]], value));                     \
		FOR_BLOCKS_(sums_[at_[i_]] = added_[i_]);                                          \
	} while (0)

#define FOR_BLOCKS_(statement)                                                                     \
	for (size_t block_ = 0; block_ < len_; block_ += BLOCK_) {                                 \
		_Pragma("GCC unroll 8") for (size_t k_ = 0; k_ < BLOCK_; k_++)                     \
		{                                                                                  \
			size_t i_ = block_ + k_;                                                   \
			statement;                                                                 \
		}                                                                                  \
	}
