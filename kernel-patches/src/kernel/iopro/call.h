/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the calls that were put off until they did something that is recorded. */
#ifndef _IOPRO_CALL_H
#define _IOPRO_CALL_H

#include "log.h"

void iopro_put_async_call(struct iopro_writer *w);

/* A call may have begun on a CPU whose counter is a little ahead, or by another clock. */
static __always_inline u64 iopro_age(u64 start_ticks)
{
	return max_t(s64, iopro_cpu_read(ticks) - start_ticks, 0);
}

/* Results too large for the log are addresses and offsets, and must not look like errors. */
static __always_inline s32 iopro_result(long result)
{
	return likely(result == (s32)result) ? result : S32_MAX;
}

/*
 * For a hook that writes the pending call itself, in its own reservation, and
 * so spares the slow path. No asynchronous call may be pending.
 */
static __always_inline void iopro_take_pending_call(void)
{
	struct iopro_task *task = &current->iopro;

	task->call_state = IOPRO_CALL_WRITTEN;
	task->token = READ_ONCE(task->stamp.id);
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
