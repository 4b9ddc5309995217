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

#include "names.h"
#include "session.h"
#include "stamp.h"

/* Enough for a million direct reads. */
#define DEFAULT_BUFFER_MB	160
#define MIN_CHUNKS_PER_CPU	4
#define EPOCHS_PER_RING		8
/* Each CPU claims a chunk when an epoch begins, and that alone must not end the epoch. */
#define MIN_RING_CHUNKS_PER_CPU	(2 * EPOCHS_PER_RING)
/* The most of the watchers' unread chunks that are moved into a new buffer. */
#define MAX_CHUNKS_TO_MOVE	256

DEFINE_MUTEX(iopro_mutex);
DECLARE_WAIT_QUEUE_HEAD(iopro_reader_wait);

struct static_key_false iopro_layer_keys[IOPRO_LAYER_KEYS] = {
	[0 ... IOPRO_LAYER_KEYS - 1] = STATIC_KEY_FALSE_INIT,
};
EXPORT_SYMBOL_GPL(iopro_layer_keys);

struct iopro_session iopro_session = { .layers = IOPRO_ALL_LAYERS };
u32 iopro_epoch __read_mostly = IOPRO_EPOCH_STEP;
u32 iopro_run_epoch __read_mostly = IOPRO_EPOCH_STEP;

static u32 default_buffer_mb;

/* Where the log can be cut, oldest first. */
static struct iopro_boundary boundaries[2 * EPOCHS_PER_RING];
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

void iopro_wake_readers(void)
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
	return boundary_count ? boundaries[boundary_count - 1].sequence : iopro_session.first;
}

static bool holds_log(void)
{
	return iopro_session.enabled || iopro_log_chunks();
}

/* Frees the chunks before the log, but for the newest @backlog that a watcher has yet to read. */
static void release_chunks(u32 backlog)
{
	u64 head = iopro_head(), tail = iopro_buffer.tail;
	u64 watched = max(iopro_oldest_watched(), head - min_t(u64, head, backlog));
	u64 needed = min(holds_log() ? iopro_session.first : head, watched);

	for (; tail < needed && iopro_sealed_chunk(tail); tail++)
		iopro_watchers_miss(iopro_sealed_chunk(tail), tail);
	iopro_buffer_release(tail);
}

/* A slow watcher must not make the recording or other watchers lose events. */
static u32 longest_backlog(void)
{
	return iopro_buffer.chunks / 2;
}

static void cut_log_before(u64 first)
{
	unsigned int passed = 0;

	while (passed < boundary_count && boundaries[passed].sequence <= first)
		passed++;
	boundary_count -= passed;
	memmove(boundaries, boundaries + passed, boundary_count * sizeof(*boundaries));
	iopro_session.first = first;
	release_chunks(longest_backlog());
}

static void note_boundary(struct iopro_boundary boundary)
{
	if (boundary.sequence == iopro_session.first && !iopro_session.start_ns)
		iopro_session.start_ns = boundary.ns;
	else if (boundary.sequence >= last_boundary() + epoch_chunks() &&
		 boundary_count < ARRAY_SIZE(boundaries))
		boundaries[boundary_count++] = boundary;
}

/*
 * Makes every object due for announcing again. @first is the buffer's head from
 * before the CPUs were last sealed, so no announcement of the new epoch can be
 * in an earlier chunk.
 */
static struct iopro_boundary begin_epoch(u64 first, bool new_run)
{
	u32 run_epoch = ALIGN(iopro_epoch + 1, IOPRO_EPOCH_STEP) ?: IOPRO_EPOCH_STEP;
	u32 epoch = new_run ? run_epoch + 1 : max(iopro_epoch + 1, IOPRO_EPOCH_STEP + 1U);
	struct iopro_boundary boundary = { first, ktime_get_mono_fast_ns() };

	if (iopro_session.enabled)
		note_boundary(boundary);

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
	return boundary;
}

