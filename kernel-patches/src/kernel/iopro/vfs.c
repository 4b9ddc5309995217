// SPDX-License-Identifier: GPL-2.0
/* VFS operations. They are also where a call learns its file and its descriptor. */
#include <linux/fdtable.h>
#include <linux/iopro/vfs.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "call.h"
#include "names.h"

static __always_inline bool call_is_pending(void)
{
	return current->iopro.call_state == IOPRO_CALL_PENDING;
}

/* Returns @fd if it is open on @dentry. That tells whether a call's argument is its descriptor. */
static __always_inline int fd_if_open_on(unsigned int fd, const struct dentry *dentry)
{
	struct files_struct *files = current->files;
	struct file *file;
	bool found;

	rcu_read_lock();
	file = files ? files_lookup_fd_raw(files, fd) : NULL;
	found = file && READ_ONCE(file->f_path.dentry) == dentry;
	rcu_read_unlock();
	return found ? fd : IOPRO_NO_FD;
}

static __always_inline int call_fd(const struct dentry *dentry)
{
	return call_is_pending() ? fd_if_open_on(current->iopro.call_argument, dentry) :
				   IOPRO_NO_FD;
}

static void write_subject(enum iopro_subject_role role, const struct iopro_subject *subject)
{
	struct iopro_writer w;

	iopro_begin_thread(&w);
	*iopro_put(&w, SUBJECT, role) = *subject;
	iopro_commit(&w);
}

static bool in_call(void)
{
	const struct iopro_task *task = &current->iopro;

	return task->call_state != IOPRO_CALL_NONE || task->async_id || task->pending_async;
}

/* Begins a reservation, with the pending call's event if there is one. */
static __always_inline void begin_with_call(struct iopro_writer *w, int fd)
{
	if (likely(call_is_pending() && !current->iopro.pending_async)) {
		iopro_take_pending_call();
		iopro_begin_thread_irq(w);
		iopro_put_call(w, fd);
	} else {
		iopro_begin_thread_irq(w);
	}
}

static noinline void set_call_subject(const struct iopro_subject *subject, int fd)
{
	struct iopro_writer w;

	if (!call_is_pending() && !current->iopro.pending_async && !current->iopro.async_id)
		return;
	begin_with_call(&w, fd);
	*iopro_put(&w, SUBJECT, IOPRO_SUBJECT_OPERATION) = *subject;
	iopro_if_trigger(iopro_time_rest_of_call(subject));
	iopro_commit_irq(&w);
}

static __always_inline iopro_frame_t put_op(enum iopro_op op, struct iopro_subject subject,
					    u64 offset, u64 size, int fd, struct file *file)
{
	struct iopro_writer w;

	begin_with_call(&w, fd);
	iopro_put_enter(&w, IOPRO_EV_VFS, op, subject, offset, size, file);
	iopro_commit_irq(&w);
	return iopro_push_frame();
}

static iopro_frame_t enter(enum iopro_op op, const struct iopro_subject *subject, u64 offset,
			   u64 size, int fd, struct file *file)
{
	if (iopro_on(VFS))
		return put_op(op, *subject, offset, size, fd, file);
	set_call_subject(subject, fd);
	return 0;
}

/* ---- Open files ---- */

static __always_inline bool is_ready(const struct file *file)
{
	return iopro_file_is_announced(file) && iopro_on(VFS);
}

static noinline iopro_frame_t enter_file(enum iopro_op op, struct file *file, u64 offset, u64 size,
					 int fd)
{
	struct iopro_subject subject = iopro_announce_file(file);
	iopro_frame_t frame;

	if (!subject.inode)
		return 0;
	frame = enter(op, &subject, offset, size, fd, file);
	if (frame)
		iopro_set_op(file, offset, size);
	return frame;
}

static __always_inline iopro_frame_t enter_ready_file(enum iopro_op op, struct file *file,
						      u64 offset, u64 size, int fd)
{
	iopro_frame_t frame = put_op(op, iopro_file_subject(file), offset, size, fd, file);

	iopro_set_op(file, offset, size);
	return frame;
}

