/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for a file system's operations, and for work that it does later or for itself. */
#ifndef _LINUX_IOPRO_FSOPS_H
#define _LINUX_IOPRO_FSOPS_H

#include <linux/iopro/hook.h>

struct address_space;
struct block_device;
struct dentry;
struct iattr;
struct inode;
struct kiocb;
struct super_block;
struct writeback_control;

#ifdef CONFIG_IOPRO

iopro_frame_t __iopro_fs_write(const struct kiocb *iocb, size_t size);
iopro_frame_t __iopro_fs_direct(enum iopro_op op, const struct kiocb *iocb, size_t size);
iopro_frame_t __iopro_fs_fsync(struct file *file, loff_t first, loff_t last, bool data_only);
iopro_frame_t __iopro_fs_file(enum iopro_op op, struct file *file, u64 offset, u64 size);
iopro_frame_t __iopro_fs_dentry(enum iopro_op op, struct dentry *dentry);
iopro_frame_t __iopro_fs_setattr(struct dentry *dentry, const struct iattr *attr);
iopro_frame_t __iopro_fs_evict(struct inode *inode);
iopro_frame_t __iopro_fs_writepages(struct address_space *mapping,
				    const struct writeback_control *wbc);
iopro_frame_t __iopro_work_on_range(enum iopro_work work, struct inode *inode, u64 offset,
				    u64 size);
iopro_frame_t __iopro_kernel_work(struct block_device *bdev, enum iopro_detail detail);
iopro_frame_t __iopro_resume_call(u32 async_id);

#define iopro_async_id() (iopro_on(ANY) ? current->iopro.async_id : 0)

#else

#define iopro_async_id() 0

#endif

/* A buffered read needs no hook: iopro_cache_read() opens both layers' frames at once. */
#define iopro_fs_read(iocb, size)						\
	iopro_scope(FS, (iocb)->ki_flags & IOCB_DIRECT ?			\
		    __iopro_fs_direct(IOPRO_OP_DIRECT_READ, iocb, size) : 0)
#define iopro_fs_write(iocb, size)						\
	iopro_scope(FS, (iocb)->ki_flags & IOCB_DIRECT ?			\
		    __iopro_fs_direct(IOPRO_OP_DIRECT_WRITE, iocb, size) :	\
		    __iopro_fs_write(iocb, size))
#define iopro_fs_fsync(file, first, last, data_only) \
	iopro_scope(FS, __iopro_fs_fsync(file, first, last, data_only))
#define iopro_fs_range(op, file, offset, size) \
	iopro_scope(FS, __iopro_fs_file(IOPRO_OP_##op, file, offset, size))
#define iopro_fs_file(op, file) iopro_fs_range(op, file, IOPRO_NO_OFFSET, IOPRO_NO_SIZE)
#define iopro_fs_fault(op, vmf) \
	iopro_fs_range(op, (vmf)->vma->vm_file, (u64)(vmf)->pgoff << PAGE_SHIFT, PAGE_SIZE)
#define iopro_fs_dentry(op, dentry) iopro_scope(FS, __iopro_fs_dentry(IOPRO_OP_##op, dentry))
#define iopro_fs_setattr(dentry, attr) iopro_scope(FS, __iopro_fs_setattr(dentry, attr))
#define iopro_fs_evict(inode) iopro_scope(FS, __iopro_fs_evict(inode))
#define iopro_fs_writepages(mapping, wbc) iopro_scope(FS, __iopro_fs_writepages(mapping, wbc))

/* Metadata that changes in this scope is charged to the writers of the range. */
#define iopro_work_on_range(work, inode, offset, size) \
	iopro_scope(JOURNAL, __iopro_work_on_range(work, inode, offset, size))
/* I/O in this scope is the kernel's own, and is charged to no process. */
#define iopro_kernel_work(bdev) iopro_scope(ANY, __iopro_kernel_work(bdev, IOPRO_DETAIL_NONE))
/* Like iopro_kernel_work(), for zeroing metadata of the kind @detail. */
#define iopro_kernel_zeroing(bdev, detail) iopro_scope(ANY, __iopro_kernel_work(bdev, detail))
/* Evaluates @work on behalf of an asynchronous call, or of none if its ID is 0. */
#define iopro_for_call(async_id, work)						\
({										\
	iopro_scope(ANY, (async_id) ? __iopro_resume_call(async_id) : 0);	\
	work;									\
})

#endif /* _LINUX_IOPRO_FSOPS_H */
