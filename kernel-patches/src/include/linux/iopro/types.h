/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields that IOPro adds to the kernel's own structures. Nearly every file
 * includes this header, so it holds nothing else.
 *
 * An "epoch" is a period in which each object is announced at most once.
 * Starting a new epoch makes every object due for announcing again.
 */
#ifndef _LINUX_IOPRO_TYPES_H
#define _LINUX_IOPRO_TYPES_H

#include <linux/kconfig.h>
#include <linux/types.h>

struct dentry;
struct file;
struct inode;
struct iopro_async_call;
struct vfsmount;

/* An object's ID. The object counts as announced if @epoch is the current epoch. */
struct iopro_stamp {
	union {
		struct {
			u32 id;
			u32 epoch;
		};
		u64 both;
	};
};

/* A dentry's stamp takes the end of its inline name, so that the dentry does not grow. */
#define IOPRO_DENTRY_BYTES (IS_ENABLED(CONFIG_IOPRO) ? 8 : 0)

/* Adds up a thread's time on storage while a trigger is set. Times are in ticks. */
struct iopro_storage_timer {
	u64 total;
	u64 since;		/* when frame @depth was opened */
	u64 wait_since;		/* when the outermost wait was opened */
	u32 generation;		/* of the trigger, when that frame was opened */
	u8 depth;		/* of the outermost frame that counts as storage, or 0 */
	u8 wait_depth;
	u8 wait;

	/* The longest wait and the latest operation of the call that began at @call_ticks. */
	u8 longest_wait;
	u8 op;
	u32 epoch;		/* in which the operation's file was announced */
	u64 call_ticks;
	u64 total_before_call;
	u64 longest_wait_start;
	u64 longest_wait_end;
	u32 mount_id;
	u32 name_id;
	u32 inode_id;
	u64 offset;
	u64 size;

	/* Set only if the operation's caller keeps them alive until frame @depth closes. */
	struct file *file;
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct iopro_task {
	u32 cookie;		/* @stamp.id, or 0 if a THREAD or CALL may be due first */
	u16 call_type;
	u8 call_state;
	u8 depth;		/* open frames */
	struct iopro_stamp stamp;
	u64 call_ticks;
	u32 call_argument;	/* the first, which may be a descriptor */
	u32 async_id;		/* the AIO or io_uring operation being worked on */

	/* The file and range of the innermost frame, valid if @op_depth equals @depth. */
	u8 op_depth;
	struct file *op_file;
	u64 op_offset;
	u64 op_size;

	/* The file position that the next direct bio of frame @direct_depth is expected to have. */
	u64 direct_offset;
	u32 direct_inode;
	u8 direct_depth;
	bool filling_directory;

	u32 write_id;		/* lets the current buffered write extend its DIRTY event */

	/* The journal and transaction whose blocks the thread is submitting. */
	u32 journal;
	u32 transaction;

	struct inode *locking;	/* whose i_rwsem is being taken */
	struct iopro_async_call *pending_async;	/* begun, but not yet written */
	u32 subject_mount;	/* the mount of the last path walk */
	u32 subject_name;
	u32 creating_name;	/* the ID of the name that is being created */

	struct iopro_async_call *timed_async;	/* the operation that @timer is timing */
	struct iopro_storage_timer timer;
};

struct iopro_inode_state {
	struct iopro_stamp stamp;
	atomic_t dirty_seq;	/* counts events about its dirty bytes; see extent.h */
};

/*
 * If @epoch is current, the file's mount, name and inode have been announced.
 * For a file that is not recorded, @inode is 0 and @epoch is the complement of
 * the epoch in which that was decided. More fields would enlarge the slab
 * object of struct file.
 */
struct iopro_file_state {
	u32 inode;
	u32 epoch;
};

struct iopro_device_state {
	u32 epoch;		/* in which it was announced and passed the filter */
	u32 skipped_epoch;	/* in which the filter left it out */
	u32 described_epoch;		/* in which it was announced, filtered or not */
	struct hlist_head lowers;
	struct hlist_head uppers;
};

/* Kept in each bio and request. kernel/iopro/bio.h explains @flags. */
struct iopro_io_state {
	u32 id;
	u32 flags;
};

struct iopro_buffer_state {
	u8 detail;
	u8 flags;
};

/* Kept in each AIO or io_uring operation. */
struct iopro_async_state {
	u32 id;
	u32 tid;		/* of the submitter, or 0 if the submission was not seen */
	u64 start;		/* ticks at submission; valid if there is a @tid */

	/* For the trigger, once there is an @id. */
	u64 storage_ticks;
	u64 since;		/* when its current time on storage began, or 0 */
	u32 type;
	s32 fd;
};

#endif /* _LINUX_IOPRO_TYPES_H */