iopro_frame_t __iopro_vfs_file(enum iopro_op op, struct file *file, u64 offset, u64 size)
{
	/* A closed descriptor is already out of the table. */
	int fd = op == IOPRO_OP_CLOSE ? current->iopro.call_argument : call_fd(file->f_path.dentry);

	if (!is_ready(file))
		return enter_file(op, file, offset, size, fd);
	return enter_ready_file(op, file, offset, size, fd);
}

/* Writes CALL and VFS, for a call whose age does not fit in an IO_CALL. Ends the reservation. */
static noinline void put_long_io_call(u32 *next, u32 delta, enum iopro_op op)
{
	struct iopro_writer w = { .next = next, .delta = delta };
	struct iopro_task *task = &current->iopro;

	iopro_put_call(&w, task->call_argument);
	iopro_put_enter(&w, IOPRO_EV_VFS, op, iopro_file_subject(task->op_file), task->op_offset,
			task->op_size, task->op_file);
	iopro_push_frame();
	iopro_commit_irq(&w);
}

static __always_inline void put_io_call(struct file *file, size_t size, loff_t offset,
					enum iopro_op op)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_io_call *event;
	struct iopro_writer w;
	u64 age;

	task->op_depth = 2;
	task->op_file = file;
	task->op_offset = offset;
	task->op_size = size;
	iopro_take_pending_call();
	iopro_begin_thread_irq(&w);
	age = iopro_cpu_read(ticks) - task->call_ticks;
	if (unlikely(age > S32_MAX))
		return put_long_io_call(w.next, w.delta, op);
	event = iopro_put(&w, IO_CALL, op);
	event->age = age;
	event->type = task->call_type;
	event->fd = task->call_argument;
	event->subject = iopro_file_subject(file);
	event->offset = offset;
	event->size = size;
	task->depth = 2;
	iopro_if_trigger(iopro_cold_call(__iopro_time_io_call, op));
	iopro_commit_irq(&w);
}

static __always_inline bool fits_io_call(size_t size)
{
	return likely(call_is_pending()) && likely(size <= S32_MAX) &&
	       likely(current->iopro.call_argument < U16_MAX);
}

static noinline void enter_io_slowpath(struct file *file, size_t size, const loff_t *offset,
				       enum iopro_op op)
{
	struct iopro_task *task = &current->iopro;

	if (!iopro_file_is_recorded(file))
		return;
	if (offset && is_ready(file) && fits_io_call(size))
		return put_io_call(file, size, *offset, op);
	enter_file(op, file, offset ? *offset : IOPRO_NO_OFFSET, size, task->call_argument);
	if (task->call_state == IOPRO_CALL_NONE)
		task->call_state = IOPRO_CALL_UNRECORDED;
}

static __always_inline void enter_io(struct file *file, size_t size, const loff_t *offset,
				     enum iopro_op op)
{
	if (likely(offset) && is_ready(file) && fits_io_call(size))
		put_io_call(file, size, *offset, op);
	else
		enter_io_slowpath(file, size, offset, op);
}

void __iopro_vfs_read(struct file *file, size_t size, const loff_t *offset)
{
	enter_io(file, size, offset, IOPRO_OP_READ);
}

void __iopro_vfs_write(struct file *file, size_t size, const loff_t *offset)
{
	enter_io(file, size, offset, IOPRO_OP_WRITE);
}

notrace void __iopro_vfs_append(const struct kiocb *iocb)
{
	const struct file *file = iocb->ki_filp;
	struct iopro_task *task = &current->iopro;

	if (!task->depth || !READ_ONCE(file->f_iopro.inode))
		return;
	iopro_emit_thread(APPEND, 0, .value = iocb->ki_pos);
	if (task->op_file == file)
		task->op_offset = iocb->ki_pos;
}

/*
 * In fsync() and fdatasync() the first argument is this file's descriptor, so
 * it needs no lookup.
 */
static __always_inline bool in_fsync_call(void)
{
	return current->iopro.call_type == __NR_fsync || current->iopro.call_type == __NR_fdatasync;
}

