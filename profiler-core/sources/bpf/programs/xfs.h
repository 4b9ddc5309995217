/* SPDX-License-Identifier: GPL-2.0 */
/* XFS: what each transaction changed, and the log and the buffers that write it. */
#ifndef IOPRO_BPF_XFS_H
#define IOPRO_BPF_XFS_H

#include "ext4.h"

#define XFS_LI_INODE	0x123b
#define XFS_LI_BUF	0x123c
#define XFS_LI_DQUOT	0x123d
#define XFS_LI_DIRTY	(1 << 3)
#define XFS_BLI_STALE	(1 << 2)
#define XBF_READ_AHEAD	(1 << 2)

/* A buffer's item is its first sector. These two are an inode, and the freeing of one. */
#define INODE_ITEM(number)	(1ULL << 60 | (number))
#define RELEASE_ITEM(number)	(2ULL << 60 | (number))

static __always_inline struct xlog *log_of(u64 *ctx)
{
	return MODULE_ARG(struct xlog *, 0);
}

static __always_inline struct xfs_inode *xfs_inode_of(u64 *ctx)
{
	return MODULE_ARG(struct xfs_inode *, 0);
}

static __always_inline u32 xfs_device(struct xfs_mount *mount)
{
	return know_device_at((u64)PEEK(PEEK(mount, m_super), s_bdev));
}

static __always_inline u32 log_device(struct xlog *log)
{
	return xfs_device(PEEK(log, l_mp));
}

static __always_inline u64 vfs_inode_of(struct xfs_inode *inode)
{
	return address_of(inode) + offset_in(struct xfs_inode, i_vnode);
}

static __always_inline u64 number_of(struct xfs_inode *inode)
{
	return PEEK((struct inode *)vfs_inode_of(inode), i_ino);
}

static __always_inline void put_xfs_range(u32 tag, u32 frame, u32 device, u64 object, u64 offset,
					  u64 size)
{
	if (device)
		put_own_range(tag, place(frame, device), object, offset, size);
}

/* ---- Transactions ---- */

struct item_walk {
	u64 at;
	u64 head;
	u64 device;
};

struct map_walk {
	struct xfs_buf_map *maps;
	u64 device;
	u64 action;
};

static long put_buffer_item(u32 index, struct map_walk *walk)
{
	u64 offset = index * bpf_core_type_size(struct xfs_buf_map);
	struct xfs_buf_map *map = (void *)walk->maps + offset;

	put_range(TAG(RAW_LOGGED_ITEM, walk->action), place(0, walk->device),
		  PEEK(map, bm_bn), 0, 0);
	return 0;
}

#define MAX_BUFFER_MAPS 128

__global int put_logged_item(u64 address, u32 device)
{
	u32 type = PEEK((struct xfs_log_item *)address, li_type);
	u32 tag = TAG(RAW_LOGGED_ITEM, IOPRO_ITEM_CHANGED);

	if (type == XFS_LI_BUF) {
		struct xfs_buf_log_item *item = (void *)address;
		struct xfs_buf *buffer = PEEK(item, bli_buf);
		bool stale = PEEK(item, bli_flags) & XFS_BLI_STALE;
		struct map_walk walk = { PEEK(buffer, b_maps), device,
					 stale ? IOPRO_ITEM_FORGOTTEN : IOPRO_ITEM_CHANGED };

		bpf_loop(smaller(PEEK(buffer, b_map_count), MAX_BUFFER_MAPS),
			 put_buffer_item, &walk, 0);
	} else if (type == XFS_LI_INODE) {
		struct xfs_inode *inode = PEEK((struct xfs_inode_log_item *)address, ili_inode);

		put_range(tag, place(0, device), INODE_ITEM(number_of(inode)), 0, 0);
	} else if (type == XFS_LI_DQUOT) {
		struct xfs_dquot *quota = PEEK((struct xfs_dq_logitem *)address, qli_dquot);

		put_range(tag, place(0, device), PEEK(quota, q_blkno), 0, 0);
	}
	return 0;
}

static long visit_item(u32 index, struct item_walk *walk)
{
	struct xfs_log_item *item;

	walk->at = (u64)PEEK((struct list_head *)walk->at, next);
	if (!walk->at || walk->at == walk->head)
		return 1;
	item = outer((void *)walk->at, struct xfs_log_item, li_trans);
	if (PEEK(item, li_flags) & XFS_LI_DIRTY)
		put_logged_item((u64)item, walk->device);
	return 0;
}

