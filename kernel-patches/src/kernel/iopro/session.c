// SPDX-License-Identifier: GPL-2.0
/*
 * Runs, epochs and the ring. Writers only ever find the buffer full or not;
 * everything that takes a lock or an IPI is done here, in process context.
 */
#include <linux/capability.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/security.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "session.h"

/* A million direct reads. */
#define DEFAULT_BUFFER_MB	160
#define MIN_CHUNKS_PER_CPU	4
#define EPOCHS_PER_RING		8

DEFINE_MUTEX(iopro_mutex);
DECLARE_WAIT_QUEUE_HEAD(iopro_reader_wait);
DEFINE_STATIC_KEY_FALSE(iopro_trigger_key);

struct static_key_false iopro_layer_keys[IOPRO_LAYER_KEYS] = {
	[0 ... IOPRO_LAYER_KEYS - 1] = STATIC_KEY_FALSE_INIT,
};
EXPORT_SYMBOL_GPL(iopro_layer_keys);

struct iopro_session iopro_session = { .layers = BIT(IOPRO_LAYER_ANY) - 1 };
u32 iopro_epoch __read_mostly = IOPRO_EPOCH_STEP;
u32 iopro_run_epoch __read_mostly = IOPRO_EPOCH_STEP;

static s64 trigger_ticks __read_mostly;
static bool triggered;

/* Where the log can be cut and keep its names, oldest first. */
static struct cut {
	u64 sequence;
	u64 ns;
} cuts[2 * EPOCHS_PER_RING];
static unsigned int cut_count;

static void housekeep(struct work_struct *work);
static DECLARE_DELAYED_WORK(housekeeping, housekeep);

void iopro_housekeep_soon(void)
{
	mod_delayed_work(system_highpri_wq, &housekeeping, 0);
}

static void kicked(struct irq_work *work)
{
	iopro_housekeep_soon();
}

void iopro_kick(void)
{
	static DEFINE_IRQ_WORK(kick, kicked);

	irq_work_queue(&kick);
}

static void wake_reader(void)
{
	WRITE_ONCE(iopro_session.wakeups, iopro_session.wakeups + 1);
	wake_up_interruptible(&iopro_reader_wait);
}

int iopro_check_access(void)
{
	return capable(CAP_SYS_ADMIN) ? security_locked_down(LOCKDOWN_TRACEFS) : -EPERM;
}

/* ---- Epochs and the ring ---- */

static u32 epoch_chunks(void)
{
	return iopro_buffer.chunks / EPOCHS_PER_RING;
}

static u32 free_chunks(void)
{
	return iopro_buffer.chunks - iopro_used_chunks();
}

static bool has_room(void)
{
	return free_chunks() >= 2 * epoch_chunks();
}

static u64 last_cut(void)
{
	return cut_count ? cuts[cut_count - 1].sequence : iopro_buffer.tail;
}

static void release_chunks(u64 tail)
{
	unsigned int passed = 0;

	while (passed < cut_count && cuts[passed].sequence <= tail)
		passed++;
	cut_count -= passed;
	memmove(cuts, cuts + passed, cut_count * sizeof(*cuts));
	iopro_buffer_release(tail);
}

/*
 * Has everything announced again. @first was the head before the CPUs were last
 * sealed, so no announcement of the new epoch can be in an earlier chunk.
 */
static void begin_epoch(u64 first, bool new_run)
{
	u32 epoch = ALIGN(iopro_epoch + 1, new_run ? IOPRO_EPOCH_STEP : 1) ?: IOPRO_EPOCH_STEP;
	u64 ns = ktime_get_mono_fast_ns();

	if (first == iopro_buffer.tail && !iopro_session.start_ns)
		iopro_session.start_ns = ns;
	else if (first >= last_cut() + epoch_chunks() && cut_count < ARRAY_SIZE(cuts))
		cuts[cut_count++] = (struct cut){ first, ns };

	/* In this order, what is stamped with the new epoch was not dropped. */
	local_irq_disable();
	if (new_run) {
		/* Pairs with next_chunk(). */
		smp_store_release(&iopro_buffer.state, IOPRO_RUNNING);
		WRITE_ONCE(iopro_run_epoch, epoch);
	}
	/* See above. */
	smp_store_release(&iopro_epoch, epoch);
	local_irq_enable();
	iopro_forget_threads();
}

static void roll_epoch(void)
{
	u64 first = iopro_head();

	iopro_seal_all();
	begin_epoch(first, false);
}

/* Every chunk before a cut is sealed. With no cut left, so must all others be. */
static void overwrite_oldest_epoch(void)
{
	struct cut cut = cut_count ? cuts[0] : (struct cut){ .sequence = iopro_head() };
	u64 sequence;

	for (sequence = iopro_buffer.tail; sequence < cut.sequence; sequence++)
		iopro_session.overwritten += iopro_slot(sequence)->events;
	iopro_session.start_ns = cut.ns;
	release_chunks(cut.sequence);
}

