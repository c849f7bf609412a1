#include "base/error.h"

#include "base/buffer.h"
#include "base/memory.h"

struct error {
	char *message;
};

PRINTF(2, 0)
static struct error *error_with_cause(const char *cause, const char *format, va_list arguments)
{
	struct buffer text = {0};
	buffer_vprintf(&text, format, arguments);
	if (cause)
		buffer_printf(&text, ": %s", cause);
	struct error *err = NEW(struct error);
	err->message = buffer_take_string(&text);
	return err;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = error_with_cause(NULL, format, arguments);
	va_end(arguments);
	return err;
}

struct error *error_errno(int number, const char *format, ...)
{
	char scratch[128];
	const char *cause = strerror_r(number, scratch, sizeof(scratch));
	va_list arguments;
	va_start(arguments, format);
	struct error *err = error_with_cause(cause, format, arguments);
	va_end(arguments);
	return err;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	va_list arguments;
	va_start(arguments, format);
	struct error *wrapped = error_with_cause(err->message, format, arguments);
	va_end(arguments);
	error_destroy(err);
	return wrapped;
}

const char *error_message(const struct error *err)
{
	return err->message;
}

void error_destroy(struct error *err)
{
	if (err)
		free(err->message);
	free(err);
}

struct attempt {
	struct error *(*task)(void *context);
	void *context;
	struct error *err;
};

static void run_attempt(void *context)
{
	struct attempt *attempt = context;
	attempt->err = attempt->task(attempt->context);
}

struct error *memory_try(struct error *(*task)(void *context), void *context)
{
	struct attempt attempt = {task, context};
	return memory_suffices(run_attempt, &attempt) ? attempt.err
						      : error_new("it is too large for the memory");
}
