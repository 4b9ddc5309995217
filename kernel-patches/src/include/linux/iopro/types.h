/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What IOPro keeps in the kernel's own structures. Nearly every file includes
 * this one, so it holds nothing else.
 */
#ifndef _LINUX_IOPRO_TYPES_H
#define _LINUX_IOPRO_TYPES_H

#include <linux/types.h>

struct file;
struct inode;
struct iopro_async_call;

/* The object has been announced as @id if @epoch is the current one. */
struct iopro_stamp {
	u32 id;
	u32 epoch;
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
	const struct file *op_file;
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
};

struct iopro_inode_state {
	struct iopro_stamp stamp;
	atomic_t token;		/* counts the events that concern its dirty bytes */
};

/* A struct iopro_subject, valid in @epoch. @inode is 0 if it is not recorded. */
struct iopro_file_state {
	u32 mount;
	u32 name;
	u32 inode;
	u32 epoch;
};

struct iopro_device_state {
	u32 epoch;		/* in which it was announced */
	u32 skipped_epoch;	/* in which the filter left it out */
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
	u32 start;		/* coarse ticks at submission, or 0 */
};

#endif /* _LINUX_IOPRO_TYPES_H */
