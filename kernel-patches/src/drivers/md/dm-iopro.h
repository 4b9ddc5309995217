/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hooks in thin pools and snapshots. Scopes last to the end of their block. */
#ifndef _DM_IOPRO_H
#define _DM_IOPRO_H

#include <linux/iopro/stacked.h>

#include "dm-core.h"

/* ---- A target's bios. Each is a clone that device mapper made. ---- */

#define __dm_iopro_tio(bio)	container_of(bio, struct dm_target_io, clone)
#define __dm_iopro_original(bio) (__dm_iopro_tio(bio)->io->orig_bio)
#define __dm_iopro_sector(bio)	(__dm_iopro_tio(bio)->old_sector)
#define __dm_iopro_map(bio) \
	iopro_map_bio(__dm_iopro_original(bio), __dm_iopro_sector(bio), (bio)->bi_iter.bi_size)

/* The copies and mappings that begin in this scope are for @bio. */
#define dm_iopro_map(bio)	iopro_scope(BLOCK, __dm_iopro_map(bio))
#define dm_iopro_map_write(bio) \
	iopro_scope(BLOCK, bio_data_dir(bio) == WRITE && bio_sectors(bio) ? __dm_iopro_map(bio) : 0)
/* The target submits @bio by itself, and not through dm_submit_bio_remap(). */
#define dm_iopro_resubmit(bio) \
	iopro_bio_link(bio, __dm_iopro_original(bio), __dm_iopro_sector(bio))
/* The same, if mapping it again gave this @result. */
#define dm_iopro_retried(bio, result)			\
	do {						\
		if ((result) == DM_MAPIO_REMAPPED)	\
			dm_iopro_resubmit(bio);		\
	} while (0)

/* ---- Mappings, which are kept on @bdev ---- */

#define dm_iopro_mapping(step, bdev, block) \
	iopro_hook(BLOCK, iopro_mapping(IOPRO_MAPPING_##step, bdev, block))
#define dm_iopro_flush(bio, bdev) \
	iopro_hook(BLOCK, bio_sectors(bio) ? (void)0 : iopro_mapping(IOPRO_MAPPING_FLUSH, bdev, 0))
#define dm_iopro_commit(bdev) \
	iopro_scope(BLOCK, iopro_stacked_work(IOPRO_WORK_COMMIT_MAPPINGS, bdev, 0))

#define __dm_iopro_metadata(bdev, detail) \
	iopro_scope(BLOCK, iopro_stacked_work(IOPRO_WORK_DM_METADATA, bdev, detail))
#define dm_iopro_exception_store(bdev) __dm_iopro_metadata(bdev, IOPRO_DETAIL_EXCEPTION_STORE)
/* Of dm-bufio's clients, only the block manager of pools has a write callback. */
#define dm_iopro_buffer(c) \
	__dm_iopro_metadata((c)->write_callback ? (c)->bdev : NULL, IOPRO_DETAIL_POOL_METADATA)

/* ---- The jobs of dm-kcopyd. A part of a large job has a copy of that job's state. ---- */

#ifdef CONFIG_IOPRO

#define DM_IOPRO_JOB_STATE struct iopro_io_state iopro
#define dm_iopro_job_begin(job, from)							\
	do {										\
		(job)->iopro = (struct iopro_io_state){};				\
		iopro_hook(BLOCK, iopro_copy_begin(&(job)->iopro,			\
			(from) ? IOPRO_COPY_BEGUN : IOPRO_COPY_ZEROING_BEGUN,		\
			(from) ? (job)->source.bdev : (job)->dests[0].bdev));		\
	} while (0)

#else

#define DM_IOPRO_JOB_STATE struct { } iopro
#define dm_iopro_job_begin(job, from) do { } while (0)

#endif

#define dm_iopro_job_io(job)								\
	iopro_scope(BLOCK, iopro_copy_work(&(job)->iopro, (job)->op == REQ_OP_READ ?	\
					   (job)->source.bdev : (job)->dests[0].bdev))
#define dm_iopro_job_end(job) iopro_hook(BLOCK, iopro_copy_end(&(job)->iopro))

#endif /* _DM_IOPRO_H */
