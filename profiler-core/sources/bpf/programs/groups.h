/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Groups of hooks that one program serves, as a kprobe session. That makes the
 * start several times as quick, since each program is verified whole, and each
 * attachment has the kernel walk its table of all functions.
 *
 * An item is one kernel function: the name of its hooks, and whether they are
 * at its ENTRY, its EXIT or BOTH. Or it is a tracepoint's EVENT. A group may use
 * the types of only one module.
 */
#ifndef IOPRO_BPF_GROUPS_H
#define IOPRO_BPF_GROUPS_H

#define RAW_GROUP_files(X) \
	X(readv, BOTH) X(writev, BOTH) X(iter_read, BOTH) X(iter_write, BOTH) \
	X(splice_read, BOTH) X(sendfile, BOTH) X(splice, BOTH) X(copy_range, BOTH) \
	X(execve, BOTH) X(msync, BOTH) X(advice, BOTH) X(fdatasync, BOTH) X(syncfs, BOTH) \
	X(readdir, BOTH) X(fstat, BOTH) X(sync_range, BOTH) X(sync, BOTH) X(fallocate, BOTH) \
	X(device_ioctl, BOTH) X(ftruncate, BOTH) X(chmod, BOTH) X(chown, BOTH) X(utimes, BOTH) \
	X(truncate, BOTH) X(aio_read, BOTH) X(aio_write, BOTH) X(aio_fsync_work, BOTH) \
	X(direct_work, BOTH) X(unlink, ENTRY) X(rmdir, ENTRY) X(mkdir, ENTRY) X(mknod, ENTRY) \
	X(symlink, ENTRY) X(link, ENTRY) X(rename, ENTRY) X(instantiate, ENTRY) \
	X(aio_fsync, ENTRY) X(unlink, EXIT) X(rmdir, EXIT) X(mkdir, EXIT) X(mknod, EXIT) \
	X(symlink, EXIT) X(link, EXIT) X(rename, EXIT) X(lookup, EXIT) X(move, EXIT)

#define RAW_GROUP_pages(X) \
	X(read_pages, BOTH) X(read_folio, BOTH) X(fault, BOTH) X(map_around, BOTH) \
	X(mkwrite, BOTH) X(evict, BOTH) X(folio_wait, BOTH) X(folio_lock, BOTH) \
	X(buffer_wait, BOTH) X(buffer_lock, BOTH) X(sleep, BOTH) X(timed_sleep, BOTH) \
	X(frozen_queue, BOTH) X(flusher_wait, BOTH) X(read_lock, BOTH) X(write_lock, BOTH) \
	X(zeroing, BOTH) X(iocost, BOTH) X(refault, ENTRY) X(shared_fault, ENTRY) X(drop, EXIT)

#define RAW_GROUP_ext4(X) \
	X(ext4_convert, BOTH) X(ext4_superblock, ENTRY) X(ext4_label, EXIT) \
	X(ext4_zero_table, BOTH) X(ext4_discard, BOTH)

#define RAW_GROUP_jbd2(X) \
	X(commit, BOTH) X(checkpoint, BOTH) X(commit_wait, BOTH) X(transaction_wait, BOTH) \
	X(space_wait, BOTH) X(commit_wanted, ENTRY) X(fast_commit_end, ENTRY) \
	X(fast_commit_failed, ENTRY) X(fast_commit, EXIT) X(replay, BOTH)

#define RAW_GROUP_xfs(X) \
	X(xfs_push, BOTH) X(xfs_force_sequence, BOTH) X(xfs_force, BOTH) \
	X(xfs_inactivate, BOTH) X(xfs_allocate, BOTH) X(xfs_convert, BOTH) \
	X(xfs_end_cow, BOTH) X(xfs_extend, BOTH) X(xfs_commit, ENTRY) X(xfs_committed, ENTRY) \
	X(xfs_flush_inode, ENTRY) X(xfs_forget_inode, ENTRY) X(xfs_fill, EXIT) \
	X(xfs_recover, BOTH)

