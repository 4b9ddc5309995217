/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hooks in the block layer, in stacked devices and in disk drivers. */
#ifndef _LINUX_IOPRO_BLOCK_H
#define _LINUX_IOPRO_BLOCK_H

#include <linux/blk-mq.h>
#include <linux/iopro/hook.h>

struct cgroup;

/* ---- Bios ---- */

void __iopro_bio_submit(struct bio *bio);
void __iopro_bio_end(struct bio *bio);
void __iopro_bio_limited(const struct bio *bio, struct cgroup *cgroup);
void __iopro_bio_zeros(struct bio *bio);
void __iopro_bio_kernel(struct bio *bio);
void __iopro_bio_clone(struct bio *clone, const struct bio *source);
void __iopro_bio_proxy(struct bio *proxy, const struct bio *source);
void __iopro_bio_split(struct bio *front, const struct bio *rest);
void __iopro_bio_link(struct bio *child, const struct bio *parent, sector_t at);
void __iopro_bio_remap(struct bio *clone, sector_t at);

#define iopro_bio_submit(bio)		iopro_hook(BLOCK, __iopro_bio_submit(bio))
#define iopro_bio_end(bio)		iopro_hook(BLOCK, __iopro_bio_end(bio))
/* The limit of @blkg's cgroup holds the bio back. Call it while the bio cannot yet move on. */
#define iopro_bio_limited(bio, blkg) \
	iopro_hook(BLOCK, __iopro_bio_limited(bio, (blkg)->blkcg->css.cgroup))
/* Before submission, these mark a bio that only writes zeros, or that no process asked for. */
#define iopro_bio_zeros(bio)		iopro_hook(BLOCK, __iopro_bio_zeros(bio))
#define iopro_bio_kernel(bio)		iopro_hook(BLOCK, __iopro_bio_kernel(bio))
/* A clone is linked to its source only when iopro_bio_remap() gives its position in the source. */
#define iopro_bio_clone(clone, source)	iopro_hook(BLOCK, __iopro_bio_clone(clone, source))
#define iopro_bio_remap(clone, at)	iopro_hook(BLOCK, __iopro_bio_remap(clone, at))
#define iopro_bio_link(child, parent, at) iopro_hook(BLOCK, __iopro_bio_link(child, parent, at))
/* @proxy is submitted instead of @source and shares its ID. Only the end of @source is logged. */
#define iopro_bio_proxy(proxy, source)	iopro_hook(BLOCK, __iopro_bio_proxy(proxy, source))
#define iopro_bio_split(front, rest)	iopro_hook(BLOCK, __iopro_bio_split(front, rest))

/* ---- Requests. The driver layer needs some of these, so they test ANY. ---- */

void __iopro_request_from_bio(struct request *rq, const struct bio *bio);
void __iopro_request_passthrough(struct request *rq);
void __iopro_request_clone(struct request *clone, struct request *origin);
void __iopro_request_flush(struct request *flush, struct list_head *waiters);
void __iopro_request_add_bio(struct request *rq, struct bio *bio, enum iopro_join side);
void __iopro_request_merge(struct request *rq, struct request *next);
void __iopro_request_insert(const struct request *rq);
void __iopro_request_issue(struct request *rq);
void __iopro_request_requeue(const struct request *rq);
void __iopro_request_complete(struct request *rq, blk_status_t status, unsigned int bytes);
void __iopro_request_gone(struct request *rq, enum iopro_gone how);
bool __iopro_defer_completion(struct request *rq);
void __iopro_unplug(const struct request *first, unsigned int requests, bool on_sleep);

#define iopro_request_from_bio(rq, bio)	iopro_hook(BLOCK, __iopro_request_from_bio(rq, bio))
#define iopro_request_passthrough(rq)	iopro_hook(BLOCK, __iopro_request_passthrough(rq))
#define iopro_request_clone(clone, origin) iopro_hook(BLOCK, __iopro_request_clone(clone, origin))
#define iopro_request_flush(rq, waiters) iopro_hook(BLOCK, __iopro_request_flush(rq, waiters))
/* Call these two before @rq has grown. */
#define iopro_request_add_bio(rq, bio, side) \
	iopro_hook(BLOCK, __iopro_request_add_bio(rq, bio, side))
