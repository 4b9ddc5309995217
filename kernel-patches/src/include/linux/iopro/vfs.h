/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the VFS: operations on files and paths, and the life of names and inodes. */
#ifndef _LINUX_IOPRO_VFS_H
#define _LINUX_IOPRO_VFS_H

#include <linux/fs.h>
#include <linux/iopro/cold.h>
#include <linux/iopro/hook.h>

#ifdef CONFIG_IOPRO

/* In f_iopro.epoch, marks pipes, sockets and the like, so that their hooks return inline. */
#define IOPRO_NEVER_RECORDED 1

void __iopro_vfs_read(struct file *file, size_t size, const loff_t *offset);
void __iopro_vfs_write(struct file *file, size_t size, const loff_t *offset);
iopro_frame_t __iopro_vfs_file(enum iopro_op op, struct file *file, u64 offset, u64 size);
__iopro_cold iopro_frame_t __iopro_vfs_fsync(struct file *file, loff_t start, loff_t last,
					     int data_only);
iopro_frame_t __iopro_vfs_sync(void);
iopro_frame_t __iopro_vfs_copy(struct file *in, const loff_t *in_offset, struct file *out,
			       const loff_t *out_offset, size_t size);
iopro_frame_t __iopro_vfs_mmap(struct file *file, u64 offset, u64 size);
iopro_frame_t __iopro_vfs_path(enum iopro_op op, const struct path *path, u64 offset, u64 size);
iopro_frame_t __iopro_vfs_name(enum iopro_op op, struct dentry *dentry);
iopro_frame_t __iopro_wait_inode_lock(const struct rw_semaphore *semaphore);
iopro_frame_t __iopro_wait_direct_drain(struct inode *inode);
iopro_frame_t __iopro_wait_thaw(struct super_block *sb);
iopro_frame_t __iopro_wait_writers(const struct percpu_rw_semaphore *semaphore);
void __iopro_vfs_opened(struct file *file);
__iopro_cold void __iopro_vfs_append(const struct kiocb *iocb);
void __iopro_subject(enum iopro_subject_role role, struct vfsmount *mnt, struct dentry *dentry);
void __iopro_walk_in(const struct path *directory);
void __iopro_walk_ended(const struct path *path, int error);
void __iopro_instantiate(struct dentry *dentry, struct inode *inode);
void __iopro_name_moved(struct dentry *dentry);
void __iopro_name_freed(struct dentry *dentry);
void __iopro_mount_moved(struct vfsmount *mnt);
void __iopro_inode_evicted(struct inode *inode);

#define iopro_name_init(dentry)	((dentry)->d_iopro = (struct iopro_stamp){})
#define iopro_inode_init(inode)	((inode)->i_iopro = (struct iopro_inode_state){})

#else

#define iopro_name_init(dentry)	do { } while (0)
#define iopro_inode_init(inode)	do { } while (0)

#endif

/* These hooks test ANY: even with the VFS layer off, they log the call and its file. */

/*
 * For the read and write families of system calls, whose first argument is the
 * descriptor. The frame is closed together with the file system's, or else by
 * the call's return.
 */
