/* SPDX-License-Identifier: GPL-2.0 */
/* ext4 and jbd2: who changed which block, what it holds, and the commits that write it. */
#ifndef IOPRO_BPF_EXT4_H
#define IOPRO_BPF_EXT4_H

#include "waits.h"

#define S_NOQUOTA		(1 << 5)
#define EXT4_SUPER_MAGIC	0xef53
#define EXT4_EXTENT_MAGIC	0xf30a
#define EXT4_XATTR_MAGIC	0xea020000
#define EXT4_DIOREAD_NOLOCK	0x400000

/* ---- What a block holds ---- */

/* The first words of a group descriptor on the disk. */
enum { BLOCK_BITMAP, INODE_BITMAP, INODE_TABLE, UPPER_HALVES = 8, DESCRIPTOR_WORDS = 11 };

struct group_search {
	struct ext4_sb_info *info;
	u64 block;
	u64 first_group;
	u64 detail;
};

static __always_inline u64 descriptor_block(u32 *words, int field, bool wide)
{
	return words[field] | (wide ? (u64)words[UPPER_HALVES + field] << 32 : 0);
}

static long search_group(u32 index, struct group_search *search)
{
	struct ext4_sb_info *info = search->info;
	u64 group = search->first_group + index, size = PEEK(info, s_desc_size);
	u64 per_block = PEEK(info, s_desc_per_block);
	struct buffer_head *bh = PEEK_AT(PEEK(info, s_group_desc) + group / per_block);
	u32 words[DESCRIPTOR_WORDS] = {};
	bool wide = size >= sizeof(words);

	if (group >= PEEK(info, s_groups_count) || !bh)
		return 1;
	bpf_probe_read_kernel(words, wide ? sizeof(words) : 32,
			      PEEK(bh, b_data) + group % per_block * size);
	if (search->block == descriptor_block(words, BLOCK_BITMAP, wide) ||
	    search->block == descriptor_block(words, INODE_BITMAP, wide))
		search->detail = IOPRO_DETAIL_BITMAP;
	else if (search->block - descriptor_block(words, INODE_TABLE, wide) <
		 PEEK(info, s_itb_per_group))
		search->detail = IOPRO_DETAIL_INODE_TABLE;
	else if (search->block == PEEK(bh, b_blocknr))
		search->detail = IOPRO_DETAIL_GROUP_DESCRIPTOR;
	return search->detail != IOPRO_DETAIL_NONE;
}

#define MAX_FLEX_BITS 8

/*
 * Returns the detail of a block that has a fixed place, or none. The tables of
 * a group lie in its own flex group, so only that is searched. The answer is
 * cached in the lowest byte of a slot.
 */
__global u32 detail_by_layout(u64 superblock, u64 block)
{
	struct super_block *sb = (void *)superblock;
	struct group_search search = { GET(sb, s_fs_info), block };
	u64 hash = mix(mix(hash_of(superblock), block), PEEK_AT((u64 *)&sb->s_uuid)) << 8;
	u64 *slot = slot_of(superblock + (block << 20)), cached = *slot, own_block, bits;
	struct ext4_sb_info *info = (void *)address_of(search.info);

	if (cached >> 8 == hash >> 8)
		return cached & 0xff;
	if (!bpf_core_type_exists(struct ext4_sb_info) || !PEEK(info, s_group_desc))
		return IOPRO_DETAIL_NONE;
	own_block = PEEK(PEEK(info, s_sbh), b_blocknr);
	if (block - own_block <= PEEK(info, s_gdb_count))
		return block == own_block ? IOPRO_DETAIL_SUPERBLOCK : IOPRO_DETAIL_GROUP_DESCRIPTOR;

	bits = smaller(PEEK(info, s_log_groups_per_flex), MAX_FLEX_BITS);
	search.info = info;
	search.detail = opaque_zero();
	search.first_group = (block - PEEK(PEEK(info, s_es), s_first_data_block)) /
			     PEEK(info, s_blocks_per_group) >> bits << bits;
	bpf_loop(1 << bits, search_group, &search, 0);
	if (search.detail)
		*slot = hash | search.detail;
	return search.detail;
}

struct superblock_search {
	u64 link;	/* in the list of a type's file systems */
	u64 bdev;
	u64 found;
};

