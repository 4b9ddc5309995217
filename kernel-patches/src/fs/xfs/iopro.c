// SPDX-License-Identifier: GPL-2.0
/* Tells IOPro what a transaction of XFS changed, and what each buffer holds. */
#include <linux/iopro/hook.h>

#include IOPRO_XFS_PLATFORM_HEADER
#include "xfs_shared.h"
#include "xfs_format.h"
#include "xfs_log_format.h"
#include "xfs_trans_resv.h"
#include "xfs_mount.h"
#include "xfs_inode.h"
#include "xfs_trans.h"
#include "xfs_buf_item.h"
#include "xfs_inode_item.h"
#include "xfs_quota.h"
#include "xfs_dquot_item.h"
#include "xfs_dquot.h"

/*
 * Tells the kind of metadata from the name of the buffer's verifier. A da3 node
 * gets none, as it may belong to a directory or to extended attributes.
 */
static enum iopro_detail buffer_detail(const struct xfs_buf *bp)
{
	static const struct {
		const char *prefix;
		enum iopro_detail detail;
	} kinds[] = {
		{ "xfs_inode", IOPRO_DETAIL_INODE_TABLE },
		{ "xfs_dir", IOPRO_DETAIL_DIRECTORY },
		{ "xfs_ag", IOPRO_DETAIL_GROUP_HEADER },
		{ "xfs_bnobt", IOPRO_DETAIL_FREE_SPACE_TREE },
		{ "xfs_cntbt", IOPRO_DETAIL_FREE_SPACE_TREE },
		{ "xfs_inobt", IOPRO_DETAIL_INODE_TREE },
		{ "xfs_finobt", IOPRO_DETAIL_INODE_TREE },
		{ "xfs_bmbt", IOPRO_DETAIL_EXTENT_TREE },
		{ "xfs_rmapbt", IOPRO_DETAIL_RMAP_TREE },
		{ "xfs_refcountbt", IOPRO_DETAIL_REFCOUNT_TREE },
		{ "xfs_attr", IOPRO_DETAIL_XATTR },
		{ "xfs_symlink", IOPRO_DETAIL_SYMLINK },
		{ "xfs_dquot", IOPRO_DETAIL_QUOTA },
		{ "xfs_sb", IOPRO_DETAIL_SUPERBLOCK },
	};
	unsigned int i;

	for (i = 0; bp->b_ops && i < ARRAY_SIZE(kinds); i++)
		if (strstarts(bp->b_ops->name, kinds[i].prefix))
			return kinds[i].detail;
	return IOPRO_DETAIL_NONE;
}

/* Each map of a buffer is written by its own bio, so each is an item, keyed by its first sector. */
static void buffer_items(enum iopro_item_action action, struct xfs_buf *bp, u32 sequence)
{
	int i;

	for (i = 0; i < bp->b_map_count; i++)
		iopro_item(action, xfs_iopro_device(bp->b_mount), NULL, bp->b_maps[i].bm_bn,
			   sequence);
}

void __xfs_iopro_commit(struct xfs_trans *tp, u32 sequence)
{
	struct block_device *bdev = xfs_iopro_device(tp->t_mountp);
	struct xfs_log_item *item;
	bool joined = false;

	list_for_each_entry(item, &tp->t_items, li_trans) {
		struct xfs_buf_log_item *buffer;
		u64 number;

		if (!test_bit(XFS_LI_DIRTY, &item->li_flags))
			continue;
		switch (item->li_type) {
		case XFS_LI_BUF:
			buffer = container_of(item, struct xfs_buf_log_item, bli_item);
			if (buffer->bli_flags & XFS_BLI_STALE) {
				buffer_items(IOPRO_ITEM_FORGOTTEN, buffer->bli_buf, 0);
				continue;
			}
			buffer_items(IOPRO_ITEM_CHANGED, buffer->bli_buf, sequence);
			break;
		case XFS_LI_INODE:
			number = xfs_iopro_number(container_of(item, struct xfs_inode_log_item,
							       ili_item)->ili_inode);
			iopro_item(IOPRO_ITEM_CHANGED, bdev, NULL, IOPRO_ITEM_INODE(number),
				   sequence);
			break;
		case XFS_LI_DQUOT:
			number = container_of(item, struct xfs_dq_logitem,
					      qli_item)->qli_dquot->q_blkno;
			iopro_item(IOPRO_ITEM_CHANGED, bdev, NULL, number, sequence);
			break;
		default:
			continue;
		}
		joined = true;
	}
	if (!joined)
		iopro_item(IOPRO_ITEM_JOINED, bdev, NULL, 0, sequence);
}

void __xfs_iopro_flush_inode(struct xfs_inode *ip, struct xfs_buf *bp)
{
	iopro_frame_t frame = iopro_item_work(IOPRO_WORK_ITEM, xfs_iopro_device(ip->i_mount), NULL,
					      IOPRO_ITEM_INODE(xfs_iopro_number(ip)));

	buffer_items(IOPRO_ITEM_NOTED, bp, 0);
	iopro_leave(frame);
}

void __xfs_iopro_buffer_part(struct bio *bio, struct xfs_buf *bp)
{
	enum iopro_item_use use = bp->b_flags & XBF_READ_AHEAD ? IOPRO_USE_READAHEAD :
								 IOPRO_USE_READ;
	enum iopro_detail detail = buffer_detail(bp);
	struct block_device *bdev = xfs_iopro_device(bp->b_mount);

	/* Log recovery and the growth of a file system write buffers that have no log item. */
	if (op_is_write(bio_op(bio)))
		use = bp->b_log_item || !list_empty(&bp->b_li_list) ? IOPRO_USE_WRITE_HOME :
								      IOPRO_USE_WRITE_UNLOGGED;
	iopro_item_part(bio, bio->bi_iter.bi_size, use, detail, bdev, NULL, bio->bi_iter.bi_sector);
}

iopro_frame_t __xfs_iopro_wait_buffer(struct xfs_buf *bp)
{
	return iopro_device_wait(IOPRO_WAIT_BUFFER, bp->b_target->bt_bdev,
				 BBTOB(bp->b_maps[0].bm_bn), BBTOB(bp->b_maps[0].bm_len));
}
