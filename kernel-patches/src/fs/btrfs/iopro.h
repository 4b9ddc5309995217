/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hooks in Btrfs. Those that are scopes last to the end of their block. */
#ifndef BTRFS_IOPRO_H
#define BTRFS_IOPRO_H

#include <linux/iopro/block.h>
#include <linux/iopro/cache.h>
#include <linux/iopro/fsops.h>
#include <linux/iopro/pool.h>

/* ---- Devices ---- */

#ifdef CONFIG_IOPRO
u64 btrfs_iopro_subvolume_of(struct inode *inode);

#define btrfs_iopro_add_member(device) \
	iopro_pool_add((device)->fs_info->sb, (device)->bdev, btrfs_iopro_subvolume_of)
#define btrfs_iopro_remove_member(device) iopro_pool_remove((device)->fs_info->sb, (device)->bdev)
#else
#define btrfs_iopro_add_member(device)		do { } while (0)
#define btrfs_iopro_remove_member(device)	do { } while (0)
#endif

/* ---- File data ---- */

/* The range's folios are locked. */
#define btrfs_iopro_dirty(how, inode, offset, size) \
	iopro_dirty(IOPRO_DIRTY_##how, &(inode)->vfs_inode, offset, size)

#define __btrfs_iopro_data(part, bbio) \
	iopro_pool_data(part, &(bbio)->bio, &(bbio)->inode->vfs_inode, (bbio)->file_offset)
#define btrfs_iopro_direct(bbio) iopro_hook(BLOCK, __btrfs_iopro_data(IOPRO_PART_DIRECT, bbio))
/* A write waits for a folio's writeback, so nothing has changed since the folios were added. */
#define btrfs_iopro_cached(bbio, submit)						\
	do {										\
		iopro_hook(BLOCK, __btrfs_iopro_data(op_is_write(bio_op(&(bbio)->bio)) ? \
			   IOPRO_PART_WRITEBACK : IOPRO_PART_READ, bbio));		\
		submit;									\
	} while (0)

#define __btrfs_iopro_packed(part, cb, offset)						\
	iopro_hook(BLOCK, iopro_pool_packed(part, &(cb)->bbio.bio,			\
					    &(cb)->bbio.inode->vfs_inode, offset, (cb)->len))
#define btrfs_iopro_compressed_read(cb) \
	__btrfs_iopro_packed(IOPRO_PART_READ, cb, (cb)->orig_bbio->file_offset)
#define btrfs_iopro_compressed_write(cb) \
	__btrfs_iopro_packed((cb)->writeback ? IOPRO_PART_WRITEBACK : IOPRO_PART_DIRECT, cb, (cb)->start)

#define btrfs_iopro_mirror(copy, original) iopro_hook(BLOCK, iopro_pool_mirror(copy, original))

/* A small file may be stored in its tree. Its folio then ends its writeback with no bio. */
#define btrfs_iopro_try_inline(inode) \
	iopro_work_on_range(IOPRO_WORK_ALLOCATE, &(inode)->vfs_inode, 0, PAGE_SIZE)
#define btrfs_iopro_unlock_range(inode, first, last, page_ops)				\
	iopro_hook(CACHE, (page_ops) & PAGE_END_WRITEBACK ?				\
		   iopro_leave(__iopro_work_on_range(IOPRO_WORK_REPACK, &(inode)->vfs_inode, \
						     first, (last) + 1 - (first))) : (void)0)

/* After its I/O, a worker enters an ordered extent and its checksums in the trees. */
#define btrfs_iopro_finish_ordered(ordered)						\
	iopro_work_on_range(IOPRO_WORK_CONVERT, &(ordered)->inode->vfs_inode,		\
			    (ordered)->file_offset, (ordered)->num_bytes)
#define btrfs_iopro_wait_ordered(ordered)						\
	iopro_scope(CACHE, test_bit(BTRFS_ORDERED_COMPLETE, &(ordered)->flags) ? 0 :	\
		    iopro_pool_wait_range(&(ordered)->inode->vfs_inode,			\
					  (ordered)->file_offset, (ordered)->num_bytes))

/* ---- Trees ---- */

#define __btrfs_iopro_item(action, fs_info, number)					\
	iopro_hook(JOURNAL, iopro_pool_item(action, (fs_info)->sb, number,		\
					    READ_ONCE((fs_info)->generation)))
#define btrfs_iopro_changed(eb)								\
	__btrfs_iopro_item((eb)->log_index < 0 ? IOPRO_ITEM_TREE_CHANGED :		\
			   IOPRO_ITEM_LOG_CHANGED, (eb)->fs_info, (eb)->start)
#define btrfs_iopro_cleared(eb) \
	__btrfs_iopro_item(IOPRO_ITEM_TREE_CLEARED, (eb)->fs_info, (eb)->start)
/* An item that is found for an update is changed in place. Its leaf is dirty already. */
#define btrfs_iopro_found(path, for_update)			\
	do {							\
		if ((for_update) && (path)->nodes[0])		\
			btrfs_iopro_changed((path)->nodes[0]);	\
	} while (0)

#define __btrfs_iopro_block(bio, use, detail, fs_info, address) \
	iopro_hook(BLOCK, iopro_pool_block(bio, IOPRO_USE_##use, detail, (fs_info)->sb, address))
#define btrfs_iopro_read_tree(bbio, eb, tree) \
	__btrfs_iopro_block(&(bbio)->bio, READ, iopro_tree_detail(tree), (eb)->fs_info, (eb)->start)
#define btrfs_iopro_write_tree(bbio, eb)						\
	__btrfs_iopro_block(&(bbio)->bio, WRITE_TREE, iopro_tree_detail(btrfs_header_owner(eb)), \
			    (eb)->fs_info, (eb)->start)
#define btrfs_iopro_write_superblock(bio, fs_info) \
	__btrfs_iopro_block(bio, WRITE_SUPERBLOCK, IOPRO_DETAIL_SUPERBLOCK, fs_info, 0)
#define btrfs_iopro_wait_tree(eb, bit)							\
	iopro_scope(CACHE, !test_bit(bit, &(eb)->bflags) ? 0 :				\
		    iopro_pool_wait(IOPRO_WAIT_BUFFER, (eb)->fs_info->sb, (eb)->start, (eb)->len))

/* An inode changes in memory, and is copied to its tree later, often by another thread. */
#define btrfs_iopro_delay_inode(inode)							\
	__btrfs_iopro_item(IOPRO_ITEM_CHANGED, (inode)->root->fs_info,			\
			   IOPRO_ITEM_DELAYED(btrfs_root_id((inode)->root), btrfs_ino(inode)))
#define btrfs_iopro_update_inode(node)							\
	iopro_scope(JOURNAL, iopro_pool_work(IOPRO_WORK_ITEM, (node)->root->fs_info->sb, \
		    IOPRO_ITEM_DELAYED(btrfs_root_id((node)->root), (node)->inode_id)))

/* ---- Transactions, the log, and upkeep ---- */

#define btrfs_iopro_commit(trans)							\
	iopro_scope(JOURNAL, iopro_pool_work(IOPRO_WORK_TREE_COMMIT, (trans)->fs_info->sb, \
					     (u32)(trans)->transid))
#define btrfs_iopro_sync_log(fs_info) \
	iopro_scope(JOURNAL, iopro_pool_work(IOPRO_WORK_LOG_SYNC, (fs_info)->sb, 0))
#define btrfs_iopro_wait(wait, fs_info, transid) \
	iopro_scope(JOURNAL, iopro_pool_wait(IOPRO_WAIT_##wait, (fs_info)->sb, (u32)(transid), 0))
#define btrfs_iopro_upkeep(kind, fs_info) \
	iopro_scope(ANY, iopro_pool_work(IOPRO_WORK_UPKEEP, (fs_info)->sb, IOPRO_UPKEEP_##kind))

#endif /* BTRFS_IOPRO_H */
