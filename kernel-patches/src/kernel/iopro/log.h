/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the layers use to write to the log. Nothing here sleeps, allocates or
 * waits for a lock, and nothing fails: an event for which there is no room is
 * written to a scratch area and counted.
 *
 *	struct iopro_writer w;
 *
 *	iopro_begin(&w);
 *	iopro_put(&w, ISSUE, 0)->id = id;
 *	iopro_commit(&w);
 *
 * The span from begin to commit is a "reservation", and has interrupts off.
 * Reservations do not nest, so announce the objects that an event refers to
 * before beginning it.
 */
#ifndef _IOPRO_LOG_H
#define _IOPRO_LOG_H

#include <linux/blk_types.h>
#include <linux/fs.h>
#include <linux/iopro/clock.h>
#include <linux/iopro/hook.h>
#include <linux/iopro/syscall.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>

#define IOPRO_RECORDER
#include <linux/iopro/compat.h>

/* ---- Events ---- */

__iopro_cold u64 iopro_make_room(void);
__iopro_cold u64 iopro_make_room_for_thread(void);
__iopro_cold u64 iopro_next_id_batch(void);

#define iopro_cpu_read(field)		raw_cpu_read(iopro_cursor.field)
#define iopro_cpu_write(field, value)	raw_cpu_write(iopro_cursor.field, value)
#define iopro_cpu_add(field, n)		raw_cpu_add(iopro_cursor.field, n)
#define iopro_slow_begin()		iopro_cold_call(iopro_make_room)
#define iopro_slow_begin_thread()	iopro_cold_call(iopro_make_room_for_thread)

#define IOPRO_DECLARE_CURSOR		DECLARE_PER_CPU(struct iopro_cursor, iopro_cursor)

DECLARE_PER_CPU(u32, iopro_last_id);

#include "trigger.h"
#include "writer.h"

/* Begins a reservation for events that are not thread events, in any context but NMI. */
static __always_inline void iopro_begin(struct iopro_writer *w)
{
	local_irq_save(w->irq_flags);
	iopro_reserve(w);
}

/*
 * Begins a reservation for thread events. It first writes whichever are due of
 * the thread's announcement, a SWITCH and its pending CALL. Interrupts must use
 * iopro_begin().
 */
static __always_inline void iopro_begin_thread(struct iopro_writer *w)
{
	local_irq_save(w->irq_flags);
	iopro_reserve_for_thread(w, current->iopro.cookie);
}

static __always_inline void iopro_commit(const struct iopro_writer *w)
{
	iopro_publish(w);
	local_irq_restore(w->irq_flags);
}

/* A cheaper pair, for a thread that is known to have interrupts on. */
static __always_inline void iopro_begin_thread_irq(struct iopro_writer *w)
{
	lockdep_assert_irqs_enabled();
	local_irq_disable();
	iopro_reserve_for_thread(w, current->iopro.cookie);
}

static __always_inline void iopro_commit_irq(const struct iopro_writer *w)
{
	iopro_publish(w);
	local_irq_enable();
}

