/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hooks in XFS. Those that are scopes last to the end of their block. */
#ifndef _XFS_IOPRO_H
#define _XFS_IOPRO_H

#include <linux/iopro/fsops.h>
#include <linux/iopro/items.h>
#include <linux/iopro/lock.h>

struct xfs_buf;
struct xfs_inode;
struct xfs_mount;
struct xfs_trans;

void __xfs_iopro_commit(struct xfs_trans *tp, u32 sequence);
void __xfs_iopro_flush_inode(struct xfs_inode *ip, struct xfs_buf *bp);
void __xfs_iopro_buffer_part(struct bio *bio, struct xfs_buf *bp);
iopro_frame_t __xfs_iopro_wait_buffer(struct xfs_buf *bp);

#define xfs_iopro_device(mp) ((mp)->m_super->s_bdev)
#define __xfs_iopro_item(action, mp, number, value) \
	iopro_hook(JOURNAL, iopro_item(IOPRO_ITEM_##action, xfs_iopro_device(mp), NULL, number, value))
#define __xfs_iopro_work(work, mp, number) \
	iopro_scope(JOURNAL, iopro_item_work(IOPRO_WORK_##work, xfs_iopro_device(mp), NULL, number))
#define __xfs_iopro_wait(wait, mp, number, asks) \
	iopro_scope(JOURNAL, iopro_device_wait(IOPRO_WAIT_##wait, xfs_iopro_device(mp), number, asks))

/* A transaction commits: its items, still locked, join the CIL's current checkpoint. */
#define xfs_iopro_commit(tp, ctx)	iopro_hook(JOURNAL, __xfs_iopro_commit(tp, (ctx)->sequence))
#define xfs_iopro_push(log, ctx)	__xfs_iopro_work(LOG, (log)->l_mp, (u32)(ctx)->sequence)
#define xfs_iopro_committed(mp, ctx)	__xfs_iopro_item(COMMITTED, mp, 0, (ctx)->sequence)

/* A log buffer (iclog) is an item, keyed by the block that it will be written to. */
#define xfs_iopro_fill(log, iclog, bytes)				\
	__xfs_iopro_item(FILLED, (log)->l_mp, (log)->l_curr_block,	\
			 min_t(u32, bytes, (iclog)->ic_size - (iclog)->ic_offset))
#define xfs_iopro_log_part(log, bio, block, bytes)					\
	iopro_hook(BLOCK, iopro_item_part(bio, bytes, IOPRO_USE_WRITE_LOG, IOPRO_DETAIL_LOG,	\
					  xfs_iopro_device((log)->l_mp), NULL, block))

#define xfs_iopro_force(mp, sequence)	__xfs_iopro_wait(LOG_FORCE, mp, (u32)(sequence), true)
#define xfs_iopro_wait_space(log)	__xfs_iopro_wait(JOURNAL_SPACE, (log)->l_mp, 0, false)

/* A changed inode is copied to its buffer much later, by another thread, or never. */
#define xfs_iopro_flush_inode(ip, bp)	iopro_hook(JOURNAL, __xfs_iopro_flush_inode(ip, bp))
#define xfs_iopro_forget_inode(ip) \
	__xfs_iopro_item(FORGOTTEN, (ip)->i_mount, IOPRO_ITEM_INODE(xfs_iopro_number(ip)), 0)

/*
 * A worker frees a deleted file's blocks, on behalf of the thread that dropped
 * the last reference.
 */
#define xfs_iopro_release(ip) \
	__xfs_iopro_item(NOTED, (ip)->i_mount, IOPRO_ITEM_RELEASE(xfs_iopro_number(ip)), 0)
#define xfs_iopro_inactivate(ip) \
	__xfs_iopro_work(ITEM, (ip)->i_mount, IOPRO_ITEM_RELEASE(xfs_iopro_number(ip)))

#define xfs_iopro_allocate(ip, extent)						\
	iopro_work_on_range(IOPRO_WORK_ALLOCATE, VFS_I(ip),			\
			    XFS_FSB_TO_B((ip)->i_mount, (extent)->br_startoff),	\
			    XFS_FSB_TO_B((ip)->i_mount, (extent)->br_blockcount))

#define xfs_iopro_buffer_part(bio, bp)	iopro_hook(BLOCK, __xfs_iopro_buffer_part(bio, bp))
#define xfs_iopro_wait_buffer(bp)	iopro_scope(CACHE, __xfs_iopro_wait_buffer(bp))

#endif /* _XFS_IOPRO_H */
