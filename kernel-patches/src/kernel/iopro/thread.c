// SPDX-License-Identifier: GPL-2.0
/* What must be in the log before a thread's event: who it is, and the call that it is in. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/fs_struct.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "call.h"
#include "names.h"
#include "session.h"

#ifdef CONFIG_CGROUPS
/*
 * Fills @buffer from its end, and returns where the path begins. cgroup_path()
 * would wait for a global lock, which is not needed: this hierarchy has no
 * renames. A path that does not fit is left empty.
 */
static char *build_cgroup_path(struct cgroup *cgroup, char *buffer, char *end)
{
	char *path = end;

	for (; cgroup_parent(cgroup); cgroup = cgroup_parent(cgroup)) {
		const char *name = iopro_cgroup_name(cgroup);
		size_t length = strnlen(name, path - buffer);

		if (length == path - buffer)
			return end;
		path = memcpy(path - length, name, length);
		*--path = '/';
	}
	if (path == end)
		*--path = '/';
	return path;
}

/* Each CPU remembers the last cgroup that it announced, which saves most new threads an event. */
u64 iopro_announce_cgroup(struct cgroup *cgroup)
{
	static DEFINE_PER_CPU(struct { u64 id; u32 epoch; char path[PATH_MAX]; }, last_cgroup);
	typeof(last_cgroup) *last = this_cpu_ptr(&last_cgroup);
	struct iopro_cgroup event = { .id = cgroup_id(cgroup) };
	char *end = last->path + sizeof(last->path), *path;
	u32 epoch = READ_ONCE(iopro_epoch);

	if (cgroup->root != &cgrp_dfl_root)
		return 0;
	if (last->id != event.id || last->epoch != epoch) {
		last->id = event.id;
		last->epoch = epoch;
		path = build_cgroup_path(cgroup, last->path, end);
		iopro_emit_variable(IOPRO_EV_CGROUP, 0, &event, sizeof(event), path, end - path);
	}
	return event.id;
}

static struct cgroup *cgroup_of(struct task_struct *task)
{
	return task_dfl_cgroup(task);
}
#else
u64 iopro_announce_cgroup(struct cgroup *cgroup)
{
	return 0;
}

static struct cgroup *cgroup_of(struct task_struct *task)
{
	return NULL;
}
#endif

/*
 * The reader only needs to recognise the root directory, so it gets IDs but is
 * not announced. A change of root has the thread announced again, which
 * corrects a torn read here.
 */
static void describe_root(struct iopro_thread *event)
{
	struct fs_struct *fs = current->fs;
	struct vfsmount *mnt = fs ? READ_ONCE(fs->root.mnt) : NULL;
	struct dentry *dentry = fs ? READ_ONCE(fs->root.dentry) : NULL;

	if (mnt && dentry && READ_ONCE(real_mount(mnt)->mnt_ns) != MNT_NS_INTERNAL) {
		event->root_mount = iopro_stamp_id(&real_mount(mnt)->mnt_iopro);
		event->root_name = iopro_stamp_id(&dentry->d_iopro);
	}
}

u32 iopro_describe_thread(struct iopro_thread *event, struct task_struct *task)
{
	event->tid = task->pid;
	event->pid = task->tgid;
	event->uid = from_kuid_munged(&init_user_ns, __task_cred(task)->uid);
	if (pid_alive(task)) {
		event->parent_pid = rcu_dereference(task->real_parent)->tgid;
		event->namespace_pid = task_tgid_nr_ns(task, task_active_pid_ns(task));
		event->process_start_ns = task->group_leader->start_time;
	}
	event->cgroup = iopro_announce_cgroup(cgroup_of(task));
	if (task == current && in_task())
		describe_root(event);
	/* Whoever renames the thread has it announced again. */
	data_race(strscpy(event->comm, task->comm, sizeof(event->comm)));
	/* This flag does not change. */
	return (data_race(task->flags) & PF_KTHREAD ? IOPRO_THREAD_KERNEL : 0) |
	       (iopro_is_reader(task) ? IOPRO_THREAD_RECORDER : 0);
}

