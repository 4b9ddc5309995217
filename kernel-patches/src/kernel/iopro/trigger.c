// SPDX-License-Identifier: GPL-2.0
/* Times each thread on storage, and fires the trigger when a call has been there too long. */
#include <linux/file.h>
#include <linux/pid_namespace.h>

#include "call.h"
#include "names.h"
#include "session.h"

DEFINE_STATIC_KEY_FALSE(iopro_trigger_key);

enum trigger_state { ARMED, FIRING, FIRED };

static enum trigger_state trigger_state;
static u64 trigger_ticks __read_mostly;
/*
 * Gets a new value each time a trigger is set, and is 0 while none is. A timer
 * that was started in another generation has missed hooks, and is ignored.
 */
static u32 generation __read_mostly;

/*
 * Written only by the thread that set the state to FIRING. The ages in @call
 * hold absolute ticks.
 */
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

/* ---- The timer ---- */

static bool is_running(const struct iopro_storage_timer *timer)
{
	return timer->depth && timer->generation && timer->generation == READ_ONCE(generation);
}

/*
 * Starts the timer for frame @depth, which is about to open. Returns false if
 * an enclosing frame is already being timed.
 */
static bool start(u8 depth)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_storage_timer *timer = &task->timer;

	if (timer->call_ticks != task->call_ticks) {
		timer->call_ticks = task->call_ticks;
		timer->total_before_call = timer->total;
		timer->longest_wait_start = 0;
		timer->longest_wait_end = 0;
		timer->mount_id = 0;
		timer->name_id = 0;
		timer->inode_id = 0;
		timer->offset = IOPRO_NO_OFFSET;
		timer->size = IOPRO_NO_SIZE;
		timer->depth = 0;
	}
	if (is_running(timer) && timer->depth < depth)
		return false;
	timer->generation = READ_ONCE(generation);
	timer->depth = depth;
	timer->since = iopro_cpu_read(ticks);
	timer->wait_depth = 0;
	timer->file = NULL;
	timer->dentry = NULL;
	return true;
}

static bool works_for_own_call(void)
{
	return current->iopro.call_state == IOPRO_CALL_WRITTEN && !current->iopro.async_id;
}

static void note_subject(const struct iopro_subject *subject)
{
	struct iopro_storage_timer *timer = &current->iopro.timer;

	timer->mount_id = subject->mount;
	timer->name_id = subject->name;
	timer->inode_id = subject->inode;
	timer->epoch = READ_ONCE(iopro_epoch);
}

/*
 * Notes what the call acts on. A later operation with no name, such as an
 * eviction, does not replace one that had a name.
 */
static void note_operation(u32 op, const struct iopro_enter *event, struct file *file)
{
	struct iopro_storage_timer *timer = &current->iopro.timer;

	if (!works_for_own_call() || (timer->name_id && !event->subject.name))
		return;
	note_subject(&event->subject);
	timer->op = op;
	timer->offset = event->offset;
	timer->size = event->size;
	timer->file = file;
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
	struct iopro_storage_timer *timer = &task->timer;

	if (wait != IOPRO_WAIT_IDLE)
		start(task->depth + 1);
	if (!is_running(timer) || (timer->wait_depth && timer->wait_depth <= task->depth))
		return;
	timer->wait_depth = task->depth + 1;
	timer->wait = wait;
	timer->wait_since = iopro_cpu_read(ticks);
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

	if (is_running(&task->timer) && task->timer.call_ticks == task->call_ticks)
		return;
	start(task->depth);
	note_operation(IOPRO_OP_OPEN, &event, NULL);
}

void iopro_time_path(struct vfsmount *mnt, struct dentry *dentry)
{
	struct iopro_task *task = &current->iopro;

	if (works_for_own_call() && task->timer.depth == task->depth) {
		task->timer.mnt = mnt;
		task->timer.dentry = dentry;
	}
}

void iopro_time_created(const struct iopro_subject *subject)
{
	if (works_for_own_call())
		note_subject(subject);
}

