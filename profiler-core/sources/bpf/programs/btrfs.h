/* SPDX-License-Identifier: GPL-2.0 */
/* Btrfs: what its bios hold, who changes each tree block, and its commits, waits and upkeep. */
#ifndef IOPRO_BPF_BTRFS_H
#define IOPRO_BPF_BTRFS_H

#include "block.h"
#include "files.h"

#define EXTENT_BUFFER_UPTODATE	(1 << 0)
#define PAGE_END_WRITEBACK	(1 << 2)

/* Linux 6.3 gave each bio its inode, and changed the arguments of the functions around that. */
#define BIOS_HAVE_INODES bpf_core_field_exists(((struct btrfs_bio *)0)->inode)

static __always_inline bool is_vfs_inode(u64 address)
{
	return address && address_of(GET((struct inode *)address, i_data.host)) == address;
}

/* Takes a btrfs_inode or the inode in one. Returns the latter, or 0 for anything else. */
__global u64 as_vfs_inode(u64 address)
{
	if (is_vfs_inode(address))
		return address;
	address += offset_in(struct btrfs_inode, vfs_inode);
	return is_vfs_inode(address) ? address : 0;
}

static __always_inline u64 know_btrfs_file(u64 address)
{
	u64 inode = as_vfs_inode(address);

	return inode ? know_cache(key_of(inode)) : 0;
}

static __always_inline u64 fs_info_of_inode(u64 inode)
{
	return address_of(GET((struct inode *)inode, i_sb, s_fs_info));
}

static __always_inline u64 fs_info_of_root(u64 root)
{
	return (u64)PEEK((struct btrfs_root *)root, fs_info);
}

static __always_inline u32 generation_of(u64 fs_info)
{
	return PEEK((struct btrfs_fs_info *)fs_info, generation);
}

/* @tag_and_frame is a TAG() with the frame, if any, in its upper half. */
__global int put_pool_range(u64 tag_and_frame, u64 fs_info, u64 object, u64 offset, u64 size)
{
	u32 pool = know_pool(fs_info);

	if (pool)
		put_own_range(tag_and_frame, place(tag_and_frame >> 32, pool), object, offset, size);
	return 0;
}

static __always_inline void enter_pool(u64 *ctx, u32 tag, u64 fs_info, u64 offset, u64 size)
{
	put_pool_range((u64)frame_of(ctx) << 32 | tag, fs_info, 0, offset, size);
}

/* ---- Bios, as they are before Btrfs splits them and sends them to its devices ---- */

static __always_inline u64 first_cache_of(struct bio *bio)
{
	u64 page = address_of(GET((struct bio_vec *)first_vector(bio), bv_page));

	return cache_of(folio_of(page), 0, 0);
}

/* Writes a RAW_PAGES for a bio of file data, and returns what kind of bio it is. */
static __always_inline u32 describe_file_bio(struct bio *bio, struct btrfs_bio *whole)
{
	bool lent = GET(bio, bi_flags) & (config.bio_pinned | config.bio_cloned);
	u64 cache = lent ? 0 : first_cache_of(bio), key;

	if (BIOS_HAVE_INODES)
		key = know_btrfs_file((u64)PEEK(whole, inode));
	else if (lent)
		key = know_btrfs_file((u64)PEEK((struct btrfs_dio_private *)PEEK(whole, private),
						inode));
	else
		key = cache ? know_cache(cache) : 0;
	put_own_range(RAW_PAGES, 0, key, PEEK(whole, file_offset), GET(bio, bi_iter.bi_size));
	return key && cache == key ? RAW_BTRFS_CACHED_BIO : RAW_BTRFS_OWN_BIO;
}

__global int describe_btrfs_bio(u64 address, u64 fs_info)
{
	struct bio *bio = (void *)address;
	u32 opf = GET(bio, bi_opf), kind = RAW_BTRFS_TREE_BIO;
	u64 facts = (opf & REQ_OP_MASK) != REQ_OP_READ;

	if (!know_pool(fs_info))
		return 0;
	if (opf & config.req_meta)
		facts |= PEEK((struct btrfs_fs_info *)fs_info, nodesize);
	else
		kind = describe_file_bio(bio, outer(bio, struct btrfs_bio, bio));
	return put_pool_range(TAG(RAW_BTRFS, kind), fs_info, address,
			      GET(bio, bi_iter.bi_sector) << SECTOR_SHIFT,
			      facts << 32 | GET(bio, bi_iter.bi_size));
}