#define MAX_TRANSACTION_ITEMS 65536

ON_ENTRY(xfs_commit, "xfs", "xlog_cil_commit")
{
	u64 head = argument(ctx, 1) + offset_in(struct xfs_trans, t_items);
	struct item_walk walk = { head, head, log_device(log_of(ctx)) };

	put_xfs_range(TAG(RAW_LOGGED_ITEM, IOPRO_ITEM_JOINED), 0, walk.device, 0, 0, 0);
	if (walk.device)
		bpf_loop(MAX_TRANSACTION_ITEMS, visit_item, &walk, 0);
}

/* A commit passes one of these two while it holds the lock that fixes its checkpoint. */
static __always_inline void put_logged(struct xlog *log)
{
	put_xfs_range(RAW_LOGGED, 0, log_device(log), 0,
		      PEEK(PEEK(PEEK(log, l_cilp), xc_ctx), sequence), 0);
}

ON_EVENT(xfs_ungrant, "xfs", "xfs_log_ticket_ungrant") { put_logged(log_of(ctx)); }
ON_EVENT(xfs_regrant, "xfs", "xfs_log_ticket_regrant") { put_logged(log_of(ctx)); }

/* ---- The log ---- */

static __always_inline u32 context_device(struct xfs_cil_ctx *context)
{
	return log_device(PEEK(PEEK(context, cil), xc_log));
}

AROUND(xfs_push, "xfs", "xlog_cil_push_work")
{
	struct xfs_cil_ctx *context = outer((void *)ctx[0], struct xfs_cil_ctx, push_work);

	put_xfs_range(TAG(RAW_WORK, IOPRO_WORK_LOG), frame_of(ctx), context_device(context), 0,
		      (u32)PEEK(context, sequence), 0);
}

ON_ENTRY(xfs_committed, "xfs", "xlog_cil_committed")
{
	struct xfs_cil_ctx *context = MODULE_ARG(struct xfs_cil_ctx *, 0);

	put_xfs_range(TAG(RAW_ITEM, IOPRO_ITEM_COMMITTED), 0, context_device(context), 0,
		      (u32)PEEK(context, sequence), 0);
}

/* A log buffer's item is its address. */
ON_EXIT(xfs_fill, "xfs", "xlog_state_get_iclog_space")
{
	struct xlog_write_data *data = (void *)argument(ctx, 1);
	struct xlog_in_core *buffer;
	u32 bytes, offset;

	if ((int)result_of(ctx))
		return;
	if (bpf_core_type_exists(struct xlog_write_data)) {
		buffer = PEEK(data, iclog);
		bytes = PEEK(data, bytes_left);
		offset = PEEK(data, log_offset);
	} else {
		buffer = PEEK_AT((struct xlog_in_core **)argument(ctx, 2));
		bytes = argument(ctx, 1);
		offset = PEEK_AT((u32 *)argument(ctx, 4));
	}
	put_xfs_range(TAG(RAW_ITEM, IOPRO_ITEM_FILLED), 0, log_device(log_of(ctx)),
		      (u64)buffer, smaller(bytes, PEEK(buffer, ic_size) - offset), 0);
}

static __always_inline void enter_log_force(u64 *ctx, u32 sequence)
{
	put_xfs_range(TAG(RAW_WAIT, IOPRO_WAIT_LOG_FORCE), frame_of(ctx),
		      xfs_device(MODULE_ARG(struct xfs_mount *, 0)), 0, sequence, true);
}

AROUND(xfs_force_sequence, "xfs", "xfs_log_force_seq") { enter_log_force(ctx, ctx[1]); }

AROUND(xfs_force, "xfs", "xfs_log_force")
{
	struct xlog *log = PEEK(MODULE_ARG(struct xfs_mount *, 0), m_log);

	enter_log_force(ctx, PEEK(PEEK(log, l_cilp), xc_current_sequence));
}

/* A mount reads the log with this, and clears the part of it that lies ahead. */
AROUND(xfs_recover, "xfs", "xfs_rw_bdev")
{
	enter_own_work(ctx, argument(ctx, 0), IOPRO_DETAIL_NONE);
}

/* Waits that begin and end at tracepoints have no frame on the stack, so they take this. */
#define XFS_WAIT_FRAME 2

