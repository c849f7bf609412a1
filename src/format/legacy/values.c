#include "format/legacy/values.h"

#include <math.h>

#include "format/text/lines.h"

static struct error *overflow(void)
{
	return error_new("a value overflows 64 bits");
}

struct error *value_parse(struct span text, int64_t *value_out)
{
	if (span_to_i64(text, value_out))
		return NULL;
	span_strip_prefix(&text, "-");
	return token_take_digits(&text).len && !text.len ? overflow()
							 : error_new("expected a number");
}

struct error *value_multiply(int64_t *value, int64_t factor)
{
	return __builtin_mul_overflow(*value, factor, value) ? overflow() : NULL;
}

struct error *value_from_double(double real, int64_t *value_out)
{
	if (!(real >= -0x1p63 && real < 0x1p63))
		return overflow();
	*value_out = (int64_t)real;
	return NULL;
}

struct error *value_unsample_heap(int64_t *objects, int64_t *bytes, int64_t rate)
{
	if (*objects == 0 || *bytes == 0) {
		*objects = *bytes = 0;
		return NULL;
	}
	if (rate <= 1)
		return NULL;
	// Samples fall on bytes as a Poisson process, so a larger object is likelier to be hit.
	double mean_size = (double)*bytes / (double)*objects;
	double weight = 1 / (1 - exp(-mean_size / (double)rate));
	TRY(value_from_double((double)*objects * weight, objects));
	return value_from_double((double)*bytes * weight, bytes);
}