/* A reader that has begun must not have chunks taken from under it. */
static bool may_overwrite(void)
{
	return iopro_session.ring && !iopro_session.being_read;
}

/* ---- Runs ---- */

static void update_trigger(void)
{
	WRITE_ONCE(trigger_ticks, mul_u64_u64_div_u64(iopro_session.trigger_us,
						      iopro_buffer.run.ticks_per_second,
						      USEC_PER_SEC));
}

static void set_key(struct static_key_false *key, bool on)
{
	if (on)
		static_branch_enable(key);
	else
		static_branch_disable(key);
}

static bool clock_has_changed(void)
{
	return iopro_counter_is_trusted() == static_key_enabled(&iopro_ns_clock);
}

/* Turns @chunk, a header of the run that has ended, into one of the next. */
static void describe_next_run(struct iopro_chunk *chunk)
{
	const struct iopro_buffer *buffer = &iopro_buffer;
	u64 lost = iopro_events_dropped();

	/* A run that left no trace is part of the gap before it. */
	if (chunk->run <= 1 || iopro_session.run_was_seen ||
	    iopro_session.run_first_chunk != iopro_head()) {
		chunk->run++;
		chunk->gap_reason = buffer->run_end.reason;
		chunk->gap_ticks = buffer->run_end.ticks;
		chunk->gap_ns = buffer->run_end.ns;
	} else if (lost != chunk->lost) {
		chunk->gap_reason = buffer->run_end.reason;
	}
	chunk->lost = lost;
}

static void begin_run(void)
{
	struct iopro_chunk *run = &iopro_buffer.run;
	bool counter = iopro_counter_is_trusted();

	iopro_seal_all();
	while (may_overwrite() && !has_room())
		overwrite_oldest_epoch();
	set_key(&iopro_ns_clock, !counter);
	describe_next_run(run);
	run->flags = counter ? 0 : IOPRO_CHUNK_NS_CLOCK;
	run->ticks_per_second = counter ? iopro_counter_rate() : NSEC_PER_SEC;
	update_trigger();
	iopro_session.run_was_seen = false;
	iopro_session.run_first_chunk = iopro_head();
	begin_epoch(iopro_head(), true);
}

static void resume_if_possible(void)
{
	if (READ_ONCE(iopro_buffer.state) != IOPRO_DROPPING || iopro_session.suspended)
		return;
	if (has_room() || may_overwrite() ||
	    (iopro_buffer.run_end.reason == IOPRO_GAP_CLOCK && free_chunks()))
		begin_run();
}

static void housekeep(struct work_struct *work)
{
	struct iopro_session *session = &iopro_session;
	u64 kick_at;

	mutex_lock(&iopro_mutex);
	if (READ_ONCE(triggered))
		iopro_stop(IOPRO_GAP_TRIGGERED);
	if (!session->enabled)
		goto unlock;

	if (clock_has_changed())
		iopro_end_run(IOPRO_GAP_CLOCK, IOPRO_DROPPING);
	resume_if_possible();
	kick_at = iopro_head() + epoch_chunks();
	if (may_overwrite() && READ_ONCE(iopro_buffer.state) == IOPRO_RUNNING) {
		if (iopro_head() >= last_cut() + epoch_chunks())
			roll_epoch();
		while (cut_count && !has_room())
			overwrite_oldest_epoch();
		kick_at = last_cut() + epoch_chunks();
	}
	WRITE_ONCE(iopro_buffer.kick_at, kick_at);
	wake_reader();
	queue_delayed_work(system_highpri_wq, &housekeeping,
			   session->being_read ? IOPRO_STREAM_JIFFIES : HZ);
unlock:
	mutex_unlock(&iopro_mutex);
}

/* ---- The log as a whole ---- */

static void discard_log(void)
{
	struct iopro_session *session = &iopro_session;

	iopro_buffer_empty();
	cut_count = 0;
	memset(&iopro_buffer.run_end, 0, sizeof(iopro_buffer.run_end));
	iopro_buffer.run = (struct iopro_chunk){
		.magic = IOPRO_CHUNK_MAGIC,
		.bytes = sizeof(struct iopro_chunk),
		.flags = IOPRO_CHUNK_NS_CLOCK,
		.ticks_per_second = NSEC_PER_SEC,
	};
	session->read_to_end = false;
	session->start_ns = 0;
	session->overwritten = 0;
	session->end = iopro_buffer.run;
	session->end.flags |= IOPRO_CHUNK_END;
	session->end.sequence = 1;
	session->end.run = 1;
}

static void set_layer_keys(u32 layers)
{
	int layer;

	for (layer = 0; layer < IOPRO_LAYER_KEYS; layer++)
		set_key(&iopro_layer_keys[layer], layers & BIT(layer));
}

