/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the CALL event of a call that has now done something that is recorded. */
#ifndef _IOPRO_CALL_H
#define _IOPRO_CALL_H

#include "log.h"

void iopro_put_async_call(struct iopro_writer *w);

/*
 * Never negative: the call may have begun on a CPU whose counter is ahead, or
 * under another clock.
 */
static __always_inline u64 iopro_age(u64 start_ticks)
{
	return max_t(s64, iopro_cpu_read(ticks) - start_ticks, 0);
}

/* A result beyond 32 bits is an address or an offset. Truncated, it might look like an error. */
static __always_inline s32 iopro_result(long result)
{
	return likely(result == (s32)result) ? result : S32_MAX;
}

/*
 * Lets a hook write the pending call in its own reservation, which avoids the
 * slow path. No asynchronous call may be pending.
 */
static __always_inline void iopro_take_pending_call(void)
{
	struct iopro_task *task = &current->iopro;

	task->call_state = IOPRO_CALL_WRITTEN;
	task->cookie = READ_ONCE(task->stamp.id);
}

static __always_inline void iopro_put_call(struct iopro_writer *w, int fd)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_call *event = iopro_put(w, CALL, 0);

	event->age = iopro_age(task->call_ticks);
	event->type = task->call_type;
	event->fd = fd;
	event->async_id = 0;
	iopro_push_frame();
}

#endif /* _IOPRO_CALL_H */