#define RAW_GROUP_btrfs(X) \
	X(btrfs_compressed_read, BOTH) X(btrfs_finish_ordered, BOTH) X(btrfs_writepages, BOTH) \
	X(btrfs_compress, BOTH) X(btrfs_update_inode, BOTH) X(btrfs_commit, BOTH) \
	X(btrfs_sync_log, BOTH) X(btrfs_commit_wait, BOTH) X(btrfs_log_wait, BOTH) \
	X(btrfs_tree_wait, BOTH) X(btrfs_ordered_wait, BOTH) X(btrfs_ioctl, BOTH) \
	X(btrfs_balance, BOTH) X(btrfs_relocate, BOTH) X(btrfs_scrub, BOTH) \
	X(btrfs_scrub_supers, BOTH) X(btrfs_defrag, BOTH) X(btrfs_drop, BOTH) \
	X(btrfs_label, ENTRY) X(btrfs_clear, ENTRY) X(btrfs_delay_inode, ENTRY)

/*
 * A session adds about 500 instructions to a call. So the busy hooks are grouped
 * only on preemptible kernels, where a session is all that is never preempted.
 */
#define RAW_GROUP_busy_files(X) \
	X(read, BOTH) X(write, BOTH) X(fsync, BOTH) X(fsync_range, BOTH) X(close, BOTH) \
	X(path_walk, ENTRY) X(open, ENTRY) X(open, EXIT) X(stat, ENTRY) X(stat, EXIT) \
	X(ring_issue, BOTH) X(ring_read, ENTRY) X(ring_write, ENTRY) X(ring_submit, EVENT) \
	X(copy, BOTH) X(iomap_copy, BOTH) X(writepages, BOTH) X(worker_read, ENTRY) \
	X(dirtied, EVENT)

#define RAW_GROUP_busy_block(X) \
	X(bio, ENTRY) X(split, EXIT) X(clone, EXIT) X(bio_wait, EXIT) X(qos_wait, BOTH) \
	X(remap, EVENT) X(get_request, EVENT) X(back_merge, EVENT) X(front_merge, EVENT) \
	X(insert, EVENT) X(issue, EVENT) X(scsi_send, EVENT)

#define RAW_GROUP_busy_ends(X) \
	X(end_request, EVENT) X(end_bio, EVENT) X(call_end_ring, EVENT) X(call_end_aio, ENTRY)

#define RAW_GROUP_busy_ext4(X) \
	X(ext4_change, ENTRY) X(ext4_load_extent, EVENT) X(ext4_forget, EVENT) \
	X(ext4_allocate, EVENT) X(fast_change, EVENT)

#define RAW_GROUP_busy_xfs(X) \
	X(xfs_ungrant, EVENT) X(xfs_regrant, EVENT) X(xfs_space_wait, EVENT) \
	X(xfs_space_wake, EVENT) X(xfs_buffer_wait, EVENT) X(xfs_buffer_wake, EVENT) \
	X(xfs_release, EVENT)

#define RAW_GROUP_busy_btrfs(X) \
	X(btrfs_copy, BOTH) X(btrfs_transaction_wait, BOTH) X(btrfs_bio, ENTRY) \
	X(btrfs_change, ENTRY) X(btrfs_search, EXIT) X(btrfs_ordered, EVENT)

#define RAW_GROUP_busy_dm(X) \
	X(snapshot_map, BOTH) X(origin_map, BOTH) X(merge_map, ENTRY) X(dm_remap, ENTRY) \
	X(dm_raid, ENTRY)

#define RAW_GROUPS(X) \
	X(files) X(pages) X(ext4) X(jbd2) X(xfs) X(btrfs) X(busy_files) X(busy_block) \
	X(busy_ends) X(busy_ext4) X(busy_xfs) X(busy_btrfs) X(busy_dm)

#define RAW_GROUPED_ITEM(name, sides)	RAW_GROUPED_##name##_##sides,
#define RAW_GROUPED_ITEMS(group)	RAW_GROUP_##group(RAW_GROUPED_ITEM)

enum raw_grouped { RAW_GROUPED_NONE, RAW_GROUPS(RAW_GROUPED_ITEMS) RAW_GROUPED_COUNT };

#endif /* IOPRO_BPF_GROUPS_H */