notrace iopro_frame_t __iopro_vfs_fsync(struct file *file, loff_t start, loff_t last, int data_only)
{
	enum iopro_op op = data_only ? IOPRO_OP_FDATASYNC : IOPRO_OP_FSYNC;

	if (unlikely(start || last != LLONG_MAX))
		return __iopro_vfs_file(op, file, start,
					last == LLONG_MAX ? IOPRO_NO_SIZE : last - start + 1);
	if (!is_ready(file) || unlikely(!in_fsync_call()))
		return __iopro_vfs_file(op, file, IOPRO_NO_OFFSET, IOPRO_NO_SIZE);
	return enter_ready_file(op, file, IOPRO_NO_OFFSET, IOPRO_NO_SIZE,
				current->iopro.call_argument);
}

iopro_frame_t __iopro_vfs_sync(void)
{
	return enter(IOPRO_OP_SYNC, &(struct iopro_subject){}, IOPRO_NO_OFFSET, IOPRO_NO_SIZE,
		     IOPRO_NO_FD, NULL);
}

/*
 * A copy is logged on its source if that is recorded, and else on its target.
 * The descriptor is one of the call's first three arguments.
 */
iopro_frame_t __iopro_vfs_copy(struct file *in, const loff_t *in_offset, struct file *out,
			       const loff_t *out_offset, size_t size)
{
	bool source = iopro_file_is_recorded(in);
	const loff_t *offset = source ? in_offset : out_offset;
	struct file *file = source ? in : out;
	unsigned long arguments[6];
	int i, fd = IOPRO_NO_FD;

	if (!source && !iopro_file_is_recorded(out))
		return 0;
	if (call_is_pending()) {
		syscall_get_arguments(current, current_pt_regs(), arguments);
		for (i = 0; i < 3 && fd == IOPRO_NO_FD; i++)
			fd = fd_if_open_on(arguments[i], file->f_path.dentry);
	}
	return enter_file(IOPRO_OP_COPY, file, offset ? *offset : file->f_pos, size, fd);
}

iopro_frame_t __iopro_vfs_mmap(struct file *file, u64 offset, u64 size)
{
	unsigned long arguments[6];
	int fd = IOPRO_NO_FD;

	if (!iopro_file_is_recorded(file))
		return 0;
	if (call_is_pending()) {
		syscall_get_arguments(current, current_pt_regs(), arguments);
		fd = fd_if_open_on(arguments[4], file->f_path.dentry);
	}
	return enter_file(IOPRO_OP_MMAP, file, offset, size, fd);
}

/* A block device's file points to the device only once it is open, so it is examined again here. */
void __iopro_vfs_opened(struct file *file)
{
	if (!S_ISBLK(file_inode(file)->i_mode))
		return;
	WRITE_ONCE(file->f_iopro.epoch, 0);
	iopro_leave(__iopro_vfs_file(IOPRO_OP_OPEN, file, IOPRO_NO_OFFSET, IOPRO_NO_SIZE));
}

/* ---- Paths and names ---- */

iopro_frame_t __iopro_vfs_path(enum iopro_op op, const struct path *path, u64 offset, u64 size)
{
	struct iopro_subject subject;
	iopro_frame_t frame;

	if (!iopro_path_subject(&subject, path->mnt, path->dentry))
		return 0;
	frame = enter(op, &subject, offset, size,
		      op == IOPRO_OP_OPEN ? IOPRO_NO_FD : call_fd(path->dentry), NULL);
	if (frame)
		iopro_if_trigger(iopro_time_path(path->mnt, path->dentry));
	return frame;
}

/*
 * The VFS gives operations on a dentry no mount, so the mount of the path walk
 * is noted for them.
 */
void __iopro_walk_in(const struct path *directory)
{
	struct iopro_task *task = &current->iopro;

	task->subject_mount = 0;
	if (!iopro_inode_is_recorded(d_inode(directory->dentry)))
		return;
	task->subject_mount = iopro_mount_id(directory->mnt);
	task->subject_name = iopro_name_id(directory->dentry->d_sb->s_root);
}

static u32 last_walk_mount(const struct dentry *dentry)
{
	const struct iopro_task *task = &current->iopro;
	const struct dentry *root = dentry->d_sb->s_root;

	return root && READ_ONCE(root->d_iopro.id) == task->subject_name ? task->subject_mount : 0;
}

