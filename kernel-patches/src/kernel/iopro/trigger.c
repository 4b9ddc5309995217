// SPDX-License-Identifier: GPL-2.0
/* Each thread's stopwatch, and the call that fires the trigger. */
#include <linux/file.h>
#include <linux/pid_namespace.h>

#include "call.h"
#include "names.h"
#include "session.h"

DEFINE_STATIC_KEY_FALSE(iopro_trigger_key);

enum trigger_state { ARMED, FIRING, FIRED };

static enum trigger_state trigger_state;
static u64 trigger_ticks __read_mostly;
/* A new number for each stretch in which all the hooks here are alive, and 0 in between. */
static u32 setting __read_mostly;

/* Belongs to whoever has made the state FIRING. In @call, ages are still ticks. */
static struct {
	struct iopro_thread thread;
	u32 thread_flags;
	struct iopro_slow_call call;
} slow;

/* A thread may have moved to a CPU whose counter is a little behind. */
static u64 ticks_between(u64 start, u64 end)
{
	return max_t(s64, end - start, 0);
}

/* ---- The stopwatch ---- */

static bool is_running(const struct iopro_stopwatch *watch)
{
	return watch->depth && watch->setting && watch->setting == READ_ONCE(setting);
}

/* Returns whether frame @depth, which is about to open, is the outermost that counts. */
static bool start(u8 depth)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_stopwatch *watch = &task->stopwatch;

	if (watch->call_ticks != task->call_ticks) {
		watch->call_ticks = task->call_ticks;
		watch->total_before_call = watch->total;
		watch->longest_wait_start = 0;
		watch->longest_wait_end = 0;
		watch->mount_id = 0;
		watch->name_id = 0;
		watch->inode_id = 0;
		watch->offset = IOPRO_NO_OFFSET;
		watch->size = IOPRO_NO_SIZE;
		watch->depth = 0;
	}
	if (is_running(watch) && watch->depth < depth)
		return false;
	watch->setting = READ_ONCE(setting);
	watch->depth = depth;
	watch->since = iopro_cpu_read(ticks);
	watch->wait_depth = 0;
	watch->file = NULL;
	watch->dentry = NULL;
	return true;
}

static bool works_for_own_call(void)
{
	return current->iopro.call_state == IOPRO_CALL_WRITTEN && !current->iopro.async_id;
}

static void note_subject(const struct iopro_subject *subject)
{
	struct iopro_stopwatch *watch = &current->iopro.stopwatch;

	watch->mount_id = subject->mount;
	watch->name_id = subject->name;
	watch->inode_id = subject->inode;
	watch->epoch = READ_ONCE(iopro_epoch);
}

/* What the file system does after the VFS, such as evicting, does not say what the call was on. */
static void note_operation(u32 op, const struct iopro_enter *event, struct file *file)
{
	struct iopro_stopwatch *watch = &current->iopro.stopwatch;

	if (!works_for_own_call() || (watch->name_id && !event->subject.name))
		return;
	note_subject(&event->subject);
	watch->op = op;
	watch->offset = event->offset;
	watch->size = event->size;
	watch->file = file;
}

notrace void __iopro_time_operation(const struct iopro_enter *event, struct file *file)
{
	u32 head = ((const u32 *)event)[-1], type = head % IOPRO_TYPES;
	u32 op = (head >> IOPRO_TYPE_BITS) % BIT(IOPRO_ARG_BITS);

	if (type == IOPRO_EV_VFS && !IOPRO_OP_IS_STORAGE(op, event->subject.inode))
		return;
	if (!start(current->iopro.depth + 1))
		return;
	/* A file is freed in the middle of its close. */
	note_operation(type == IOPRO_EV_CACHE ? IOPRO_OP_FAULT : op, event,
		       op == IOPRO_OP_CLOSE ? NULL : file);
}

notrace void __iopro_time_io_call(u32 op)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_enter event = { iopro_file_subject(task->op_file), task->op_offset,
				     task->op_size };

	start(task->op_depth);
	note_operation(op, &event, task->op_file);
}

notrace void __iopro_time_wait(u32 wait)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_stopwatch *watch = &task->stopwatch;

	if (wait != IOPRO_WAIT_IDLE)
		start(task->depth + 1);
	if (!is_running(watch) || (watch->wait_depth && watch->wait_depth <= task->depth))
		return;
	watch->wait_depth = task->depth + 1;
	watch->wait = wait;
	watch->wait_since = iopro_cpu_read(ticks);
}

