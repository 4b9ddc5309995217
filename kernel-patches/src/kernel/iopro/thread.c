// SPDX-License-Identifier: GPL-2.0
/* What must be in the log before a thread's event: who it is, and the call that it is in. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/fs_struct.h>
#include <linux/sched/signal.h>

#include "call.h"
#include "names.h"
#include "session.h"

pid_t iopro_reader_pid;

#ifdef CONFIG_CGROUPS
/* Interrupts are off. Remembering the last one spares most new threads an event. */
static u64 announce_cgroup(u32 epoch)
{
	static DEFINE_PER_CPU(struct { u64 id; u32 epoch; char path[1024]; }, last_cgroup);
	typeof(last_cgroup) *last = this_cpu_ptr(&last_cgroup);
	struct cgroup *cgroup = task_dfl_cgroup(current);
	struct iopro_cgroup event = { .id = cgroup_id(cgroup) };

	if (last->id != event.id || last->epoch != epoch) {
		last->id = event.id;
		last->epoch = epoch;
		last->path[0] = '\0';
		cgroup_path(cgroup, last->path, sizeof(last->path));
		iopro_emit_variable(IOPRO_EV_CGROUP, 0, &event, sizeof(event), last->path,
				    strnlen(last->path, sizeof(last->path)));
	}
	return event.id;
}
#else
static u64 announce_cgroup(u32 epoch)
{
	return 0;
}
#endif

/* Whoever changes the root has the thread announced again, so a torn pair does not last. */
static void announce_root(struct iopro_thread *event)
{
	struct fs_struct *fs = current->fs;
	struct vfsmount *mnt = fs ? READ_ONCE(fs->root.mnt) : NULL;
	struct dentry *dentry = fs ? READ_ONCE(fs->root.dentry) : NULL;

	if (mnt && dentry) {
		event->root_mount = iopro_mount_id(mnt);
		event->root_name = iopro_name_id(dentry);
	}
}

static noinline void write_thread(u32 epoch)
{
	struct iopro_thread event = {
		.tid = current->pid,
		.pid = current->tgid,
		.uid = from_kuid_munged(&init_user_ns, current_real_cred()->uid),
	};
	struct iopro_writer w;
	u32 flags = 0;

	rcu_read_lock();
	if (pid_alive(current)) {
		event.parent_pid = rcu_dereference(current->real_parent)->tgid;
		event.namespace_pid = task_tgid_vnr(current);
		event.process_start_ns = current->group_leader->start_time;
	}
	event.cgroup = announce_cgroup(epoch);
	announce_root(&event);
	rcu_read_unlock();
	strscpy(event.comm, current->comm, sizeof(event.comm));
	if (current->flags & PF_KTHREAD)
		flags |= IOPRO_THREAD_KERNEL;
	if (current->tgid == READ_ONCE(iopro_reader_pid))
		flags |= IOPRO_THREAD_RECORDER;

	iopro_begin(&w);
	*iopro_put(&w, THREAD, flags) = event;
	iopro_commit(&w);
}

/* Interrupts are off. A new token each time makes every CPU write a new SWITCH. */
static void announce_thread(void)
{
	struct iopro_stamp *stamp = &current->iopro.stamp;
	u32 epoch = READ_ONCE(iopro_epoch);
	static atomic_t last_token;

	if (READ_ONCE(stamp->id) && stamp->epoch == epoch)
		return;
	stamp->epoch = epoch;
	/* Neither 0 nor all ones. A change that comes after this clears it again. */
	xchg(&stamp->id, ((u32)atomic_inc_return(&last_token) % S32_MAX) + 1);
	write_thread(epoch);
}

void iopro_put_switch(struct iopro_writer *w)
{
	const struct iopro_task *task = &current->iopro;
	u32 token = READ_ONCE(task->stamp.id);

	if (!iopro_cpu_read(limit) || token == iopro_cpu_read(thread))
		return;
	iopro_put(w, SWITCH, min_t(u32, task->depth, BIT(IOPRO_ARG_BITS) - 1))->id = current->pid;
	iopro_cpu_write(thread, token ?: U32_MAX);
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
	task->token = READ_ONCE(task->stamp.id);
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
	WRITE_ONCE(task->iopro.token, 0);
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