ON_EVENT(xfs_space_wait, "xfs-waits", "xfs_log_grant_sleep")
{
	put_xfs_range(TAG(RAW_WAIT, IOPRO_WAIT_JOURNAL_SPACE), XFS_WAIT_FRAME,
		      log_device(log_of(ctx)), 0, 0, 0);
}

ON_EVENT(xfs_buffer_wait, "xfs-waits", "xfs_buf_iowait")
{
	struct xfs_buf *buffer = MODULE_ARG(struct xfs_buf *, 0);
	struct xfs_buf_map *map = PEEK(buffer, b_maps);

	put_xfs_range(TAG(RAW_WAIT, IOPRO_WAIT_BUFFER), XFS_WAIT_FRAME,
		      know_device_at((u64)PEEK(PEEK(buffer, b_target), bt_bdev)), 0,
		      PEEK(map, bm_bn) << SECTOR_SHIFT, (u64)PEEK(map, bm_len) << SECTOR_SHIFT);
}

static __always_inline void leave_xfs_wait(void)
{
	leave_with(RAW_LEAVE, XFS_WAIT_FRAME, 0, 0, 0);
}

ON_EVENT(xfs_space_wake, "xfs-waits", "xfs_log_grant_wake") { leave_xfs_wait(); }
ON_EVENT(xfs_buffer_wake, "xfs-waits", "xfs_buf_iowait_done") { leave_xfs_wait(); }

/* ---- Inodes ---- */

static __always_inline void put_inode_range(u32 tag, u32 frame, struct xfs_inode *inode, u64 item,
					    u64 offset)
{
	put_xfs_range(tag, frame, device_of_inode((void *)vfs_inode_of(inode)), item, offset, 0);
}

/* An inode reaches its buffer long after it was changed, or never. */
ON_ENTRY(xfs_flush_inode, "xfs", "xfs_inode_to_disk")
{
	struct xfs_inode *inode = xfs_inode_of(ctx);
	struct xfs_buf *buffer = PEEK((struct xfs_log_item *)PEEK(inode, i_itemp), li_buf);

	if (buffer)
		put_inode_range(RAW_INODE_FLUSH, 0, inode, INODE_ITEM(number_of(inode)),
				PEEK(PEEK(buffer, b_maps), bm_bn));
}

ON_ENTRY(xfs_forget_inode, "xfs", "xfs_iflush_abort")
{
	struct xfs_inode *inode = xfs_inode_of(ctx);

	put_inode_range(TAG(RAW_ITEM, IOPRO_ITEM_FORGOTTEN), 0, inode,
			INODE_ITEM(number_of(inode)), 0);
}

/* A worker frees a deleted file's blocks, for whoever let go of it. */
ON_EVENT(xfs_release, "xfs", "xfs_inode_set_need_inactive")
{
	struct xfs_inode *inode = xfs_inode_of(ctx);

	put_inode_range(TAG(RAW_ITEM, IOPRO_ITEM_NOTED), 0, inode,
			RELEASE_ITEM(number_of(inode)), 0);
}

AROUND(xfs_inactivate, "xfs", "xfs_inactive")
{
	struct xfs_inode *inode = xfs_inode_of(ctx);

	put_inode_range(TAG(RAW_WORK, IOPRO_WORK_ITEM), frame_of(ctx), inode, 0,
			RELEASE_ITEM(number_of(inode)));
}

/* ---- Work that writeback does for the writers of a range ---- */

/* Which range is allocated shows only at the exit. */
ON_ENTRY(xfs_allocate, "xfs", "xfs_bmapi_convert_delalloc")
{
	u64 key = know_cache(key_of(vfs_inode_of(xfs_inode_of(ctx))));

	if (key)
		put_own_range(TAG(RAW_WORK, IOPRO_WORK_ALLOCATE), frame_of(ctx), key, ctx[2], 0);
}

ON_EXIT(xfs_allocate, "xfs", "xfs_bmapi_convert_delalloc")
{
	struct iomap *extent = ARG(struct iomap *, 3);

	leave_with(RAW_LEAVE, frame_of(ctx), (s32)result_of(ctx), extent->offset,
		   smaller(extent->length, 1U << 31));
}

static __always_inline void enter_xfs_conversion(u64 *ctx)
{
	enter_conversion(ctx, vfs_inode_of(xfs_inode_of(ctx)), ctx[1], ctx[2]);
}

