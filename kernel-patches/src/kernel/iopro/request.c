// SPDX-License-Identifier: GPL-2.0
/* Requests, from their first bio to their end, and the waits on the way to one. */

#include <linux/export.h>
#include <linux/iopro/block.h>

#include "bio.h"
#include "fingerprint.h"

/*
 * Announces the queue's disk, and returns its number or 0. A SCSI queue takes
 * commands while its disk is being removed or added, so only RCU keeps the disk
 * alive here.
 */
static dev_t disk_of(const struct request_queue *q, bool if_recorded)
{
	struct gendisk *disk;
	dev_t number = 0;

	rcu_read_lock();
	disk = READ_ONCE(q->disk);
	if (disk && (if_recorded ? iopro_announce_device(iopro_disk_device(disk)) :
				   iopro_announce_any_device(iopro_disk_device(disk))))
		number = disk_devt(disk);
	rcu_read_unlock();
	return number;
}

#define any_disk_of(q)		disk_of(q, false)
#define recorded_disk_of(q)	disk_of(q, true)

/*
 * The device filter may name a partition, which only the request's bio knows.
 * The bio of a passthrough command is not asked: it may point to a disk that
 * has been freed.
 */
static dev_t recorded_target_of(struct request *rq)
{
	bool has_device = rq->bio && !blk_rq_is_passthrough(rq);
	struct block_device *bdev = has_device ? iopro_bio_device(rq->bio) : NULL;

	if (bdev && bdev->bd_disk == READ_ONCE(rq->q->disk))
		return iopro_announce_device(bdev) ? disk_devt(bdev->bd_disk) : 0;
	return recorded_disk_of(rq->q);
}

/* Logs a REQUEST and gives @rq its ID. Returns false if @disk is 0. */
static bool open_request(struct request *rq, dev_t disk, u32 flags, u32 origin)
{
	struct iopro_writer w;

	if (!disk) {
		rq->iopro.flags = 0;
		return false;
	}
	if (flags & IOPRO_REQUEST_INTERRUPT)
		iopro_begin(&w);
	else
		iopro_begin_thread(&w);
	rq->iopro.id = iopro_new_id();
	rq->iopro.flags = iopro_run();
	*iopro_put(&w, REQUEST, flags) = (struct iopro_request){
		.id = rq->iopro.id,
		.disk = disk,
		.sector = blk_rq_pos(rq),
		.size = blk_rq_bytes(rq),
		.opf = iopro_opf(rq->cmd_flags),
		.origin = origin,
	};
	iopro_commit(&w);
	return true;
}

/* Logs a request whose start was not seen, unless it is open. False if it is not recorded. */
static bool ensure_open(struct request *rq)
{
	return iopro_request_is_open(rq) ||
	       open_request(rq, recorded_target_of(rq), IOPRO_REQUEST_INTERRUPT, 0);
}

/* Like ensure_open(), but ignores the filter, as a recorded request depends on this one. */
static bool force_open(struct request *rq)
{
	return iopro_request_is_open(rq) ||
	       open_request(rq, any_disk_of(rq->q), IOPRO_REQUEST_INTERRUPT, 0);
}

void __iopro_request_from_bio(struct request *rq, const struct bio *bio)
{
	const struct blk_plug *plug = current->plug;
	struct iopro_writer w;

	if (unlikely(!iopro_bio_is_open(bio))) {
		rq->iopro.flags = 0;
		return;
	}
	rq->iopro.id = bio->bi_iopro.id;
	rq->iopro.flags = bio->bi_iopro.flags & ~IOPRO_IO_PROXY;

	local_irq_disable();
	iopro_reserve(&w);
	/* A request that needs a flush first goes to blk-flush, not into the plug. */
	if (plug && !plug->rq_count && !(bio->bi_opf & IOPRO_REQ_NOT_PLUGGED))
		iopro_put(&w, BIO_REQUEST, IOPRO_REQUEST_PLUGS)->id = rq->iopro.id;
	else
		iopro_put(&w, BIO_REQUEST, 0)->id = rq->iopro.id;
	iopro_commit_irq(&w);
}

void __iopro_request_passthrough(struct request *rq)
{
	open_request(rq, recorded_disk_of(rq->q), in_task() ? 0 : IOPRO_REQUEST_INTERRUPT, 0);
}

void __iopro_request_clone(struct request *clone, struct request *origin)
{
	bool follows = ensure_open(origin);

	open_request(clone, disk_of(clone->q, !follows), IOPRO_REQUEST_INTERRUPT,
		     follows ? origin->iopro.id : 0);
}
EXPORT_SYMBOL_GPL(__iopro_request_clone);

void __iopro_request_flush(struct request *flush, struct list_head *waiters)
{
	struct request *waiter;

	list_for_each_entry(waiter, waiters, IOPRO_FLUSH_LINK)
		if (ensure_open(waiter) && force_open(flush))
			iopro_emit(JOIN, IOPRO_JOIN_FLUSH, flush->iopro.id, waiter->iopro.id);
}

void __iopro_request_add_bio(struct request *rq, struct bio *bio, enum iopro_join side)
{
	bool bio_is_open = iopro_bio_is_open(bio);

	if (!(bio_is_open ? ensure_open(rq) : iopro_request_is_open(rq)))
		return;
	if (bio_is_open || iopro_bio_open_late(bio))
		iopro_emit(JOIN, side, rq->iopro.id, bio->bi_iopro.id);
	else
		iopro_emit(JOIN, IOPRO_JOIN_UNSEEN, rq->iopro.id, bio->bi_iter.bi_size);
}