static long try_superblock(u32 index, struct superblock_search *search)
{
	struct super_block *sb = outer((void *)search->link, struct super_block, s_instances);

	if (!search->link)
		return 1;
	if ((u64)PEEK(sb, s_bdev) == search->bdev)
		search->found = (u64)sb;
	search->link = (u64)PEEK(sb, s_instances.next);
	return search->found != 0;
}

#define MAX_SUPERBLOCKS 4096

/* Older kernels clear bd_super before an unmount writes. The holder is the file system's type. */
static __always_inline u64 superblock_by_type(struct block_device *bdev)
{
	struct file_system_type *type = PEEK(bdev, bd_holder);
	struct superblock_search search = { (u64)PEEK(type, fs_supers.first), address_of(bdev),
					    opaque_zero() };

	bpf_loop(MAX_SUPERBLOCKS, try_superblock, &search, 0);
	return search.found;
}

/* Returns the file system that is mounted on a device, or 0. */
__global u64 superblock_on(u64 address)
{
	struct block_device *bdev = (void *)address;
	struct super_block *sb;

	if (bpf_core_field_exists(bdev->bd_super))
		return address_of(GET(bdev, bd_super)) ?: superblock_by_type(bdev);
	sb = GET(bdev, bd_holder);
	return sb && address_of(GET(sb, s_bdev)) == address ? address_of(sb) : 0;
}

static __always_inline u32 detail_by_owner(struct inode *inode)
{
	u32 type = inode->i_mode & S_IFMT;

	if (type == S_IFDIR)
		return IOPRO_DETAIL_DIRECTORY;
	if (type == S_IFLNK)
		return IOPRO_DETAIL_SYMLINK;
	return inode->i_flags & S_NOQUOTA ? IOPRO_DETAIL_QUOTA : IOPRO_DETAIL_NONE;
}

static __always_inline u32 detail_of_change(struct inode *inode, struct buffer_head *bh)
{
	struct address_space *cache = GET(folio_of(address_of(bh->b_page)), mapping);
	u32 magic;

	if ((GET(cache, host, i_mode) & S_IFMT) != S_IFBLK)
		return IOPRO_DETAIL_FILE_DATA;
	if (!inode) {
		u32 detail = detail_by_layout(superblock_on(address_of(bh->b_bdev)), bh->b_blocknr);

		if (detail)
			return detail;
	}
	magic = PEEK_AT((u32 *)PEEK(bh, b_data));
	if (magic == EXT4_XATTR_MAGIC)
		return IOPRO_DETAIL_XATTR;
	if (!inode)
		return IOPRO_DETAIL_NONE;
	/* The only other blocks of a regular file are indirect ones, which serve the same end. */
	if ((inode->i_mode & S_IFMT) == S_IFREG || (u16)magic == EXT4_EXTENT_MAGIC)
		return IOPRO_DETAIL_EXTENT_TREE;
	return detail_by_owner(inode);
}

static __always_inline u64 sector_of(struct buffer_head *bh)
{
	return bh->b_blocknr * (bh->b_size >> SECTOR_SHIFT);
}

/* A block that is about to be read cannot be told by its content. */
ON_EXIT(ext4_label, "ext4-labels", "ext4_getblk")
{
	struct inode *inode = ARG(struct inode *, 1);
	struct buffer_head *bh = (void *)result_of(ctx);
	u32 detail = detail_by_owner(inode);

	if (!bh || is_error(bh) || !detail)
		return;
	/* The lowest bit is BH_Uptodate. Quota blocks are changed with no word of their inode. */
	if (!(GET(bh, b_state) & 1) || detail == IOPRO_DETAIL_QUOTA)
		put_range(TAG(RAW_LABEL, detail), 0,
			      GET(bh, b_blocknr) * (GET(bh, b_size) >> SECTOR_SHIFT), 0, 0);
}

static __always_inline u64 sector_in(struct inode *inode, u64 block)
{
	return block << ((GET(inode, i_blkbits) - SECTOR_SHIFT) & 31);
}

/* The kernel passes the physical block in the argument that is meant for the logical one. */
ON_EVENT(ext4_load_extent, "ext4-labels", "ext4_ext_load_extent")
{
	put_range(TAG(RAW_LABEL, IOPRO_DETAIL_EXTENT_TREE), 0,
		      sector_in(ARG(struct inode *, 0), (u32)ctx[1]), 0, 0);
}