static void end_wait(struct iopro_storage_timer *timer, u64 now)
{
	u64 ticks = ticks_between(timer->wait_since, now);

	timer->wait_depth = 0;
	if (timer->wait == IOPRO_WAIT_IDLE) {
		timer->since += ticks;
	} else if (ticks > timer->longest_wait_end - timer->longest_wait_start) {
		timer->longest_wait = timer->wait;
		timer->longest_wait_start = timer->wait_since;
		timer->longest_wait_end = now;
	}
}

/* The ring may have overwritten the announcement of the operation's file. */
static void announce_subject_again(struct iopro_storage_timer *timer)
{
	struct iopro_subject subject = {};

	if (timer->file)
		subject = iopro_announce_file(timer->file);
	else if (timer->dentry && !iopro_path_subject(&subject, timer->mnt, timer->dentry))
		return;
	if (!subject.name && !subject.inode)
		return;
	subject.mount = subject.mount ?: timer->mount_id;
	note_subject(&subject);
}

static void stop(struct iopro_storage_timer *timer, u64 now)
{
	timer->depth = 0;
	timer->total += ticks_between(timer->since, now);
	if (!iopro_is_current(timer->epoch) && timer->call_ticks == current->iopro.call_ticks &&
	    current->iopro.call_state == IOPRO_CALL_WRITTEN)
		announce_subject_again(timer);
}

void iopro_time_leave(void)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_storage_timer *timer = &task->timer;

	if (!is_running(timer))
		return;
	if (timer->wait_depth > task->depth)
		end_wait(timer, iopro_ticks());
	if (timer->depth > task->depth)
		stop(timer, iopro_ticks());
}

u64 iopro_storage_ticks(void)
{
	const struct iopro_storage_timer *timer = &current->iopro.timer;

	return timer->total + (is_running(timer) ? ticks_between(timer->since, iopro_ticks()) : 0);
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

	if ((task && iopro_is_reader(task)) || !iopro_call_may_fire(call, task))
		return;
	local_irq_save(flags);
	iopro_note_writer();
	if (READ_ONCE(iopro_buffer.state) != IOPRO_STOPPED && READ_ONCE(generation) &&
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
	const struct iopro_storage_timer *timer = &task->timer;
	const struct iopro_slow_call call = {
		.call = { task->call_ticks, task->call_type, IOPRO_NO_FD },
		.end_age = now,
		.storage_ticks = storage_ticks,
		.tid = current->pid,
		.result = iopro_result(result),
		.op = timer->op,
		.operation = { { timer->mount_id, timer->name_id, timer->inode_id },
			       timer->offset, timer->size },
		.wait = timer->longest_wait,
		.wait_start_age = timer->longest_wait_start,
		.wait_end_age = timer->longest_wait_end,
	};

	rcu_read_lock();
	fire(&call, current);
	rcu_read_unlock();
}

/*
 * A read or write may leave its frame open until the call returns. By then it
 * has dropped its reference to the file, so the file is looked up again.
 */
static noinline void stop_at_return(struct iopro_storage_timer *timer, u64 now)
{
	struct file *file = NULL;

	if (timer->file && !iopro_is_current(timer->epoch) && current->files)
		file = fget(current->iopro.call_argument);
	if (timer->file != file)
		timer->file = NULL;
	timer->dentry = NULL;
	stop(timer, now);
	if (file)
		fput(file);
}

void iopro_time_return(long result)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_storage_timer *timer = &task->timer;
	u64 now, storage_ticks;

	if (timer->call_ticks != task->call_ticks)
		return;
	now = iopro_ticks();
	if (is_running(timer))
		stop_at_return(timer, now);
	storage_ticks = min(timer->total - timer->total_before_call,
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

/* The state cannot be FIRING: that lasts only with interrupts off, and the CPUs were sealed. */
void iopro_trigger_arm(void)
{
	cmpxchg(&trigger_state, FIRED, ARMED);
}

void iopro_trigger_set(u64 ticks)
{
	static u32 generations;

	if (ticks) {
		WRITE_ONCE(trigger_ticks, ticks);
		static_branch_enable(&iopro_trigger_key);
		WRITE_ONCE(generation, generation ?: ++generations);
	} else {
		WRITE_ONCE(generation, 0);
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