AROUND(xfs_convert, "xfs", "xfs_iomap_write_unwritten") { enter_xfs_conversion(ctx); }
AROUND(xfs_end_cow, "xfs", "xfs_reflink_end_cow") { enter_xfs_conversion(ctx); }
AROUND(xfs_extend, "xfs", "xfs_setfilesize") { enter_xfs_conversion(ctx); }

/* ---- Bios ---- */

#define LETTERS(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

/* By the four letters after "xfs_" in the name of the buffer's verifier. */
static __always_inline u32 xfs_detail(struct xfs_buf *buffer)
{
	u32 letters = PEEK_AT((u32 *)(PEEK(PEEK(buffer, b_ops), name) + 4));

	switch (letters) {
	case LETTERS('i', 'n', 'o', 'd'):
		return IOPRO_DETAIL_INODE_TABLE;
	case LETTERS('d', 'i', 'r', '3'):
		return IOPRO_DETAIL_DIRECTORY;
	case LETTERS('a', 'g', 'f', 0):
	case LETTERS('a', 'g', 'f', 'l'):
	case LETTERS('a', 'g', 'i', 0):
		return IOPRO_DETAIL_GROUP_HEADER;
	case LETTERS('b', 'n', 'o', 'b'):
	case LETTERS('c', 'n', 't', 'b'):
		return IOPRO_DETAIL_FREE_SPACE_TREE;
	case LETTERS('i', 'n', 'o', 'b'):
	case LETTERS('f', 'i', 'n', 'o'):
		return IOPRO_DETAIL_INODE_TREE;
	case LETTERS('b', 'm', 'b', 't'):
		return IOPRO_DETAIL_EXTENT_TREE;
	case LETTERS('r', 'm', 'a', 'p'):
		return IOPRO_DETAIL_RMAP_TREE;
	case LETTERS('r', 'e', 'f', 'c'):
		return IOPRO_DETAIL_REFCOUNT_TREE;
	case LETTERS('a', 't', 't', 'r'):
		return IOPRO_DETAIL_XATTR;
	case LETTERS('s', 'y', 'm', 'l'):
		return IOPRO_DETAIL_SYMLINK;
	case LETTERS('d', 'q', 'u', 'o'):
		return IOPRO_DETAIL_QUOTA;
	default:
		/* The superblock's names are "xfs_sb" and "xfs_sb_quiet". */
		return (u16)letters == LETTERS('s', 'b', 0, 0) ? IOPRO_DETAIL_SUPERBLOCK :
								 IOPRO_DETAIL_NONE;
	}
}

/* Returns whether the bio is XFS's log or metadata. @sector and @size are from before any split. */
__global int describe_xfs_bio(u64 address, u64 sector, u64 size, u32 write)
{
	struct bio *bio = (void *)address;
	struct xlog_in_core *log_buffer = PEEK(bio, bi_private);
	struct xfs_buf *buffer = (void *)log_buffer;
	u32 use;

	if (!bpf_core_type_exists(struct xfs_buf) || !buffer)
		return false;
	if ((u64)log_buffer + offset_in(struct xlog_in_core, ic_bio) == address) {
		put_xfs_range(TAG(RAW_ITEM_PART, IOPRO_DETAIL_LOG), 0,
			      log_device(PEEK(log_buffer, ic_log)), (u64)log_buffer,
			      IOPRO_USE_WRITE_LOG, size);
		return true;
	}
	if (PEEK(PEEK(buffer, b_target), bt_bdev) != PEEK(bio, bi_bdev))
		return false;
	/* Log recovery and the growth of a file system write buffers that have no log item. */
	if (!write)
		use = PEEK(buffer, b_flags) & XBF_READ_AHEAD ? IOPRO_USE_READAHEAD : IOPRO_USE_READ;
	else if (PEEK(buffer, b_log_item) || PEEK(buffer, b_li_list.next) != &buffer->b_li_list)
		use = IOPRO_USE_WRITE_HOME;
	else
		use = IOPRO_USE_WRITE_UNLOGGED;
	put_xfs_range(TAG(RAW_ITEM_PART, xfs_detail(buffer)), 0, xfs_device(PEEK(buffer, b_mount)),
		      sector, use, size);
	return true;
}

#endif /* IOPRO_BPF_XFS_H */