/* One event in a reservation of its own: iopro_emit(JOIN, kind, .first = a, .second = b). */
#define __iopro_emit(begin, name, arg, ...)					\
	do {									\
		struct iopro_writer __w;					\
		typeof(iopro_put_##name(&__w, 0)) __payload;			\
										\
		begin(&__w);							\
		__payload = iopro_put_##name(&__w, arg);			\
		*__payload = (typeof(*__payload)){ __VA_ARGS__ };		\
		iopro_commit(&__w);						\
	} while (0)
#define iopro_emit(name, arg, ...)	  __iopro_emit(iopro_begin, name, arg, __VA_ARGS__)
#define iopro_emit_thread(name, arg, ...) __iopro_emit(iopro_begin_thread, name, arg, __VA_ARGS__)

/*
 * An event of variable length: @fixed_bytes at @fixed, whose first word is set
 * here, and then @tail_bytes at @tail. Together at most IOPRO_MAX_PAYLOAD.
 */
#define IOPRO_MAX_PAYLOAD 4352
void iopro_emit_variable(enum iopro_event_type type, u32 arg, void *fixed, u32 fixed_bytes,
			 const void *tail, u32 tail_bytes);

#define IOPRO_ID_BATCH 1024

/* An ID for a bio, request or asynchronous call. Interrupts must be off, as in a reservation. */
static __always_inline u32 iopro_new_id(void)
{
	u32 id = raw_cpu_read(iopro_last_id) + 1;

	if (unlikely(id % IOPRO_ID_BATCH == 0))
		id = iopro_cold_call(iopro_next_id_batch);
	raw_cpu_write(iopro_last_id, id);
	return id;
}

/* ---- Announcements. Each returns 0 or false for what is not recorded. ---- */

/* The current epoch, which is never 0. Each object is announced once in each epoch. */
extern u32 iopro_epoch;
/*
 * Identifies the run: it is one less than the run's first epoch. As the epoch
 * of a stamp, it means that the object has an ID but is not announced. It is a
 * multiple of IOPRO_EPOCH_STEP, which leaves the low bits free for flags.
 */
#define IOPRO_EPOCH_STEP 32
extern u32 iopro_run_epoch;

static __always_inline bool iopro_is_current(u32 epoch)
{
	return epoch == READ_ONCE(iopro_epoch);
}

bool __iopro_announce_device(struct block_device *bdev);
u32 __iopro_announce_inode(struct inode *inode, struct dentry *name);

/* Announces a device even if the filter leaves it out, because a recorded bio is sent to it. */
bool iopro_announce_any_device(struct block_device *bdev);

/* These two announce nothing. The inode need only be held by RCU. */
bool iopro_device_is_recorded(struct block_device *bdev);
bool iopro_inode_is_recorded(struct inode *inode);

/* Announces @bdev, its disk and what lies under it. Any context. */
static __always_inline bool iopro_announce_device(struct block_device *bdev)
{
	return likely(iopro_is_current(READ_ONCE(bdev->bd_iopro.epoch))) ||
	       __iopro_announce_device(bdev);
}

static __always_inline bool iopro_inode_is_announced(const struct inode *inode)
{
	/* Pairs with iopro_set_announced(). */
	return likely(iopro_is_current(smp_load_acquire(&inode->i_iopro.stamp.epoch)));
}

static __always_inline u32 iopro_announced_inode_id(const struct inode *inode)
{
	return iopro_inode_is_announced(inode) ? READ_ONCE(inode->i_iopro.stamp.id) : 0;
}

/* Announces a mapping's host, with its device and one of its names. Any context. */
static __always_inline u32 iopro_inode_id(struct inode *inode)
{
	return iopro_announced_inode_id(inode) ?: __iopro_announce_inode(inode, NULL);
}

/* @mnt may be NULL, and @dentry negative. */
bool iopro_path_subject(struct iopro_subject *subject, struct vfsmount *mnt,
			struct dentry *dentry);

/* ---- Frames, for threads with interrupts on. iopro_leave() closes them. ---- */

/* Counts a frame whose event is in the reservation being written. */
static __always_inline iopro_frame_t iopro_push_frame(void)
{
	return ++current->iopro.depth;
}

/* Closes @frame and those inside it, and returns their number for LEAVE or LEAVE_READ. */
static __always_inline u32 iopro_pop_frames(iopro_frame_t frame)
{
	struct iopro_task *task = &current->iopro;
	u32 outside = frame - 1, frames = task->depth - outside;

	task->depth = outside;
	task->op_depth = IOPRO_NO_OP;
	return frames;
}

/* Whether the innermost frame is on this same file and range, so that a *_SAME event is enough. */
static __always_inline bool iopro_same_op(const struct file *file, u64 offset, u64 size)
{
	const struct iopro_task *task = &current->iopro;

	return task->op_depth == task->depth && task->op_file == file &&
	       task->op_offset == offset && task->op_size == size;
}

/* Writes a VFS, FS or CACHE event into @w. @file may be NULL; see __iopro_time_operation(). */
static __always_inline void iopro_put_enter(struct iopro_writer *w, u32 type, u32 op,
					    struct iopro_subject subject, u64 offset, u64 size,
					    struct file *file)
{
	struct iopro_enter *event = iopro_append(w, type, op, sizeof(*event));

	event->subject = subject;
	event->offset = offset;
	event->size = size;
	iopro_if_trigger(iopro_cold_call(__iopro_time_operation, event, file));
}

/* Notes the file and range of the frame that was just pushed, for iopro_same_op(). */
static __always_inline void iopro_set_op(struct file *file, u64 offset, u64 size)
{
	struct iopro_task *task = &current->iopro;

	task->op_depth = task->depth;
	task->op_file = file;
	task->op_offset = offset;
	task->op_size = size;
}

/* iopro_push_frame() for a *_SAME event. */
static __always_inline iopro_frame_t iopro_push_same_frame(void)
{
	return current->iopro.op_depth = iopro_push_frame();
}

/* @type is IOPRO_EV_VFS, _FS or _CACHE. The first picks the *_SAME form by itself. */
iopro_frame_t iopro_enter_file(u32 type, u32 op, struct file *file, u64 offset, u64 size);
iopro_frame_t iopro_enter_inode(u32 type, u32 op, struct inode *inode, u64 offset, u64 size);
iopro_frame_t iopro_enter_subject(u32 type, u32 op, const struct iopro_subject *subject,
				  u64 offset, u64 size);

iopro_frame_t iopro_enter_work(enum iopro_work work, u32 object, u64 offset, u64 size);
iopro_frame_t iopro_enter_wait(enum iopro_wait wait, u32 object, u64 offset, u64 size);

#endif /* _IOPRO_LOG_H */
