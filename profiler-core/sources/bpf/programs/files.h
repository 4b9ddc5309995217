/* SPDX-License-Identifier: GPL-2.0 */
/*
 * System calls and VFS operations. There is no hook on system calls as such,
 * which would slow all of them down. The outermost hooked function is the call.
 */
#ifndef IOPRO_BPF_FILES_H
#define IOPRO_BPF_FILES_H

#include "operations.h"

/* The flags for a function that only system calls reach, whose first argument is a descriptor. */
#define DESCRIPTOR_CALL (RAW_HAS_FD | RAW_OUTERMOST)

/* ---- Reads and writes ---- */

static __always_inline u32 io_flags(struct file *file)
{
	return file->f_flags & O_DIRECT ? RAW_DIRECT : 0;
}

struct vector_sum {
	u64 vector;
	u64 bytes;
};

static long add_iovec(u32 index, struct vector_sum *sum)
{
	u64 length;

	if (bpf_probe_read_user(&length, sizeof(length), (u64 *)sum->vector + 2 * index + 1)) {
		sum->bytes = IOPRO_NO_SIZE;
		return 1;
	}
	sum->bytes += length;
	return 0;
}

/* The size is unknown if the array is not in memory, or is a 32-bit program's. */
__global u64 vector_bytes(u64 vector, u64 count)
{
	struct vector_sum sum = { vector, opaque_zero() };

	if (count > 1024 || system_call(current_task()) >> 32 >= IOPRO_CALL_COMPAT)
		return IOPRO_NO_SIZE;
	bpf_loop(count, add_iovec, &sum, 0);
	return sum.bytes;
}

/* Any kernel structure that begins with a 64-bit number would do here. */
static __always_inline u64 position_at(u64 address)
{
	return address ? page_word((void *)address, 0) : IOPRO_NO_OFFSET;
}

/* A system call gives no position for a pipe or a socket, which is the quickest way to tell. */
static __always_inline void leave_io(u64 *ctx)
{
	if (argument(ctx, 3) && may_be_recorded(ARG(struct file *, 0)))
		leave(ctx);
}

static __always_inline void enter_io(u64 *ctx, enum iopro_op type, u32 flags, u64 size,
				     int position, bool vectored)
{
	struct file *file = ARG(struct file *, 0);
	struct operation op = OPERATION(ctx);
	u64 address = argument(ctx, position);

	if (flags & RAW_OUTERMOST && !address) {
		spare_exit(ctx);
		return;
	}
	if (!set_file(&op, file)) {
		/* It may be a mark. */
		if (type != IOPRO_OP_WRITE)
			spare_exit(ctx);
		return;
	}
	op.flags = flags | io_flags(file);
	op.offset = position_at(address);
	op.size = vectored ? vector_bytes(argument(ctx, 1), size) : size;
	put_operation(RAW_OPERATION, type, &op);
}

ON_EXIT(read, "io", "vfs_read") { leave_io(ctx); }
ON_ENTRY(read, "io", "vfs_read")
{
	enter_io(ctx, IOPRO_OP_READ, DESCRIPTOR_CALL, ctx[2], 3, false);
}

ON_ENTRY(write, "io", "vfs_write")
{
	enter_io(ctx, IOPRO_OP_WRITE, DESCRIPTOR_CALL, ctx[2], 3, false);
}

/* At the exit the text has just been copied, so its page is in memory. */
static __always_inline void put_mark(u64 text, s64 size)
{
	struct raw_mark *record;

	if (size <= 0)
		return;
	know_thread();
	if (!RESERVE(record))
		return;
	barrier_var(size);
	if ((u64)size > RAW_MARK_BYTES)
		size = RAW_MARK_BYTES;
	record->size = size;
	bpf_probe_read_user(record->text, size, (void *)text);
	PUBLISH(record, RAW_MARK, 0);
}

ON_EXIT(write, "io", "vfs_write")
{
	struct inode *inode;

	if (!argument(ctx, 3))
		return;
	inode = ARG(struct file *, 0)->f_mapping->host;
	leave_io(ctx);
	if (inode->i_ino == config.mark_inode && inode->i_sb->s_dev == config.mark_device)
		put_mark(argument(ctx, 1), result_of(ctx));
}

