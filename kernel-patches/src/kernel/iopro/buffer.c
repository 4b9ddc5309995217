// SPDX-License-Identifier: GPL-2.0
/*
 * Hands chunks to CPUs and takes them back. To "seal" a chunk is to finish it,
 * so that the reader may have it. A CPU touches its chunk only with interrupts
 * off, so an IPI can seal it safely. A CPU that has written nothing since the
 * last seal gets no IPI, as it may be idle or isolated.
 */
#include <linux/cpu.h>
#include <linux/export.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/stop_machine.h>
#include <linux/vmalloc.h>

#include "buffer.h"
#include "extent.h"
#include "session.h"

/* Room past a cursor's limit: for one reservation, and a TIME, SWITCH and CALLs before it. */
#define SLACK_BYTES	(IOPRO_RESERVATION_BYTES + 96)
#define NO_THREAD	U32_MAX

struct iopro_cpu {
	struct iopro_chunk *chunk;	/* NULL while events go to @scratch */
	u64 sequence;			/* of the last chunk */
	bool is_writer;			/* it has written since the last iopro_seal_all() */
	bool dropping;
	u64 written;
	u64 dropped;
	u32 scratch[SLACK_BYTES / sizeof(u32)];
	/* Pointed to while no extent is open, so that closing an extent needs no NULL check. */
	struct iopro_logged_extent scratch_extent;
};

struct iopro_buffer iopro_buffer = { .tail = 1, .head = ATOMIC64_INIT(1) };
DEFINE_STATIC_KEY_FALSE(iopro_ns_clock);
DEFINE_PER_CPU(struct iopro_cursor, iopro_cursor) = {
	.next = (u32 *)sizeof(u32),	/* past the limit */
	.thread = NO_THREAD,
};

DEFINE_PER_CPU(struct iopro_extent, iopro_extent);
EXPORT_PER_CPU_SYMBOL_GPL(iopro_extent);

DEFINE_PER_CPU(u32, iopro_last_id) = IOPRO_ID_BATCH - 1;
static DEFINE_PER_CPU(struct iopro_cpu, iopro_cpus);

notrace u64 iopro_ns_ticks(void)
{
	return ktime_get_mono_fast_ns();
}

/* Returns the first ID of a new batch. Multiples of the batch size are skipped, so no ID is 0. */
notrace u64 iopro_next_id_batch(void)
{
	static atomic_t batches;

	return (u32)atomic_fetch_inc(&batches) * IOPRO_ID_BATCH + 1;
}

static void read_clocks(u64 *ticks, u64 *ns)
{
	*ns = ktime_get_mono_fast_ns();
	*ticks = static_branch_unlikely(&iopro_ns_clock) ? *ns : iopro_counter_ordered();
}

/* Makes @chunk the header of an empty chunk of this run, begun now. */
void iopro_stamp_chunk(struct iopro_chunk *chunk)
{
	unsigned long flags;

	*chunk = iopro_buffer.run;
	local_irq_save(flags);
	read_clocks(&chunk->ticks, &chunk->ns);
	local_irq_restore(flags);
}

/* Any context. Returns false if no run was under way. */
bool iopro_end_run(enum iopro_gap_reason reason, enum iopro_state next)
{
	struct iopro_buffer *buffer = &iopro_buffer;
	struct iopro_chunk now;

	if (READ_ONCE(buffer->state) != IOPRO_RUNNING)
		return false;
	/* Read the clock first, so that no event is dropped before the logged end of the run. */
	iopro_stamp_chunk(&now);
	if (cmpxchg(&buffer->state, IOPRO_RUNNING, next) != IOPRO_RUNNING)
		return false;
	WRITE_ONCE(buffer->run_end.reason, reason);
	buffer->run_end.ticks = now.ticks;
	buffer->run_end.ns = now.ns;
	return true;
}