static struct iopro_boundary roll_epoch(void)
{
	u64 first = iopro_head();

	iopro_seal_all();
	return begin_epoch(first, false);
}

static void overwrite_up_to(struct iopro_boundary boundary)
{
	u64 sequence;

	for (sequence = iopro_session.first; sequence < boundary.sequence; sequence++)
		iopro_session.overwritten += iopro_slot(sequence)->events;
	iopro_session.start_ns = boundary.ns;
	cut_log_before(boundary.sequence);
}

/*
 * All chunks before a boundary are sealed. If there is no boundary, the caller
 * must have sealed all.
 */
static void overwrite_oldest_epoch(void)
{
	overwrite_up_to(boundary_count ? boundaries[0] :
					 (struct iopro_boundary){ .sequence = iopro_log_end() });
}

/* The time from which the chunks from @sequence on hold every event. */
static u64 complete_since(u64 sequence)
{
	u64 ns = iopro_session.start_ns, earlier;

	for (earlier = iopro_session.first; earlier < sequence; earlier++)
		ns = max(ns, iopro_slot(earlier)->sealed_ns);
	return ns;
}

/* Nothing is overwritten once a reader has begun to read. */
static bool may_overwrite(void)
{
	return iopro_session.enabled && iopro_session.ring && !iopro_session.being_read;
}

/* ---- Runs ---- */

