/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks for page faults. A fault from user mode is recorded as a call. So is a
 * fault in a system call that has done nothing recorded yet, as that system
 * call may never be logged. Any other fault counts as part of its system call.
 */
#ifndef _LINUX_IOPRO_FAULT_H
#define _LINUX_IOPRO_FAULT_H

#include <linux/iopro/syscall.h>
#include <linux/irqflags.h>

#ifdef CONFIG_IOPRO

struct iopro_fault {
	bool is_call;
	/* The system call that the fault interrupted, to be restored afterwards. */
	bool interrupts_call;
	u16 type;
	u32 argument;
	u64 ticks;
};

static __always_inline struct iopro_fault iopro_fault_begin(bool from_user, bool write)
{
	const struct iopro_task *task = &current->iopro;
	struct iopro_fault fault = { .is_call = from_user };

	if (iopro_on(SYSCALL) && !from_user && task->call_state == IOPRO_CALL_PENDING &&
	    !task->async_id && !task->pending_async)
		fault = (struct iopro_fault){ true, true, task->call_type, task->call_argument,
					      task->call_ticks };
	if (fault.is_call)
		iopro_call_begin(IOPRO_CALL_FAULT + write, IOPRO_NO_FD);
	return fault;
}

static __always_inline void iopro_fault_end(const struct iopro_fault *fault)
{
	if (!fault->is_call)
		return;
	/* x86 turns interrupts off a little early when it sends SIGSEGV. */
	if (iopro_on(ANY) && irqs_disabled())
		local_irq_enable();
	iopro_call_end(0);
	if (fault->interrupts_call) {
		iopro_call_begin(fault->type, fault->argument);
		current->iopro.call_ticks = fault->ticks;
	}
}

/* Lasts to the end of the architecture's fault handler, so that retries count as one call. */
#define iopro_fault(from_user, write)							\
	struct iopro_fault __iopro_fault __maybe_unused					\
		__attribute__((__cleanup__(iopro_fault_end))) = iopro_fault_begin(from_user, write)

#else

#define iopro_fault(from_user, write) iopro_scope(ANY, 0)

#endif

#endif /* _LINUX_IOPRO_FAULT_H */
