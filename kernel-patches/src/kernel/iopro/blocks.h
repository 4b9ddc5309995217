/* SPDX-License-Identifier: GPL-2.0 */
/* Tells apart the blocks that are not a file's data: metadata and swap. */
#ifndef _IOPRO_BLOCKS_H
#define _IOPRO_BLOCKS_H

#include <linux/blkdev.h>
#include <linux/iopro/compat.h>
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/swapops.h>

/* The cache of a mounted device holds metadata; that of any other is a raw file's. */
static inline bool iopro_is_mounted(const struct block_device *bdev)
{
	return iopro_held_by_file_system(bdev);
}

/* Swap has no inode. This names a slot, so that a wait can be matched with its bio. */
static inline u64 iopro_swap_offset(swp_entry_t entry)
{
	return (u64)swp_type(entry) << 56 | (u64)swp_offset(entry) << PAGE_SHIFT;
}

#endif /* _IOPRO_BLOCKS_H */
