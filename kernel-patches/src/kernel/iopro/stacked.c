// SPDX-License-Identifier: GPL-2.0
/* RAID stripes, and the copies and mappings of thin pools and snapshots. */

#include <linux/export.h>
#include <linux/iopro/stacked.h>

#include "bio.h"

/* Returns 0 for a device that is not recorded. */
static u32 announced_number(struct block_device *bdev)
{
	bdev = bdev ? iopro_device(bdev) : NULL;
	return bdev && iopro_announce_device(bdev) ? bdev->bd_dev : 0;
}

/* The ID of an open bio, or of the one that it is a clone of. 0 if that is not in this run. */
static u32 logged_id(const struct iopro_io_state *state)
{
	return (state->flags & IOPRO_IO_RUN) == iopro_run() ? state->id : 0;
}

iopro_frame_t iopro_stacked_work(enum iopro_work work, struct block_device *bdev, u32 detail)
{
	u32 device = announced_number(bdev);

	return device ? iopro_enter_work(work, device, detail, 0) : 0;
}
EXPORT_SYMBOL_GPL(iopro_stacked_work);

bool iopro_announce_array(struct gendisk *array)
{
	return !array || iopro_announce_device(iopro_disk_device(array));
}
EXPORT_SYMBOL_GPL(iopro_announce_array);

iopro_frame_t iopro_array_work(struct gendisk *array, enum iopro_detail detail)
{
	return iopro_announce_array(array) ? iopro_enter_work(IOPRO_WORK_KERNEL, detail, 0, 0) : 0;
}
EXPORT_SYMBOL_GPL(iopro_array_work);

bool iopro_stripe_block(struct bio *bio, enum iopro_stripe_block block, sector_t sector,
			enum iopro_detail sync)
{
	u32 id;

	if (!iopro_announce_device(iopro_bio_device(bio)))
		return false;
	id = iopro_bio_id(bio);
	iopro_emit(STRIPE, block, .bio = id, .sector = sector, .sync = sync);
	return true;
}
EXPORT_SYMBOL_GPL(iopro_stripe_block);

void iopro_stripe_link(struct bio *child, const struct bio *parent, enum iopro_link kind,
		       sector_t at)
{
	u32 id = logged_id(&parent->bi_iopro);

	iopro_emit(BIO_LINK, kind, .child = child->bi_iopro.id, .parent = id, .at = at);
}
EXPORT_SYMBOL_GPL(iopro_stripe_link);

iopro_frame_t iopro_map_bio(struct bio *bio, sector_t sector, u32 bytes)
{
	if (!iopro_announce_device(iopro_bio_device(bio)))
		return 0;
	return iopro_enter_work(IOPRO_WORK_MAP_BIO, logged_id(&bio->bi_iopro), sector, bytes);
}
EXPORT_SYMBOL_GPL(iopro_map_bio);

void iopro_mapping(enum iopro_mapping_step step, struct block_device *bdev, u64 block)
{
	u32 device = announced_number(bdev);

	if (device)
		iopro_emit_thread(MAPPING, step, .device = device, .block = block);
}
EXPORT_SYMBOL_GPL(iopro_mapping);

void iopro_copy_begin(struct iopro_io_state *copy, enum iopro_copy how, struct block_device *bdev)
{
	if (!announced_number(bdev))
		return;
	copy->id = iopro_alloc_id();
	copy->flags = iopro_run();
	iopro_emit_thread(COPY, how, .id = copy->id);
}
EXPORT_SYMBOL_GPL(iopro_copy_begin);

iopro_frame_t iopro_copy_work(const struct iopro_io_state *copy, struct block_device *bdev)
{
	u32 device = announced_number(bdev);

	return device ? iopro_enter_work(IOPRO_WORK_COPY, logged_id(copy), device, 0) : 0;
}
EXPORT_SYMBOL_GPL(iopro_copy_work);

void iopro_copy_end(const struct iopro_io_state *copy)
{
	if (logged_id(copy))
		iopro_emit_thread(COPY, IOPRO_COPY_ENDED, .id = copy->id);
}
EXPORT_SYMBOL_GPL(iopro_copy_end);
