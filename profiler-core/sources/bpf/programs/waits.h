/* SPDX-License-Identifier: GPL-2.0 */
/* Waits, other than those for a journal. Only slow paths write records. */
#ifndef IOPRO_BPF_WAITS_H
#define IOPRO_BPF_WAITS_H

#include "operations.h"

#define TASK_WAKEKILL 0x100

static __always_inline void enter_wait(u64 *ctx, enum iopro_wait wait, u32 device, u64 object,
				       u64 offset, u64 size)
{
	put_range(TAG(RAW_WAIT, wait), place(frame_of(ctx), device), object, offset, size);
}

static __always_inline void wait_for_folio(u64 *ctx, bool writeback)
{
	struct folio *folio = ARG(struct folio *, 0);
	u64 mapping = address_of(folio->mapping);

	if (mapping && !(mapping & 3) && know_cache(mapping))
		enter_wait(ctx, writeback ? IOPRO_WAIT_FOLIO_WRITEBACK : IOPRO_WAIT_FOLIO_LOCK, 0,
			   mapping, folio->index << PAGE_SHIFT,
			   folio_bytes(folio, folio_flags(folio)));
}

/* Reads and faults wait in a function that cannot be hooked, so they show only as sleeps. */
AROUND(folio_wait, "waits", "folio_wait_bit")
{
	wait_for_folio(ctx, 1U << (ctx[1] & 31) == config.page_writeback);
}

AROUND(folio_lock, "waits", "__folio_lock")
{
	wait_for_folio(ctx, false);
}

static __always_inline void wait_for_buffer(u64 *ctx)
{
	struct buffer_head *bh = ARG(struct buffer_head *, 0);
	u32 device = know_device(bh->b_bdev);

	if (device)
		enter_wait(ctx, IOPRO_WAIT_BUFFER, device, 0, bh->b_blocknr * bh->b_size,
			   bh->b_size);
}

AROUND(buffer_wait, "waits", "__wait_on_buffer") { wait_for_buffer(ctx); }
AROUND(buffer_lock, "waits", "__lock_buffer") { wait_for_buffer(ctx); }

/* This slot holds the current task's address while a limit on its I/O is being checked. */
static __always_inline u64 *qos_slot(void)
{
	return slot_of(address_of(current_task()) + 1);
}

/* Most bios pass such a check with no sleep, so it writes no record. */
#define QOS_CHECK(name, feature, place)							\
	ON_ENTRY(name, feature, place) { *qos_slot() = address_of(current_task()); }	\
	ON_EXIT(name, feature, place) { *qos_slot() = 0; }

QOS_CHECK(qos_wait, "waits", "rq_qos_wait")
QOS_CHECK(iocost, "iocost", "ioc_rqos_throttle")

/*
 * The waits for a tag, for direct I/O and for a bio are inlined. The converter
 * tells them apart by what the thread has submitted.
 */
AROUND(sleep, "waits", "io_schedule")
{
	bool limited = *qos_slot() == address_of(current_task());

	put_range(TAG(RAW_SLEEP, limited ? RAW_SLEEP_LIMITED : RAW_SLEEP_UNTIMED), frame_of(ctx),
		  0, 0, 0);
}

/* Of its callers, only balance_dirty_pages() can be killed in its sleep. */
AROUND(timed_sleep, "waits", "io_schedule_timeout")
{
	bool throttled = current_task()->__state & TASK_WAKEKILL;

	put_range(TAG(RAW_SLEEP, throttled ? RAW_SLEEP_THROTTLED : RAW_SLEEP_TIMED), frame_of(ctx),
		  0, 0, 0);
}

AROUND(frozen_queue, "waits", "__bio_queue_enter")
{
	u32 disk = know_device(ARG(struct request_queue *, 0)->disk->part0);

	if (disk)
		enter_wait(ctx, IOPRO_WAIT_FROZEN_QUEUE, disk, 0, 0, 0);
}

AROUND(flusher_wait, "waits", "wb_wait_for_completion")
{
	struct wait_queue_head *queue = ARG(struct wb_completion *, 0)->waitq;
	struct device *owner = PEEK(outer(queue, struct backing_dev_info, wb_waitq), owner);
	u32 disk = owner ? know_device_at((u64)outer(owner, struct block_device, bd_device)) : 0;

	if (disk)
		enter_wait(ctx, IOPRO_WAIT_FLUSHER, disk, 0, 0, 0);
}

/* The semaphore is an inode's if the page cache beside it leads back to that inode. */
static __always_inline void wait_for_semaphore(u64 *ctx)
{
	struct inode *inode = outer((void *)ctx[0], struct inode, i_rwsem);
	u64 address = address_of(inode);

	if (address_of(GET(inode, i_data.host)) == address && storage_of(address))
		enter_wait(ctx, IOPRO_WAIT_INODE_LOCK, 0, know_inode(address, 0), 0, 0);
}

AROUND(read_lock, "locks", "rwsem_down_read_slowpath") { wait_for_semaphore(ctx); }
AROUND(write_lock, "locks", "rwsem_down_write_slowpath") { wait_for_semaphore(ctx); }

#endif /* IOPRO_BPF_WAITS_H */
