/* SPDX-License-Identifier: GPL-2.0 */
/* Bios, requests, and the commands of drivers. */
#ifndef IOPRO_BPF_BLOCK_H
#define IOPRO_BPF_BLOCK_H

#include "bio_parts.h"

#define REQ_OP_MASK		0xff
#define REQ_OP_READ		0
#define REQ_OP_WRITE		1
#define REQ_OP_FLUSH		2
#define REQ_OP_ZONE_APPEND	7

/* ---- Bios ---- */

/* Btrfs splits a bio before it has a device. */
static __always_inline bool bio_is_chosen(struct bio *bio)
{
	return !config.filter_devices || !GET(bio, bi_bdev) ||
	       is_chosen(GET(bio, bi_bdev, bd_dev));
}

#define BLK_FEAT_WRITE_CACHE		1
#define BLK_FLAG_WRITE_CACHE_DISABLED	1
#define QUEUE_FLAG_WC			17

/* A flush for a disk with no cache ends at once, and passes no tracepoint. */
__global int end_needless_flush(u64 address)
{
	struct request_queue *queue = GET((struct bio *)address, bi_bdev, bd_disk, queue);
	struct request_queue___new *new = (void *)address_of(queue);
	bool has_cache;

	if (bpf_core_field_exists(new->limits.features))
		has_cache = PEEK(new, limits.features) & BLK_FEAT_WRITE_CACHE &&
			    !(PEEK(new, limits.flags) & BLK_FLAG_WRITE_CACHE_DISABLED);
	else
		has_cache = PEEK(queue, queue_flags) >> QUEUE_FLAG_WC & 1;
	return has_cache ? 0 : put_pair(RAW_BIO_END, address, 0, 0);
}

/* Unlike the tracepoint, this sees each device that a bio passes, and its flags as they were. */
ON_ENTRY(bio, "block", "submit_bio_noacct")
{
	struct bio *bio = ARG(struct bio *, 0);
	u32 device = know_device(bio->bi_bdev), opf = bio->bi_opf, op = opf & REQ_OP_MASK;
	u32 size = bio->bi_iter.bi_size, bio_flags = bio->bi_flags, flags = 0;
	bool write = op == REQ_OP_WRITE || op == REQ_OP_ZONE_APPEND;
	u64 owner = address_of(bio->bi_private), simple_read = 0;
	struct task_struct *task;
	struct raw_bio *record;

	if (!device)
		return;
	task = know_thread();
	if (bio_flags & config.bio_traced)
		flags = RAW_BIO_AGAIN;
	else if (bio_flags & config.bio_pinned)
		flags = RAW_BIO_OWN_PAGES;
	else if (size && (write || op == REQ_OP_READ))
		flags = describe_contents(address_of(bio), write);
	/* A loop device's worker does direct I/O on a file that no other hook may have seen. */
	if (task->flags & PF_KTHREAD && flags & RAW_BIO_OWN_PAGES) {
		if (bpf_core_type_exists(struct iomap_dio_simple))
			simple_read = simple_read_of(address_of(bio));
		know_direct_file(address_of(bio), simple_read);
	}

	if (!RESERVE_FOR(task, record))
		return;
	record->address = address_of(bio);
	record->sector = bio->bi_iter.bi_sector;
	record->device = device;
	record->opf = opf;
	record->size = size;
	record->owner = owner;
	if (is_on_stack_of(task, owner))
		flags |= RAW_BIO_AWAITED;
	else if (flags & RAW_BIO_OWN_PAGES && (owner || simple_read))
		flags |= describe_direct(bio, write, simple_read, record);
	PUBLISH(record, RAW_BIO, flags | (bio_flags & config.bio_remapped ? RAW_BIO_REMAPPED : 0));
	if (!size && op == REQ_OP_WRITE && !(flags & RAW_BIO_AWAITED))
		end_needless_flush(address_of(bio));
}

