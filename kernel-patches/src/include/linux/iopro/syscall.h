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
	IOPRO_CALL_UNSEEN,	/* its beginning was not recorded, but it has left a frame open */
};

void __iopro_call_return(long result);
iopro_frame_t __iopro_sleep(void);
void __iopro_thread_exit(void);
void __iopro_thread_changed(struct task_struct *task);
void __iopro_process_changed(struct task_struct *task);

/* A system call or a fault begins. It is written with its first thread event, if any. */
static __always_inline void iopro_call_begin(unsigned int type, unsigned int first_argument)
{
	if (iopro_on(SYSCALL)) {
		struct iopro_task *task = &iopro_reread_current()->iopro;

		task->token = 0;
		task->call_type = type;
		task->call_state = IOPRO_CALL_PENDING;
		task->call_argument = first_argument;
		task->call_ticks = iopro_ticks();
	}
}

/* Not behind a key: a call must end even if the recording ended first. */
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

/* For op_depth, which no depth reaches. The second says that the innermost frame is a wait. */
#define IOPRO_NO_OP	U8_MAX
#define IOPRO_IN_WAIT	(U8_MAX - 1)

/* A new task is a copy of its parent, open call and all. */
#define iopro_thread_init(task) ((task)->iopro = (struct iopro_task){ .op_depth = IOPRO_NO_OP })

#else

static inline void iopro_call_begin(unsigned int type, unsigned int first_argument) { }
static inline void iopro_call_end(long result) { }
#define iopro_thread_init(task) do { } while (0)

#endif

/* In schedule(), to the end of its block. */
#define iopro_sleep() iopro_scope(SYSCALL, current->iopro.depth ? __iopro_sleep() : 0)

#define iopro_thread_exit()		iopro_hook(ANY, __iopro_thread_exit())
#define iopro_thread_changed(task)	iopro_hook(ANY, __iopro_thread_changed(task))
#define iopro_process_changed(task)	iopro_hook(ANY, __iopro_process_changed(task))

#endif /* _LINUX_IOPRO_SYSCALL_H */