notrace void __iopro_time_work(u32 work)
{
	if (work != IOPRO_WORK_CALL)
		start(current->iopro.depth + 1);
}

void iopro_time_rest_of_call(const struct iopro_subject *subject)
{
	const struct iopro_enter event = { *subject, IOPRO_NO_OFFSET, IOPRO_NO_SIZE };
	struct iopro_task *task = &current->iopro;

	if (is_running(&task->stopwatch) && task->stopwatch.call_ticks == task->call_ticks)
		return;
	start(task->depth);
	note_operation(IOPRO_OP_OPEN, &event, NULL);
}

void iopro_time_path(struct vfsmount *mnt, struct dentry *dentry)
{
	struct iopro_task *task = &current->iopro;

	if (works_for_own_call() && task->stopwatch.depth == task->depth) {
		task->stopwatch.mnt = mnt;
		task->stopwatch.dentry = dentry;
	}
}

void iopro_time_created(const struct iopro_subject *subject)
{
	if (works_for_own_call())
		note_subject(subject);
}

static void end_wait(struct iopro_stopwatch *watch, u64 now)
{
	u64 ticks = ticks_between(watch->wait_since, now);

	watch->wait_depth = 0;
	if (watch->wait == IOPRO_WAIT_IDLE) {
		watch->since += ticks;
	} else if (ticks > watch->longest_wait_end - watch->longest_wait_start) {
		watch->longest_wait = watch->wait;
		watch->longest_wait_start = watch->wait_since;
		watch->longest_wait_end = now;
	}
}

/* The ring may be past the epoch in which the operation's file was announced. */
static void announce_subject_again(struct iopro_stopwatch *watch)
{
	struct iopro_subject subject = {};

	if (watch->file)
		subject = iopro_announce_file(watch->file);
	else if (watch->dentry && !iopro_path_subject(&subject, watch->mnt, watch->dentry))
		return;
	if (!subject.name && !subject.inode)
		return;
	subject.mount = subject.mount ?: watch->mount_id;
	note_subject(&subject);
}

static void stop(struct iopro_stopwatch *watch, u64 now)
{
	watch->depth = 0;
	watch->total += ticks_between(watch->since, now);
	if (!iopro_is_current(watch->epoch) && watch->call_ticks == current->iopro.call_ticks &&
	    current->iopro.call_state == IOPRO_CALL_WRITTEN)
		announce_subject_again(watch);
}

void iopro_time_leave(void)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_stopwatch *watch = &task->stopwatch;

	if (!is_running(watch))
		return;
	if (watch->wait_depth > task->depth)
		end_wait(watch, iopro_ticks());
	if (watch->depth > task->depth)
		stop(watch, iopro_ticks());
}

u64 iopro_storage_ticks(void)
{
	const struct iopro_stopwatch *watch = &current->iopro.stopwatch;

	return watch->total + (is_running(watch) ? ticks_between(watch->since, iopro_ticks()) : 0);
}

/* ---- Firing ---- */

static void write_slow_call(bool repeat)
{
	struct iopro_slow_call *event;
	struct iopro_writer w;

	iopro_write_thread(&slow.thread, slow.thread_flags);
	iopro_begin(&w);
	event = iopro_put(&w, SLOW_CALL, repeat);
	*event = slow.call;
	event->call.age = iopro_age(slow.call.call.age);
	event->end_age = iopro_age(slow.call.end_age);
	event->wait_start_age = iopro_age(slow.call.wait_start_age);
	event->wait_end_age = iopro_age(slow.call.wait_end_age);
	iopro_commit(&w);
}

static bool is_slow(u64 storage_ticks)
{
	return storage_ticks >= READ_ONCE(trigger_ticks) && READ_ONCE(trigger_state) == ARMED;
}