/* The tracepoint misses the splits that md and file systems make. */
ON_EXIT(split, "block", "bio_split")
{
	struct bio *parent = ARG(struct bio *, 0), *child = (void *)result_of(ctx);
	u32 size = GET(child, bi_iter.bi_size);

	if (!size || !bio_is_chosen(parent))
		return;
	if (!(parent->bi_flags & config.bio_traced) && parent->bi_opf & config.req_meta)
		describe_xfs_bio(address_of(parent), GET(child, bi_iter.bi_sector),
				 size + parent->bi_iter.bi_size,
				 (parent->bi_opf & REQ_OP_MASK) == REQ_OP_WRITE);
	put_pair(RAW_BIO_SPLIT, (u64)child, address_of(parent), size);
}

ON_EXIT(clone, "block", "bio_alloc_clone")
{
	if (result_of(ctx) && bio_is_chosen(ARG(struct bio *, 1)))
		put_pair(RAW_BIO_CLONE, result_of(ctx), address_of(ARG(struct bio *, 1)), 0);
}

/* A partition's bio is remapped too, but stays on its device. */
ON_EVENT(remap, "block", "block_bio_remap")
{
	struct bio *bio = UNTRUSTED(ARG(struct bio *, 0));
	u32 device = bio->bi_bdev->bd_dev;

	/* The event names the whole disk, also for a bio that came through a partition. */
	if (device == (u32)ctx[1] || !(is_chosen(ctx[1]) || is_chosen(ctx[1] | RAW_WHOLE_DISK)))
		return;
	/* The paths of an NVMe namespace have no number in sysfs, so they are learnt here. */
	if (!is_chosen(device)) {
		choose(device);
		choose(bio->bi_bdev->bd_disk->part0->bd_dev | RAW_WHOLE_DISK);
	}
	put_pair(RAW_BIO_REMAP, address_of(bio), 0, ctx[2]);
}

/* Device mapper's flushes and dm-crypt's writes are no clones. */
ON_ENTRY(dm_remap, "dm", "dm_submit_bio_remap")
{
	struct dm_target_io *target = outer(ARG(struct bio *, 0), struct dm_target_io, clone);
	struct bio *original = PEEK(PEEK(target, io), orig_bio);

	if (bio_is_chosen(original))
		put_pair(RAW_BIO_REMAP, argument(ctx, 1) ?: argument(ctx, 0), (u64)original,
			 PEEK(target, old_sector));
}

static __always_inline u64 pass_of(struct bio *bio)
{
	return address_of(bio) ^ bio->bi_iter.bi_sector;
}

/* This is only for bios in no request. The converter ends the others with their requests. */
ON_END(bio, "block", "block_bio_complete", pass_of(ARG(struct bio *, 1)))
{
	struct bio *bio = ARG(struct bio *, 1);

	if (!bio_is_chosen(bio))
		return;
	if ((bio->bi_opf & REQ_OP_MASK) == REQ_OP_ZONE_APPEND && !bio->bi_status)
		put_pair(RAW_PLACED, 0, address_of(bio), bio->bi_iter.bi_sector);
	put_pair(TAG(RAW_BIO_END, bio->bi_status), address_of(bio), 0, 0);
}

/* A needless flush, or a bio that is refused, ends with no other sign. */
ON_EXIT(bio_wait, "block", "submit_bio_wait")
{
	struct bio *bio = ARG(struct bio *, 0);

	if (bio_is_chosen(bio))
		put_pair(TAG(RAW_BIO_END, bio->bi_status), address_of(bio), 0, 0);
}

/* The bios that this submits hold zeros. */
AROUND(zeroing, "zeroing", "blkdev_issue_zeroout")
{
	put_own_range(RAW_ZEROING, frame_of(ctx), 0, 0, 0);
}

/* ---- Requests ---- */

