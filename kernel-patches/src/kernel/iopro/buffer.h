/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The buffer: one circular queue of chunks, shared by all CPUs. Sequence
 * numbers only grow, and the chunks from tail to head are in use. Writers
 * advance the head without a lock. Everything else here needs iopro_mutex.
 */
#ifndef _IOPRO_BUFFER_H
#define _IOPRO_BUFFER_H

#include <linux/sizes.h>

#include "log.h"

#define IOPRO_CHUNK_BYTES	SZ_16K
#define IOPRO_CHUNKS_PER_MB	(SZ_1M / IOPRO_CHUNK_BYTES)

enum iopro_state {
	IOPRO_STOPPED,		/* events are dropped and not counted */
	IOPRO_RUNNING,
	IOPRO_DROPPING,		/* between runs: events are counted as lost */
};

struct iopro_slot {
	u64 sealed;		/* the sequence of the last chunk sealed in this slot */
	u64 sealed_ns;
	u32 events;
};

struct iopro_buffer {
	void *memory;
	struct iopro_slot *slots;
	u32 chunks;
	enum iopro_state state;
	u64 tail;
	u64 kick_at;		/* claiming this chunk calls iopro_kick() */
	struct iopro_chunk run;	/* what the headers of this run's chunks share */
	struct {
		enum iopro_gap_reason reason;
		u64 ticks;
		u64 ns;
	} run_end;
	atomic64_t head ____cacheline_aligned_in_smp;
};

extern struct iopro_buffer iopro_buffer;

static inline u64 iopro_head(void)
{
	return atomic64_read(&iopro_buffer.head);
}

static inline u32 iopro_used_chunks(void)
{
	return iopro_head() - iopro_buffer.tail;
}

static inline struct iopro_slot *iopro_slot(u64 sequence)
{
	return &iopro_buffer.slots[sequence % iopro_buffer.chunks];
}

int iopro_buffer_resize(u32 chunks);
void iopro_buffer_free(void);
void iopro_buffer_empty(void);
void iopro_buffer_release(u64 tail);
const struct iopro_chunk *iopro_sealed_chunk(u64 sequence);

void iopro_stamp_chunk(struct iopro_chunk *chunk);
bool iopro_end_run(enum iopro_gap_reason reason, enum iopro_state next);
/* Makes the next iopro_seal_all() interrupt this CPU. Needs interrupts off. */
void iopro_note_writer(void);
void iopro_seal_all(void);
void iopro_forget_threads(void);
u64 iopro_events_written(void);
u64 iopro_events_dropped(void);

/* Like iopro_make_room(), with room for @bytes more than a reservation. */
u32 iopro_make_room_for(u32 bytes);

#endif /* _IOPRO_BUFFER_H */
