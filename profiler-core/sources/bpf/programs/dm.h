/* SPDX-License-Identifier: GPL-2.0 */
/* Device mapper: the copies and mappings of thin pools and snapshots, and the writes behind them. */
#ifndef IOPRO_BPF_DM_H
#define IOPRO_BPF_DM_H

#include "stacked.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct dm_dev { struct block_device *bdev; };
struct dm_io_region { struct block_device *bdev; };
struct dm_bufio_client { struct block_device *bdev; void *write_callback; };
struct dm_buffer { struct dm_bufio_client *c; };

enum req_op { REQ_OP_LAST };

struct kcopyd_job {
	enum req_op op;
	struct dm_io_region source;
	struct dm_io_region dests[1];
	u64 write_offset;
	struct kcopyd_job *master_job;
};

struct dm_pool_metadata { struct block_device *bdev; };
struct dm_thin_device { struct dm_pool_metadata *pmd; };
struct thin_c { struct dm_thin_device *td; };
struct dm_bio_prison_cell { struct bio *holder; };

struct dm_snapshot { struct dm_dev *cow; };
struct dm_exception_store { struct dm_snapshot *snap; };
struct dm_exception { u64 old_chunk; };
struct pstore { struct dm_exception_store *store; };
struct mdata_req { struct dm_io_region *where; struct work_struct work; };

#pragma clang attribute pop

/* ---- A target's bios. Each is a clone that device mapper made. ---- */

/* For a target that may submit the clone by itself, or pass it to md. */
static __always_inline void put_clone(struct bio *clone)
{
	struct dm_target_io *target = outer(clone, struct dm_target_io, clone);
	struct bio *original = PEEK(PEEK(target, io), orig_bio);

	if (bio_is_chosen(original))
		put_stacked(RAW_DM_CLONE, (u64)clone, PEEK(target, old_sector), (u64)original);
}

static __always_inline void enter_map(u64 *ctx, struct bio *clone)
{
	struct dm_target_io *target = outer(clone, struct dm_target_io, clone);
	struct bio *original = PEEK(PEEK(target, io), orig_bio);

	put_on_device(RAW_DM_MAP, frame_of(ctx), PEEK(original, bi_bdev), (u64)original,
		      PEEK(target, old_sector), GET(clone, bi_iter.bi_size));
}

static __always_inline void put_mapping(enum iopro_mapping_step step, void *bdev, u64 block)
{
	put_on_device(RAW_DM_MAPPING, 0, bdev, step, block, 0);
}

static __always_inline void enter_metadata(u64 *ctx, void *bdev, enum iopro_detail detail)
{
	put_on_device(RAW_DM_METADATA, frame_of(ctx), bdev, 0, detail, 0);
}

ON_ENTRY(dm_raid, "dm-raid", "raid_map") { put_clone((void *)argument(ctx, 1)); }

/* ---- dm-bufio. Of its clients, only the block manager of pools has a write callback. ---- */

AROUND(dm_buffer, "dm-buffers", "submit_io")
{
	struct dm_bufio_client *client = PEEK((struct dm_buffer *)argument(ctx, 0), c);

	if (PEEK(client, write_callback))
		enter_metadata(ctx, PEEK(client, bdev), IOPRO_DETAIL_POOL_METADATA);
}

/* ---- dm-kcopyd. A large job is done in parts, which point to it. ---- */

static __always_inline bool job_reads(struct kcopyd_job *job)
{
	return PEEK(job, op) == REQ_OP_READ;
}

static __always_inline void *device_of_job(struct kcopyd_job *job)
{
	return job_reads(job) ? PEEK(job, source.bdev) : PEEK(job, dests[0].bdev);
}

/* dm_kcopyd_copy() has more arguments than Linux 6.1 can hook. */
ON_ENTRY(dm_copy, "dm-copies", "dispatch_job")
{
	struct kcopyd_job *job = (void *)argument(ctx, 0);

	if (!PEEK(job, write_offset))
		put_on_device(RAW_DM_COPY, 0, device_of_job(job), (u64)PEEK(job, master_job),
			      job_reads(job) ? IOPRO_COPY_BEGUN : IOPRO_COPY_ZEROING_BEGUN, 0);
}

AROUND(dm_copy_io, "dm-copies", "run_io_job")
{
	struct kcopyd_job *job = (void *)argument(ctx, 0);

	put_on_device(RAW_DM_COPY_IO, frame_of(ctx), device_of_job(job),
		      (u64)PEEK(job, master_job), 0, 0);
}

