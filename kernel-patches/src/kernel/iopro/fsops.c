// SPDX-License-Identifier: GPL-2.0
/* A file system's operations, and work that it does later or for itself. */

#include <linux/export.h>
#include <linux/iopro/fsops.h>
#include <linux/pagemap.h>
#include <linux/writeback.h>

#include "extent.h"
#include "same.h"

struct file_range {
	u64 offset;
	u64 size;
};

/* A whole file has no offset and no size. */
static __always_inline struct file_range file_range(loff_t first, loff_t last)
{
	if (likely(last == LLONG_MAX) && likely(!first))
		return (struct file_range){ IOPRO_NO_OFFSET, IOPRO_NO_SIZE };
	return (struct file_range){ first, last == LLONG_MAX ? IOPRO_NO_SIZE : last - first + 1 };
}

/*
 * Returns the enclosing VFS frame where it can. The VFS does little after such
 * an operation returns, so one LEAVE closes both frames.
 */
static __always_inline iopro_frame_t enter_under_vfs(enum iopro_op op, struct file *file,
						     u64 offset, u64 size)
{
	if (unlikely(!iopro_same_op(file, offset, size)))
		return iopro_enter_file(IOPRO_EV_FS, op, file, offset, size);
	return iopro_enter_same(IOPRO_EV_FS_SAME, op) - 1;
}

iopro_frame_t __iopro_fs_write(const struct kiocb *iocb, size_t size)
{
	return enter_under_vfs(IOPRO_OP_WRITE, iocb->ki_filp, iocb->ki_pos, size);
}
EXPORT_SYMBOL_GPL(__iopro_fs_write);

iopro_frame_t __iopro_fs_direct(enum iopro_op op, const struct kiocb *iocb, size_t size)
{
	iopro_frame_t frame = enter_under_vfs(op, iocb->ki_filp, iocb->ki_pos, size);
	struct iopro_task *task = &current->iopro;

	task->direct_depth = task->depth;
	task->direct_offset = iocb->ki_pos;
	task->direct_inode = READ_ONCE(iocb->ki_filp->f_iopro.inode);
	return frame;
}
EXPORT_SYMBOL_GPL(__iopro_fs_direct);

iopro_frame_t __iopro_fs_fsync(struct file *file, loff_t first, loff_t last, bool data_only)
{
	struct file_range range = file_range(first, last);

	return enter_under_vfs(data_only ? IOPRO_OP_FDATASYNC : IOPRO_OP_FSYNC, file, range.offset,
			       range.size);
}
EXPORT_SYMBOL_GPL(__iopro_fs_fsync);

iopro_frame_t __iopro_fs_file(enum iopro_op op, struct file *file, u64 offset, u64 size)
{
	return file ? iopro_enter_file(IOPRO_EV_FS, op, file, offset, size) : 0;
}
EXPORT_SYMBOL_GPL(__iopro_fs_file);

static iopro_frame_t enter_dentry(enum iopro_op op, struct dentry *dentry, u64 offset)
{
	struct iopro_subject subject;

	if (!iopro_path_subject(&subject, NULL, dentry))
		return 0;
	return iopro_enter_subject(IOPRO_EV_FS, op, &subject, offset, IOPRO_NO_SIZE);
}

iopro_frame_t __iopro_fs_dentry(enum iopro_op op, struct dentry *dentry)
{
	return enter_dentry(op, dentry, IOPRO_NO_OFFSET);
}
EXPORT_SYMBOL_GPL(__iopro_fs_dentry);

iopro_frame_t __iopro_fs_setattr(struct dentry *dentry, const struct iattr *attr)
{
	if (attr->ia_valid & ATTR_SIZE)
		return enter_dentry(IOPRO_OP_TRUNCATE, dentry, attr->ia_size);
	return enter_dentry(IOPRO_OP_SETATTR, dentry, IOPRO_NO_OFFSET);
}
EXPORT_SYMBOL_GPL(__iopro_fs_setattr);

/* Only a deleted file's eviction is work on the disk; the rest is memory being reclaimed. */
iopro_frame_t __iopro_fs_evict(struct inode *inode)
{
	if (inode->i_nlink)
		return 0;
	return iopro_enter_inode(IOPRO_EV_FS, IOPRO_OP_EVICT, inode, IOPRO_NO_OFFSET,
				 IOPRO_NO_SIZE);
}
EXPORT_SYMBOL_GPL(__iopro_fs_evict);

iopro_frame_t __iopro_fs_writepages(struct address_space *mapping,
				    const struct writeback_control *wbc)
{
	const struct iopro_task *task = &current->iopro;
	struct file_range range = wbc->range_cyclic ? file_range(0, LLONG_MAX) :
						      file_range(wbc->range_start, wbc->range_end);

	/* The short form is for an fsync of this file, which has already found dirty pages. */
	if (iopro_same_op(task->op_file, range.offset, range.size) &&
	    task->op_file->f_mapping == mapping)
		return iopro_enter_same(IOPRO_EV_FS_SAME, IOPRO_OP_WRITEPAGES);
	if (!mapping_tagged(mapping, PAGECACHE_TAG_DIRTY))
		return 0;
	return iopro_enter_inode(IOPRO_EV_FS, IOPRO_OP_WRITEPAGES, mapping->host, range.offset,
				 range.size);
}

iopro_frame_t __iopro_work_on_range(enum iopro_work work, struct inode *inode, u64 offset,
				    u64 size)
{
	u32 id = iopro_inode_id(inode);
	iopro_frame_t frame;

	if (!id)
		return 0;
	frame = iopro_enter_work(work, id, offset, size);
	iopro_advance_dirty_seq(inode);
	return frame;
}
EXPORT_SYMBOL_GPL(__iopro_work_on_range);

iopro_frame_t __iopro_kernel_work(struct block_device *bdev, enum iopro_detail detail)
{
	if (!bdev || !iopro_device_is_recorded(bdev))
		return 0;
	return iopro_enter_work(IOPRO_WORK_KERNEL, detail, 0, 0);
}
EXPORT_SYMBOL_GPL(__iopro_kernel_work);

iopro_frame_t __iopro_resume_call(u32 async_id)
{
	if (!in_task() || irqs_disabled() || async_id == current->iopro.async_id)
		return 0;
	return iopro_enter_work(IOPRO_WORK_CALL, async_id, 0, 0);
}
