/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder knows of Btrfs's devices. See <linux/iopro/pool.h>. */
#ifndef _IOPRO_POOLS_H
#define _IOPRO_POOLS_H

#include <linux/fs.h>
#include <linux/magic.h>

struct gendisk;

static inline bool iopro_is_pool(const struct super_block *sb)
{
	return sb->s_magic == BTRFS_SUPER_MAGIC;
}

/* Btrfs caches its tree blocks in this inode, at their logical addresses. */
static inline bool iopro_holds_trees(const struct inode *inode)
{
	return iopro_is_pool(inode->i_sb) && inode->i_ino == 1;
}

/* Any context. A pool is recorded if any of its members is. */
bool iopro_pool_is_recorded(const struct super_block *sb);
bool iopro_announce_pool(struct super_block *sb);
bool iopro_is_pool_member(const struct block_device *bdev);
/* Returns 0 if it is not known. */
u64 iopro_subvolume_of(struct inode *inode);

/* For a loop device whose file is in the pool. May sleep. */
void iopro_stack_on_pool(struct gendisk *upper, const struct super_block *sb);

#endif /* _IOPRO_POOLS_H */
