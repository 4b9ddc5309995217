// SPDX-License-Identifier: GPL-2.0
/* Requests, from their first bio to their end, and the waits on the way to one. */

#include <linux/export.h>
#include <linux/iopro/block.h>

#include "bio.h"
#include "fingerprint.h"

static bool announce_disk(const struct request_queue *q)
{
	return q->disk && iopro_announce_device(iopro_disk_device(q->disk));
}

/* The device filter may name a partition, which only the bios know. */
static bool announce_target(const struct request *rq)
{
	struct block_device *bdev = rq->bio ? iopro_bio_device(rq->bio) : NULL;

	if (bdev && rq->q->disk && bdev->bd_disk == rq->q->disk)
		return iopro_announce_device(bdev);
	return announce_disk(rq->q);
}

static void open_request(struct request *rq, u32 flags, u32 origin)
{
	struct iopro_writer w;

	if (flags & IOPRO_REQUEST_INTERRUPT)
		iopro_begin(&w);
	else
		iopro_begin_thread(&w);
	rq->iopro.id = iopro_new_id();
	rq->iopro.flags = iopro_run();
	*iopro_put(&w, REQUEST, flags) = (struct iopro_request){
		.id = rq->iopro.id,
		.disk = disk_devt(rq->q->disk),
		.sector = blk_rq_pos(rq),
		.size = blk_rq_bytes(rq),
		.opf = iopro_opf(rq->cmd_flags),
		.origin = origin,
	};
	iopro_commit(&w);
}

/* Opens a request whose beginning was not seen. False if it is not recorded. */
static bool adopt(struct request *rq)
{
	if (iopro_request_is_open(rq))
		return true;
	if (!announce_target(rq))
		return false;
	open_request(rq, IOPRO_REQUEST_INTERRUPT, 0);
	return true;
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
	/* One that needs a flush first waits for that, and not in the plug. */
	if (plug && !plug->rq_count && !(bio->bi_opf & IOPRO_REQ_NOT_PLUGGED))
		iopro_put(&w, BIO_REQUEST, IOPRO_REQUEST_PLUGS)->id = rq->iopro.id;
	else
		iopro_put(&w, BIO_REQUEST, 0)->id = rq->iopro.id;
	iopro_commit_irq(&w);
}

void __iopro_request_passthrough(struct request *rq)
{
	if (announce_disk(rq->q))
		open_request(rq, in_task() ? 0 : IOPRO_REQUEST_INTERRUPT, 0);
}

void __iopro_request_clone(struct request *clone, struct request *origin)
{
	if (announce_disk(clone->q))
		open_request(clone, IOPRO_REQUEST_INTERRUPT, adopt(origin) ? origin->iopro.id : 0);
}
EXPORT_SYMBOL_GPL(__iopro_request_clone);

void __iopro_request_flush(struct request *flush, struct list_head *waiters)
{
	struct request *waiter;

	list_for_each_entry(waiter, waiters, IOPRO_FLUSH_LINK) {
		if (!adopt(waiter))
			continue;
		if (!iopro_request_is_open(flush))
			open_request(flush, IOPRO_REQUEST_INTERRUPT, 0);
		iopro_emit(JOIN, IOPRO_JOIN_FLUSH, flush->iopro.id, waiter->iopro.id);
	}
}

void __iopro_request_add_bio(struct request *rq, struct bio *bio, enum iopro_join side)
{
	bool bio_is_open = iopro_bio_is_open(bio);

	if (!(bio_is_open ? adopt(rq) : iopro_request_is_open(rq)))
		return;
	if (bio_is_open || iopro_bio_adopt(bio))
		iopro_emit(JOIN, side, rq->iopro.id, bio->bi_iopro.id);
	else
		iopro_emit(JOIN, IOPRO_JOIN_UNSEEN, rq->iopro.id, bio->bi_iter.bi_size);
}

void __iopro_request_merge(struct request *rq, struct request *next)
{
	if (!iopro_request_is_open(rq) && !iopro_request_is_open(next))
		return;
	/* Once one is recorded both are, even if the other's partition is not. */
	if (!adopt(rq))
		open_request(rq, IOPRO_REQUEST_INTERRUPT, 0);
	if (!adopt(next))
		open_request(next, IOPRO_REQUEST_INTERRUPT, 0);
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

static noinline void issue_unusual_request(struct request *rq)
{
	if (!(iopro_on(BLOCK) || iopro_on(DRIVER)) || !adopt(rq))
		return;
	/* Only a request that was issued before has a deadline. */
	if (iopro_fingerprint_get() && req_op(rq) == REQ_OP_WRITE && !rq->deadline)
		iopro_write_fingerprints(rq, blk_rq_bytes(rq));
	iopro_emit(ISSUE, 0, .id = rq->iopro.id);
}

void __iopro_request_issue(struct request *rq)
{
	if (unlikely(!iopro_request_is_open(rq)) || iopro_fingerprint_get())
		return issue_unusual_request(rq);
	iopro_emit(ISSUE, 0, .id = rq->iopro.id);
}

void __iopro_request_requeue(const struct request *rq)
{
	if (iopro_request_is_open(rq))
		iopro_emit(REQUEUE, 0, .id = rq->iopro.id);
}

static noinline void complete_unusual_request(struct request *rq, blk_status_t status,
					      unsigned int bytes)
{
	u32 error = status ? iopro_error_index(status) : 0;

	if (!iopro_request_is_open(rq))
		return;
	if (iopro_fingerprint_get() && req_op(rq) == REQ_OP_READ && !status)
		iopro_write_fingerprints(rq, bytes);
	if (rq->bio && bytes < blk_rq_bytes(rq))
		return;
	/* A write in a flush sequence completes once more, when the sequence is over. */
	if ((rq->rq_flags & RQF_FLUSH_SEQ) && req_op(rq) != REQ_OP_FLUSH)
		return;
	rq->iopro.flags = 0;
	iopro_emit(REQUEST_END, error, .id = rq->iopro.id);
}

/* Whether the request has one bio, which nothing will keep from ending with it. */
static __always_inline bool ends_its_bio(const struct request *rq, struct bio *bio)
{
	return bio && !bio->bi_next && bio->bi_iopro.flags == rq->iopro.flags &&
	       !bio->bi_status && !bio_flagged(bio, BIO_CHAIN) && !iopro_bio_has_integrity(bio);
}

void __iopro_request_complete(struct request *rq, blk_status_t status, unsigned int bytes)
{
	struct bio *bio = rq->bio;
	struct iopro_writer w;

	if (unlikely(!iopro_request_is_open(rq)) || unlikely(status) ||
	    unlikely(bytes < blk_rq_bytes(rq)) || unlikely(rq->rq_flags & RQF_FLUSH_SEQ) ||
	    iopro_fingerprint_get() || unlikely(!ends_its_bio(rq, bio)))
		return complete_unusual_request(rq, status, bytes);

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
	/* A thread with a frame open is at work on something recorded, such as a partition. */
	if (!q->disk || !(announce_disk(q) || current->iopro.depth))
		return 0;
	return iopro_enter_wait(wait, disk_devt(q->disk), 0, 0);
}

iopro_frame_t __iopro_wait_for_qos(void)
{
	return current->iopro.depth ? iopro_enter_wait(IOPRO_WAIT_QOS, 0, 0, 0) : 0;
}