void __iopro_subject(enum iopro_subject_role role, struct vfsmount *mnt, struct dentry *dentry)
{
	struct iopro_subject subject;

	if (!in_call() || IS_ERR(dentry))
		return;
	if (!iopro_path_subject(&subject, mnt, dentry)) {
		/* An overlay's new name has no file yet that could tell whether it is recorded. */
		if (role != IOPRO_SUBJECT_OTHER || current->iopro.call_state != IOPRO_CALL_WRITTEN)
			return;
		rcu_read_lock();
		subject = (struct iopro_subject){ iopro_mount_id(mnt), iopro_name_id(dentry) };
		rcu_read_unlock();
	}
	if (!mnt)
		subject.mount = last_walk_mount(dentry);
	write_subject(role, &subject);
}

/* iopro_walk_step() has logged a missing name. For other errors, log where the walk stopped. */
void __iopro_walk_ended(const struct path *path, int error)
{
	if (error != -ECHILD && error != -ENOENT && path->dentry && path->mnt)
		__iopro_subject(IOPRO_SUBJECT_FILE, path->mnt, path->dentry);
}

iopro_frame_t __iopro_vfs_name(enum iopro_op op, struct dentry *dentry)
{
	bool creates = op == IOPRO_OP_CREATE || op == IOPRO_OP_MKDIR || op == IOPRO_OP_SYMLINK;
	struct iopro_subject subject;
	iopro_frame_t frame;

	if ((op == IOPRO_OP_LOOKUP && !iopro_on(VFS)) ||
	    !iopro_path_subject(&subject, NULL, dentry))
		return 0;
	subject.mount = last_walk_mount(dentry);
	if (creates)
		current->iopro.creating_name = subject.name;
	frame = enter(op, &subject, IOPRO_NO_OFFSET, IOPRO_NO_SIZE, IOPRO_NO_FD, NULL);
	/* A lookup or a creation may put its dentry before its frame closes. */
	if (frame && !creates && op != IOPRO_OP_LOOKUP)
		iopro_if_trigger(iopro_time_path(NULL, dentry));
	return frame;
}

void __iopro_instantiate(struct dentry *dentry, struct inode *inode)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_subject subject = { .name = READ_ONCE(dentry->d_iopro.id) };

	if (!inode || !subject.name || subject.name != task->creating_name || !task->depth)
		return;
	task->creating_name = 0;
	subject.mount = last_walk_mount(dentry);
	/* Announce it anew, as an earlier announcement may have lacked its inode number. */
	subject.inode = __iopro_announce_inode(inode, dentry);
	write_subject(IOPRO_SUBJECT_CREATED, &subject);
	iopro_if_trigger(iopro_time_created(&subject));
}

/* ---- Waits ---- */

static iopro_frame_t wait_for_inode(enum iopro_wait wait, struct inode *inode)
{
	u32 id = iopro_inode_id(inode);

	return id ? iopro_enter_wait(wait, id, 0, 0) : 0;
}

iopro_frame_t __iopro_wait_inode_lock(const struct rw_semaphore *semaphore)
{
	struct inode *inode = current->iopro.locking;

	if (!inode || semaphore != &inode->i_rwsem)
		return 0;
	return wait_for_inode(IOPRO_WAIT_INODE_LOCK, inode);
}

iopro_frame_t __iopro_wait_direct_drain(struct inode *inode)
{
	return wait_for_inode(IOPRO_WAIT_DIRECT_DRAIN, inode);
}

iopro_frame_t __iopro_wait_thaw(struct super_block *sb)
{
	/* Racing with a freeze does no harm: that one wait is not logged. */
	if (likely(data_race(sb->s_writers.frozen) == SB_UNFROZEN) || !sb->s_bdev ||
	    !iopro_announce_device(sb->s_bdev))
		return 0;
	return iopro_enter_wait(IOPRO_WAIT_FROZEN_FS, sb->s_bdev->bd_dev, 0, 0);
}

iopro_frame_t __iopro_wait_writers(const struct percpu_rw_semaphore *semaphore)
{
	const struct iopro_task *task = &current->iopro;
	const struct inode *inode;
	int level;

	if (!task->depth || task->op_depth != task->depth || !task->op_file)
		return 0;
	inode = file_inode(task->op_file);
	for (level = 0; inode && level < SB_FREEZE_LEVELS; level++) {
		if (semaphore == &inode->i_sb->s_writers.rw_sem[level])
			return __iopro_wait_thaw(inode->i_sb);
	}
	return 0;
}
