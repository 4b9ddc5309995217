/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of Btrfs's structures that the programs read, in the manner of kernel_types.h. */
#ifndef IOPRO_BPF_BTRFS_TYPES_H
#define IOPRO_BPF_BTRFS_TYPES_H

#include "kernel_types.h"

#define BTRFS_SUPER_MAGIC 0x9123683e

enum btrfs_trans_state { TRANS_STATE_RUNNING };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct btrfs_device { struct btrfs_fs_info *fs_info; struct block_device *bdev; };
struct btrfs_fs_devices { struct btrfs_device *latest_dev; };
struct btrfs_trans_handle { u64 transid; struct btrfs_fs_info *fs_info; };

struct btrfs_transaction {
	u64 transid;
	struct btrfs_fs_info *fs_info;
	enum btrfs_trans_state state;
};

struct btrfs_fs_info {
	struct super_block *sb;
	struct btrfs_fs_devices *fs_devices;
	struct btrfs_transaction *running_transaction;
	u64 generation;
	u32 nodesize;
};

struct btrfs_key { u64 objectid; };
struct btrfs_root { struct btrfs_key root_key; struct btrfs_fs_info *fs_info; };
struct btrfs_inode { struct btrfs_root *root; struct inode vfs_inode; };
struct btrfs_delayed_node { u64 inode_id; struct btrfs_root *root; };
struct btrfs_path { struct extent_buffer *nodes[8]; };
struct btrfs_eb_prealloc { bool supports_nowait; };
struct btrfs_work { void *func; };
struct scrub_ctx { struct btrfs_fs_info *fs_info; };

struct extent_buffer {
	u64 start;
	u32 len;
	u64 bflags;
	struct btrfs_fs_info *fs_info;
	signed char log_index;
};

/* In these, @inode points to a btrfs_inode in some kernels, and to its vfs_inode in others. */
struct btrfs_dio_private { void *inode; };
struct async_chunk { void *inode; u64 start; u64 end; struct btrfs_work work; };
struct btrfs_bio { void *inode; u64 file_offset; void *private; struct bio bio; };

struct btrfs_ordered_extent {
	void *inode;
	u64 file_offset;
	u64 num_bytes;
	u64 disk_num_bytes;
	int compress_type;
};

#pragma clang attribute pop

#endif /* IOPRO_BPF_BTRFS_TYPES_H */
