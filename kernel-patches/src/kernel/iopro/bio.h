/* SPDX-License-Identifier: GPL-2.0 */
/* The IDs of bios and requests, and what their struct iopro_io_state says of them. */
#ifndef _IOPRO_BIO_H
#define _IOPRO_BIO_H

#include <linux/bio.h>
#include <linux/bits.h>
#include <linux/blk-mq.h>

#include "log.h"

/*
 * iopro_io_state.flags holds these bits, and above them the run in which the
 * bio or request was logged. So a new run invalidates all earlier ones without
 * visiting them.
 */
#define IOPRO_IO_NEXT_DIRECT	IOPRO_BIO_NEXT_DIRECT
#define IOPRO_IO_KERNEL		BIT(1)
#define IOPRO_IO_CLONE		BIT(2)	/* the ID and the run are still its source's */
#define IOPRO_IO_PROXY		BIT(3)	/* it shares the ID of a bio that ends after it */
#define IOPRO_IO_RUN		(~(IOPRO_EPOCH_STEP - 1U))

static __always_inline u32 iopro_run(void)
{
	return READ_ONCE(iopro_run_epoch);
}

/* A bio or request is "open" if its start is in this run's log and it has not ended. */
static __always_inline bool iopro_bio_is_open(const struct bio *bio)
{
	return (bio->bi_iopro.flags & ~IOPRO_IO_PROXY) == iopro_run();
}

static __always_inline bool iopro_request_is_open(const struct request *rq)
{
	return rq->iopro.flags == iopro_run();
}

/*
 * A zone append is addressed to the start of its zone. Only its completion
 * gives the real sector.
 */
static __always_inline bool iopro_is_zone_append(blk_opf_t opf)
{
	return IS_ENABLED(CONFIG_BLK_DEV_ZONED) && (opf & REQ_OP_MASK) == REQ_OP_ZONE_APPEND;
}

/* iopro_new_id() for callers that may have interrupts on. */
static inline u32 iopro_alloc_id(void)
{
	unsigned long flags;
	u32 id;

	local_irq_save(flags);
	id = iopro_new_id();
	local_irq_restore(flags);
	return id;
}

static inline u32 iopro_bio_id(struct bio *bio)
{
	if (!bio->bi_iopro.id)
		bio->bi_iopro.id = iopro_alloc_id();
	return bio->bi_iopro.id;
}

/* Saves a FILE_PART: marks @bio as holding the next bytes of the innermost operation. */
static inline void iopro_bio_next_direct(struct bio *bio)
{
	bio->bi_iopro.flags |= IOPRO_IO_NEXT_DIRECT;
}

/* Logs a bio that was submitted before the run began. False if its device is not recorded. */
bool iopro_bio_open_late(struct bio *bio);

/* The argument of BIO_END and REQUEST_END for a status other than BLK_STS_OK. */
u32 iopro_error_index(blk_status_t status);

#endif /* _IOPRO_BIO_H */
