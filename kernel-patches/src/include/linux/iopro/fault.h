/* SPDX-License-Identifier: GPL-2.0 */
/* A page fault from user mode is a call. One from kernel mode is part of its system call. */
#ifndef _LINUX_IOPRO_FAULT_H
#define _LINUX_IOPRO_FAULT_H

#include <linux/iopro/syscall.h>
#include <linux/irqflags.h>

static __always_inline bool iopro_fault_begin(bool from_user, bool write)
{
	if (from_user)
		iopro_call_begin(IOPRO_CALL_FAULT + write, IOPRO_NO_FD);
	return from_user;
}

static __always_inline void iopro_fault_end(const bool *from_user)
{
	if (!*from_user)
		return;
	/* x86 turns interrupts off a little early when it sends SIGSEGV. */
	if (iopro_on(ANY) && irqs_disabled())
		local_irq_enable();
	iopro_call_end(0);
}

/* Lasts to the end of the architecture's handler, so that retries stay one call. */
#define iopro_fault(from_user, write)							\
	bool __iopro_fault __maybe_unused __attribute__((__cleanup__(iopro_fault_end))) =	\
		iopro_fault_begin(from_user, write)

#endif /* _LINUX_IOPRO_FAULT_H */