static struct iopro_chunk *chunk_at(u64 sequence)
{
	return iopro_buffer.memory + sequence % iopro_buffer.chunks * IOPRO_CHUNK_BYTES;
}

static void forget_extent(int cpu_number)
{
	per_cpu(iopro_extent, cpu_number) = (struct iopro_extent){
		.owner = IOPRO_NO_OWNER,
		.logged = &per_cpu(iopro_cpus, cpu_number).scratch_extent,
	};
}

static void seal(int cpu_number)
{
	struct iopro_cursor *cursor = per_cpu_ptr(&iopro_cursor, cpu_number);
	struct iopro_extent *extent = per_cpu_ptr(&iopro_extent, cpu_number);
	struct iopro_cpu *cpu = per_cpu_ptr(&iopro_cpus, cpu_number);

	iopro_log_extent_size(extent->logged, extent->end);
	forget_extent(cpu_number);
	if (cpu->chunk) {
		struct iopro_slot *slot = iopro_slot(cpu->sequence);

		cpu->chunk->bytes = (void *)cursor->next - (void *)cpu->chunk;
		cpu->written += cursor->events;
		slot->events = cursor->events;
		slot->sealed_ns = ktime_get_mono_fast_ns();
		/* Pairs with iopro_sealed_chunk(). */
		smp_store_release(&slot->sealed, cpu->sequence);
	} else if (cpu->dropping) {
		cpu->dropped += cursor->events;
	}
	cpu->chunk = NULL;
	cpu->dropping = false;
	*cursor = (struct iopro_cursor){ .next = cpu->scratch, .thread = NO_THREAD };
}

/*
 * Claims the next free chunk for this CPU. The clock is read between loading
 * the head and exchanging it, so the order of chunks is also their order in
 * time.
 */
static bool claim(struct iopro_cpu *cpu, struct iopro_cursor *cursor)
{
	struct iopro_buffer *buffer = &iopro_buffer;
	struct iopro_chunk header;
	s64 sequence = iopro_head();

	do {
		/* Pairs with iopro_buffer_release(). */
		if (sequence - (s64)smp_load_acquire(&buffer->tail) >= buffer->chunks)
			return false;
		iopro_stamp_chunk(&header);
	} while (!atomic64_try_cmpxchg(&buffer->head, &sequence, sequence + 1));

	header.sequence = sequence;
	header.previous = cpu->sequence;
	header.cpu = smp_processor_id();
	cpu->sequence = sequence;
	cpu->chunk = chunk_at(sequence);
	*cpu->chunk = header;

	cursor->next = (u32 *)(cpu->chunk + 1);
	cursor->limit = (void *)cpu->chunk + IOPRO_CHUNK_BYTES - SLACK_BYTES;
	cursor->ticks = header.ticks;
	if (sequence >= READ_ONCE(buffer->kick_at))
		iopro_kick();
	return true;
}

void iopro_note_writer(void)
{
	if (this_cpu_read(iopro_cpus.is_writer))
		return;
	this_cpu_write(iopro_cpus.is_writer, true);
	/* Pairs with on_each_writer(): either it sees this CPU, or this CPU sees its change. */
	smp_mb();
}

static void next_chunk(void)
{
	struct iopro_cpu *cpu = this_cpu_ptr(&iopro_cpus);

	iopro_note_writer();
	seal(smp_processor_id());
	/* Pairs with the release that begins a run. */
	if (smp_load_acquire(&iopro_buffer.state) == IOPRO_RUNNING) {
		if (claim(cpu, this_cpu_ptr(&iopro_cursor)))
			return;
		if (iopro_end_run(IOPRO_GAP_FULL, IOPRO_DROPPING))
			iopro_kick();
		cpu->dropping = true;
	} else {
		cpu->dropping = READ_ONCE(iopro_buffer.state) != IOPRO_STOPPED;
	}
	/*
	 * Keep the time current, as hooks choose an event's form by it. That
	 * way the events counted as lost are those that would have been
	 * written.
	 */
	iopro_cpu_write(ticks, iopro_ticks());
}

