#include "base/memory.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "base/before_exit.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, HUGE_BLOCK_BYTES = 4 << 20 };
enum { MALLOC_HEADER_BYTES = 32 }; // At most.

static _Thread_local bool may_unwind, is_unwinding;

bool memory_allow_unwinding(bool is_allowed)
{
	bool was_allowed = may_unwind;
	may_unwind = is_allowed;
	return was_allowed;
}

static void stop_unwinding(jmp_buf **landing)
{
	if (is_unwinding)
		longjmp(**landing, 1);
}

__attribute__((noinline)) static void run_task(void (*task)(void *context), void *context,
					       jmp_buf *landing)
{
	CLEANUP(stop_unwinding) UNUSED jmp_buf *guard = landing;
	task(context);
}

bool memory_suffices(void (*task)(void *context), void *context)
{
	volatile bool was_allowed = memory_allow_unwinding(true);
	jmp_buf landing;
	if (setjmp(landing)) {
		is_unwinding = false;
		may_unwind = was_allowed;
		return false;
	}
	run_task(task, context, &landing);
	may_unwind = was_allowed;
	return true;
}

static _Unwind_Reason_Code go_on(UNUSED int version, _Unwind_Action actions,
				 UNUSED _Unwind_Exception_Class class,
				 UNUSED struct _Unwind_Exception *exception,
				 UNUSED struct _Unwind_Context *frame, UNUSED void *context)
{
	return actions & _UA_END_OF_STACK ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static void (*_Atomic last_act)(void);

void before_exit_set(void (*act)(void))
{
	last_act = act;
}

void memory_exhausted(void)
{
	static _Thread_local struct _Unwind_Exception exception;
	if (may_unwind && !is_unwinding) {
		is_unwinding = true;
		_Unwind_ForcedUnwind(&exception, go_on, NULL);
	}
	if (last_act)
		last_act();
	fputs("stacktop: out of memory\n", stderr);
	_exit(2);
}

static size_t block_size(size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
		memory_exhausted();
	return MAX(bytes, 1);
}

// The kernel aligns a mapping of whole huge pages, so that none of it needs small ones.
static size_t padded(size_t bytes)
{
	if (bytes < HUGE_BLOCK_BYTES)
		return bytes;
	return ((bytes + MALLOC_HEADER_BYTES - 1) | (HUGE_PAGE_BYTES - 1)) + 1 -
	       MALLOC_HEADER_BYTES;
}

// It stays aligned. Padded, a table of 4 MB would take a third huge page for its last few bytes.
static void *unpadded(void *block, size_t bytes)
{
	return block && bytes >= HUGE_BLOCK_BYTES ? realloc(block, bytes) : block;
}

static void *checked_block(void *block, size_t bytes)
{
	if (!block)
		memory_exhausted();
	if (bytes >= HUGE_BLOCK_BYTES) {
		// Advise all of malloc's mapping: one that is split cannot grow without a copy.
		size_t lead = (uintptr_t)block % PAGE_BYTES;
		madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
		// malloc's header has already made the first page a small one.
		madvise((char *)block - lead, HUGE_PAGE_BYTES, MADV_COLLAPSE);
	}
	return block;
}

void *memory_array(size_t count, size_t size)
{
	size_t bytes = block_size(count, size);
	return checked_block(unpadded(malloc(padded(bytes)), bytes), bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
	size_t bytes = block_size(count, size);
	return checked_block(unpadded(calloc(1, padded(bytes)), bytes), bytes);
}

void *memory_resize(void *block, size_t count, size_t size)
{
	size_t bytes = block_size(count, size);
	return checked_block(realloc(block, padded(bytes)), bytes);
}

void memory_discard(void *block, size_t bytes)
{
	// Whole huge pages, so that none is split. The first also holds malloc's header.
	size_t lead = -(uintptr_t)block % HUGE_PAGE_BYTES;
	if (bytes >= lead + HUGE_PAGE_BYTES)
		madvise((char *)block + lead, (bytes - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
			MADV_DONTNEED);
}

void memory_trim(void)
{
	malloc_trim(0);
}

uint32_t *memory_no_indexes(size_t count)
{
	return memset(memory_array(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

char *memory_string(const char *text)
{
	return checked_block(strdup(text), 0);
}

char *memory_printf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	va_end(arguments);
	return text;
}
