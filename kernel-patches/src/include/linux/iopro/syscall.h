/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for calls from user mode, and for the threads that make them. */
#ifndef _LINUX_IOPRO_SYSCALL_H
#define _LINUX_IOPRO_SYSCALL_H

#include <linux/iopro/hook.h>

#ifdef CONFIG_IOPRO

#include <linux/iopro/clock.h>

enum iopro_call_state {
	IOPRO_CALL_NONE,
	IOPRO_CALL_PENDING,	/* begun, but it has done nothing that is recorded */
	IOPRO_CALL_WRITTEN,
	IOPRO_CALL_UNRECORDED,	/* began before recording did, but has a frame open */
};

void __iopro_call_return(long result);
iopro_frame_t __iopro_sleep(void);
void __iopro_thread_exit(void);
void __iopro_thread_changed(struct task_struct *task);
void __iopro_process_changed(struct task_struct *task);

/*
 * Notes that a system call or a fault begins. Nothing is logged yet: the CALL
 * event is written just before the call's first thread event, if it ever has
 * one.
 */
static __always_inline void iopro_call_begin(unsigned int type, unsigned int first_argument)
{
	if (iopro_on(SYSCALL)) {
		struct iopro_task *task = &iopro_reread_current()->iopro;

		task->cookie = 0;
		task->call_type = type;
		task->call_state = IOPRO_CALL_PENDING;
		task->call_argument = first_argument;
		task->call_ticks = iopro_ticks();
	}
}

/* This runs even while recording is off, as recording may have stopped during the call. */
static __always_inline void iopro_call_end(long result)
{
	struct iopro_task *task = &iopro_reread_current()->iopro;

	if (likely(task->call_state == IOPRO_CALL_NONE))
		return;
	if (READ_ONCE(task->call_state) == IOPRO_CALL_PENDING)
		task->call_state = IOPRO_CALL_NONE;
	else
		__iopro_call_return(result);
}

/* Special values of iopro_task.op_depth: the innermost frame is no operation, or is a wait. */
#define IOPRO_NO_OP	U8_MAX
#define IOPRO_IN_WAIT	(U8_MAX - 1)

/* A new task starts as a copy of its parent, so the parent's open call must be cleared. */
#define iopro_thread_init(task) ((task)->iopro = (struct iopro_task){ .op_depth = IOPRO_NO_OP })

#else

static inline void iopro_call_begin(unsigned int type, unsigned int first_argument) { }
static inline void iopro_call_end(long result) { }
#define iopro_thread_init(task) do { } while (0)

#endif

/* In schedule(): records a sleep that is not for storage, to the end of the block. */
#define iopro_sleep() iopro_scope(SYSCALL, current->iopro.depth ? __iopro_sleep() : 0)

#define iopro_thread_exit()		iopro_hook(ANY, __iopro_thread_exit())
#define iopro_thread_changed(task)	iopro_hook(ANY, __iopro_thread_changed(task))
#define iopro_process_changed(task)	iopro_hook(ANY, __iopro_process_changed(task))

#endif /* _LINUX_IOPRO_SYSCALL_H */