u32 iopro_make_room_for(u32 bytes)
{
	struct iopro_cursor *cursor = this_cpu_ptr(&iopro_cursor);
	struct iopro_writer w = { .next = cursor->next };
	u64 now, delta;

	if ((void *)cursor->next + bytes > (void *)cursor->limit) {
		next_chunk();
		return 0;
	}
	now = iopro_ticks();
	delta = now - cursor->ticks;
	if ((s64)delta < 0)
		return 0;
	cursor->ticks = now;
	if (delta <= IOPRO_MAX_DELTA)
		return delta;
	iopro_put(&w, TIME, 0)->value = now;
	iopro_publish(&w);
	return 0;
}

notrace u64 iopro_make_room(void)
{
	return iopro_make_room_for(0);
}

void iopro_emit_variable(enum iopro_event_type type, u32 arg, void *fixed, u32 fixed_bytes,
			 const void *tail, u32 tail_bytes)
{
	u32 bytes = fixed_bytes + tail_bytes, padded = ALIGN(bytes, sizeof(u32));
	u32 wrapper = type < IOPRO_TYPES ? 0 : sizeof(struct iopro_extended);
	struct iopro_writer w;
	void *payload;

	if (WARN_ON_ONCE(bytes > IOPRO_MAX_PAYLOAD))
		return;
	*(u32 *)fixed = bytes;
	local_irq_save(w.irq_flags);
	iopro_reserved_slowly(&w, iopro_make_room_for(wrapper + padded));
	if (IOPRO_IS_THREAD_EVENT(type))
		iopro_put_switch(&w);
	if (iopro_cpu_read(limit)) {
		payload = iopro_append_any(&w, type, arg, padded);
		w.next[-1] = 0;
		memcpy(payload, fixed, fixed_bytes);
		memcpy(payload + fixed_bytes, tail, tail_bytes);
	} else {
		/* There is no chunk, so the event is only counted. */
		iopro_append(&w, type, arg, 0);
	}
	iopro_commit(&w);
}

static bool is_writer(int cpu, void *unused)
{
	/* Pairs with seal_writer(). */
	return smp_load_acquire(&per_cpu(iopro_cpus, cpu).is_writer);
}

static void on_each_writer(smp_call_func_t function)
{
	/* Pairs with iopro_note_writer(). */
	smp_mb();
	on_each_cpu_cond(is_writer, function, NULL, true);
}

static void seal_writer(int cpu)
{
	seal(cpu);
	/* Pairs with is_writer(). */
	smp_store_release(&per_cpu(iopro_cpus, cpu).is_writer, false);
}

static void seal_this_cpu(void *unused)
{
	seal_writer(smp_processor_id());
}

/* Seals every CPU's chunk. On return, every event begun before the call is complete. */
void iopro_seal_all(void)
{
	int cpu;

	cpus_read_lock();
	on_each_writer(seal_this_cpu);
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			seal_writer(cpu);
	cpus_read_unlock();
}

static void forget_thread(void *unused)
{
	iopro_cpu_write(thread, NO_THREAD);
}

/* Sends each CPU's next thread event through the slow path, which checks the epoch. */
void iopro_forget_threads(void)
{
	on_each_writer(forget_thread);
}

const struct iopro_chunk *iopro_sealed_chunk(u64 sequence)
{
	/* Pairs with seal(). */
	if (sequence >= iopro_head() || smp_load_acquire(&iopro_slot(sequence)->sealed) != sequence)
		return NULL;
	return chunk_at(sequence);
}

/* Frees the chunks before @tail for writers to reuse. */
void iopro_buffer_release(u64 tail)
{
	/* Pairs with claim(). */
	smp_store_release(&iopro_buffer.tail, tail);
}