#define iopro_request_merge(rq, next)	iopro_hook(BLOCK, __iopro_request_merge(rq, next))
#define iopro_request_insert(rq)	iopro_hook(BLOCK, __iopro_request_insert(rq))
#define iopro_request_issue(rq)		iopro_hook(ANY, __iopro_request_issue(rq))
#define iopro_request_requeue(rq)	iopro_hook(ANY, __iopro_request_requeue(rq))
#define iopro_request_complete(rq, status, bytes) \
	iopro_hook(ANY, __iopro_request_complete(rq, status, bytes))
/* Unless @status is BLK_STS_OK, @rq is about to be freed without having been completed. */
#define iopro_request_refused(rq, status) \
	iopro_hook(ANY, (status) ? __iopro_request_gone(rq, IOPRO_GONE_REFUSED_REQUEST) : (void)0)
/* Multipath takes the request's bios back, to send them on another path. */
#define iopro_request_failed_over(rq) \
	iopro_hook(ANY, __iopro_request_gone(rq, IOPRO_GONE_FAILED_OVER_REQUEST))
#define iopro_unplug(first, requests, on_sleep) \
	iopro_hook(BLOCK, __iopro_unplug(first, requests, on_sleep))

/* ---- Waits and work. Each lasts to the end of the block in which it stands. ---- */

iopro_frame_t __iopro_wait_for_bio(const struct bio *bio);
iopro_frame_t __iopro_wait_for_request(const struct request *rq);
iopro_frame_t __iopro_wait_for_queue(enum iopro_wait wait, const struct request_queue *q);
iopro_frame_t __iopro_wait_for_qos(void);
iopro_frame_t __iopro_loop_work(const struct request *rq, u64 offset);

#define iopro_wait_for_bio(bio)		iopro_scope(BLOCK, __iopro_wait_for_bio(bio))
#define iopro_wait_for_request(rq)	iopro_scope(BLOCK, __iopro_wait_for_request(rq))
#define iopro_wait_for_queue(wait, q)	iopro_scope(BLOCK, __iopro_wait_for_queue(wait, q))
#define iopro_wait_for_qos()		iopro_scope(BLOCK, __iopro_wait_for_qos())
#define iopro_loop_work(rq, offset)	iopro_scope(BLOCK, __iopro_loop_work(rq, offset))

/* ---- Drivers ---- */

/* Kept in a driver's queue that rings one doorbell for several commands, under the queue's lock. */
struct iopro_staging {
#ifdef CONFIG_IOPRO
	u32 queue;
	struct iopro_io_state newest;	/* staged, and not in the log yet */
	bool has_older;
#endif
};

void __iopro_command_send(const struct request *rq, enum iopro_driver driver);
void __iopro_command_stage(struct iopro_staging *staging, const struct request *rq,
			   enum iopro_driver driver);
void __iopro_command_publish(struct iopro_staging *staging, enum iopro_driver driver);
void __iopro_command_done(const struct request *rq, u32 how, u32 status);

#define iopro_command_send(rq, driver)	iopro_hook(DRIVER, __iopro_command_send(rq, driver))
#define iopro_command_stage(staging, rq, driver) \
	iopro_hook(DRIVER, __iopro_command_stage(staging, rq, driver))
#define iopro_command_publish(staging, driver) \
	iopro_hook(DRIVER, __iopro_command_publish(staging, driver))
#define iopro_command_done(rq, driver, completion, status) \
	iopro_hook(DRIVER, __iopro_command_done(rq, IOPRO_DONE(driver, completion), status))

/* A queue for polling has no interrupt. */
static inline enum iopro_completion iopro_polled_or(const struct request *rq,
						    enum iopro_completion otherwise)
{
	return rq->mq_hctx->type == HCTX_TYPE_POLL ? IOPRO_BY_POLLING : otherwise;
}

/*
 * A thread that polls UFS also completes other threads' commands, so the
 * context decides. A threaded interrupt runs in a kernel thread, and is not
 * polling.
 */