static __always_inline void put_bio_step(u64 *ctx, u32 kind)
{
	struct bio *bio = ARG(struct bio *, 0);

	if (bio_is_chosen(bio))
		put_pair(kind, address_of(bio), 0, 0);
}

ON_EVENT(get_request, "block", "block_getrq") { put_bio_step(ctx, RAW_GET_REQUEST); }

/* A thread that sleeps after a merge is not waiting for a tag, though its bio got no request. */
ON_EVENT(back_merge, "waits", "block_bio_backmerge") { put_bio_step(ctx, RAW_MERGED); }
ON_EVENT(front_merge, "waits", "block_bio_frontmerge") { put_bio_step(ctx, RAW_MERGED); }

static long put_next_bio(u32 index, u64 *bio)
{
	put_pair(RAW_MEMBER, *bio, 0, 0);
	*bio = address_of(GET((struct bio *)*bio, bi_next));
	return !*bio;
}

#define MAX_MEMBERS 65536

/* The tracepoints of merges do not name the request, so its bios are listed here. */
__global int put_bios_from(u64 bio)
{
	return bpf_loop(MAX_MEMBERS, put_next_bio, &bio, 0);
}

struct waiter_walk {
	u64 at;
	u64 head;
};

static long put_next_waiter(u32 index, struct waiter_walk *walk)
{
	struct request___old *old = NULL;
	struct request *waiter;

	walk->at = (u64)PEEK((struct list_head *)walk->at, next);
	if (!walk->at || walk->at == walk->head)
		return 1;
	if (bpf_core_field_exists(old->flush.list))
		waiter = (void *)outer((void *)walk->at, struct request___old, flush.list);
	else
		waiter = outer((void *)walk->at, struct request, queuelist);
	put_pair(RAW_MEMBER, (u64)PEEK(waiter, biotail), 0, 0);
	return 0;
}

/* Lists the requests that wait for a queue's flush, each by its one bio. */
__global int put_flush_waiters(u64 request)
{
	struct blk_flush_queue *queue = PEEK(PEEK((struct request *)request, mq_hctx), fq);
	u64 running = BPF_CORE_READ_BITFIELD_PROBED(queue, flush_running_idx);
	u64 head = (u64)queue + offset_in(struct blk_flush_queue, flush_queue) +
		   running * bpf_core_type_size(struct list_head);
	struct waiter_walk walk = { head, head };

	return bpf_loop(MAX_MEMBERS, put_next_waiter, &walk, 0);
}

static __always_inline bool request_is_chosen(struct request *request)
{
	return !config.filter_devices ||
	       is_chosen(GET(request, q, disk, part0, bd_dev) | RAW_WHOLE_DISK);
}

static __always_inline void put_request(u64 *ctx, u32 kind)
{
	struct request *request = ARG(struct request *, 0), *links = UNTRUSTED(request);
	struct block_device *disk = links->q->disk->part0;
	u64 bio = address_of(links->bio);
	struct raw_request *record;
	u32 number = disk->bd_dev;

	if (!number || !is_chosen(number | RAW_WHOLE_DISK))
		return;
	if (*slot_of(address_of(disk)) !=
	    device_hash(address_of(disk), number, disk->bd_nr_sectors))
		describe_device(address_of(disk));
	if ((request->cmd_flags & REQ_OP_MASK) == REQ_OP_FLUSH && kind == RAW_ISSUE)
		put_flush_waiters(address_of(request));
	else if (bio && bio != address_of(links->biotail))
		put_bios_from(address_of(links->bio->bi_next));
	if (!RESERVE(record))
		return;
	record->address = address_of(request);
	record->bio = bio;
	record->sector = request->__sector;
	record->disk = number;
	record->opf = request->cmd_flags;
	record->size = request->__data_len;
	PUBLISH(record, kind, 0);
}

ON_EVENT(insert, "block", "block_rq_insert") { put_request(ctx, RAW_INSERT); }
ON_EVENT(issue, "block", "block_rq_issue") { put_request(ctx, RAW_ISSUE); }