/* ---- Changes ---- */

static __always_inline u32 device_of_inode(struct inode *inode)
{
	return know_device_at(address_of(GET(inode, i_sb, s_bdev)));
}

static __always_inline u32 transaction_of(struct jbd2_journal_handle *handle)
{
	return PEEK(PEEK(handle, h_transaction), t_tid);
}

ON_ENTRY(ext4_change, "ext4", "__ext4_handle_dirty_metadata")
{
	struct jbd2_journal_handle *handle = (void *)ctx[2];
	struct buffer_head *bh = ARG(struct buffer_head *, 4);
	/* Without a journal, a handle has no transaction, or is only a small count. */
	struct transaction_s *running = is_dispatched(ctx) ? PEEK(handle, h_transaction) :
							     handle->h_transaction;
	u32 transaction = is_dispatched(ctx) ? PEEK(running, t_tid) : running->t_tid;
	u32 device = know_device(bh->b_bdev);

	if (device)
		put_own_range(TAG(RAW_CHANGE, detail_of_change(ARG(struct inode *, 3), bh)),
			      place(0, device), sector_of(bh), transaction, address_of(running) != 0);
}

/* This writes the superblock past the journal. */
ON_ENTRY(ext4_superblock, "ext4-labels", "ext4_commit_super")
{
	struct super_block *sb = ARG(struct super_block *, 0);
	struct buffer_head *bh = PEEK((struct ext4_sb_info *)address_of(sb->s_fs_info), s_sbh);
	u32 device = know_device(sb->s_bdev);

	if (device && bh)
		put_own_range(TAG(RAW_CHANGE, IOPRO_DETAIL_SUPERBLOCK), place(0, device),
			      PEEK(bh, b_blocknr) * (PEEK(bh, b_size) >> SECTOR_SHIFT), 0, false);
}

ON_EVENT(ext4_forget, "ext4", "ext4_forget")
{
	struct inode *inode = ARG(struct inode *, 0);
	u32 device = device_of_inode(inode);

	if (device)
		put_range(RAW_FORGET_BLOCK, place(0, device), sector_in(inode, ctx[2]), 0, 0);
}

/* ---- Work that writeback does for the writers of a range ---- */

ON_EVENT(ext4_allocate, "ext4", "ext4_da_write_pages_extent")
{
	struct inode *inode = ARG(struct inode *, 0);
	struct ext4_sb_info *info = (void *)address_of(GET(inode, i_sb, s_fs_info));
	struct ext4_map_blocks *map = MODULE_ARG(struct ext4_map_blocks *, 1);
	u64 key = know_cache(key_of(address_of(inode))), bits = GET(inode, i_blkbits) & 31;
	u32 work = PEEK(info, s_mount_opt) & EXT4_DIOREAD_NOLOCK ? IOPRO_WORK_ALLOCATE_UNWRITTEN :
								   IOPRO_WORK_ALLOCATE;

	if (key)
		put_own_range(TAG(RAW_ALLOCATE, work), 0, key, (u64)PEEK(map, m_lblk) << bits,
			      (u64)PEEK(map, m_len) << bits);
}

static __always_inline void enter_conversion(u64 *ctx, u64 inode, u64 offset, u64 size)
{
	u64 key = know_cache(key_of(inode));

	if (key)
		put_own_range(TAG(RAW_WORK, IOPRO_WORK_CONVERT), frame_of(ctx), key, offset, size);
}

AROUND(ext4_convert, "ext4", "ext4_convert_unwritten_extents")
{
	enter_conversion(ctx, address_of(ARG(struct inode *, 1)), ctx[2], ctx[3]);
}

/* ---- Work that no process asked for ---- */

static __always_inline void enter_own_work(u64 *ctx, u64 bdev, enum iopro_detail detail)
{
	u32 device = know_device_at(bdev);

	if (device)
		put_own_range(TAG(RAW_WORK, IOPRO_WORK_KERNEL), place(frame_of(ctx), device), 0,
			      detail, 0);
}

