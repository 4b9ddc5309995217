/* SPDX-License-Identifier: GPL-2.0 */
/* md: whose stripe a member's block is in, and what an array reads and writes for itself. */
#ifndef IOPRO_BPF_MD_H
#define IOPRO_BPF_MD_H

#include "stacked.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct mddev { u64 recovery; struct gendisk *gendisk; };
struct md_thread { struct mddev *mddev; };
struct r5conf { struct mddev *mddev; u64 stripe_sectors; };
struct stripe_head_state { int syncing; int expanding; int expanded; int replacing; };

struct md_rdev {
	struct mddev *mddev;
	struct block_device *bdev;
	struct page *sb_page;
	struct page *bb_page;
};

struct r5dev {
	struct bio req;
	struct bio *toread;
	struct bio *towrite;
	struct bio *written;
	u64 sector;
	u64 flags;
};

struct stripe_head {
	struct r5conf *raid_conf;
	short pd_idx;
	short qd_idx;
	int disks;
	struct stripe_head *batch_head;
	struct list_head batch_list;
	struct r5dev dev[];
};

#pragma clang attribute pop

enum r5dev_flags { R5_Insync, R5_Wantread, R5_Wantwrite, R5_WantReplace };

enum recovery_flags {
	MD_RECOVERY_RUNNING,
	MD_RECOVERY_SYNC,
	MD_RECOVERY_REQUESTED,
	MD_RECOVERY_RESHAPE,
};