ON_ENTRY(dm_copied, "dm-copies", "run_complete_job")
{
	struct kcopyd_job *job = (void *)argument(ctx, 0);

	if (PEEK(job, master_job) == job)
		put_stacked(RAW_DM_COPY, (u64)job, IOPRO_COPY_ENDED, 0);
}

/* ---- Thin pools ---- */

static __always_inline void *pool_store(struct dm_pool_metadata *metadata)
{
	return PEEK(metadata, bdev);
}

AROUND(thin_map, "dm-thin", "process_cell")
{
	struct bio *clone = PEEK((struct dm_bio_prison_cell *)argument(ctx, 1), holder);
	struct dm_thin_device *volume = PEEK((struct thin_c *)argument(ctx, 0), td);

	enter_map(ctx, clone);
	if (!GET(clone, bi_iter.bi_size))
		put_mapping(IOPRO_MAPPING_FLUSH, pool_store(PEEK(volume, pmd)), 0);
}

ON_EXIT(thin_allocate, "dm-thin", "dm_pool_alloc_data_block")
{
	if (!(int)result_of(ctx))
		put_mapping(IOPRO_MAPPING_BEGUN, pool_store((void *)argument(ctx, 0)),
			    PEEK_AT((u64 *)argument(ctx, 1)));
}

ON_ENTRY(thin_insert, "dm-thin", "dm_thin_insert_block")
{
	struct dm_thin_device *volume = (void *)argument(ctx, 0);

	put_mapping(IOPRO_MAPPING_ADDED, pool_store(PEEK(volume, pmd)), argument(ctx, 2));
}

AROUND(thin_commit, "dm-thin", "dm_pool_commit_metadata")
{
	put_on_device(RAW_DM_COMMIT, frame_of(ctx), pool_store((void *)argument(ctx, 0)), 0, 0, 0);
}

/* ---- Snapshots ---- */

static __always_inline void enter_snapshot_write(u64 *ctx)
{
	struct bio *clone = (void *)argument(ctx, 1);

	if (!(GET(clone, bi_opf) & REQ_OP_WRITE) || !GET(clone, bi_iter.bi_size))
		return;
	put_clone(clone);
	enter_map(ctx, clone);
}

AROUND(snapshot_map, "dm-snapshot", "snapshot_map") { enter_snapshot_write(ctx); }
AROUND(origin_map, "dm-snapshot", "do_origin") { enter_snapshot_write(ctx); }
ON_ENTRY(merge_map, "dm-snapshot", "snapshot_merge_map") { put_clone((void *)argument(ctx, 1)); }

static __always_inline void *snapshot_store(struct dm_exception_store *store)
{
	return PEEK(PEEK(PEEK(store, snap), cow), bdev);
}

static __always_inline void put_exception(u64 *ctx, enum iopro_mapping_step step)
{
	put_mapping(step, snapshot_store((void *)argument(ctx, 0)),
		    PEEK((struct dm_exception *)argument(ctx, 1), old_chunk));
}

ON_ENTRY(exception_prepare, "dm-snapshot", "persistent_prepare_exception")
{
	put_exception(ctx, IOPRO_MAPPING_BEGUN);
}

AROUND(exception_commit, "dm-snapshot", "persistent_commit_exception")
{
	put_on_device(RAW_DM_COMMIT, frame_of(ctx), snapshot_store((void *)argument(ctx, 0)), 0, 0,
		      0);
	put_exception(ctx, IOPRO_MAPPING_AWAITED);
}

static __always_inline void enter_exception_store(u64 *ctx, void *bdev)
{
	enter_metadata(ctx, bdev, IOPRO_DETAIL_EXCEPTION_STORE);
}

AROUND(exception_area, "dm-snapshot", "chunk_io")
{
	enter_exception_store(ctx, snapshot_store(PEEK((struct pstore *)argument(ctx, 0), store)));
}

AROUND(exception_load, "dm-snapshot", "persistent_read_metadata")
{
	enter_exception_store(ctx, snapshot_store((void *)argument(ctx, 0)));
}

AROUND(exception_header, "dm-snapshot", "do_metadata")
{
	struct mdata_req *request = outer((void *)argument(ctx, 0), struct mdata_req, work);

	enter_exception_store(ctx, PEEK(PEEK(request, where), bdev));
}

#endif /* IOPRO_BPF_DM_H */