AROUND(ext4_zero_table, "ext4-own", "ext4_init_inode_table")
{
	enter_own_work(ctx, address_of(ARG(struct super_block *, 0)->s_bdev),
		       IOPRO_DETAIL_INODE_TABLE);
}

AROUND(ext4_discard, "ext4-own", "ext4_discard_work")
{
	struct ext4_sb_info *info = outer((void *)ctx[0], struct ext4_sb_info, s_discard_work);

	enter_own_work(ctx, (u64)PEEK(PEEK(info, s_sb), s_bdev), IOPRO_DETAIL_NONE);
}

/* ---- The journal ---- */

static __always_inline struct journal_s *journal_of(u64 *ctx)
{
	return MODULE_ARG(struct journal_s *, 0);
}

static __always_inline void put_journal_range(u64 *ctx, u32 kind, u32 arg, u32 transaction)
{
	u32 device = know_device_at((u64)PEEK(journal_of(ctx), j_fs_dev));

	if (device)
		put_own_range(TAG(kind, arg), place(frame_of(ctx), device), 0, transaction, 0);
}

static __always_inline u32 running_transaction(u64 *ctx)
{
	return PEEK(PEEK(journal_of(ctx), j_running_transaction), t_tid);
}

AROUND(commit, "ext4", "jbd2_journal_commit_transaction")
{
	put_journal_range(ctx, RAW_WORK, IOPRO_WORK_COMMIT, running_transaction(ctx));
}

AROUND(checkpoint, "ext4", "jbd2_log_do_checkpoint")
{
	put_journal_range(ctx, RAW_WORK, IOPRO_WORK_CHECKPOINT, 0);
}

/* At the entry, since the commit may begin before this returns. */
ON_ENTRY(commit_wanted, "ext4-waits", "__jbd2_log_start_commit")
{
	struct transaction_s *running = PEEK(journal_of(ctx), j_running_transaction);
	u32 transaction = ctx[1];

	if (running && PEEK(running, t_tid) == transaction &&
	    PEEK(journal_of(ctx), j_commit_request) != transaction)
		put_journal_range(ctx, RAW_COMMIT_WANTED,
				  (s64)(bpf_jiffies64() - PEEK(running, t_expires)) >= 0,
				  transaction);
}

AROUND(commit_wait, "ext4-waits", "jbd2_log_wait_commit")
{
	if ((s32)(ctx[1] - PEEK(journal_of(ctx), j_commit_sequence)) > 0)
		put_journal_range(ctx, RAW_WAIT, IOPRO_WAIT_COMMIT, ctx[1]);
}

AROUND(transaction_wait, "ext4-waits", "wait_transaction_locked")
{
	put_journal_range(ctx, RAW_WAIT, IOPRO_WAIT_TRANSACTION, running_transaction(ctx));
}

AROUND(space_wait, "ext4-waits", "__jbd2_log_wait_for_space")
{
	put_journal_range(ctx, RAW_WAIT, IOPRO_WAIT_JOURNAL_SPACE, 0);
}

AROUND(replay, "ext4", "jbd2_journal_recover")
{
	put_journal_range(ctx, RAW_REPLAY, 0, 0);
}

/* ---- Fast commits ---- */

ON_EVENT(fast_change, "ext4-fast", "ext4_fc_track_inode")
{
	u32 device = device_of_inode(ARG(struct inode *, 1));

	if (device)
		put_own_range(TAG(RAW_CHANGE, IOPRO_DETAIL_FAST_COMMIT), place(0, device), 0,
			      transaction_of(MODULE_ARG(struct jbd2_journal_handle *, 0)), true);
}

ON_EXIT(fast_commit, "ext4-fast", "jbd2_fc_begin_commit")
{
	if (!(int)result_of(ctx))
		put_journal_range(ctx, RAW_FAST_COMMIT, true, ctx[1]);
}

ON_ENTRY(fast_commit_end, "ext4-fast", "jbd2_fc_end_commit")
{
	put_journal_range(ctx, RAW_FAST_COMMIT, false, 0);
}

ON_ENTRY(fast_commit_failed, "ext4-fast", "jbd2_fc_end_commit_fallback")
{
	put_journal_range(ctx, RAW_FAST_COMMIT, false, 0);
}

#endif /* IOPRO_BPF_EXT4_H */