int iopro_start(void)
{
	struct iopro_session *session = &iopro_session;
	int error = iopro_check_access();

	if (error || session->enabled)
		return error;
	if (!iopro_buffer.memory)
		error = iopro_buffer_resize(session->buffer_mb * IOPRO_CHUNKS_PER_MB);
	if (error)
		return error;
	if (session->read_to_end && !session->being_read)
		discard_log();
	session->read_to_end = false;
	session->enabled = true;
	WRITE_ONCE(triggered, false);
	WRITE_ONCE(iopro_buffer.kick_at, 0);
	/* Hooks come alive one by one. The run begins when they all have. */
	set_layer_keys(session->layers | BIT(IOPRO_LAYER_ANY));
	begin_run();
	iopro_housekeep_soon();
	return 0;
}

void iopro_stop(enum iopro_gap_reason reason)
{
	struct iopro_chunk *end = &iopro_session.end;

	if (!iopro_session.enabled)
		return;
	if (!iopro_end_run(reason, IOPRO_STOPPED))
		WRITE_ONCE(iopro_buffer.state, IOPRO_STOPPED);
	iopro_seal_all();
	iopro_stamp_chunk(end);
	describe_next_run(end);
	end->flags |= IOPRO_CHUNK_END;
	end->sequence = iopro_head();
	set_layer_keys(0);
	iopro_session.enabled = false;
	wake_reader();
}

int iopro_clear(void)
{
	bool enabled = iopro_session.enabled;

	if (iopro_session.being_read)
		return -EBUSY;
	iopro_stop(IOPRO_GAP_STOPPED);
	discard_log();
	if (enabled)
		return iopro_start();
	iopro_buffer_free();
	return 0;
}

/* The reader has taken the chunks before @sequence while recording goes on. */
void iopro_consume(u64 sequence)
{
	u64 taken;

	for (taken = iopro_buffer.tail; taken < sequence; taken++)
		iopro_session.start_ns = max(iopro_session.start_ns, iopro_slot(taken)->sealed_ns);
	release_chunks(sequence);
	resume_if_possible();
}

void iopro_reader_left(bool consumed, bool ended)
{
	iopro_session.being_read = false;
	if (ended) {
		iopro_session.read_to_end = true;
		if (consumed)
			release_chunks(iopro_head());
	} else if (consumed && READ_ONCE(iopro_buffer.state) == IOPRO_RUNNING) {
		/* The names went with that reader. */
		roll_epoch();
	}
	iopro_housekeep_soon();
}

/* ---- Settings ---- */

static u32 min_buffer_mb(void)
{
	return DIV_ROUND_UP(num_online_cpus() * MIN_CHUNKS_PER_CPU, IOPRO_CHUNKS_PER_MB);
}

static unsigned long memory_mb(void)
{
	return totalram_pages() >> (20 - PAGE_SHIFT);
}

/* Memory is allocated at the next start, unless there is a log to move into it. */
int iopro_set_buffer_mb(u32 megabytes)
{
	struct iopro_session *session = &iopro_session;
	int error = 0;

	if (megabytes < min_buffer_mb())
		return -EINVAL;
	if (megabytes > memory_mb() / 2)
		return -ENOMEM;
	if (megabytes == session->buffer_mb)
		return 0;
	if (session->enabled)
		return -EBUSY;
	if (session->read_to_end && !session->being_read &&
	    iopro_used_chunks() > megabytes * IOPRO_CHUNKS_PER_MB)
		discard_log();
	if (iopro_used_chunks())
		error = iopro_buffer_resize(megabytes * IOPRO_CHUNKS_PER_MB);
	else
		iopro_buffer_free();
	if (!error)
		session->buffer_mb = megabytes;
	return error;
}

void iopro_set_trigger(u64 microseconds)
{
	iopro_session.trigger_us = microseconds;
	if (microseconds)
		update_trigger();
	set_key(&iopro_trigger_key, microseconds);
}

void __iopro_check_trigger(s64 call_ticks)
{
	if (call_ticks < READ_ONCE(trigger_ticks) ||
	    READ_ONCE(iopro_buffer.state) == IOPRO_STOPPED ||
	    (in_task() && current->tgid == READ_ONCE(iopro_reader_pid)))
		return;
	WRITE_ONCE(triggered, true);
	iopro_kick();
}

/* The counter may stop or restart while the machine sleeps. */
static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&iopro_mutex);
	iopro_session.suspended = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
				  event == PM_RESTORE_PREPARE;
	if (iopro_session.suspended) {
		iopro_end_run(IOPRO_GAP_CLOCK, IOPRO_DROPPING);
		iopro_seal_all();
	}
	resume_if_possible();
	mutex_unlock(&iopro_mutex);
	return NOTIFY_OK;
}

static int __init iopro_session_init(void)
{
	static struct notifier_block power = { .notifier_call = power_changed };

	iopro_session.buffer_mb = max_t(unsigned long, min_buffer_mb(),
					min_t(unsigned long, DEFAULT_BUFFER_MB, memory_mb() / 8));
	discard_log();
	return register_pm_notifier(&power);
}
subsys_initcall(iopro_session_init);