static inline enum iopro_completion iopro_ufs_completion(const struct request *rq)
{
	if (in_task() && !(current->flags & PF_KTHREAD))
		return IOPRO_BY_POLLING;
	return iopro_polled_or(rq, IOPRO_BY_INTERRUPT);
}

#define iopro_nvme_done(rq, status) \
	iopro_command_done(rq, IOPRO_DRIVER_NVME, iopro_polled_or(rq, IOPRO_BY_INTERRUPT), status)
#define iopro_scsi_done(rq, result) \
	iopro_command_done(rq, IOPRO_DRIVER_SCSI, iopro_polled_or(rq, IOPRO_BY_LOWER_DRIVER), \
			   result)
#define iopro_ufs_done(rq, result) \
	iopro_command_done(rq, IOPRO_DRIVER_UFS, iopro_ufs_completion(rq), result)
#define iopro_virtio_done(rq, completion, status) \
	iopro_command_done(rq, IOPRO_DRIVER_VIRTIO, completion, status)
#define iopro_null_done(rq, completion, status) \
	iopro_command_done(rq, IOPRO_DRIVER_NULL, completion, (__force u32)(status))
/* For the versions whose null_blk can also work on bios, with no request. */
#define iopro_null_command_done(cmd, completion)				\
	do {									\
		if (iopro_on(DRIVER) && (cmd)->nq->dev->queue_mode == NULL_Q_MQ)	\
			iopro_null_done((cmd)->rq, completion, (cmd)->error);	\
	} while (0)
#define iopro_mmc_done(rq, completion, error) \
	iopro_command_done(rq, IOPRO_DRIVER_MMC, completion, -(error))

#define IOPRO_MMC_ERROR(part) ((part) ? (part)->error : 0)
#define iopro_mmc_transfer_done(rq, mrq)					\
	iopro_mmc_done(rq, IOPRO_BY_INTERRUPT,					\
		       IOPRO_MMC_ERROR((mrq)->sbc) ?: IOPRO_MMC_ERROR((mrq)->cmd) ?:	\
		       IOPRO_MMC_ERROR((mrq)->data) ?: IOPRO_MMC_ERROR((mrq)->stop))

/* ---- Fingerprints ---- */

#ifdef CONFIG_IOPRO
DECLARE_STATIC_KEY_FALSE(iopro_fingerprint_key);
#define iopro_fingerprint_get() static_branch_unlikely(&iopro_fingerprint_key)
#else
#define iopro_fingerprint_get() false
#endif

/* True if a worker will complete @rq, so that its data is not hashed in an interrupt. */
#define iopro_defer_completion(rq) (iopro_fingerprint_get() && __iopro_defer_completion(rq))

/* ---- These run whether or not anything is recorded. ---- */

#ifdef CONFIG_IOPRO

static inline void iopro_bio_init(struct bio *bio)
{
	bio->bi_iopro = (struct iopro_io_state){};
}

void iopro_stack_add(struct gendisk *upper, struct block_device *lower);
void iopro_stack_remove(struct gendisk *upper, struct block_device *lower);
/* Before a disk or partition is freed, so that nothing can be left that points to it. */
void iopro_device_released(struct block_device *bdev);
/* Once the set-up can no longer fail. @file is NULL when the device is detached. */
void iopro_loop_bind(struct gendisk *loop, struct file *file);

/* @path is a path to the NVMe namespace @head, which is NULL without native multipath. */
static inline void iopro_path_added(struct gendisk *head, struct gendisk *path)
{
	if (head)
		iopro_stack_add(head, iopro_disk_device(path));
}

#else

static inline void iopro_bio_init(struct bio *bio) { }
static inline void iopro_stack_add(struct gendisk *upper, struct block_device *lower) { }
static inline void iopro_stack_remove(struct gendisk *upper, struct block_device *lower) { }
static inline void iopro_device_released(struct block_device *bdev) { }
static inline void iopro_loop_bind(struct gendisk *loop, struct file *file) { }
static inline void iopro_path_added(struct gendisk *head, struct gendisk *path) { }

#endif

#endif /* _LINUX_IOPRO_BLOCK_H */
