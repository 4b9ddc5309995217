/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hooks for md's own I/O. Each lasts to the end of its block. */
#ifndef _MD_IOPRO_H
#define _MD_IOPRO_H

#include <linux/iopro/stacked.h>

#include "md.h"

static inline enum iopro_detail md_iopro_sync_detail(const struct mddev *mddev)
{
	if (test_bit(MD_RECOVERY_RESHAPE, &mddev->recovery))
		return IOPRO_DETAIL_RESHAPE;
	if (!test_bit(MD_RECOVERY_SYNC, &mddev->recovery))
		return IOPRO_DETAIL_RECOVERY;
	return test_bit(MD_RECOVERY_REQUESTED, &mddev->recovery) ? IOPRO_DETAIL_RAID_CHECK :
								   IOPRO_DETAIL_RESYNC;
}

/* The list of bad blocks counts as part of the superblock. */
static inline enum iopro_detail md_iopro_page_detail(const struct md_rdev *rdev,
						     const struct page *page, bool is_metadata)
{
	if (!is_metadata)
		return IOPRO_DETAIL_NONE;
	return page == rdev->sb_page || page == rdev->bb_page ? IOPRO_DETAIL_RAID_SUPERBLOCK :
								IOPRO_DETAIL_RAID_BITMAP;
}

/* One page of a member is read or written: metadata, or data that is being repaired. */
#define md_iopro_page(rdev, page, is_metadata)							\
	iopro_scope(BLOCK, iopro_array_work((rdev)->mddev ? (rdev)->mddev->gendisk : NULL,	\
					    md_iopro_page_detail(rdev, page, is_metadata)))

/* A mirror reads or writes for a resync, recovery, check or reshape. */
#define md_iopro_sync(mddev) \
	iopro_scope(BLOCK, iopro_array_work((mddev)->gendisk, md_iopro_sync_detail(mddev)))

#endif /* _MD_IOPRO_H */