/* A scrub's bios may have no inode. The converter must still hear that the address has a new bio. */
ON_ENTRY(btrfs_bio, "btrfs-bios", "btrfs_submit_bbio|btrfs_submit_bio")
{
	u64 first = argument(ctx, 0), bio = first + offset_in(struct btrfs_bio, bio), inode;

	if (!BIOS_HAVE_INODES) {
		describe_btrfs_bio(argument(ctx, 1), first);
		return;
	}
	inode = as_vfs_inode((u64)PEEK((struct btrfs_bio *)first, inode));
	if (inode)
		describe_btrfs_bio(bio, fs_info_of_inode(inode));
	else
		put_range(TAG(RAW_BTRFS, RAW_BTRFS_OWN_BIO), 0, bio, 0, 0);
}

#if !CAN_CAST
/* In these old kernels, a write comes to the hook above only after a worker has its checksums. */
ON_ENTRY(btrfs_worker_bio, "btrfs-bios", "btrfs_wq_submit_bio")
{
	describe_btrfs_bio(argument(ctx, 1), fs_info_of_inode(argument(ctx, 0)));
}
#endif

ON_EVENT(btrfs_ordered, "btrfs-bios", "btrfs_ordered_extent_add")
{
	struct btrfs_ordered_extent *ordered = MODULE_ARG(struct btrfs_ordered_extent *, 1);

	if (PEEK(ordered, compress_type))
		put_own_range(TAG(RAW_BTRFS, RAW_BTRFS_COMPRESSED_WRITE), 0,
			      know_btrfs_file((u64)PEEK(ordered, inode)), PEEK(ordered, file_offset),
			      PEEK(ordered, disk_num_bytes) << 32 | PEEK(ordered, num_bytes));
}

AROUND(btrfs_compressed_read, "btrfs-bios", "btrfs_submit_compressed_read")
{
	struct btrfs_bio *whole = BIOS_HAVE_INODES ? (void *)argument(ctx, 0) :
				  outer((void *)argument(ctx, 1), struct btrfs_bio, bio);
	struct bio *bio = (void *)((u64)whole + offset_in(struct btrfs_bio, bio));

	put_own_range(TAG(RAW_BTRFS, RAW_BTRFS_COMPRESSED_READ), frame_of(ctx),
		      know_cache(first_cache_of(bio)), PEEK(whole, file_offset),
		      GET(bio, bi_iter.bi_size));
}

/* ---- Work that is done for the writers of a range ---- */

AROUND(btrfs_finish_ordered, "btrfs-trees", "btrfs_finish_ordered_io")
{
	struct btrfs_ordered_extent *ordered = MODULE_ARG(struct btrfs_ordered_extent *, 0);
	u64 inode = as_vfs_inode((u64)PEEK(ordered, inode));

	if (inode)
		enter_conversion(ctx, inode, PEEK(ordered, file_offset), PEEK(ordered, num_bytes));
}

/* A small file may be stored in its tree. Some kernels inline the function that does so. */
__global int try_inline(u32 frame, u64 inode)
{
	u64 key = key_of(inode);

	if (inode && GET((struct inode *)inode, i_size) <= PAGE_SIZE && know_cache(key))
		put_own_range(TAG(RAW_WORK, IOPRO_WORK_ALLOCATE), frame, key, 0, PAGE_SIZE);
	return 0;
}

AROUND(btrfs_writepages, "btrfs-trees", "btrfs_writepages")
{
	struct address_space *mapping = ARG(struct address_space *, 0);

	if (has_unwritten_pages(mapping))
		try_inline(frame_of(ctx), address_of(mapping->host));
}

AROUND(btrfs_compress, "btrfs-trees", "async_cow_start|compress_file_range")
{
	struct async_chunk *chunk = outer((void *)argument(ctx, 0), struct async_chunk, work);

	try_inline(frame_of(ctx), as_vfs_inode((u64)PEEK(chunk, inode)));
}

/* Its folio then ends its writeback with no bio. The last argument says so. */
ON_ENTRY(btrfs_unlock_range, "btrfs-trees", "extent_clear_unlock_delalloc")
{
	u64 first = argument(ctx, 1), key;

	if (!(argument(ctx, bpf_get_func_arg_cnt(ctx) - 1) & PAGE_END_WRITEBACK))
		return;
	key = know_btrfs_file(argument(ctx, 0));
	if (key)
		put_own_range(TAG(RAW_WORK, IOPRO_WORK_REPACK), 0, key, first,
			      argument(ctx, 2) + 1 - first);
}

