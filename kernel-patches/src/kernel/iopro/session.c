// SPDX-License-Identifier: GPL-2.0
/*
 * Starts and stops runs and epochs, and overwrites the ring. Hooks only find
 * out whether the buffer has room. Everything that needs a lock or an IPI is
 * done here, in process context.
 */
#include <linux/capability.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/security.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "session.h"
#include "stamp.h"

/* Enough for a million direct reads. */
#define DEFAULT_BUFFER_MB	160
#define MIN_CHUNKS_PER_CPU	4
#define EPOCHS_PER_RING		8
/* Each CPU claims a chunk when an epoch begins, and that alone must not end the epoch. */
#define MIN_RING_CHUNKS_PER_CPU	(2 * EPOCHS_PER_RING)

DEFINE_MUTEX(iopro_mutex);
DECLARE_WAIT_QUEUE_HEAD(iopro_reader_wait);

struct static_key_false iopro_layer_keys[IOPRO_LAYER_KEYS] = {
	[0 ... IOPRO_LAYER_KEYS - 1] = STATIC_KEY_FALSE_INIT,
};
EXPORT_SYMBOL_GPL(iopro_layer_keys);

struct iopro_session iopro_session = { .layers = BIT(IOPRO_LAYERS) - 1 };
u32 iopro_epoch __read_mostly = IOPRO_EPOCH_STEP;
u32 iopro_run_epoch __read_mostly = IOPRO_EPOCH_STEP;

static u32 default_buffer_mb;

/* The starts of epochs, oldest first. The log can be cut at any of them and lose no names. */
static struct boundary {
	u64 sequence;
	u64 ns;
} boundaries[2 * EPOCHS_PER_RING];
static unsigned int boundary_count;

static void housekeep(struct work_struct *work);
/*
 * Urgent housekeeping runs on the CPU that asked. The regular kind is unbound,
 * to keep off isolated CPUs.
 */
static DECLARE_WORK(housekeeping, housekeep);
static DECLARE_DELAYED_WORK(regular_housekeeping, housekeep);
static struct workqueue_struct *unbound_workqueue;