void iopro_write_thread(const struct iopro_thread *event, u32 flags)
{
	struct iopro_writer w;

	iopro_begin(&w);
	*iopro_put(&w, THREAD, flags) = *event;
	iopro_commit(&w);
}

static noinline void write_current_thread(void)
{
	struct iopro_thread event = {};
	u32 flags;

	rcu_read_lock();
	flags = iopro_describe_thread(&event, current);
	/* A program's main thread may do no I/O, and so never be announced. */
	if (!thread_group_leader(current) && pid_alive(current)) {
		struct iopro_thread program = event;

		/* A rename at this moment may tear the name, but not overrun it. */
		data_race(strscpy_pad(program.comm, current->group_leader->comm, TASK_COMM_LEN));
		iopro_write_thread(&program, flags | IOPRO_THREAD_PROGRAM);
	}
	rcu_read_unlock();
	iopro_write_thread(&event, flags);
}

/*
 * Announces the current thread if that is due. It gets a new cookie each time,
 * which makes every CPU write a new SWITCH for it. Needs interrupts off.
 */
static void announce_thread(void)
{
	struct iopro_stamp *stamp = &current->iopro.stamp;
	static atomic_t last_cookie;
	u32 epoch;

	/* Either a new epoch is seen here, or iopro_forget_threads() comes to this CPU. */
	iopro_note_writer();
	epoch = READ_ONCE(iopro_epoch);
	if (READ_ONCE(stamp->id) && stamp->epoch == epoch)
		return;
	stamp->epoch = epoch;
	/* A cookie is never 0 or NO_THREAD. A later change to the thread clears it again. */
	xchg(&stamp->id, ((u32)atomic_inc_return(&last_cookie) % S32_MAX) + 1);
	write_current_thread();
}

/* Writes a SWITCH, unless the last one in this CPU's chunk was for the current thread. */
void iopro_put_switch(struct iopro_writer *w)
{
	const struct iopro_task *task = &current->iopro;
	u32 cookie = READ_ONCE(task->stamp.id);

	if (!iopro_cpu_read(limit) || cookie == iopro_cpu_read(thread))
		return;
	iopro_put(w, SWITCH, min_t(u32, task->depth, BIT(IOPRO_ARG_BITS) - 1))->id = current->pid;
	iopro_cpu_write(thread, cookie ?: U32_MAX);
}

notrace u64 iopro_make_room_for_thread(void)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_writer w;

	if (!in_task())
		return iopro_make_room_for(0);
	announce_thread();
	iopro_reserved_slowly(&w, iopro_make_room_for(0));
	iopro_put_switch(&w);
	if (task->call_state == IOPRO_CALL_PENDING) {
		task->call_state = IOPRO_CALL_WRITTEN;
		iopro_put_call(&w, IOPRO_NO_FD);
	}
	if (task->pending_async)
		iopro_put_async_call(&w);
	task->cookie = READ_ONCE(task->stamp.id);
	iopro_publish(&w);
	return w.delta;
}

/* This leaves the pending call alone: writing a mark is not storage I/O. */
void iopro_mark(const char *text, u32 bytes)
{
	struct iopro_text event;

	local_irq_disable();
	announce_thread();
	iopro_emit_variable(IOPRO_EV_MARK, 0, &event, sizeof(event), text, bytes);
	local_irq_enable();
}

void __iopro_thread_changed(struct task_struct *task)
{
	/* Pairs with announce_thread(): the change is visible first. */
	xchg(&task->iopro.stamp.id, 0);
	WRITE_ONCE(task->iopro.cookie, 0);
}

void __iopro_process_changed(struct task_struct *task)
{
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread)
		__iopro_thread_changed(thread);
	rcu_read_unlock();
}

void __iopro_thread_exit(void)
{
	iopro_call_end(0);
	if (iopro_known_in_run(&current->iopro.stamp))
		iopro_emit(GONE, IOPRO_GONE_THREAD, .id = current->pid);
	__iopro_thread_changed(current);
}
