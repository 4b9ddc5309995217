/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Growing a thread's last event in place, so that the log follows extents and
 * not pages.
 *
 * The added bytes take the event's earlier time. For what dirties, writes back
 * or drops a file's bytes, that is only right if no other such event has come
 * since, on any CPU. Each adds one to the inode's token before it lets go of
 * its folio, and the event may grow while the token stays as its writer left it.
 */
#ifndef _IOPRO_EXTEND_H
#define _IOPRO_EXTEND_H

#include "log.h"

/* In the reservation that holds @payload, which must be its last event. */
static __always_inline void iopro_keep_extendable(void *payload)
{
	current->iopro.extent = payload;
	current->iopro.extent_chunk = iopro_cpu_read(sequence);
}

static __always_inline void iopro_stop_extending(void)
{
	current->iopro.extent = NULL;
}

/* The payload kept above, if it is of this kind and still last here. Interrupts are off. */
static __always_inline void *iopro_extendable(u32 type, u32 arg, size_t bytes)
{
	const struct iopro_task *task = &current->iopro;
	u32 *payload = task->extent;

	if ((unsigned long)payload + bytes != (unsigned long)iopro_cpu_read(next) ||
	    task->extent_chunk != iopro_cpu_read(sequence))
		return NULL;
	if ((payload[-1] & (IOPRO_HEAD(0, 0, 1) - 1)) != IOPRO_HEAD(type, arg, 0))
		return NULL;
	return payload;
}

/* Before the event reads the clock. */
static __always_inline void iopro_note_token(const struct inode *inode)
{
	current->iopro.extent_count = atomic_read_acquire(&inode->i_iopro.token) + 1;
}

/* After the event was written. */
static __always_inline void iopro_advance_token(struct inode *inode)
{
	atomic_inc(&inode->i_iopro.token);
}

static __always_inline bool iopro_holds_token(const struct inode *inode)
{
	return atomic_read(&inode->i_iopro.token) == current->iopro.extent_count;
}

#endif /* _IOPRO_EXTEND_H */
