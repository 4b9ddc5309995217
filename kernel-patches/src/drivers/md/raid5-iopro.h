/* SPDX-License-Identifier: GPL-2.0 */
/* IOPro's hook in RAID 4, 5 and 6, which tells whose stripe a member's block is in. */
#ifndef _RAID5_IOPRO_H
#define _RAID5_IOPRO_H

#include "md-iopro.h"
#include "raid5.h"

/*
 * Other threads may add to a block's list of bios meanwhile. Only the thread
 * that handles the stripe, which is this one, takes any away.
 */
static inline void __raid5_iopro_links(struct bio *child, struct stripe_head *sh,
				       struct r5dev *dev, struct bio *const *list,
				       enum iopro_link kind)
{
	sector_t end = dev->sector + RAID5_STRIPE_SECTORS(sh->raid_conf);
	struct bio *bio = data_race(READ_ONCE(*list));	/* a new bio may be missed */

	while (bio && bio->bi_iter.bi_sector < end) {
		iopro_stripe_link(child, bio, kind, dev->sector);
		/* The same holds here. */
		bio = data_race(r5_next_bio(sh->raid_conf, bio, dev->sector));
	}
}

static inline void __raid5_iopro_block(struct bio *bio, struct stripe_head *sh, int member,
				       const struct stripe_head_state *s)
{
	bool parity = member == sh->pd_idx || member == sh->qd_idx;
	bool syncs = s->syncing || s->replacing || s->expanding || s->expanded;
	int i;

	iopro_announce_array(sh->raid_conf->mddev->gendisk);
	if (!iopro_stripe_block(bio, parity ? IOPRO_STRIPE_PARITY : IOPRO_STRIPE_DATA,
				sh->dev[member].sector,
				syncs ? md_iopro_sync_detail(sh->raid_conf->mddev) : 0))
		return;
	for (i = 0; i < sh->disks; i++) {
		struct r5dev *dev = &sh->dev[i];

		if (!op_is_write(bio_op(bio))) {
			__raid5_iopro_links(bio, sh, dev, &dev->towrite, IOPRO_LINK_STRIPE);
			__raid5_iopro_links(bio, sh, dev, &dev->toread,
					    test_bit(R5_Insync, &dev->flags) ?
					    IOPRO_LINK_STRIPE : IOPRO_LINK_STRIPE_MISSING);
		} else if (parity || i == member) {
			__raid5_iopro_links(bio, sh, dev, &dev->written, IOPRO_LINK_STRIPE);
		}
	}
}

/* @bio is ready to read or write the block of @sh that is on @member. */
#define raid5_iopro_block(bio, sh, member, s) \
	iopro_hook(BLOCK, __raid5_iopro_block(bio, sh, member, s))

#endif /* _RAID5_IOPRO_H */
