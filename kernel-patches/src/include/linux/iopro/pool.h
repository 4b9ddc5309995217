/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For Btrfs, which keeps its devices to itself and submits its bios long after
 * it has filled them. The log knows such a file system as a "pool": a device of
 * its own, with the file system's number, over its members.
 */
#ifndef _LINUX_IOPRO_POOL_H
#define _LINUX_IOPRO_POOL_H

#include <linux/iopro/hook.h>

struct bio;
struct block_device;
struct inode;
struct super_block;

/* These two run whether or not anything is recorded. They may sleep. */
void iopro_pool_add(struct super_block *sb, struct block_device *member,
		    u64 (*subvolume_of)(struct inode *inode));
void iopro_pool_remove(struct super_block *sb, struct block_device *member);

void iopro_pool_item(enum iopro_item_action action, struct super_block *sb, u64 number, u32 value);
iopro_frame_t iopro_pool_work(enum iopro_work work, struct super_block *sb, u64 number);
iopro_frame_t iopro_pool_wait(enum iopro_wait wait, struct super_block *sb, u64 offset, u64 size);
/* For this range to be written and entered in the file's tree. */
iopro_frame_t iopro_pool_wait_range(struct inode *inode, u64 offset, u64 size);

/*
 * These three declare a whole bio, before it is split or copied. The bio of the
 * second holds @size bytes of the file in compressed form.
 */
void iopro_pool_data(enum iopro_part part, struct bio *bio, struct inode *inode, u64 offset);
void iopro_pool_packed(enum iopro_part part, struct bio *bio, struct inode *inode, u64 offset,
		       u32 size);
void iopro_pool_block(struct bio *bio, enum iopro_item_use use, enum iopro_detail detail,
		      struct super_block *sb, u64 address);
/* @copy takes the bytes of @original, which is not submitted yet, to another mirror. */
void iopro_pool_mirror(struct bio *copy, const struct bio *original);

#endif /* _LINUX_IOPRO_POOL_H */
