/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the calls that were put off until they did something that is recorded. */
#ifndef _IOPRO_CALL_H
#define _IOPRO_CALL_H

#include "log.h"

void iopro_put_call(struct iopro_writer *w);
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

/* The descriptor for the pending call's event. It is stored so that zero means none. */
static inline void iopro_set_call_fd(int fd)
{
	current->iopro.call_fd = fd + 1;
}

#endif /* _IOPRO_CALL_H */
