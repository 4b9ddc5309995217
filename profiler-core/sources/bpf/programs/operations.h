/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the two records that most hooks write: raw_operation and raw_range. */
#ifndef IOPRO_BPF_OPERATIONS_H
#define IOPRO_BPF_OPERATIONS_H

#include "objects.h"

#define IOCB_DIRECT	(1 << 17)
#if defined(__TARGET_ARCH_arm64)
#define O_DIRECT	0200000
#else
#define O_DIRECT	040000
#endif

struct operation {
	u32 frame;
	u32 flags;
	struct raw_subject subject;
	u64 offset;
	u64 size;
	u64 key;
	u32 call;	/* 0 for the thread's system call */
	s32 fd;
	/* A program that serves many hooks is kept short by calls, where others inline. */
	bool dispatched;
};

#define BARE_OPERATION(ctx) { .dispatched = is_dispatched(ctx) }
#define OPERATION(ctx)								\
	{ .frame = frame_of(ctx), .offset = IOPRO_NO_OFFSET, .size = IOPRO_NO_SIZE,	\
	  .dispatched = is_dispatched(ctx) }

/* Returns the system call's number in the upper half, and its first argument in the lower. */
static __always_inline u64 system_call(struct task_struct *task)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
#if defined(__TARGET_ARCH_arm64)
	bool compat = regs->pstate & 0x10;	/* PSR_MODE32_BIT */
	u32 number = regs->syscallno, argument = regs->orig_x0;
#else
	bool compat = task->thread_info.status & 2;	/* TS_COMPAT */
	u32 number = regs->orig_ax, argument = regs->di;

	barrier_var(argument);
	if (compat) {
		argument = regs->bx;
		barrier_var(argument);
	}
#endif
	return (u64)(number % IOPRO_CALL_COMPAT + compat * IOPRO_CALL_COMPAT) << 32 | argument;
}

static __always_inline void write_operation(u32 kind, u32 arg, const struct operation *op)
{
	struct task_struct *task = know_thread();
	struct raw_operation *record;
	u64 call;

	if (!RESERVE_FOR(task, record))
		return;
	/* No kind of record after RAW_FAULT can be a call. */
	call = kind > RAW_FAULT ? 0 :
	       op->call ? (u64)op->call << 32 | (u32)op->fd : system_call(task);
	record->frame = op->frame;
	record->call = call >> 32;
	record->fd = call;
	record->flags = op->flags;
	record->subject = op->subject;
	record->offset = op->offset;
	record->size = op->size;
	record->key = op->key;
	PUBLISH(record, kind, arg);
}

__global int call_write_operation(u32 kind, u32 arg, const struct operation *op)
{
	if (op)
		write_operation(kind, arg, op);
	return 0;
}

static __always_inline void put_operation(u32 kind, u32 arg, const struct operation *op)
{
	struct operation copy = *op;

	if (op->dispatched)
		call_write_operation(kind, arg, &copy);
	else
		write_operation(kind, arg, op);
}

enum file_state { FILE_IGNORED, FILE_NAMED, FILE_UNNAMED };

static __always_inline u64 file_hash(u64 file, u64 dentry, u64 mapping)
{
	return mix(mix(hash_of(file), dentry), mapping);
}

/* Describes an open file's path and inode, and remembers that until it is opened anew. */
__global int describe_file(u64 file, u64 mount, u64 dentry, u64 mapping)
{
	u64 inode = address_of(GET((struct address_space *)mapping, host));
	bool named;

	if (*slot_of(file) == file_hash(file, dentry, mapping))
		return FILE_NAMED;
	if (!storage_of(inode))
		return FILE_IGNORED;
	named = describe_path(mount, dentry);
	know_inode(inode, named ? dentry : 0);
	if (!named)
		return FILE_UNNAMED;
	*slot_of(file) = file_hash(file, dentry, mapping);
	return FILE_NAMED;
}

static __always_inline bool set_file_with(struct operation *op, u64 file, struct vfsmount *mnt,
					  u64 dentry, u64 mapping)
{
	u64 mount = address_of(outer(mnt, struct mount, mnt));
	int known = FILE_NAMED;

	if (op->dispatched || *slot_of(file) != file_hash(file, dentry, mapping))
		known = describe_file(file, mount, dentry, mapping);
	op->subject.mount = mount;
	op->subject.name = known == FILE_NAMED ? dentry : 0;
	op->subject.inode = mapping;
	return known != FILE_IGNORED;
}

