/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for AIO and io_uring. Each operation is a call that any thread may work on. */
#ifndef _LINUX_IOPRO_ASYNC_H
#define _LINUX_IOPRO_ASYNC_H

#include <linux/iopro/vfs.h>

#ifdef CONFIG_IOPRO

#include <linux/iopro/clock.h>

/* Describes one period in which a thread works on an operation. It is on that thread's stack. */
struct iopro_async_call {
	struct iopro_async_state *state;	/* may be freed once the operation is queued */
	u32 type;
	s32 fd;
	iopro_frame_t frame;
	bool has_file;
	u64 storage_before;	/* the thread's time on storage when the period began */
};

void __iopro_async_submit(struct iopro_async_state *state);
void __iopro_async_enter(struct iopro_async_call *call, struct iopro_async_state *state, u32 type,
			 struct file *file, int fd);
void __iopro_async_leave(struct iopro_async_call *call);
void __iopro_async_end(struct iopro_async_state *state, long result, struct file *file);

static __always_inline void __iopro_async_pause(struct iopro_async_state *state)
{
	s64 ticks;

	if (!state->id || !state->since)
		return;
	ticks = iopro_ticks() - state->since;
	state->storage_ticks += ticks > 0 ? ticks : 0;
	state->since = 0;
}

static __always_inline void iopro_async_leave(struct iopro_async_call *call)
{
	if (unlikely(call->state))
		__iopro_async_leave(call);
}

#define iopro_async_init(operation)							\
	do {										\
		(operation)->iopro.id = 0;						\
		(operation)->iopro.tid = 0;						\
		iopro_hook(SYSCALL, __iopro_async_submit(&(operation)->iopro));		\
	} while (0)

#define __iopro_async_work(attribute, operation, type, file, fd)	\
	struct iopro_async_call iopro_async __uninitialized attribute;	\
	iopro_async.state = NULL;					\
	iopro_hook(SYSCALL, __iopro_async_enter(&iopro_async, &(operation)->iopro, type, file, fd))

/*
 * The thread starts to work on @operation. With _scope that lasts to the end of
 * the block, and with _begin until iopro_async_done(). Both are declarations.
 */
#define iopro_async_scope(...) \
	__iopro_async_work(__attribute__((__cleanup__(iopro_async_leave))), __VA_ARGS__)
#define iopro_async_begin(...) __iopro_async_work(, __VA_ARGS__)
#define iopro_async_done() iopro_async_leave(&iopro_async)

/* @file is the operation's file if it still holds a reference, or else NULL. */
#define iopro_async_end(operation, result, file) \
	iopro_hook(SYSCALL, __iopro_async_end(&(operation)->iopro, result, file))

/* Stops the trigger's timer, as the operation now waits for its program and not for storage. */
#define iopro_async_pause(operation) iopro_if_trigger(__iopro_async_pause(&(operation)->iopro))

#else

#define iopro_async_init(operation)			do { } while (0)
#define iopro_async_scope(operation, type, file, fd)	do { } while (0)
#define iopro_async_begin(operation, type, file, fd)	do { } while (0)
#define iopro_async_done()				do { } while (0)
#define iopro_async_end(operation, result, file)	do { } while (0)
#define iopro_async_pause(operation)			do { } while (0)

#endif

#endif /* _LINUX_IOPRO_ASYNC_H */
