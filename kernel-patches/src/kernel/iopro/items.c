// SPDX-License-Identifier: GPL-2.0
/* What f2fs and XFS change now and write later, and the work and the waits around it. */

#include <linux/export.h>
#include <linux/iopro/cache.h>
#include <linux/iopro/items.h>
#include <linux/magic.h>

#include "bio.h"
#include "extent.h"
#include "stamp.h"

static u32 host_id(struct inode *inode)
{
	u32 epoch = READ_ONCE(iopro_epoch), id;

	if (!inode)
		return 0;
	id = iopro_inode_id(inode);
	/*
	 * A file system's internal inodes never get a mode, so they would be
	 * announced at every use.
	 */
	if (id && !inode->i_mode && !iopro_announced_inode_id(inode))
		iopro_set_announced(&inode->i_iopro.stamp, id, epoch);
	return id;
}

void iopro_item(enum iopro_item_action action, struct block_device *bdev, struct inode *inode,
		u64 number, u32 value)
{
	u32 host;

	if (!in_task() || !iopro_announce_device(bdev))
		return;
	host = host_id(inode);
	iopro_emit_thread(ITEM, action, bdev->bd_dev, host, number, value);
}
EXPORT_SYMBOL_GPL(iopro_item);

void iopro_item_part(struct bio *bio, u32 size, enum iopro_item_use use, enum iopro_detail detail,
		     struct block_device *bdev, struct inode *inode, u64 number)
{
	u32 host, id;

	if (!iopro_announce_device(bdev))
		return;
	host = host_id(inode);
	id = iopro_bio_id(bio);
	iopro_emit_thread(ITEM_PART, detail, id, size, { bdev->bd_dev, host, number, use });
}
EXPORT_SYMBOL_GPL(iopro_item_part);

iopro_frame_t iopro_item_work(enum iopro_work work, struct block_device *bdev, struct inode *inode,
			      u64 number)
{
	if (!iopro_announce_device(bdev))
		return 0;
	return iopro_enter_work(work, bdev->bd_dev, number, host_id(inode));
}
EXPORT_SYMBOL_GPL(iopro_item_work);

iopro_frame_t iopro_device_wait(enum iopro_wait wait, struct block_device *bdev, u64 offset,
				u64 size)
{
	if (!bdev || !iopro_announce_device(bdev))
		return 0;
	return iopro_enter_wait(wait, bdev->bd_dev, offset, size);
}
EXPORT_SYMBOL_GPL(iopro_device_wait);

/*
 * Whether the current write has just logged this page as dirty. A REWRITE would
 * then add nothing, and would stop the write's own event from being extended.
 */
static bool was_just_copied(const struct inode *inode, loff_t offset)
{
	const struct iopro_extent *extent;
	bool copied;

	local_irq_disable();
	extent = this_cpu_ptr(&iopro_extent);
	copied = extent->owner == current->iopro.write_id && iopro_extent_is_latest(inode) &&
		 round_up(extent->end, PAGE_SIZE) == offset + PAGE_SIZE &&
		 container_of((void *)extent->logged, struct iopro_range, offset)->object ==
		 READ_ONCE(inode->i_iopro.stamp.id);
	local_irq_enable();
	return copied;
}

void iopro_rewrite(struct inode *inode, loff_t offset)
{
	if (in_task() && !irqs_disabled() && !was_just_copied(inode, offset))
		__iopro_dirty(IOPRO_DIRTY_REWRITE, inode, offset, PAGE_SIZE);
}
EXPORT_SYMBOL_GPL(iopro_rewrite);

void __iopro_touch(struct inode *inode)
{
	if (inode->i_sb->s_magic == F2FS_SUPER_MAGIC)
		iopro_item(IOPRO_ITEM_NOTED, inode->i_sb->s_bdev, inode, IOPRO_ITEM_INODE(0), 0);
}

void __iopro_bio_converting(const struct bio *bio)
{
	if (bio->bi_iopro.id)
		iopro_emit(CONVERTING, 0, .id = bio->bi_iopro.id);
}
EXPORT_SYMBOL_GPL(__iopro_bio_converting);
