#include "selector.h"

#include <stdio.h>

#include "store/selector.h"

#define NOW (INT64_C(1767268800) * NANOS_PER_SECOND)

static bool same_selectors(const struct selector *a, const struct selector *b)
{
	bool is_same = span_equal(a->type, b->type) && a->matchers.len == b->matchers.len &&
		       a->when == b->when && a->range.from == b->range.from &&
		       a->range.until == b->range.until;
	for (size_t i = 0; is_same && i < a->matchers.len; i++) {
		const struct label_matcher *left = &a->matchers.items[i],
					   *right = &b->matchers.items[i];
		is_same = span_equal(left->key, right->key) &&
			  span_equal(left->value, right->value) && left->test == right->test;
	}
	return is_same;
}

void fuzz_selector(struct span input)
{
	CLEANUP(selector_deinit) struct selector selector = {0};
	CLEANUP(error_destroyp) struct error *err = selector_parse(input, NOW, &selector);
	if (err)
		return;
	CLEANUP(vec_deinit) store_labels labels = {0};
	vec_for_each (matcher, &selector.matchers)
		store_labels_set(&labels, matcher->key, matcher->value);
	selector_matches(&selector, &labels);

	CLEANUP(buffer_deinit) struct buffer text = {0};
	selector_print(&selector, &text);
	CLEANUP(selector_deinit) struct selector copy = {0};
	err = selector_parse(buffer_span(&text), 0, &copy);
	if (err || !same_selectors(&selector, &copy)) {
		fprintf(stderr, "the selector does not survive printing: %s\n",
			buffer_string(&text));
		abort();
	}
}