ON_EXIT(readv, "vectors", "vfs_readv") { leave_io(ctx); }
ON_ENTRY(readv, "vectors", "vfs_readv")
{
	enter_io(ctx, IOPRO_OP_READ, DESCRIPTOR_CALL, ctx[2], 3, true);
}

ON_EXIT(writev, "vectors", "vfs_writev") { leave_io(ctx); }
ON_ENTRY(writev, "vectors", "vfs_writev")
{
	enter_io(ctx, IOPRO_OP_WRITE, DESCRIPTOR_CALL, ctx[2], 3, true);
}

/* An overlay and the NFS server reach their files through these two. */
AROUND_FILE(iter_read, "stacking", "vfs_iter_read", ARG(struct file *, 0))
{
	enter_io(ctx, IOPRO_OP_READ, RAW_HAS_FD, ARG(struct iov_iter *, 1)->count, 2, false);
}

AROUND_FILE(iter_write, "stacking", "vfs_iter_write", ARG(struct file *, 0))
{
	enter_io(ctx, IOPRO_OP_WRITE, RAW_HAS_FD, ARG(struct iov_iter *, 1)->count, 2, false);
}

AROUND_FILE(splice_read, "copies", "filemap_splice_read|generic_file_splice_read",
	    ARG(struct file *, 0))
{
	enter_io(ctx, IOPRO_OP_READ, 0, ctx[3], 1, false);
}

/* ---- Calls whose files only show in what they go on to do ---- */

static __always_inline void enter_call(u64 *ctx)
{
	struct operation op = OPERATION(ctx);

	put_operation(RAW_CALL, 0, &op);
}

AROUND(sendfile, "copies", "do_sendfile") { enter_call(ctx); }
AROUND(splice, "copies", "do_splice") { enter_call(ctx); }
AROUND(copy_range, "copies", "vfs_copy_file_range") { enter_call(ctx); }
AROUND(execve, "exec", "bprm_execve") { enter_call(ctx); }
AROUND(msync, "syncs", "sys_msync") { enter_call(ctx); }
AROUND(advice, "advice", "generic_fadvise") { enter_call(ctx); }

/* ---- Other operations on an open file ---- */

static __always_inline void enter_file(u64 *ctx, enum iopro_op type, u32 flags, u64 offset,
				       u64 size)
{
	struct operation op = OPERATION(ctx);

	op.flags = flags;
	op.offset = offset;
	op.size = size;
	if (set_file(&op, ARG(struct file *, 0)))
		put_operation(RAW_OPERATION, type, &op);
}

/* For a function whose first argument, or whose system call's, is a descriptor. */
static __always_inline void enter_descriptor(u64 *ctx, enum iopro_op type)
{
	struct fdtable *table = UNTRUSTED(current_task())->files->fdt;
	struct operation op = OPERATION(ctx);
	u32 fd = system_call(current_task());
	struct file *file;

	if (fd >= table->max_fds)
		return;
	file = (void *)page_word((struct file **)address_of(GET(table, fd)) + fd, 0);
	op.flags = DESCRIPTOR_CALL;
	if (file && set_found_file(&op, file))
		put_operation(RAW_OPERATION, type, &op);
}

/* The functions beneath these are inlined in some kernels, or return another result. */
AROUND(fsync, "syncs", "sys_fsync") { enter_descriptor(ctx, IOPRO_OP_FSYNC); }
AROUND(fdatasync, "syncs", "sys_fdatasync") { enter_descriptor(ctx, IOPRO_OP_FDATASYNC); }
AROUND(syncfs, "syncs", "sys_syncfs") { enter_descriptor(ctx, IOPRO_OP_SYNC); }
AROUND(close, "open", "sys_close") { enter_descriptor(ctx, IOPRO_OP_CLOSE); }
AROUND(readdir, "stat", "sys_getdents64") { enter_descriptor(ctx, IOPRO_OP_READDIR); }
AROUND(fstat, "stat", "vfs_fstat") { enter_descriptor(ctx, IOPRO_OP_STAT); }

#define LLONG_MAX 0x7fffffffffffffffULL

static __always_inline u64 offset_of_range(u64 first, u64 last)
{
	return !first && last == LLONG_MAX ? IOPRO_NO_OFFSET : first;
}

