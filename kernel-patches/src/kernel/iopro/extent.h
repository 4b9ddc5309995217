/* SPDX-License-Identifier: GPL-2.0 */
/* Opens and closes the extents that iopro_extend() makes grow. */
#ifndef _IOPRO_EXTENT_H
#define _IOPRO_EXTENT_H

#include <linux/iopro/extent.h>

#include "log.h"

/* Matches no owner: no ID has this value, and a bio or thread without an ID has 0. */
#define IOPRO_NO_OWNER IOPRO_ID_BATCH

/*
 * The last fields of both DIRTY and FILE_PART. DIRTY's size has 64 bits, but a
 * write is below 4 GiB, so only the low half needs updating.
 */
struct iopro_logged_extent {
	u64 offset;
	u32 size;
} __packed;

/* Writes an extent's final size into its event, whose chunk must not be sealed yet. */
static __always_inline void iopro_log_extent_size(struct iopro_logged_extent *logged, u64 end)
{
	logged->size = end - logged->offset;
}

/* Call before beginning the event. Returns the value that dirty_seq will have after it. */
static __always_inline u32 iopro_next_dirty_seq(const struct inode *inode)
{
	return atomic_read_acquire(&inode->i_iopro.dirty_seq) + 1;
}

/* Call after the event is written. */
static __always_inline void iopro_advance_dirty_seq(struct inode *inode)
{
	atomic_inc(&inode->i_iopro.dirty_seq);
}

/*
 * Closes this CPU's extent, and opens one for the event being written, whose
 * offset field is at @logged.
 */
static __always_inline void iopro_open_extent(void *logged, u32 owner, u32 dirty_seq, u64 end)
{
	iopro_log_extent_size(raw_cpu_read(iopro_extent.logged), raw_cpu_read(iopro_extent.end));
	raw_cpu_write(iopro_extent.logged, logged);
	raw_cpu_write(iopro_extent.owner, owner);
	raw_cpu_write(iopro_extent.dirty_seq, dirty_seq);
	raw_cpu_write(iopro_extent.end, end);
}

#endif /* _IOPRO_EXTENT_H */