void iopro_housekeep_soon(void)
{
	queue_work(system_highpri_wq, &housekeeping);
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

static u64 last_boundary(void)
{
	return boundary_count ? boundaries[boundary_count - 1].sequence : iopro_buffer.tail;
}

static void release_chunks(u64 tail)
{
	unsigned int passed = 0;

	while (passed < boundary_count && boundaries[passed].sequence <= tail)
		passed++;
	boundary_count -= passed;
	memmove(boundaries, boundaries + passed, boundary_count * sizeof(*boundaries));
	iopro_buffer_release(tail);
}

/*
 * Makes every object due for announcing again. @first is the buffer's head from
 * before the CPUs were last sealed, so no announcement of the new epoch can be
 * in an earlier chunk.
 */
static void begin_epoch(u64 first, bool new_run)
{
	u32 run_epoch = ALIGN(iopro_epoch + 1, IOPRO_EPOCH_STEP) ?: IOPRO_EPOCH_STEP;
	u32 epoch = new_run ? run_epoch + 1 : max(iopro_epoch + 1, IOPRO_EPOCH_STEP + 1U);
	u64 ns = ktime_get_mono_fast_ns();

	if (first == iopro_buffer.tail && !iopro_session.start_ns)
		iopro_session.start_ns = ns;
	else if (first >= last_boundary() + epoch_chunks() &&
		 boundary_count < ARRAY_SIZE(boundaries))
		boundaries[boundary_count++] = (struct boundary){ first, ns };

	/* The state changes before the epoch, so no announcement of the new epoch is dropped. */
	local_irq_disable();
	if (new_run) {
		iopro_renew_ids();
		/* Pairs with next_chunk(). */
		smp_store_release(&iopro_buffer.state, IOPRO_RUNNING);
		WRITE_ONCE(iopro_run_epoch, run_epoch);
	}
	/* Pairs with iopro_epoch_is_in_run(). */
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

static void overwrite_up_to(struct boundary boundary)
{
	u64 sequence;

	for (sequence = iopro_buffer.tail; sequence < boundary.sequence; sequence++)
		iopro_session.overwritten += iopro_slot(sequence)->events;
	iopro_session.start_ns = boundary.ns;
	release_chunks(boundary.sequence);
}

/*
 * All chunks before a boundary are sealed. If there is no boundary, the caller
 * must have sealed all.
 */
static void overwrite_oldest_epoch(void)
{
	overwrite_up_to(boundary_count ? boundaries[0] :
					 (struct boundary){ .sequence = iopro_head() });
}

/* The time from which the chunks from @sequence on hold every event. */
static u64 complete_since(u64 sequence)
{
	u64 ns = iopro_session.start_ns, earlier;

	for (earlier = iopro_buffer.tail; earlier < sequence; earlier++)
		ns = max(ns, iopro_slot(earlier)->sealed_ns);
	return ns;
}

/* Nothing is overwritten once a reader has begun to read. */
static bool may_overwrite(void)
{
	return iopro_session.ring && !iopro_session.being_read;
}

/* ---- Runs ---- */

static void update_trigger(void)
{
	u64 microseconds = iopro_session.trigger_us;

	iopro_trigger_set(microseconds ? mul_u64_u64_div_u64(microseconds,
							     iopro_buffer.run.ticks_per_second,
							     USEC_PER_SEC) ?: 1 : 0);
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

	/* A run that wrote no chunk and no watermark is merged into the gap before it. */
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
	    (READ_ONCE(iopro_buffer.run_end.reason) != IOPRO_GAP_FULL && free_chunks()))
		begin_run();
}

/*
 * The first SLOW_CALL may have been dropped, so it is repeated at the start of
 * a new, last chunk.
 */
static void stop_after_slow_call(void)
{
	iopro_seal_all();
	resume_if_possible();
	iopro_repeat_slow_call();
	iopro_stop(IOPRO_GAP_TRIGGERED);
}

static void housekeep(struct work_struct *work)
{
	struct iopro_session *session = &iopro_session;
	u64 kick_at;

	mutex_lock(&iopro_mutex);
	if (session->enabled && iopro_trigger_has_fired())
		stop_after_slow_call();
	if (!session->enabled)
		goto unlock;

	if (clock_has_changed())
		iopro_end_run(IOPRO_GAP_CLOCK, IOPRO_DROPPING);
	resume_if_possible();
	kick_at = iopro_head() + epoch_chunks();
	if (may_overwrite() && READ_ONCE(iopro_buffer.state) == IOPRO_RUNNING) {
		if (iopro_head() >= last_boundary() + epoch_chunks())
			roll_epoch();
		while (boundary_count && !has_room())
			overwrite_oldest_epoch();
		kick_at = last_boundary() + epoch_chunks();
	}
	WRITE_ONCE(iopro_buffer.kick_at, kick_at);
	wake_reader();
	mod_delayed_work(unbound_workqueue, &regular_housekeeping,
			 session->being_read ? IOPRO_STREAM_JIFFIES : HZ);
unlock:
	mutex_unlock(&iopro_mutex);
}

/* ---- The log as a whole ---- */

static void discard_log(void)
{
	struct iopro_session *session = &iopro_session;

	iopro_buffer_empty();
	boundary_count = 0;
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
	session->layers_off = 0;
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

static u32 megabytes_for(unsigned int chunks_per_cpu)
{
	return DIV_ROUND_UP(num_present_cpus() * chunks_per_cpu, IOPRO_CHUNKS_PER_MB);
}

/*
 * A size that the user chose is given or refused. The default size shrinks to
 * at most half of the available memory.
 */
static int allocate_buffer(void)
{
	struct iopro_session *session = &iopro_session;
	u32 least = megabytes_for(session->ring ? MIN_RING_CHUNKS_PER_CPU : MIN_CHUNKS_PER_CPU);
	bool may_shrink = session->buffer_mb == default_buffer_mb;
	u32 megabytes = session->buffer_mb;
	int error;

	if (iopro_buffer.chunks >= least * IOPRO_CHUNKS_PER_MB)
		return 0;
	if (may_shrink)
		megabytes = min_t(long, megabytes, (si_mem_available() >> (20 - PAGE_SHIFT)) / 2);
	for (;; megabytes /= 2) {
		error = iopro_buffer_resize(max(megabytes, least) * IOPRO_CHUNKS_PER_MB);
		if (!error || !may_shrink || megabytes <= least)
			return error;
	}
}

int iopro_start(void)
{
	struct iopro_session *session = &iopro_session;
	int error = iopro_check_access();

	if (error || session->enabled)
		return error;
	error = allocate_buffer();
	if (error)
		return error;
	if (session->read_to_end && !session->being_read)
		discard_log();
	session->read_to_end = false;
	session->enabled = true;
	session->layers_off |= ~session->layers & (BIT(IOPRO_LAYERS) - 1);
	iopro_trigger_arm();
	WRITE_ONCE(iopro_buffer.kick_at, 0);
	/* The keys are switched on one by one, so the run begins only after all of them. */
	set_layer_keys(session->layers | BIT(IOPRO_LAYER_ANY));
	begin_run();
	/* Write one event, so that the log shows the earlier stop even if this run has no I/O. */
	if (iopro_buffer.run.run > 1)
		iopro_emit(TIME, 0, .value = iopro_cpu_read(ticks));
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
	pid_t reader = READ_ONCE(iopro_reader_pid);
	bool enabled = iopro_session.enabled;

	/*
	 * iopro record opens the log long before it reads, so having it open is
	 * enough to refuse.
	 */
	if (iopro_session.being_read || (reader && reader != current->tgid))
		return -EBUSY;
	iopro_stop(IOPRO_GAP_STOPPED);
	discard_log();
	if (enabled)
		return iopro_start();
	iopro_buffer_free();
	return 0;
}

/* Drops the oldest epoch of a stopped log, or else the older half of the last one. */
int iopro_trim(void)
{
	u64 middle = iopro_buffer.tail + iopro_used_chunks() / 2;

	if (iopro_session.enabled || iopro_session.being_read)
		return -EBUSY;
	if (iopro_used_chunks() < 2)
		return -ENODATA;
	if (boundary_count && boundaries[0].sequence < iopro_head())
		overwrite_oldest_epoch();
	else
		overwrite_up_to((struct boundary){ middle, complete_since(middle) });
	return 0;
}

/* The reader has taken the chunks before @sequence while recording goes on. */
void iopro_consume(u64 sequence)
{
	iopro_session.start_ns = complete_since(sequence);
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
		/* That reader took the announcements with it, so the next one needs them again. */
		roll_epoch();
	}
	iopro_housekeep_soon();
}

/* ---- Settings ---- */

static unsigned long memory_mb(void)
{
	return totalram_pages() >> (20 - PAGE_SHIFT);
}

u32 iopro_buffer_mb(void)
{
	return iopro_buffer.chunks / IOPRO_CHUNKS_PER_MB ?: iopro_session.buffer_mb;
}

/* Memory is allocated at the next start, unless there is a log to move into it. */
int iopro_set_buffer_mb(u32 megabytes)
{
	struct iopro_session *session = &iopro_session;
	int error = 0;

	if (megabytes < megabytes_for(MIN_CHUNKS_PER_CPU))
		return -EINVAL;
	if (megabytes > memory_mb() / 2)
		return -ENOMEM;
	if (megabytes == session->buffer_mb && megabytes == iopro_buffer_mb())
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
	update_trigger();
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

	unbound_workqueue = alloc_workqueue("iopro", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!unbound_workqueue)
		return -ENOMEM;
	default_buffer_mb = max_t(unsigned long, megabytes_for(MIN_CHUNKS_PER_CPU),
				  min_t(unsigned long, DEFAULT_BUFFER_MB, memory_mb() / 8));
	iopro_session.buffer_mb = default_buffer_mb;
	discard_log();
	return register_pm_notifier(&power);
}
subsys_initcall(iopro_session_init);