static __always_inline u64 size_of_range(u64 first, u64 last)
{
	return last >= LLONG_MAX ? IOPRO_NO_SIZE : last - first + 1;
}

AROUND(fsync_range, "syncs", "vfs_fsync_range")
{
	enter_file(ctx, (int)ctx[3] ? IOPRO_OP_FDATASYNC : IOPRO_OP_FSYNC, RAW_HAS_FD,
		   offset_of_range(ctx[1], ctx[2]), size_of_range(ctx[1], ctx[2]));
}

AROUND(sync_range, "syncs", "sync_file_range")
{
	enter_file(ctx, IOPRO_OP_SYNC_RANGE, RAW_HAS_FD, ctx[1], ctx[2] ?: IOPRO_NO_SIZE);
}

ON_ENTRY(sync, "syncs", "ksys_sync")
{
	struct operation op = OPERATION(ctx);

	put_operation(RAW_OPERATION, IOPRO_OP_SYNC, &op);
}

ON_EXIT(sync, "syncs", "ksys_sync")
{
	leave_with(RAW_LEAVE, frame_of(ctx), 0, 0, 0);
}

AROUND(fallocate, "sizes", "vfs_fallocate")
{
	enter_file(ctx, IOPRO_OP_FALLOCATE, RAW_HAS_FD, ctx[2], ctx[3]);
}

AROUND(device_ioctl, "ioctl", "blkdev_ioctl")
{
	enter_file(ctx, IOPRO_OP_IOCTL, RAW_HAS_FD, IOPRO_NO_OFFSET, IOPRO_NO_SIZE);
}

/* With no file, it is part of vfs_truncate(). */
AROUND(ftruncate, "sizes", "do_truncate")
{
	struct file *file = ARG(struct file *, 4);
	struct operation op = OPERATION(ctx);

	op.flags = RAW_HAS_FD;
	op.offset = ctx[2];
	if (file && set_file(&op, file))
		put_operation(RAW_OPERATION, IOPRO_OP_TRUNCATE, &op);
}

/* ---- Operations on a path ---- */

static __always_inline void put_name_operation(u64 *ctx, u32 kind, u32 arg, struct vfsmount *mnt,
					       struct dentry *dentry, u64 offset)
{
	struct operation op = OPERATION(ctx);

	op.offset = offset;
	if (set_name(&op, mnt, dentry))
		put_operation(kind, arg, &op);
}

static __always_inline void enter_path(u64 *ctx, u32 kind, enum iopro_op type, u64 offset)
{
	struct path *path = ARG(struct path *, 0);

	put_name_operation(ctx, kind, type, path->mnt, path->dentry, offset);
}

static __always_inline void enter_setattr(u64 *ctx)
{
	enter_path(ctx, RAW_OPERATION, IOPRO_OP_SETATTR, IOPRO_NO_OFFSET);
}

AROUND(chmod, "attributes", "chmod_common") { enter_setattr(ctx); }
AROUND(chown, "attributes", "chown_common") { enter_setattr(ctx); }
AROUND(utimes, "attributes", "vfs_utimes") { enter_setattr(ctx); }

AROUND(truncate, "sizes", "vfs_truncate")
{
	enter_path(ctx, RAW_OPERATION, IOPRO_OP_TRUNCATE, ctx[1]);
}

/*
 * Each hook makes the start slower. So the calls that walk a path share one for
 * their beginning, and learn their files from the security hooks, which are
 * also told the mount.
 */
ON_ENTRY(path_walk, "walks", "path_init")
{
	struct operation op = BARE_OPERATION(ctx);

	put_operation(RAW_PATH_WALK, 0, &op);
}

#define PATH_CALL(name, feature, place)						\
	ON_EXIT(name, feature, place)						\
	{									\
		leave_with(RAW_PATH_CALL_END, 0, (s32)result_of(ctx), 0, 0);	\
	}