/* @task is NULL if the thread has ended. Needs RCU. */
static void fire(const struct iopro_slow_call *call, struct task_struct *task)
{
	unsigned long flags;

	if (task && task->tgid == READ_ONCE(iopro_reader_pid))
		return;
	local_irq_save(flags);
	iopro_note_writer();
	if (READ_ONCE(iopro_buffer.state) != IOPRO_STOPPED &&
	    cmpxchg(&trigger_state, ARMED, FIRING) == ARMED) {
		slow.call = *call;
		slow.thread = (struct iopro_thread){ .tid = call->tid, .pid = call->tid };
		slow.thread_flags = task ? iopro_describe_thread(&slow.thread, task) : 0;
		write_slow_call(false);
		/* Pairs with iopro_trigger_has_fired(). */
		smp_store_release(&trigger_state, FIRED);
		iopro_kick();
	}
	local_irq_restore(flags);
}

static noinline void fire_for_own_call(u64 storage_ticks, u64 now, long result)
{
	const struct iopro_task *task = &current->iopro;
	const struct iopro_stopwatch *watch = &task->stopwatch;
	const struct iopro_slow_call call = {
		.call = { task->call_ticks, task->call_type, IOPRO_NO_FD },
		.end_age = now,
		.storage_ticks = storage_ticks,
		.tid = current->pid,
		.result = iopro_result(result),
		.op = watch->op,
		.operation = { { watch->mount_id, watch->name_id, watch->inode_id },
			       watch->offset, watch->size },
		.wait = watch->longest_wait,
		.wait_start_age = watch->longest_wait_start,
		.wait_end_age = watch->longest_wait_end,
	};

	rcu_read_lock();
	fire(&call, current);
	rcu_read_unlock();
}

/* A read or write may leave its frame open for the return, when it has let go of its file. */
static noinline void stop_at_return(struct iopro_stopwatch *watch, u64 now)
{
	struct file *file = NULL;

	if (watch->file && !iopro_is_current(watch->epoch) && current->files)
		file = fget(current->iopro.call_argument);
	if (watch->file != file)
		watch->file = NULL;
	watch->dentry = NULL;
	stop(watch, now);
	if (file)
		fput(file);
}

void iopro_time_return(long result)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_stopwatch *watch = &task->stopwatch;
	u64 now, storage_ticks;

	if (watch->call_ticks != task->call_ticks)
		return;
	now = iopro_ticks();
	if (is_running(watch))
		stop_at_return(watch, now);
	storage_ticks = min(watch->total - watch->total_before_call,
			    ticks_between(task->call_ticks, now));
	if (is_slow(storage_ticks))
		fire_for_own_call(storage_ticks, now, result);
}

static noinline void fire_for_async_call(const struct iopro_async_state *state, u64 now,
					 long result, struct file *file)
{
	struct iopro_slow_call call = {
		.call = { state->start, state->type, state->fd, state->id },
		.end_age = now,
		.storage_ticks = state->storage_ticks,
		.tid = state->tid,
		.result = iopro_result(result),
		.op = IOPRO_OP_OPEN,
		.operation = { .offset = IOPRO_NO_OFFSET, .size = IOPRO_NO_SIZE },
	};

	if (file)
		call.operation.subject = iopro_announce_file(file);
	rcu_read_lock();
	fire(&call, find_task_by_pid_ns(state->tid, &init_pid_ns));
	rcu_read_unlock();
}

void iopro_time_async_end(struct iopro_async_state *state, long result, struct file *file)
{
	u64 now = iopro_ticks();

	if (state->since)
		state->storage_ticks += ticks_between(state->since, now);
	state->storage_ticks = min(state->storage_ticks, ticks_between(state->start, now));
	if (is_slow(state->storage_ticks))
		fire_for_async_call(state, now, result, file);
}

/* ---- For the session ---- */

/* A hook fires with interrupts off, so the last stop has waited it out. */
void iopro_trigger_arm(void)
{
	cmpxchg(&trigger_state, FIRED, ARMED);
}

void iopro_trigger_set(u64 ticks)
{
	static u32 settings;

	if (ticks) {
		WRITE_ONCE(trigger_ticks, ticks);
		static_branch_enable(&iopro_trigger_key);
		WRITE_ONCE(setting, setting ?: ++settings);
	} else {
		WRITE_ONCE(setting, 0);
		static_branch_disable(&iopro_trigger_key);
	}
}

bool iopro_trigger_has_fired(void)
{
	/* Pairs with fire(). */
	return smp_load_acquire(&trigger_state) == FIRED;
}

void iopro_repeat_slow_call(void)
{
	write_slow_call(true);
}
