/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What IOPro keeps in the kernel's own structures. Nearly every file includes
 * this one, so it holds nothing else.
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

/* The object has been announced as @id if @epoch is the current one. */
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

/* A thread's time on recorded storage, kept while a trigger is set. Times are in ticks. */
struct iopro_stopwatch {
	u64 total;
	u64 since;		/* frame @depth, the outermost that counts, has been open */
	u64 wait_since;		/* the same for the outermost wait */
	u32 setting;		/* of the trigger, under which that frame was opened */
	u8 depth;		/* 0 while no such frame is open */
	u8 wait_depth;
	u8 wait;

	/* Of the call that began at @call_ticks: its longest wait and its latest operation. */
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

	/* Set only where the operation's caller holds them until frame @depth closes. */
	struct file *file;
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct iopro_task {
	u32 token;		/* @stamp.id, or 0 while there is more to write first */
	u16 call_type;
	u8 call_state;
	u8 depth;		/* open frames */
	struct iopro_stamp stamp;
	u64 call_ticks;
	u32 call_argument;	/* the first, which may be a descriptor */
	u32 async_id;		/* the AIO or io_uring operation being worked on */

	/* The innermost frame is this operation if @op_depth is @depth. */
	u8 op_depth;
	struct file *op_file;
	u64 op_offset;
	u64 op_size;

	/* Where the next bytes of direct I/O lie, for frame @direct_depth. */
	u64 direct_offset;
	u32 direct_inode;
	u8 direct_depth;
	bool filling_directory;

	u32 write_id;		/* of the extent that its buffered write may add to, or 0 */

	/* Whose blocks the thread is writing. */
	u32 journal;
	u32 transaction;

	struct inode *locking;	/* whose i_rwsem is being taken */
	struct iopro_async_call *pending_async;	/* begun, but not yet written */
	u32 subject_mount;	/* of the last SUBJECT, for operations that lack one */
	u32 subject_name;
	u32 creating_name;	/* which is about to get its inode */

	struct iopro_async_call *timed_async;	/* whose time on storage is the thread's */
	struct iopro_stopwatch stopwatch;
};

struct iopro_inode_state {
	struct iopro_stamp stamp;
	atomic_t token;		/* counts the events that concern its dirty bytes */
};

/*
 * In @epoch, the file's mount, name and inode have been announced. One that is
 * not recorded has no @inode, and the epoch's complement. More would not fit in
 * the slab object of a file.
 */
struct iopro_file_state {
	u32 inode;
	u32 epoch;
};

struct iopro_device_state {
	u32 epoch;		/* in which it was announced, and is recorded */
	u32 skipped_epoch;	/* in which the filter left it out */
	u32 told_epoch;		/* in which it was announced, whatever the filter says */
	struct hlist_head lowers;
	struct hlist_head uppers;
};

/* Of a bio or a request. */
struct iopro_io_state {
	u32 id;
	u32 flags;
};

struct iopro_buffer_state {
	u8 detail;
	u8 flags;
};

/* Of an AIO or io_uring operation. */
struct iopro_async_state {
	u32 id;
	u32 tid;		/* of the submitter, or 0 if that was not seen */
	u64 start;		/* ticks at submission, with a @tid */

	/* For the trigger, once there is an @id. */
	u64 storage_ticks;
	u64 since;		/* storage has been at work on it, or 0 */
	u32 type;
	s32 fd;
};

#endif /* _LINUX_IOPRO_TYPES_H */
