// base/cpu.h: the vector instructions that this processor has. A function with vector code takes a
// level, so that tests can hold each against the portable one.
#pragma once

#include <stddef.h>

enum cpu_level { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 };

#ifdef __x86_64__

#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define FOR_AVX512                                                                                 \
	__attribute__((target("avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))

static inline enum cpu_level cpu_level(void)
{
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
		return CPU_PORTABLE;
	return __builtin_cpu_supports("avx512vbmi2") ? CPU_AVX512 : CPU_AVX2;
}

// Starts to take memory that will soon be written from the core that has read it. The compiler's
// own prefetch would only share it. The address need not be valid.
static inline void cpu_prefetch_to_write(const void *base, size_t offset)
{
	__asm__("prefetchw (%0,%1)" : : "r"(base), "r"(offset));
}

#else

#define FOR_AVX2

static inline enum cpu_level cpu_level(void)
{
	return CPU_PORTABLE;
}

static inline void cpu_prefetch_to_write(const void *base, size_t offset)
{
	__builtin_prefetch((const char *)base + offset, 1);
}

#endif