static void update_trigger(void)
{
	u64 microseconds = iopro_session.enabled ? iopro_session.trigger_us : 0;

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

void iopro_reclaim(void)
{
	release_chunks(longest_backlog());
	resume_if_possible();
}

struct iopro_boundary iopro_join_capture(void)
{
	iopro_reclaim();
	return roll_epoch();
}

u64 iopro_leave_capture(struct iopro_chunk *end, enum iopro_gap_reason reason)
{
	u64 stop;

	iopro_stamp_chunk(end);
	stop = iopro_head();
	iopro_seal_all();
	if (READ_ONCE(iopro_buffer.state) == IOPRO_RUNNING) {
		end->run++;
		end->gap_reason = reason;
		end->gap_ticks = end->ticks;
		end->gap_ns = end->ns;
	} else {
		/* The run may have ended since the first seal, so more chunks may belong to it. */
		iopro_seal_all();
		stop = iopro_head();
		iopro_stamp_chunk(end);
		describe_next_run(end);
	}
	end->flags |= IOPRO_CHUNK_END;
	end->sequence = stop;
	return stop;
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

static void discard_log_if_read(void);

/* While only watchers read, nothing else makes sure that old chunks are freed. */
static void make_room_for_watchers(void)
{
	if (iopro_session.enabled || iopro_used_chunks() <= longest_backlog())
		return;
	discard_log_if_read();
	if (!holds_log())
		iopro_seal_all();
}

static void housekeep(struct work_struct *work)
{
	struct iopro_session *session = &iopro_session;
	u64 kick_at;

	mutex_lock(&iopro_mutex);
	if (session->enabled && iopro_trigger_has_fired())
		stop_after_slow_call();
	if (!session->capturing)
		goto unlock;

	if (clock_has_changed())
		iopro_end_run(IOPRO_GAP_CLOCK, IOPRO_DROPPING);
	make_room_for_watchers();
	iopro_reclaim();
	kick_at = iopro_head() + epoch_chunks();
	if (may_overwrite() && READ_ONCE(iopro_buffer.state) == IOPRO_RUNNING) {
		if (iopro_head() >= last_boundary() + epoch_chunks())
			roll_epoch();
		while (boundary_count && !has_room())
			overwrite_oldest_epoch();
		kick_at = last_boundary() + epoch_chunks();
	}
	WRITE_ONCE(iopro_buffer.kick_at, kick_at);
	iopro_wake_readers();
	mod_delayed_work(unbound_workqueue, &regular_housekeeping,
			 session->being_read || session->watchers ? IOPRO_STREAM_JIFFIES : HZ);
unlock:
	mutex_unlock(&iopro_mutex);
}

/* ---- The log as a whole ---- */

static void discard_log(void)
{
	static const struct iopro_chunk no_run = {
		.magic = IOPRO_CHUNK_MAGIC,
		.bytes = sizeof(struct iopro_chunk),
		.flags = IOPRO_CHUNK_NS_CLOCK,
		.ticks_per_second = NSEC_PER_SEC,
	};
	struct iopro_session *session = &iopro_session;

	if (!session->capturing) {
		iopro_buffer_empty();
		memset(&iopro_buffer.run_end, 0, sizeof(iopro_buffer.run_end));
		iopro_buffer.run = no_run;
	}
	boundary_count = 0;
	session->first = iopro_head();
	session->stop = session->first;
	session->read_to_end = false;
	session->start_ns = 0;
	session->overwritten = 0;
	session->layers_off = 0;
	session->joined_run = 0;
	session->before = (struct iopro_counts){};
	session->at_stop = (struct iopro_counts){};
	session->end = no_run;
	session->end.flags |= IOPRO_CHUNK_END;
	session->end.sequence = 1;
	session->end.run = 1;
}

static void discard_log_if_read(void)
{
	if (iopro_session.read_to_end && !iopro_session.being_read)
		discard_log();
}

struct iopro_counts iopro_log_counts(void)
{
	const struct iopro_session *session = &iopro_session;

	if (!session->enabled)
		return session->at_stop;
	return (struct iopro_counts){ iopro_events_written() - session->before.written,
				      iopro_events_dropped() - session->before.dropped };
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

static int resize_buffer(u32 megabytes)
{
	u32 chunks = megabytes * IOPRO_CHUNKS_PER_MB;

	/* The log's reader copies straight from the buffer. */
	if (iopro_session.being_read && iopro_log_chunks())
		return -EBUSY;
	if (iopro_session.capturing) {
		if (holds_log())
			return -EBUSY;
		iopro_seal_all();
		release_chunks(min_t(u32, chunks / 2, MAX_CHUNKS_TO_MOVE));
		WRITE_ONCE(iopro_buffer.kick_at, 0);
	}
	return iopro_buffer_resize(chunks);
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
		error = resize_buffer(max(megabytes, least));
		if (!error || !may_shrink || megabytes <= least)
			return error;
	}
}

/* Watchers want everything, so the recording's filters apply only if it is first. */
static void start_capture(void)
{
	struct iopro_session *session = &iopro_session;

	session->capturing = true;
	session->captured_layers = session->enabled ? session->layers : IOPRO_ALL_LAYERS;
	iopro_apply_device_filter(session->enabled);
	WRITE_ONCE(iopro_buffer.kick_at, 0);
	/* The keys are switched on one by one, so the run begins only after all of them. */
	set_layer_keys(session->captured_layers | BIT(IOPRO_LAYER_ANY));
	begin_run();
	iopro_housekeep_soon();
}

static void end_last_run(enum iopro_gap_reason reason)
{
	if (!iopro_end_run(reason, IOPRO_STOPPED))
		WRITE_ONCE(iopro_buffer.state, IOPRO_STOPPED);
	iopro_seal_all();
	iopro_session.capturing = false;
}

static void start_beside_watchers(void)
{
	struct iopro_session *session = &iopro_session;
	struct iopro_boundary start;

	session->before = (struct iopro_counts){ iopro_events_written(), iopro_events_dropped() };
	start = iopro_join_capture();
	session->first = start.sequence;
	session->start_ns = start.ns;
	session->joined_run = iopro_buffer.run.run;
	session->enabled = true;
	iopro_trigger_arm();
	update_trigger();
}

static void start_alone(void)
{
	struct iopro_session *session = &iopro_session;

	session->read_to_end = false;
	session->enabled = true;
	session->layers_off |= ~session->layers & IOPRO_ALL_LAYERS;
	iopro_trigger_arm();
	start_capture();
	/* Write one event, so that the log shows the earlier stop even if this run has no I/O. */
	if (iopro_buffer.run.run > 1)
		iopro_emit(TIME, 0, .value = iopro_cpu_read(ticks));
}

int iopro_start(void)
{
	struct iopro_session *session = &iopro_session;
	int error = iopro_check_access();

	if (error || session->enabled)
		return error;
	/* A log cannot be continued once the watchers' chunks have come after it. */
	if (session->capturing || session->stop != iopro_head()) {
		discard_log_if_read();
		if (iopro_log_chunks() || session->being_read)
			return -EBUSY;
		discard_log();
	}
	error = allocate_buffer();
	if (error)
		return error;
	discard_log_if_read();
	if (session->capturing)
		start_beside_watchers();
	else
		start_alone();
	return 0;
}

void iopro_stop(enum iopro_gap_reason reason)
{
	struct iopro_session *session = &iopro_session;

	if (!session->enabled)
		return;
	if (!session->watchers || !iopro_records_all_devices())
		end_last_run(reason);
	session->stop = iopro_leave_capture(&session->end, reason);
	session->at_stop = iopro_log_counts();
	session->enabled = false;
	update_trigger();
	if (!session->watchers)
		set_layer_keys(0);
	else if (!session->capturing)
		start_capture();
	iopro_wake_readers();
}

int iopro_add_watcher(void)
{
	struct iopro_session *session = &iopro_session;

	if (!session->capturing) {
		int error = allocate_buffer();

		if (error)
			return error;
		discard_log_if_read();
		start_capture();
	} else if (session->captured_layers != IOPRO_ALL_LAYERS) {
		return -EBUSY;
	}
	session->watchers++;
	iopro_housekeep_soon();
	return 0;
}

void iopro_remove_watcher(void)
{
	struct iopro_session *session = &iopro_session;

	if (--session->watchers || session->enabled)
		return;
	end_last_run(IOPRO_GAP_STOPPED);
	set_layer_keys(0);
	if (!iopro_log_chunks() && !session->being_read) {
		discard_log();
		iopro_buffer_free();
	}
}

int iopro_clear(void)
{
	pid_t reader = iopro_log_reader_pid();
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
	if (iopro_session.capturing)
		iopro_reclaim();
	else
		iopro_buffer_free();
	return 0;
}

/* Drops the oldest epoch of a stopped log, or else the older half of the last one. */
int iopro_trim(void)
{
	u64 middle = iopro_session.first + iopro_log_chunks() / 2;

	if (iopro_session.enabled || iopro_session.being_read)
		return -EBUSY;
	if (iopro_log_chunks() < 2)
		return -ENODATA;
	if (boundary_count && boundaries[0].sequence < iopro_log_end())
		overwrite_oldest_epoch();
	else
		overwrite_up_to((struct iopro_boundary){ middle, complete_since(middle) });
	return 0;
}

/* The reader has taken the chunks before @sequence while recording goes on. */
void iopro_consume(u64 sequence)
{
	iopro_session.start_ns = complete_since(sequence);
	cut_log_before(sequence);
	resume_if_possible();
}

void iopro_reader_left(bool consumed, bool ended)
{
	iopro_session.being_read = false;
	if (ended) {
		iopro_session.read_to_end = true;
		if (consumed)
			cut_log_before(iopro_log_end());
	} else if (consumed && iopro_session.enabled &&
		   READ_ONCE(iopro_buffer.state) == IOPRO_RUNNING) {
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
	if (session->capturing || iopro_used_chunks() > megabytes * IOPRO_CHUNKS_PER_MB)
		discard_log_if_read();
	if (session->capturing || iopro_used_chunks())
		error = resize_buffer(megabytes);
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
