// SPDX-License-Identifier: GPL-2.0
/* VFS operations. They are also where a call learns its file and its descriptor. */
#include <linux/fdtable.h>
#include <linux/iopro/vfs.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "call.h"
#include "names.h"

static bool call_is_pending(void)
{
	return current->iopro.call_state == IOPRO_CALL_PENDING;
}

/* An argument is the call's descriptor if it leads to the name being worked on. */
static bool try_call_fd(unsigned int fd, const struct dentry *dentry)
{
	struct files_struct *files = current->files;
	struct file *file;
	bool found;

	if (!call_is_pending() || !files)
		return false;
	rcu_read_lock();
	file = files_lookup_fd_raw(files, fd);
	found = file && READ_ONCE(file->f_path.dentry) == dentry;
	rcu_read_unlock();
	if (found)
		iopro_set_call_fd(fd);
	return found;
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

static iopro_frame_t enter(enum iopro_op op, const struct iopro_subject *subject, u64 offset,
			   u64 size)
{
	if (iopro_on(VFS))
		return iopro_enter_subject(IOPRO_EV_VFS, op, subject, offset, size);
	if (call_is_pending() || current->iopro.pending_async || current->iopro.async_id)
		write_subject(IOPRO_SUBJECT_FILE, subject);
	return 0;
}

/* ---- Open files ---- */

iopro_frame_t __iopro_vfs_file(enum iopro_op op, struct file *file, u64 offset, u64 size)
{
	struct iopro_subject subject;

	if (!iopro_announce_file(file))
		return 0;
	/* A closed descriptor is already out of the table. */
	if (op == IOPRO_OP_CLOSE && call_is_pending())
		iopro_set_call_fd(current->iopro.call_argument);
	else
		try_call_fd(current->iopro.call_argument, file->f_path.dentry);
	if (iopro_on(VFS))
		return iopro_enter_file(IOPRO_EV_VFS, op, file, offset, size);
	subject = iopro_file_subject(file);
	return enter(op, &subject, offset, size);
}

/* The long form, for a call that is too old for the short one. Ends the reservation. */
static noinline void put_old_io_call(u32 *next, u32 delta, struct file *file, enum iopro_op op)
{
	struct iopro_writer w = { .next = next, .delta = delta };
	struct iopro_task *task = &current->iopro;

	iopro_set_call_fd(task->call_argument);
	iopro_put_call(&w);
	*iopro_put(&w, VFS, op) = (struct iopro_enter){ iopro_file_subject(file), task->op_offset,
							task->op_size };
	iopro_commit_irq(&w);
}

static __always_inline iopro_frame_t put_io_call(struct file *file, size_t size, loff_t offset,
						 enum iopro_op op)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_io_call *event;
	struct iopro_writer w;
	u64 age;

	task->op_file = file;
	task->op_offset = offset;
	task->op_size = size;
	task->call_state = IOPRO_CALL_WRITTEN;
	task->token = READ_ONCE(task->stamp.id);
	iopro_begin_thread_irq(&w);
	age = iopro_cpu_read(ticks) - task->call_ticks;
	if (unlikely(age != (u32)age)) {
		put_old_io_call(w.next, w.delta, file, op);
	} else {
		event = iopro_put(&w, IO_CALL, op);
		event->age = age;
		event->type = task->call_type;
		event->fd = task->call_argument;
		memcpy(&event->subject, &file->f_iopro, sizeof(event->subject));
		event->offset = offset;
		event->size = size;
		iopro_commit_irq(&w);
	}
	task->depth = 2;
	task->op_depth = 3;
	return 2;
}

static __always_inline bool fits_io_call(size_t size, const loff_t *offset)
{
	return iopro_on(VFS) && likely(call_is_pending()) && likely(offset) &&
	       likely(size <= U32_MAX) && likely(current->iopro.call_argument < U16_MAX);
}

static noinline iopro_frame_t enter_io_slowly(struct file *file, size_t size,
					      const loff_t *offset, enum iopro_op op)
{
	if (iopro_announce_file(file) && fits_io_call(size, offset))
		return put_io_call(file, size, *offset, op);
	return __iopro_vfs_file(op, file, offset ? *offset : IOPRO_NO_OFFSET, size);
}

static __always_inline iopro_frame_t enter_io(struct file *file, size_t size,
					      const loff_t *offset, enum iopro_op op)
{
	/* Pairs with __iopro_announce_file(). */
	if (likely(iopro_is_current(smp_load_acquire(&file->f_iopro.epoch))) &&
	    likely(file->f_iopro.inode) && fits_io_call(size, offset))
		return put_io_call(file, size, *offset, op);
	return enter_io_slowly(file, size, offset, op);
}