#define R5_MASK(name)		(1ULL << bpf_core_enum_value(enum r5dev_flags, R5_##name))
#define RECOVERY_MASK(name) \
	(1ULL << bpf_core_enum_value(enum recovery_flags, MD_RECOVERY_##name))

static __always_inline u32 sync_detail(struct mddev *array)
{
	u64 flags = PEEK(array, recovery);

	if (!(flags & RECOVERY_MASK(RUNNING)))
		return IOPRO_DETAIL_NONE;
	if (flags & RECOVERY_MASK(RESHAPE))
		return IOPRO_DETAIL_RESHAPE;
	if (!(flags & RECOVERY_MASK(SYNC)))
		return IOPRO_DETAIL_RECOVERY;
	return flags & RECOVERY_MASK(REQUESTED) ? IOPRO_DETAIL_RAID_CHECK : IOPRO_DETAIL_RESYNC;
}

/* Describes the array, and returns its number. One that device mapper drives has none. */
static __always_inline u32 know_array(struct mddev *array)
{
	return know_device_at(address_of(GET(PEEK(array, gendisk), part0)));
}

static __always_inline bool is_left_out(struct mddev *array, u32 number)
{
	return !number && PEEK(array, gendisk);
}

/* ---- Superblocks, bitmaps and repairs ---- */

static __always_inline void enter_page_io(u64 *ctx, struct md_rdev *member, u64 page, bool metadata)
{
	u32 detail = IOPRO_DETAIL_NONE;

	if (metadata)
		detail = page == (u64)PEEK(member, sb_page) || page == (u64)PEEK(member, bb_page) ?
			 IOPRO_DETAIL_RAID_SUPERBLOCK : IOPRO_DETAIL_RAID_BITMAP;
	put_on_device(RAW_MD_PAGE, frame_of(ctx), PEEK(member, bdev),
		      know_array(PEEK(member, mddev)), detail, 0);
}

AROUND(md_metadata, "md", "md_super_write|md_write_metadata")
{
	enter_page_io(ctx, (void *)argument(ctx, 1), argument(ctx, 4), true);
}

AROUND(md_page, "md", "sync_page_io")
{
	enter_page_io(ctx, (void *)argument(ctx, 0), argument(ctx, 3), (u8)argument(ctx, 5));
}

/* ---- Mirrors. A sync's reads start in a thread of its own, and its writes in the array's. ---- */

static __always_inline void enter_mirror(u64 *ctx, enum raw_stacked what, struct mddev *array)
{
	u32 number = know_array(array);

	if (!is_left_out(array, number))
		put_own_range(TAG(RAW_STACKED, what), place(frame_of(ctx), number), (u64)array,
			      sync_detail(array), 0);
}

static __always_inline void enter_mirror_sync(u64 *ctx)
{
	enter_mirror(ctx, RAW_MD_SYNC, (void *)argument(ctx, 0));
}

static __always_inline void enter_mirror_thread(u64 *ctx)
{
	enter_mirror(ctx, RAW_MD_THREAD, PEEK((struct md_thread *)argument(ctx, 0), mddev));
}

AROUND(raid1_sync, "raid1", "raid1_sync_request") { enter_mirror_sync(ctx); }
AROUND(raid1_thread, "raid1", "raid1d") { enter_mirror_thread(ctx); }
AROUND(raid10_sync, "raid10", "raid10_sync_request") { enter_mirror_sync(ctx); }
AROUND(raid10_thread, "raid10", "raid10d") { enter_mirror_thread(ctx); }

/* ---- Stripes ---- */

#define MAX_MEMBERS_OF_ARRAY	256
#define MAX_STRIPES_IN_BATCH	65536
#define MAX_BIOS_IN_BLOCK	16
#define USUAL_BLOCK_SECTORS	8

/* The stripes of a batch all do the I/O that its head's flags ask for. */
struct stripe_walk {
	u64 head;
	u64 stripe;
	u64 block_sectors;
	u64 sync;
	u64 array;
};

static __always_inline struct r5dev *block_of(u64 stripe, u32 member)
{
	return (void *)stripe + offset_in(struct stripe_head, dev) +
	       (u64)member * bpf_core_type_size(struct r5dev);
}

static __always_inline bool wants_io(u64 flags)
{
	return flags & (R5_MASK(Wantread) | R5_MASK(Wantwrite) | R5_MASK(WantReplace));
}

/* A bio that reaches beyond the block is its last, and goes on in another block's list. */
__global int put_block_bios(u32 what, u64 stripe, u64 first, u64 sector, u64 end)
{
	struct bio *bio = (void *)first;

	for (int count = 0; count < MAX_BIOS_IN_BLOCK && bio; count++) {
		u64 start = GET(bio, bi_iter.bi_sector);

		if (start >= end)
			break;
		put_stacked(what, stripe, sector, (u64)bio);
		if (start + (GET(bio, bi_iter.bi_size) >> SECTOR_SHIFT) >= end)
			break;
		bio = (void *)address_of(GET(bio, bi_next));
	}
	return 0;
}

static long put_block(u32 member, struct stripe_walk *walk)
{
	struct stripe_head *stripe = (void *)walk->stripe;
	struct r5dev *block = block_of(walk->stripe, member);
	u64 flags = PEEK(block_of(walk->head, member), flags), sector = RAW_PARITY, end;

	if (member != PEEK(stripe, pd_idx) && member != PEEK(stripe, qd_idx)) {
		sector = PEEK(block, sector);
		end = sector + walk->block_sectors;
		put_block_bios(RAW_STRIPE_WRITTEN, walk->stripe, (u64)PEEK(block, written), sector,
			       end);
		put_block_bios(RAW_STRIPE_WAITING, walk->stripe, (u64)PEEK(block, towrite), sector,
			       end);
		put_block_bios(flags & R5_MASK(Insync) ? RAW_STRIPE_WAITING : RAW_STRIPE_MISSING,
			       walk->stripe, (u64)PEEK(block, toread), sector, end);
	}
	if (wants_io(flags))
		put_stacked(RAW_STRIPE_BLOCK, walk->stripe, sector,
			    (u64)block + offset_in(struct r5dev, req));
	return 0;
}

__global int put_stripe(u64 head, u64 stripe, u64 block_sectors, u64 sync, u32 array)
{
	struct stripe_walk walk = { head, stripe, block_sectors, sync };

	put_range(TAG(RAW_STACKED, RAW_STRIPE), place(0, array), stripe, sync,
		  bpf_core_type_size(struct bio));
	return bpf_loop(smaller(PEEK((struct stripe_head *)stripe, disks), MAX_MEMBERS_OF_ARRAY),
			put_block, &walk, 0);
}

static long put_next_stripe(u32 index, struct stripe_walk *walk)
{
	struct stripe_head *stripe = (void *)walk->stripe;

	put_stripe(walk->head, walk->stripe, walk->block_sectors, walk->sync, walk->array);
	if (!PEEK(stripe, batch_head))
		return 1;
	walk->stripe = (u64)outer(PEEK(stripe, batch_list.next), struct stripe_head, batch_list);
	return walk->stripe == walk->head;
}

static long stop_at_wanted_io(u32 member, struct stripe_walk *walk)
{
	if (!wants_io(PEEK(block_of(walk->head, member), flags)))
		return 0;
	walk->stripe = walk->head;
	return 1;
}

/* This runs each time that a stripe is looked at, and mostly has no I/O to start. */
ON_ENTRY(stripe, "raid456", "ops_run_io")
{
	struct stripe_head *head = (void *)argument(ctx, 0);
	struct stripe_head_state *state = (void *)argument(ctx, 1);
	struct stripe_walk walk = { (u64)head, opaque_zero(), USUAL_BLOCK_SECTORS };
	struct r5conf *conf;

	bpf_loop(smaller(PEEK(head, disks), MAX_MEMBERS_OF_ARRAY), stop_at_wanted_io, &walk, 0);
	if (!walk.stripe)
		return;
	conf = PEEK(head, raid_conf);
	walk.array = know_array(PEEK(conf, mddev));
	if (is_left_out(PEEK(conf, mddev), walk.array))
		return;
	if (bpf_core_field_exists(conf->stripe_sectors))
		walk.block_sectors = PEEK(conf, stripe_sectors);
	if (PEEK(state, syncing) | PEEK(state, replacing) | PEEK(state, expanding) |
	    PEEK(state, expanded))
		walk.sync = sync_detail(PEEK(conf, mddev));
	bpf_loop(MAX_STRIPES_IN_BATCH, put_next_stripe, &walk, 0);
}

#endif /* IOPRO_BPF_MD_H */