void __iopro_request_merge(struct request *rq, struct request *next)
{
	if (!iopro_request_is_open(rq) && !iopro_request_is_open(next))
		return;
	/*
	 * If either is recorded both must be, even if the filter leaves out the
	 * other's partition.
	 */
	if (force_open(rq) && force_open(next))
		iopro_emit(JOIN, IOPRO_JOIN_REQUEST, rq->iopro.id, next->iopro.id);
	next->iopro.flags = 0;
}

void __iopro_request_insert(const struct request *rq)
{
	if (iopro_request_is_open(rq))
		iopro_emit(INSERT, 0, .id = rq->iopro.id);
}
EXPORT_SYMBOL_GPL(__iopro_request_insert);

void __iopro_unplug(const struct request *first, unsigned int requests, bool on_sleep)
{
	while (unlikely(!iopro_request_is_open(first))) {
		first = iopro_next_plugged(first);
		if (!first)
			return;
	}
	iopro_emit_thread(UNPLUG, on_sleep, .id = requests);
}

static noinline void issue_request_slowpath(struct request *rq)
{
	if (!(iopro_on(BLOCK) || iopro_on(DRIVER)) || !ensure_open(rq))
		return;
	/* Only a request that was issued before has a deadline. */
	if (iopro_fingerprint_get() && req_op(rq) == REQ_OP_WRITE && !rq->deadline)
		iopro_write_fingerprints(rq, blk_rq_bytes(rq));
	iopro_emit(ISSUE, 0, .id = rq->iopro.id);
}

void __iopro_request_issue(struct request *rq)
{
	if (unlikely(!iopro_request_is_open(rq)) || iopro_fingerprint_get())
		return issue_request_slowpath(rq);
	iopro_emit(ISSUE, 0, .id = rq->iopro.id);
}

void __iopro_request_requeue(const struct request *rq)
{
	if (iopro_request_is_open(rq))
		iopro_emit(REQUEUE, 0, .id = rq->iopro.id);
}

void __iopro_request_gone(struct request *rq, enum iopro_gone how)
{
	if (!iopro_request_is_open(rq))
		return;
	rq->iopro.flags = 0;
	iopro_emit(GONE, how, .id = rq->iopro.id);
}
EXPORT_SYMBOL_GPL(__iopro_request_gone);

static bool appends_to_zone(const struct request *rq)
{
	return iopro_is_zone_append(rq->cmd_flags) ||
	       (rq->bio && rq->bio->bi_flags & IOPRO_EMULATES_APPEND);
}

static noinline void complete_request_slowpath(struct request *rq, blk_status_t status,
					       unsigned int bytes)
{
	u32 error = status ? iopro_error_index(status) : 0;

	if (!iopro_request_is_open(rq))
		return;
	if (!status && appends_to_zone(rq))
		iopro_emit(PLACED, IOPRO_PLACED_REQUEST, rq->iopro.id, blk_rq_pos(rq));
	if (iopro_fingerprint_get() && iopro_is_hashed_at_end(rq) && !status)
		iopro_write_fingerprints(rq, bytes);
	if (rq->bio && bytes < blk_rq_bytes(rq))
		return;
	/* A write in a flush sequence completes once more, when the sequence is over. */
	if ((rq->rq_flags & RQF_FLUSH_SEQ) && req_op(rq) != REQ_OP_FLUSH)
		return;
	rq->iopro.flags = 0;
	iopro_emit(REQUEST_END, error, .id = rq->iopro.id);
}

/*
 * Whether the request has a single bio that is sure to end with it, so both
 * ends can be logged now.
 */
static __always_inline bool ends_its_bio(const struct request *rq, struct bio *bio)
{
	return bio && !bio->bi_next && bio->bi_iopro.flags == rq->iopro.flags &&
	       !bio->bi_status && !(bio->bi_flags & (BIT(BIO_CHAIN) | IOPRO_EMULATES_APPEND)) &&
	       !iopro_is_zone_append(rq->cmd_flags) && !iopro_bio_has_integrity(bio);
}

void __iopro_request_complete(struct request *rq, blk_status_t status, unsigned int bytes)
{
	struct bio *bio = rq->bio;
	struct iopro_writer w;

	if (unlikely(!iopro_request_is_open(rq)) || unlikely(status) ||
	    unlikely(bytes < blk_rq_bytes(rq)) || unlikely(rq->rq_flags & RQF_FLUSH_SEQ) ||
	    iopro_fingerprint_get() || unlikely(!ends_its_bio(rq, bio)))
		return complete_request_slowpath(rq, status, bytes);

	iopro_begin(&w);
	iopro_put(&w, REQUEST_END, 0)->id = rq->iopro.id;
	iopro_put(&w, BIO_END, 0)->id = bio->bi_iopro.id;
	iopro_commit(&w);
	rq->iopro.flags = 0;
	iopro_bio_init(bio);
}

iopro_frame_t __iopro_wait_for_request(const struct request *rq)
{
	if (!iopro_request_is_open(rq))
		return 0;
	return iopro_enter_wait(IOPRO_WAIT_REQUEST, rq->iopro.id, 0, 0);
}

iopro_frame_t __iopro_wait_for_queue(enum iopro_wait wait, const struct request_queue *q)
{
	/*
	 * A thread with a frame open is working on something recorded, perhaps
	 * one partition of this disk, so the filter is not asked.
	 */
	dev_t disk = disk_of(q, !current->iopro.depth);

	return disk ? iopro_enter_wait(wait, disk, 0, 0) : 0;
}

iopro_frame_t __iopro_wait_for_qos(void)
{
	return current->iopro.depth ? iopro_enter_wait(IOPRO_WAIT_QOS, 0, 0, 0) : 0;
}