iopro_frame_t __iopro_vfs_read(struct file *file, size_t size, const loff_t *offset)
{
	return enter_io(file, size, offset, IOPRO_OP_READ);
}

iopro_frame_t __iopro_vfs_write(struct file *file, size_t size, const loff_t *offset)
{
	return enter_io(file, size, offset, IOPRO_OP_WRITE);
}

void __iopro_vfs_append(const struct kiocb *iocb)
{
	const struct file *file = iocb->ki_filp;
	struct iopro_task *task = &current->iopro;

	if (!task->depth || !file->f_iopro.inode)
		return;
	iopro_emit_thread(APPEND, 0, .value = iocb->ki_pos);
	if (task->op_file == file)
		task->op_offset = iocb->ki_pos;
}

iopro_frame_t __iopro_vfs_fsync(struct file *file, loff_t start, loff_t last, bool data_only)
{
	bool to_end = last == LLONG_MAX;

	return __iopro_vfs_file(data_only ? IOPRO_OP_FDATASYNC : IOPRO_OP_FSYNC, file,
				to_end && !start ? IOPRO_NO_OFFSET : start,
				to_end ? IOPRO_NO_SIZE : last - start + 1);
}

iopro_frame_t __iopro_vfs_sync(void)
{
	return enter(IOPRO_OP_SYNC, &(struct iopro_subject){}, IOPRO_NO_OFFSET, IOPRO_NO_SIZE);
}

/* The operation is on the source if that is recorded. Its descriptor may be any of three. */
iopro_frame_t __iopro_vfs_copy(struct file *in, const loff_t *in_offset, struct file *out,
			       const loff_t *out_offset, size_t size)
{
	bool source = iopro_announce_file(in);
	const loff_t *offset = source ? in_offset : out_offset;
	struct file *file = source ? in : out;
	unsigned long arguments[6];
	int i;

	if (!source && !iopro_announce_file(out))
		return 0;
	if (call_is_pending()) {
		syscall_get_arguments(current, current_pt_regs(), arguments);
		for (i = 0; i < 3 && !try_call_fd(arguments[i], file->f_path.dentry); i++)
			;
	}
	return __iopro_vfs_file(IOPRO_OP_COPY, file, offset ? *offset : file->f_pos, size);
}

/* A device's node leads to the device only once it is open. */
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

	if (!iopro_path_subject(&subject, path->mnt, path->dentry))
		return 0;
	if (op != IOPRO_OP_OPEN)
		try_call_fd(current->iopro.call_argument, path->dentry);
	return enter(op, &subject, offset, size);
}

void __iopro_subject(enum iopro_subject_role role, struct vfsmount *mnt, struct dentry *dentry)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_subject subject;

	if (IS_ERR(dentry) || !iopro_path_subject(&subject, mnt, dentry))
		return;
	if (role == IOPRO_SUBJECT_FILE) {
		task->subject_mount = subject.mount;
		task->subject_name = subject.name;
	}
	if (in_call())
		write_subject(role, &subject);
}

/* A missing name was told at its step. Any other failure is told where the walk stopped. */
void __iopro_walk_ended(const struct path *path, int error)
{
	if (error != -ECHILD && error != -ENOENT && path->dentry && path->mnt)
		__iopro_subject(IOPRO_SUBJECT_FILE, path->mnt, path->dentry);
}

iopro_frame_t __iopro_vfs_name(enum iopro_op op, struct dentry *dentry)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_subject subject;

	if ((op == IOPRO_OP_LOOKUP && !iopro_on(VFS)) || !iopro_path_subject(&subject, NULL, dentry))
		return 0;
	if (subject.name == task->subject_name)
		subject.mount = task->subject_mount;
	if (op == IOPRO_OP_CREATE || op == IOPRO_OP_MKDIR || op == IOPRO_OP_SYMLINK)
		task->creating_name = subject.name;
	return enter(op, &subject, IOPRO_NO_OFFSET, IOPRO_NO_SIZE);
}

void __iopro_instantiate(struct dentry *dentry, struct inode *inode)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_subject subject = { .name = dentry->d_iopro.id };

	if (!inode || !subject.name || subject.name != task->creating_name || !task->depth)
		return;
	task->creating_name = 0;
	if (subject.name == task->subject_name)
		subject.mount = task->subject_mount;
	/* Again, if the file system used it before it had its number. */
	subject.inode = __iopro_announce_inode(inode, dentry);
	write_subject(IOPRO_SUBJECT_CREATED, &subject);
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
	if (!atomic_read(&inode->i_dio_count))
		return 0;
	return wait_for_inode(IOPRO_WAIT_DIRECT_DRAIN, inode);
}
