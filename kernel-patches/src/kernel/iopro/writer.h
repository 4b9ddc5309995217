/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast path that writes events into a CPU's chunk. A benchmark compiles it
 * in user space, so it includes nothing, and takes from whoever includes it:
 *
 *   u32, u64, __always_inline, unlikely() and <linux/iopro.h>
 *   IOPRO_DECLARE_CURSOR declares each CPU's struct iopro_cursor
 *   iopro_cpu_read(field), iopro_cpu_write(field, value), iopro_cpu_add(field, n)
 *                        reach this CPU's
 *   iopro_ticks()
 *   iopro_slow_begin(), iopro_slow_begin_thread()
 *                        make room, set the cursor's ticks, and return the delta
 *
 * Nothing else may run on the CPU between reserve and publish.
 */
#ifndef _IOPRO_WRITER_H
#define _IOPRO_WRITER_H

/* The most that one reservation may hold, heads included. */
#define IOPRO_RESERVATION_BYTES	128
#define IOPRO_MAX_DELTA		((1U << IOPRO_DELTA_BITS) - 1)

struct iopro_cursor {
	u32 *next;
	u32 *limit;	/* the last place where a reservation may begin */
	u64 ticks;	/* of the last event */
	u64 events;
	u32 thread;	/* the cookie of the thread of the last SWITCH */
};

IOPRO_DECLARE_CURSOR;

/*
 * A reservation: room in this CPU's chunk for a few events that share one time.
 * To keep it in registers, pass it to __always_inline functions only.
 */
struct iopro_writer {
	u32 *next;
	u32 delta;
	u32 events;
	unsigned long irq_flags;
};

/* Reserves room at time @now. Fails if the chunk is full, or the delta is too large for a head. */
static __always_inline bool iopro_try_reserve(struct iopro_writer *w, u64 now)
{
	u64 delta = now - iopro_cpu_read(ticks);

	w->events = 0;
	w->next = iopro_cpu_read(next);
	if (unlikely(delta > IOPRO_MAX_DELTA) || unlikely(w->next > iopro_cpu_read(limit)))
		return false;
	iopro_cpu_add(ticks, delta);
	w->delta = (u32)delta;
	return true;
}

static __always_inline void iopro_reserved_slowly(struct iopro_writer *w, u64 delta)
{
	w->events = 0;
	w->next = iopro_cpu_read(next);
	w->delta = (u32)delta;
}

static __always_inline void iopro_reserve(struct iopro_writer *w)
{
	if (unlikely(!iopro_try_reserve(w, iopro_ticks())))
		iopro_reserved_slowly(w, iopro_slow_begin());
}

static __always_inline void iopro_reserve_for_thread(struct iopro_writer *w, u32 cookie)
{
	if (unlikely(cookie != iopro_cpu_read(thread)) ||
	    unlikely(!iopro_try_reserve(w, iopro_ticks())))
		iopro_reserved_slowly(w, iopro_slow_begin_thread());
}

/* Appends an event, and returns its payload for the caller to fill completely. */
static __always_inline void *iopro_append(struct iopro_writer *w, u32 type, u32 arg, u32 bytes)
{
	u32 *head = w->next;

	*head = IOPRO_HEAD(type, arg, w->delta);
	w->next = head + 1 + bytes / sizeof(u32);
	w->delta = 0;
	w->events++;
	return head + 1;
}

/* iopro_append() in the form that can hold any type: inside an EXTENDED event. */
static __always_inline void *iopro_append_extended(struct iopro_writer *w, u32 type, u32 arg,
						   u32 bytes)
{
	struct iopro_extended *wrapper;

	bytes += sizeof(*wrapper);
	wrapper = (struct iopro_extended *)iopro_append(w, IOPRO_EV_EXTENDED, arg, bytes);
	wrapper->bytes = bytes;
	wrapper->type = type;
	wrapper->reserved = 0;
	return wrapper + 1;
}

/* Chooses the form that @type needs. With a constant @type, the choice costs nothing. */
static __always_inline void *iopro_append_any(struct iopro_writer *w, u32 type, u32 arg, u32 bytes)
{
	return type < IOPRO_TYPES ? iopro_append(w, type, arg, bytes) :
				    iopro_append_extended(w, type, arg, bytes);
}

/*
 * Ends a reservation. It must hold at least one event: reserving has advanced
 * the cursor's time, and only an event's head records that in the log.
 */
static __always_inline void iopro_publish(const struct iopro_writer *w)
{
	iopro_cpu_write(next, w->next);
	iopro_cpu_add(events, w->events);
}

#define IOPRO_PUT_FIXED(name, number, payload)						\
static __always_inline struct payload *iopro_put_##name(struct iopro_writer *w, u32 arg)	\
{											\
	return (struct payload *)iopro_append_any(w, number, arg, sizeof(struct payload));	\
}
#define IOPRO_PUT_BARE(name, number)							\
static __always_inline void iopro_put_##name(struct iopro_writer *w, u32 arg)		\
{											\
	iopro_append_any(w, number, arg, 0);						\
}
#define IOPRO_PUT_VARIABLE(name, number, payload)
IOPRO_EVENTS(IOPRO_PUT_FIXED, IOPRO_PUT_BARE, IOPRO_PUT_VARIABLE)

/* iopro_put(&w, BIO_END, error)->id = id; */
#define iopro_put(w, name, arg) iopro_put_##name(w, arg)

#endif /* _IOPRO_WRITER_H */