#define iopro_vfs_io(direction, file, size, offset)					\
	iopro_hook(ANY, (file)->f_iopro.epoch == IOPRO_NEVER_RECORDED ? (void)0 :	\
			__iopro_vfs_##direction(file, size, offset))

#define iopro_vfs_open_range(op, file, offset, size) \
	iopro_open(ANY, __iopro_vfs_file(IOPRO_OP_##op, file, offset, size))
#define iopro_vfs_range(op, file, offset, size) \
	iopro_scope(ANY, __iopro_vfs_file(IOPRO_OP_##op, file, offset, size))
#define iopro_vfs_at(op, file, offset, size) \
	iopro_scope(ANY, __iopro_vfs_file(IOPRO_OP_##op, file,			\
					  (offset) ? *(offset) : IOPRO_NO_OFFSET, size))
#define iopro_vfs_file(op, file) iopro_vfs_range(op, file, IOPRO_NO_OFFSET, IOPRO_NO_SIZE)
/* For these two, @file may be NULL. */
#define iopro_vfs_mmap(file, page, size) \
	iopro_scope(ANY, (file) ? __iopro_vfs_mmap(file, (u64)(page) << PAGE_SHIFT, size) : 0)
#define iopro_vfs_open_ioctl(file)							\
	iopro_open(ANY, (file) ? __iopro_vfs_file(IOPRO_OP_IOCTL, file, IOPRO_NO_OFFSET,	\
						  IOPRO_NO_SIZE) : 0)
#define iopro_vfs_fsync(file, start, last, data_only) \
	iopro_scope(ANY, iopro_cold_call(__iopro_vfs_fsync, file, start, last, data_only))
#define iopro_vfs_sync() iopro_scope(ANY, __iopro_vfs_sync())
#define iopro_vfs_open_copy(in, in_offset, out, out_offset, size) \
	iopro_open(ANY, __iopro_vfs_copy(in, in_offset, out, out_offset, size))
#define iopro_vfs_copy(in, in_offset, out, out_offset, size) \
	iopro_scope(ANY, __iopro_vfs_copy(in, in_offset, out, out_offset, size))

#define iopro_vfs_path(op, path) \
	iopro_scope(ANY, __iopro_vfs_path(IOPRO_OP_##op, path, IOPRO_NO_OFFSET, IOPRO_NO_SIZE))
/* The range is what is cut off. */
#define iopro_vfs_truncate(path, length) \
	iopro_scope(ANY, __iopro_vfs_path(IOPRO_OP_TRUNCATE, path, length, IOPRO_NO_SIZE))
#define iopro_vfs_open_truncate(path, length) \
	iopro_open(ANY, __iopro_vfs_path(IOPRO_OP_TRUNCATE, path, length, IOPRO_NO_SIZE))
/* Evaluates @work, which reads or changes extended attributes. */
#define iopro_vfs_xattr(path, work)	\
({					\
	iopro_vfs_path(XATTR, path);	\
	work;				\
})
#define iopro_vfs_name(op, dentry)	iopro_scope(ANY, __iopro_vfs_name(IOPRO_OP_##op, dentry))
#define iopro_vfs_opened(file)		iopro_hook(ANY, __iopro_vfs_opened(file))
#define iopro_vfs_append(iocb)						\
	iopro_hook(ANY, (iocb)->ki_flags & IOCB_APPEND ?		\
			iopro_cold_call(__iopro_vfs_append, iocb) : (void)0)

/* @dentry may be an error pointer. */
#define iopro_subject(role, mnt, dentry) \
	iopro_hook(ANY, __iopro_subject(IOPRO_SUBJECT_##role, mnt, dentry))
#define iopro_rename_target(flags, mnt, dentry)						\
	iopro_hook(ANY, __iopro_subject((flags) & RENAME_EXCHANGE ? IOPRO_SUBJECT_EXCHANGED :	\
					IOPRO_SUBJECT_OTHER, mnt, dentry))
#define iopro_walk_in(directory) iopro_hook(ANY, __iopro_walk_in(directory))
#define iopro_walk_step(mnt, dentry) \
	iopro_hook(ANY, d_is_negative(dentry) ? __iopro_subject(IOPRO_SUBJECT_FILE, mnt, dentry) \
					      : (void)0)
#define iopro_walk_ended(path, error) \
	iopro_hook(ANY, (error) ? __iopro_walk_ended(path, error) : (void)0)

#define iopro_wait_inode_lock(semaphore) iopro_scope(VFS, __iopro_wait_inode_lock(semaphore))
#define iopro_wait_direct_drain(inode)	iopro_scope(VFS, __iopro_wait_direct_drain(inode))
/* For the changes that wait for a frozen file system before their operation begins. */
#define iopro_wait_thaw(sb)		iopro_scope(VFS, __iopro_wait_thaw(sb))
#define iopro_open_thaw(sb)		iopro_open(VFS, __iopro_wait_thaw(sb))
/* For those that do so inside it. @semaphore may be any per-CPU semaphore. */
#define iopro_wait_writers(semaphore)	iopro_scope(VFS, __iopro_wait_writers(semaphore))

#define iopro_instantiate(dentry, inode) iopro_hook(ANY, __iopro_instantiate(dentry, inode))
#define iopro_name_moved(dentry)	iopro_hook(ANY, __iopro_name_moved(dentry))
#define iopro_name_freed(dentry)	iopro_hook(ANY, __iopro_name_freed(dentry))
#define iopro_mount_moved(mnt)		iopro_hook(ANY, __iopro_mount_moved(mnt))
#define iopro_inode_evicted(inode)	iopro_hook(ANY, __iopro_inode_evicted(inode))

#endif /* _LINUX_IOPRO_VFS_H */
