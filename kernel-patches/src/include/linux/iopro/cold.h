/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls to slow paths that cost the fast path nothing. On x86 the call is
 * hidden in inline assembly, and the callee saves every register, so the
 * compiler treats the caller as if it made no call: it needs no stack frame,
 * and keeps its variables in registers. The callee must be __iopro_cold and
 * notrace.
 */
#ifndef _LINUX_IOPRO_COLD_H
#define _LINUX_IOPRO_COLD_H

#include <linux/compiler.h>
#include <linux/types.h>

/* Stack validation would object to the missing frame. */
#if defined(CONFIG_X86) && defined(CONFIG_CC_IS_GCC) && !defined(CONFIG_STACK_VALIDATION)

#define __iopro_cold __no_caller_saved_registers

#define __iopro_call(name, ...)								\
({											\
	u64 __result;									\
	asm volatile("call " name : "=a" (__result) : __VA_ARGS__ : "memory", "cc");	\
	__result;									\
})
#define __iopro_call0(name)		__iopro_call(name)
#define __iopro_call1(name, a)		__iopro_call(name, "D" ((u64)(a)))
#define __iopro_call2(name, a, b)	__iopro_call(name, "D" ((u64)(a)), "S" ((u64)(b)))
#define __iopro_call3(name, a, b, c) \
	__iopro_call(name, "D" ((u64)(a)), "S" ((u64)(b)), "d" ((u64)(c)))
#define __iopro_call4(name, a, b, c, d) \
	__iopro_call(name, "D" ((u64)(a)), "S" ((u64)(b)), "d" ((u64)(c)), "c" ((u64)(d)))
#define __iopro_sixth(a, b, c, d, e, f, ...) f

/* For up to four arguments, which are integers or pointers of the parameters' types. */
#define iopro_cold_call(function, ...)								\
	((typeof(function(__VA_ARGS__)))							\
	 __iopro_sixth(0, ##__VA_ARGS__, __iopro_call4, __iopro_call3, __iopro_call2,		\
		       __iopro_call1, __iopro_call0)(#function, ##__VA_ARGS__))

#else

#define __iopro_cold
#define iopro_cold_call(function, ...) function(__VA_ARGS__)

#endif

#endif /* _LINUX_IOPRO_COLD_H */
