/* SPDX-License-Identifier: GPL-2.0 */
/* The I/O that md and device mapper add to what they are given. drivers/md/ has the hooks. */
#ifndef _LINUX_IOPRO_STACKED_H
#define _LINUX_IOPRO_STACKED_H

#include <linux/iopro/block.h>

/* Opens a frame whose object is @bdev, unless that is NULL or is not recorded. */
iopro_frame_t iopro_stacked_work(enum iopro_work work, struct block_device *bdev, u32 detail);
/* @array is NULL if it has no disk of its own. Returns whether it may be recorded. */
bool iopro_announce_array(struct gendisk *array);
iopro_frame_t iopro_array_work(struct gendisk *array, enum iopro_detail detail);

/* Returns whether @bio is recorded. Only then may iopro_stripe_link() be called for it. */
bool iopro_stripe_block(struct bio *bio, enum iopro_stripe_block block, sector_t sector,
			enum iopro_detail sync);
void iopro_stripe_link(struct bio *child, const struct bio *parent, enum iopro_link kind,
		       sector_t at);

iopro_frame_t iopro_map_bio(struct bio *bio, sector_t sector, u32 bytes);
void iopro_mapping(enum iopro_mapping_step step, struct block_device *bdev, u64 block);

/* @copy must be zero at first. It stays so unless @bdev is recorded. */
void iopro_copy_begin(struct iopro_io_state *copy, enum iopro_copy how, struct block_device *bdev);
iopro_frame_t iopro_copy_work(const struct iopro_io_state *copy, struct block_device *bdev);
void iopro_copy_end(const struct iopro_io_state *copy);

#endif /* _LINUX_IOPRO_STACKED_H */