/* ---- Trees ---- */

__global int put_tree_item(u64 address, u32 action)
{
	struct extent_buffer *block = (void *)address;
	u64 fs_info = (u64)PEEK(block, fs_info);

	if (action == IOPRO_ITEM_TREE_CHANGED && PEEK(block, log_index) >= 0)
		action = IOPRO_ITEM_LOG_CHANGED;
	return put_pool_range(TAG(RAW_ITEM, action), fs_info, PEEK(block, start),
			      generation_of(fs_info), 0);
}

/* A program cannot read the tree in a block's header, so it is noted where the kernel says it. */
static __always_inline void label_block(u64 fs_info, u64 address, u64 tree)
{
	if (tree)
		put_pool_range(TAG(RAW_BTRFS, RAW_BTRFS_LABEL), fs_info, address,
			       generation_of(fs_info), tree);
}

/* Each block passes this before it is read, or begun anew. */
ON_ENTRY(btrfs_label, "btrfs-trees", "alloc_extent_buffer")
{
	if (bpf_core_type_exists(struct btrfs_eb_prealloc))
		label_block(argument(ctx, 0), argument(ctx, 2), argument(ctx, 3));
	else
		label_block(argument(ctx, 0), argument(ctx, 1), argument(ctx, 2));
}

ON_ENTRY(btrfs_change, "btrfs-trees", "set_extent_buffer_dirty")
{
	put_tree_item(argument(ctx, 0), IOPRO_ITEM_TREE_CHANGED);
}

ON_ENTRY(btrfs_clear, "btrfs-trees", "btrfs_clear_buffer_dirty|btrfs_clean_tree_block")
{
	put_tree_item(BIOS_HAVE_INODES ? argument(ctx, 1) : argument(ctx, 0),
		      IOPRO_ITEM_TREE_CLEARED);
}

/*
 * An item that is found for an update is changed in place, and newer kernels do
 * not mark its leaf again. The label is for a leaf that is older than the recording.
 */
ON_EXIT(btrfs_search, "btrfs-trees", "btrfs_search_slot")
{
	struct extent_buffer *leaf;
	int result = result_of(ctx);
	u64 root;

	if (!(int)argument(ctx, 5) || result < 0)
		return;
	root = argument(ctx, 1);
	leaf = PEEK((struct btrfs_path *)argument(ctx, 3), nodes[0]);
	if (!leaf)
		return;
	label_block(fs_info_of_root(root), PEEK(leaf, start),
		    PEEK((struct btrfs_root *)root, root_key.objectid));
	if (!result)
		put_tree_item((u64)leaf, IOPRO_ITEM_TREE_CHANGED);
}

/* An inode changes in memory, and is copied to its tree later, often by another thread. */
ON_ENTRY(btrfs_delay_inode, "btrfs-trees", "btrfs_delayed_update_inode")
{
	u64 inode = as_vfs_inode(argument(ctx, 1)) ?: as_vfs_inode(argument(ctx, 2));
	u64 fs_info = fs_info_of_inode(inode);

	if (inode)
		put_pool_range(TAG(RAW_ITEM, IOPRO_ITEM_CHANGED), fs_info,
			       IOPRO_ITEM_DELAYED(subvolume_of(inode),
						  GET((struct inode *)inode, i_ino)),
			       generation_of(fs_info), 0);
}

AROUND(btrfs_update_inode, "btrfs-trees", "__btrfs_update_delayed_inode")
{
	struct btrfs_delayed_node *node = MODULE_ARG(struct btrfs_delayed_node *, 3);
	struct btrfs_root *root = PEEK(node, root);

	enter_pool(ctx, TAG(RAW_WORK, IOPRO_WORK_ITEM), fs_info_of_root((u64)root),
		   IOPRO_ITEM_DELAYED(PEEK(root, root_key.objectid), PEEK(node, inode_id)), 0);
}

/* ---- Commits and the log ---- */

AROUND(btrfs_commit, "btrfs-trees", "btrfs_commit_transaction")
{
	struct btrfs_trans_handle *handle = MODULE_ARG(struct btrfs_trans_handle *, 0);

	enter_pool(ctx, TAG(RAW_WORK, IOPRO_WORK_TREE_COMMIT), (u64)PEEK(handle, fs_info),
		   (u32)PEEK(handle, transid), 0);
}

