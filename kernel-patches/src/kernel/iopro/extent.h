/* SPDX-License-Identifier: GPL-2.0 */
/* Opens and closes the extents that iopro_extend() makes grow. */
#ifndef _IOPRO_EXTENT_H
#define _IOPRO_EXTENT_H

#include <linux/iopro/extent.h>

#include "log.h"

/* No ID has this value, and neither has a bio or a thread that lacks one. */
#define IOPRO_NO_OWNER IOPRO_ID_BATCH

/* How DIRTY and FILE_PART both end. A write is below 4 GiB, so half of its size will do. */
struct iopro_logged_extent {
	u64 offset;
	u32 size;
} __packed;

/* Its chunk is not yet sealed. */
static __always_inline void iopro_log_extent_size(struct iopro_logged_extent *logged, u64 end)
{
	logged->size = end - logged->offset;
}

/* Before the event reads the clock. Returns the token as the event will leave it. */
static __always_inline u32 iopro_next_token(const struct inode *inode)
{
	return atomic_read_acquire(&inode->i_iopro.token) + 1;
}

/* After the event was written. */
static __always_inline void iopro_advance_token(struct inode *inode)
{
	atomic_inc(&inode->i_iopro.token);
}

/* In the reservation of the event whose offset is at @logged. Closes the CPU's last extent. */
static __always_inline void iopro_open_extent(void *logged, u32 owner, u32 token, u64 end)
{
	iopro_log_extent_size(raw_cpu_read(iopro_extent.logged), raw_cpu_read(iopro_extent.end));
	raw_cpu_write(iopro_extent.logged, logged);
	raw_cpu_write(iopro_extent.owner, owner);
	raw_cpu_write(iopro_extent.token, token);
	raw_cpu_write(iopro_extent.end, end);
}

#endif /* _IOPRO_EXTENT_H */