PATH_CALL(open, "open", "do_sys_openat2")
PATH_CALL(stat, "stat", "vfs_statx")
PATH_CALL(unlink, "names", "do_unlinkat|filename_unlinkat")
PATH_CALL(rmdir, "names", "do_rmdir|filename_rmdir")
PATH_CALL(mkdir, "names", "do_mkdirat|filename_mkdirat")
PATH_CALL(mknod, "names", "do_mknodat|filename_mknodat")
PATH_CALL(symlink, "names", "do_symlinkat|filename_symlinkat")
PATH_CALL(link, "names", "do_linkat|filename_linkat")
PATH_CALL(rename, "names", "do_renameat2|filename_renameat2")

ON_ENTRY(open, "paths", "security_file_open")
{
	struct file *file = ARG(struct file *, 0);
	struct operation op = OPERATION(ctx);

	/* What is known of this address may be of an earlier file. */
	*slot_of(address_of(file)) = 0;
	op.flags = RAW_INSTANT;
	if (set_file(&op, file))
		put_operation(RAW_STEP, IOPRO_OP_OPEN, &op);
}

ON_ENTRY(stat, "stat", "security_inode_getattr")
{
	enter_path(ctx, RAW_STEP, IOPRO_OP_STAT, IOPRO_NO_OFFSET);
}

/* A name that is not cached is about to be looked up. */
ON_EXIT(lookup, "walks", "d_alloc_parallel")
{
	struct vfsmount *mnt = UNTRUSTED(current_task())->nameidata->path.mnt;
	u64 dentry = result_of(ctx);

	if (!is_error(dentry) && mnt)
		put_name_operation(ctx, RAW_STEP, IOPRO_OP_LOOKUP, mnt, (void *)dentry,
				   IOPRO_NO_OFFSET);
}

/* The arguments are the numbers of those that hold the folder's path and the name in it. */
static __always_inline void name_step(u64 *ctx, u32 kind, u32 arg, int folder, int name)
{
	put_name_operation(ctx, kind, arg, ARG(struct path *, folder)->mnt,
			   ARG(struct dentry *, name), IOPRO_NO_OFFSET);
}

#define NAME_STEP(name, place, type) \
	ON_ENTRY(name, "names", place) { name_step(ctx, RAW_STEP, type, 0, 1); }

NAME_STEP(unlink, "security_path_unlink", IOPRO_OP_UNLINK)
NAME_STEP(rmdir, "security_path_rmdir", IOPRO_OP_RMDIR)
NAME_STEP(mkdir, "security_path_mkdir", IOPRO_OP_MKDIR)
NAME_STEP(mknod, "security_path_mknod", IOPRO_OP_CREATE)
NAME_STEP(symlink, "security_path_symlink", IOPRO_OP_SYMLINK)

ON_ENTRY(link, "names", "security_path_link")
{
	name_step(ctx, RAW_STEP, IOPRO_OP_LINK, 1, 0);
	name_step(ctx, RAW_SUBJECT, IOPRO_SUBJECT_OTHER, 1, 2);
}

#define RENAME_EXCHANGE 2

ON_ENTRY(rename, "names", "security_path_rename")
{
	name_step(ctx, RAW_STEP, IOPRO_OP_RENAME, 0, 1);
	name_step(ctx, RAW_SUBJECT,
		  ctx[4] & RENAME_EXCHANGE ? IOPRO_SUBJECT_EXCHANGED : IOPRO_SUBJECT_OTHER, 2, 3);
}

ON_ENTRY(instantiate, "names", "security_d_instantiate")
{
	u64 name = address_of(ARG(struct dentry *, 0)), inode = address_of(ARG(struct inode *, 1));
	struct operation op = BARE_OPERATION(ctx);

	op.subject.name = name;
	/* A special file, such as a FIFO, is not recorded itself, but it ends a lookup. */
	if (storage_of(inode) && describe_path(0, name))
		op.subject.inode = know_inode(inode, name);
	else if (!ARG(struct inode *, 1)->i_sb->s_bdev)
		return;
	put_operation(RAW_SUBJECT, IOPRO_SUBJECT_CREATED, &op);
}

/* Files that are open, in a folder that is renamed too, get their new paths from this. */
ON_EXIT(move, "paths", "__d_move")
{
	if (!storage_of(address_of(ARG(struct dentry *, 0)->d_inode)))
		return;
	describe_path(0, address_of(ARG(struct dentry *, 0)));
	describe_path(0, address_of(ARG(struct dentry *, 1)));
}

#endif /* IOPRO_BPF_FILES_H */
