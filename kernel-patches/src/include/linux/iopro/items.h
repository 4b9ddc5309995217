/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks for f2fs and XFS, whose metadata is not in buffer heads. They report it
 * as "items": see struct iopro_item.
 */
#ifndef _LINUX_IOPRO_ITEMS_H
#define _LINUX_IOPRO_ITEMS_H

#include <linux/iopro/hook.h>

struct bio;
struct block_device;
struct inode;

/*
 * Numbers for items that are neither pages nor sectors: an inode in memory, the
 * freeing of a deleted inode, and a request for a cache flush.
 */
#define IOPRO_ITEM_INODE(ino)	(1ULL << 60 | (ino))
#define IOPRO_ITEM_RELEASE(ino)	(2ULL << 60 | (ino))
#define IOPRO_ITEM_FLUSH(ino)	(3ULL << 60 | (ino))

void iopro_item(enum iopro_item_action action, struct block_device *bdev, struct inode *inode,
		u64 number, u32 value);
void iopro_item_part(struct bio *bio, u32 size, enum iopro_item_use use, enum iopro_detail detail,
		     struct block_device *bdev, struct inode *inode, u64 number);
iopro_frame_t iopro_item_work(enum iopro_work work, struct block_device *bdev, struct inode *inode,
			      u64 number);
iopro_frame_t iopro_device_wait(enum iopro_wait wait, struct block_device *bdev, u64 offset,
				u64 size);

/* A clean page of a file is dirtied, perhaps with no write or fault behind it. */
void iopro_rewrite(struct inode *inode, loff_t offset);

void __iopro_touch(struct inode *inode);

/*
 * Notes who changed a timestamp. With lazytime, f2fs itself hears of the change
 * only later, from whichever thread writes the inode.
 */
#define iopro_touch(inode, flags) \
	iopro_hook(JOURNAL, (flags) == I_DIRTY_TIME ? __iopro_touch(inode) : (void)0)

void __iopro_bio_converting(const struct bio *bio);

/* Before submission: the reader must remember who wrote these pages, for an IOPRO_WORK_CONVERT. */
#define iopro_bio_converting(bio, converts) \
	iopro_hook(JOURNAL, (converts) ? __iopro_bio_converting(bio) : (void)0)

#endif /* _LINUX_IOPRO_ITEMS_H */