AROUND(btrfs_sync_log, "btrfs-trees", "btrfs_sync_log")
{
	enter_pool(ctx, TAG(RAW_WORK, IOPRO_WORK_LOG_SYNC), fs_info_of_root(argument(ctx, 1)), 0, 0);
}

/* ---- Waits. Those of a commit for its own I/O show as sleeps. ---- */

static __always_inline void wait_for_transaction(u64 *ctx, enum iopro_wait wait,
						 struct btrfs_transaction *transaction)
{
	enter_pool(ctx, TAG(RAW_WAIT, wait), (u64)PEEK(transaction, fs_info),
		   (u32)PEEK(transaction, transid), 0);
}

AROUND(btrfs_commit_wait, "btrfs-waits", "wait_for_commit")
{
	wait_for_transaction(ctx, IOPRO_WAIT_COMMIT, MODULE_ARG(struct btrfs_transaction *, 0));
}

AROUND(btrfs_transaction_wait, "btrfs-waits", "wait_current_trans")
{
	struct btrfs_transaction *running =
		PEEK(MODULE_ARG(struct btrfs_fs_info *, 0), running_transaction);

	if (running && PEEK(running, state) != TRANS_STATE_RUNNING)
		wait_for_transaction(ctx, IOPRO_WAIT_TRANSACTION, running);
}

AROUND(btrfs_log_wait, "btrfs-waits", "wait_log_commit")
{
	enter_pool(ctx, TAG(RAW_WAIT, IOPRO_WAIT_LOG_FORCE), fs_info_of_root(argument(ctx, 0)), 0, 0);
}

AROUND(btrfs_tree_wait, "btrfs-waits", "btrfs_read_extent_buffer")
{
	struct extent_buffer *block = MODULE_ARG(struct extent_buffer *, 0);

	if (!(PEEK(block, bflags) & EXTENT_BUFFER_UPTODATE))
		enter_pool(ctx, TAG(RAW_WAIT, IOPRO_WAIT_BUFFER), (u64)PEEK(block, fs_info),
			   PEEK(block, start), PEEK(block, len));
}

#define START_ORDERED "btrfs_start_ordered_extent_nowriteback|btrfs_start_ordered_extent"

AROUND(btrfs_ordered_wait, "btrfs-waits", START_ORDERED)
{
	struct btrfs_ordered_extent *ordered = MODULE_ARG(struct btrfs_ordered_extent *, 0);
	u64 key = know_btrfs_file((u64)PEEK(ordered, inode));

	if (key)
		enter_wait(ctx, IOPRO_WAIT_FOLIO_WRITEBACK, 0, key, PEEK(ordered, file_offset),
			   PEEK(ordered, num_bytes));
}

/* ---- Upkeep, and the calls that ask for it ---- */

AROUND(btrfs_ioctl, "btrfs-upkeep", "btrfs_ioctl")
{
	enter_file(ctx, IOPRO_OP_IOCTL, RAW_HAS_FD, IOPRO_NO_OFFSET, IOPRO_NO_SIZE);
}

#define UPKEEP(name, place, kind, fs_info)						\
	AROUND(name, "btrfs-upkeep", place)						\
	{										\
		enter_pool(ctx, TAG(RAW_WORK, IOPRO_WORK_UPKEEP), fs_info, IOPRO_UPKEEP_##kind, 0); \
	}

#define SCRUBBED ((u64)PEEK(MODULE_ARG(struct scrub_ctx *, 0), fs_info))

UPKEEP(btrfs_balance, "btrfs_balance", BALANCE, argument(ctx, 0))
UPKEEP(btrfs_relocate, "btrfs_relocate_chunk", BALANCE, argument(ctx, 0))
UPKEEP(btrfs_scrub, "scrub_enumerate_chunks", SCRUB, SCRUBBED)
UPKEEP(btrfs_scrub_supers, "scrub_supers", SCRUB, SCRUBBED)
UPKEEP(btrfs_defrag, "btrfs_defrag_file", DEFRAG, fs_info_of_inode(as_vfs_inode(argument(ctx, 0))))
UPKEEP(btrfs_drop, "btrfs_drop_snapshot", SNAPSHOT_CLEANING, fs_info_of_root(argument(ctx, 0)))

#endif /* IOPRO_BPF_BTRFS_H */