/* A request's memory is used again at once, but with a new time. */
static __always_inline u64 use_of(u64 request)
{
	return request ^ GET((struct request *)request, start_time_ns);
}

ON_END(requeue, "block", "block_rq_requeue", ADDRESS_IN(0))
{
	if (request_is_chosen(ARG(struct request *, 0)))
		put_pair(RAW_REQUEUE, address_of(ARG(struct request *, 0)), 0, 0);
}

/* Such a write is sent to the start of its zone. Only at its end does it have its real sector. */
static __always_inline bool appends_to_zone(struct request *request, struct bio *bio)
{
	u32 op = request->cmd_flags & REQ_OP_MASK;

	return op == REQ_OP_ZONE_APPEND ||
	       (op == REQ_OP_WRITE && bio->bi_flags & config.bio_emulates_append);
}

/* A driver may complete a request part by part. */
static __always_inline u64 part_of(struct request *request)
{
	return address_of(request) ^ request->start_time_ns ^ request->__sector;
}

ON_END(request, "block", "block_rq_complete", part_of(ARG(struct request *, 0)))
{
	struct request *request = ARG(struct request *, 0);
	struct bio *last = UNTRUSTED(request)->biotail;
	u32 bytes = ctx[2];
	/* A write in a flush sequence completes once more, when the sequence is over. */
	bool in_sequence = request->rq_flags & config.rq_flush_sequence &&
			   (request->cmd_flags & REQ_OP_MASK) != REQ_OP_FLUSH;

	if (bytes < request->__data_len || !request_is_chosen(request))
		return;
	if (appends_to_zone(request, last) && !(u8)ctx[1])
		put_pair(RAW_PLACED, address_of(request), address_of(last), request->__sector);
	put_pair(TAG(RAW_COMPLETE, (u8)ctx[1]), address_of(request), address_of(last),
		 (in_sequence ? 0 : RAW_COMPLETE_FOR_GOOD) |
		 (is_on_own_stack(stack_address_of(ctx)) ? RAW_COMPLETE_IN_TASK : 0));
}

/* ---- Drivers. A command's memory follows its request's. ---- */

static __always_inline void put_command(u32 kind, enum iopro_driver driver, u64 request, u32 status)
{
	if (request_is_chosen((void *)request))
		put_pair(TAG(kind, driver), request, 0, status);
}

ON_END(nvme, "nvme", "nvme_sq", ADDRESS_IN(0) ^ ctx[1])
{
	put_command(RAW_DONE, IOPRO_DRIVER_NVME, address_of(ARG(struct request *, 0)), 0);
}

/* The status is stored only after that. */
ON_END(nvme_status, "nvme", "nvme_complete_rq", use_of(ADDRESS_IN(0)))
{
	u64 request = address_of(ARG(struct request *, 0));
	struct nvme_request *command = (void *)(request + bpf_core_type_size(struct request));
	u32 status = PEEK(command, status);

	if (status)
		put_command(RAW_STATUS, IOPRO_DRIVER_NVME, request, status);
}

static __always_inline u64 request_of(struct scsi_cmnd *command)
{
	return address_of(command) - bpf_core_type_size(struct request);
}

ON_EVENT(scsi_send, "scsi", "scsi_dispatch_cmd_start")
{
	put_command(RAW_SEND, IOPRO_DRIVER_SCSI, request_of(MODULE_ARG(struct scsi_cmnd *, 0)), 0);
}

ON_END(scsi, "scsi", "scsi_dispatch_cmd_done", use_of(request_of(ARG(struct scsi_cmnd *, 0))))
{
	struct scsi_cmnd *command = ARG(struct scsi_cmnd *, 0);

	put_command(RAW_DONE, IOPRO_DRIVER_SCSI, request_of(command), PEEK(command, result));
}

#endif /* IOPRO_BPF_BLOCK_H */
