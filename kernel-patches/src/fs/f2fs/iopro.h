/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hooks in f2fs. Those that are scopes last to the end of their block. */
#ifndef _F2FS_IOPRO_H
#define _F2FS_IOPRO_H

#include <linux/iopro/cache.h>
#include <linux/iopro/fsops.h>
#include <linux/iopro/items.h>

struct compress_ctx;
struct f2fs_io_info;
struct f2fs_sb_info;
struct llist_node;

void __f2fs_iopro_part(struct bio *bio, struct f2fs_io_info *fio);
void __f2fs_iopro_read(struct bio *bio, struct inode *inode, pgoff_t index);
void __f2fs_iopro_dirty(struct inode *inode, pgoff_t index, bool was_dirty);
void __f2fs_iopro_forget_node(struct f2fs_sb_info *sbi, u32 nid);
void __f2fs_iopro_dirty_inode(struct inode *inode);
void __f2fs_iopro_compress(struct compress_ctx *cc, unsigned int pages);
iopro_frame_t __f2fs_iopro_update_inode(struct inode *inode);
iopro_frame_t __f2fs_iopro_write_page(struct inode *inode, pgoff_t index);
iopro_frame_t __f2fs_iopro_checkpoint(struct f2fs_sb_info *sbi);
iopro_frame_t __f2fs_iopro_join_flush(struct f2fs_sb_info *sbi, u32 ino);
iopro_frame_t __f2fs_iopro_flush(struct f2fs_sb_info *sbi, struct llist_node *commands);

/* After the page was added, and before another thread can submit the bio. */
#define f2fs_iopro_part(bio, fio)	iopro_hook(BLOCK, __f2fs_iopro_part(bio, fio))
#define f2fs_iopro_read(bio, inode, index) iopro_hook(BLOCK, __f2fs_iopro_read(bio, inode, index))

/* Before a page of a file or of the nodes is marked dirty. */
#define f2fs_iopro_dirty(inode, index, was_dirty) \
	iopro_hook(ANY, __f2fs_iopro_dirty(inode, index, was_dirty))
#define f2fs_iopro_forget_node(sbi, nid) iopro_hook(JOURNAL, __f2fs_iopro_forget_node(sbi, nid))

/* An inode changes in memory, and is copied to its node later, often by another thread. */
#define f2fs_iopro_dirty_inode(inode)	iopro_hook(JOURNAL, __f2fs_iopro_dirty_inode(inode))
#define f2fs_iopro_update_inode(inode)	iopro_scope(JOURNAL, __f2fs_iopro_update_inode(inode))

/* Writing a page moves its block, which changes a node. */
#define f2fs_iopro_write_page(inode, index) \
	iopro_scope(JOURNAL, __f2fs_iopro_write_page(inode, index))
#define f2fs_iopro_write_inline(inode) iopro_work_on_range(IOPRO_WORK_REPACK, inode, 0, PAGE_SIZE)
#define f2fs_iopro_compress(cc, pages)	iopro_hook(JOURNAL, __f2fs_iopro_compress(cc, pages))

#define f2fs_iopro_checkpoint(sbi)	iopro_scope(JOURNAL, __f2fs_iopro_checkpoint(sbi))
#define f2fs_iopro_collect(sbi) \
	iopro_scope(ANY, iopro_item_work(IOPRO_WORK_COLLECT, (sbi)->sb->s_bdev, NULL, 0))

#define __f2fs_iopro_wait(sbi, wait, asks) iopro_device_wait(wait, (sbi)->sb->s_bdev, 0, asks)
#define f2fs_iopro_ask_checkpoint(sbi) \
	iopro_scope(JOURNAL, __f2fs_iopro_wait(sbi, IOPRO_WAIT_CHECKPOINT, true))
#define f2fs_iopro_wait_pages(sbi) \
	iopro_scope(JOURNAL, __f2fs_iopro_wait(sbi, IOPRO_WAIT_CHECKPOINT, false))
/* f2fs_lock_op() sleeps only while a checkpoint holds the lock. */
#define f2fs_iopro_lock_op(sbi, in_checkpoint) \
	iopro_scope(JOURNAL, (in_checkpoint) ? __f2fs_iopro_wait(sbi, IOPRO_WAIT_CHECKPOINT, false) : 0)
#define f2fs_iopro_wait_collection(sbi, sleep) \
	iopro_during(JOURNAL, __f2fs_iopro_wait(sbi, IOPRO_WAIT_COLLECTION, false), sleep)

/* With flush_merge, a thread makes one flush for all who queued a command. */
#define f2fs_iopro_join_flush(sbi, ino)	iopro_scope(JOURNAL, __f2fs_iopro_join_flush(sbi, ino))
#define f2fs_iopro_flush(sbi, commands)	iopro_scope(JOURNAL, __f2fs_iopro_flush(sbi, commands))

#endif /* _F2FS_IOPRO_H */