static u64 events_of(int number, bool dropped)
{
	const struct iopro_cpu *cpu = per_cpu_ptr(&iopro_cpus, number);
	bool counting = dropped ? cpu->dropping : !!cpu->chunk;

	return (dropped ? cpu->dropped : cpu->written) +
	       (counting ? per_cpu(iopro_cursor, number).events : 0);
}

/* Exact once the CPUs are sealed. */
static u64 count_events(bool dropped)
{
	u64 events = 0;
	int number;

	for_each_possible_cpu(number) {
		/* Its CPU may be counting meanwhile. */
		events += data_race(events_of(number, dropped));
	}
	return events;
}

u64 iopro_events_written(void)
{
	return count_events(false);
}

u64 iopro_events_dropped(void)
{
	return count_events(true);
}

/* The functions below need the recorder to be stopped, with every CPU sealed. */

void iopro_buffer_empty(void)
{
	struct iopro_buffer *buffer = &iopro_buffer;
	int number;

	for_each_possible_cpu(number) {
		struct iopro_cpu *cpu = per_cpu_ptr(&iopro_cpus, number);

		cpu->sequence = 0;
		cpu->written = 0;
		cpu->dropped = 0;
	}
	if (buffer->slots)
		memset(buffer->slots, 0, buffer->chunks * sizeof(*buffer->slots));
	buffer->tail = 1;
	atomic64_set(&buffer->head, 1);
}

void iopro_buffer_free(void)
{
	vfree(iopro_buffer.memory);
	iopro_buffer.memory = NULL;
	iopro_buffer.slots = NULL;
	iopro_buffer.chunks = 0;
}

struct new_buffer {
	void *memory;
	struct iopro_slot *slots;
	u32 chunks;
};

/* Every CPU must be sealed. */
static int move_chunks(struct new_buffer *new)
{
	u64 sequence;

	if (iopro_used_chunks() > new->chunks)
		return -EBUSY;
	for (sequence = iopro_buffer.tail; sequence < iopro_head(); sequence++) {
		const struct iopro_chunk *chunk = chunk_at(sequence);
		u32 place = sequence % new->chunks;

		memcpy(new->memory + (size_t)place * IOPRO_CHUNK_BYTES, chunk, chunk->bytes);
		new->slots[place] = *iopro_slot(sequence);
		if (!irqs_disabled())
			cond_resched();
	}
	swap(iopro_buffer.memory, new->memory);
	iopro_buffer.slots = new->slots;
	iopro_buffer.chunks = new->chunks;
	return 0;
}

static int seal_and_move_chunks(void *new)
{
	int cpu;

	for_each_possible_cpu(cpu)
		seal(cpu);
	return move_chunks(new);
}

/*
 * Keeps the chunks in use. On failure the old buffer stays as it is. Unlike the
 * functions above, this one also works while events are being written. It then
 * halts all CPUs to move the chunks, so few should be in use.
 */
int iopro_buffer_resize(u32 chunks)
{
	size_t bytes = (size_t)chunks * IOPRO_CHUNK_BYTES;
	struct new_buffer new = { .chunks = chunks };
	int error;

	if (iopro_used_chunks() > chunks)
		return -EBUSY;
	if (bytes >> PAGE_SHIFT > si_mem_available())
		return -ENOMEM;
	/* Fail rather than wake the OOM killer. */
	new.memory = __vmalloc(bytes + chunks * sizeof(*new.slots),
			       GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	if (!new.memory)
		return -ENOMEM;
	new.slots = new.memory + bytes;
	if (READ_ONCE(iopro_buffer.state) == IOPRO_STOPPED)
		error = move_chunks(&new);
	else
		error = stop_machine(seal_and_move_chunks, &new, NULL);
	vfree(new.memory);
	return error;
}

static int __init iopro_buffer_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		forget_extent(cpu);
	return 0;
}
early_initcall(iopro_buffer_init);
