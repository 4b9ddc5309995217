/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls that the compiler does not see, to notrace functions that save every
 * register. A hook that calls nothing else needs no stack frame, and the code
 * around a hook that is off need not keep its variables safe from a call.
 */
#ifndef _LINUX_IOPRO_COLD_H
#define _LINUX_IOPRO_COLD_H

#include <linux/compiler.h>
#include <linux/types.h>

/* Stack validation would object to the missing frame. */
#if defined(CONFIG_X86) && defined(CONFIG_CC_IS_GCC) && !defined(CONFIG_STACK_VALIDATION)

#define __iopro_cold __no_caller_saved_registers

#define iopro_cold_call(function)						\
({										\
	u64 __result;								\
	asm volatile("call " #function : "=a" (__result) : : "memory", "cc");	\
	__result;								\
})

#define __iopro_cold_hook(name, a, b, c, ...)						\
({											\
	asm volatile("call " name : : "D" (a), "S" (b), "d" (c) : "memory", "cc");	\
})

/* For up to three arguments of 64 bits, and no result. */
#define iopro_cold_hook(function, ...) __iopro_cold_hook(#function, __VA_ARGS__, 0, 0)

#else

#define __iopro_cold
#define iopro_cold_call(function) function()
#define iopro_cold_hook(function, ...) function(__VA_ARGS__)

#endif

#endif /* _LINUX_IOPRO_COLD_H */
