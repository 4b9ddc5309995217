/* SPDX-License-Identifier: GPL-2.0 */
/* Tells apart the blocks that are not a file's data: metadata and swap. */
#ifndef _IOPRO_BLOCKS_H
#define _IOPRO_BLOCKS_H

#include <linux/blkdev.h>
#include <linux/iopro/compat.h>
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/swapops.h>

/* The page cache of a mounted device holds metadata. That of any other holds raw data. */
static inline bool iopro_is_mounted(const struct block_device *bdev)
{
	return iopro_held_by_file_system(bdev);
}

/* Whether @inode is a mounted block device's own, whose pages hold metadata. */
static inline bool iopro_holds_metadata(struct inode *inode)
{
	return S_ISBLK(inode->i_mode) && iopro_is_mounted(I_BDEV(inode));
}

/*
 * Swap has no inode. This offset identifies a swap slot, so that a wait can be
 * matched to its bio.
 */
static inline u64 iopro_swap_offset(swp_entry_t entry)
{
	return (u64)swp_type(entry) << 56 | (u64)swp_offset(entry) << PAGE_SHIFT;
}

#endif /* _IOPRO_BLOCKS_H */