/* Makes @file the operation's subject, if it is recorded. @file must come from a hook. */
static __always_inline bool set_file(struct operation *op, struct file *file)
{
	return set_file_with(op, address_of(file), file->f_path.mnt,
			     address_of(file->f_path.dentry), address_of(file->f_mapping));
}

/* The same for a file that was found in any other way. */
static __always_inline bool set_found_file(struct operation *op, struct file *file)
{
	return set_file_with(op, address_of(file), GET(file, f_path.mnt),
			     address_of(GET(file, f_path.dentry)),
			     address_of(GET(file, f_mapping)));
}

/* A name with no inode is recorded if its folder is. */
__global int describe_subject(u64 mount, u64 name, struct raw_subject *subject)
{
	struct dentry *dentry = (void *)name;
	u64 inode = address_of(GET(dentry, d_inode));

	if (!subject || !storage_of(inode ?: address_of(GET(dentry, d_parent, d_inode))))
		return false;
	subject->mount = mount;
	subject->name = describe_path(mount, name) ? name : 0;
	subject->inode = inode ? know_inode(inode, subject->name) : 0;
	return true;
}

static __always_inline bool set_name(struct operation *op, struct vfsmount *mnt,
				     struct dentry *dentry)
{
	u64 mount = address_of(outer(mnt, struct mount, mnt));
	struct raw_subject subject = {};
	bool recorded = describe_subject(mount, address_of(dentry), &subject);

	op->subject = subject;
	return recorded;
}

/* Whether a function's exit needs a record. A needless one does no harm. */
static __always_inline bool may_be_recorded(struct file *file)
{
	struct super_block *sb;
	u64 magic;

	if (file->f_inode->i_sb->s_bdev)
		return true;
	sb = file->f_mapping->host->i_sb;
	magic = sb->s_magic;
	return magic == BDEVFS_MAGIC || magic == OVERLAYFS_MAGIC ||
	       sb->s_type->fs_flags & FS_REQUIRES_DEV;
}

/* Like AROUND, for a function that is busy with files that are not recorded too. */
#define AROUND_FILE(name, feature, place, file)					\
	ON_EXIT(name, feature, place)						\
	{									\
		if (may_be_recorded(file))					\
			leave(ctx);						\
	}									\
	ON_ENTRY(name, feature, place)

/* ---- Writes that are copying into the page cache ---- */

#define COPIER_BITS 15

/*
 * No function that every file system calls for each folio can be hooked
 * cheaply. So a write is recorded as a whole, and a hook that needs to know how
 * far it has come reads that from its iov_iter. An inode's lock lets one such
 * write run at a time.
 */
struct copier {
	u64 mapping;
	u64 iter;
	u64 start;
	u64 end;
	u64 tid;
};

static struct copier copiers[1 << COPIER_BITS];

static __always_inline struct copier *copier_of(u64 mapping)
{
	return &copiers[mix(0, mapping) >> (64 - COPIER_BITS)];
}

static __always_inline u64 copy_progress(u64 mapping)
{
	struct copier *copier = copier_of(mapping);
	u64 progress;

	if (copier->mapping != mapping)
		return 0;
	progress = copier->end - PEEK((struct iov_iter *)copier->iter, count);
	/* The iov_iter is gone if the write has ended meanwhile. */
	return *(volatile u64 *)&copier->mapping == mapping ? progress : 0;
}

/* ---- Ranges ---- */

/* A raw_range's frame and device as one number. */
static __always_inline u64 place(u32 frame, u32 device)
{
	return (u64)device << 32 | frame;
}

__global int put_range(u32 tag, u64 its_place, u64 object, u64 offset, u64 size)
{
	struct raw_range *record;

	if (!RESERVE(record))
		return 0;
	record->frame = its_place;
	record->device = its_place >> 32;
	record->object = object;
	record->offset = offset;
	record->size = size;
	record->progress = copy_progress(object);
	PUBLISH(record, tag & 0xff, tag >> 8);
	return 0;
}

__global int know_current_thread(void)
{
	know_thread();
	return 0;
}

/* For what may be the first record of its thread. */
static __always_inline void put_own_range(u32 tag, u64 its_place, u64 object, u64 offset, u64 size)
{
	know_current_thread();
	put_range(tag, its_place, object, offset, size);
}

#endif /* IOPRO_BPF_OPERATIONS_H */
