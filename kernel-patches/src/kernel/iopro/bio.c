// SPDX-License-Identifier: GPL-2.0
/* Bios: their submissions, their ends, and the links between them. */

#include <linux/export.h>
#include <linux/iopro/block.h>

#include "bio.h"
#include "session.h"

u32 iopro_error_index(blk_status_t status)
{
	static const u8 errnos[] = IOPRO_ERRNOS;
	int error = -blk_status_to_errno(status);
	u32 i;

	for (i = 1; i < ARRAY_SIZE(errnos); i++)
		if (errnos[i] == error)
			return i;
	return 1;	/* EIO */
}

static __always_inline void put_bio(struct iopro_writer *w, struct bio *bio, u32 arg)
{
	struct iopro_bio *event = iopro_put(w, BIO, arg);

	if (!bio->bi_iopro.id)
		bio->bi_iopro.id = iopro_new_id();
	bio->bi_iopro.flags = iopro_run();

	event->id = bio->bi_iopro.id;
	event->device = iopro_bio_device(bio)->bd_dev;
	event->sector = bio->bi_iter.bi_sector;
	event->size = bio->bi_iter.bi_size;
	event->opf = iopro_opf(bio->bi_opf);
}

static __always_inline u32 bio_event_flags(struct bio *bio)
{
	return (bio->bi_iopro.flags & IOPRO_IO_NEXT_DIRECT) |
	       (iopro_bio_is_remapped(bio) ? IOPRO_BIO_REMAPPED : 0);
}

static noinline void submit_bio_slowpath(struct bio *bio)
{
	u32 flags = bio->bi_iopro.flags;
	iopro_frame_t work = 0;
	struct iopro_writer w;

	/* No iopro_bio_remap() gave this clone's position, so it cannot be linked to its source. */
	if (flags & IOPRO_IO_CLONE)
		iopro_bio_init(bio);
	/*
	 * A bio that is already recorded is followed even to a device outside
	 * the filter, such as an NVMe path.
	 */
	if (!iopro_announce_device(iopro_bio_device(bio)) &&
	    !(iopro_bio_is_open(bio) && iopro_announce_any_device(iopro_bio_device(bio))))
		return;

	if (flags & IOPRO_IO_KERNEL)
		work = iopro_enter_work(IOPRO_WORK_KERNEL, 0, 0, 0);
	iopro_begin_thread(&w);
	put_bio(&w, bio, bio_event_flags(bio));
	iopro_commit(&w);
	bio->bi_iopro.flags |= flags & IOPRO_IO_PROXY;
	iopro_leave(work);
}

void __iopro_bio_submit(struct bio *bio)
{
	u32 flags = bio->bi_iopro.flags;
	struct iopro_writer w;

	if (unlikely(flags & ~IOPRO_IO_NEXT_DIRECT) || unlikely(iopro_bio_is_remapped(bio)) ||
	    unlikely(!iopro_is_current(READ_ONCE(iopro_bio_device(bio)->bd_iopro.epoch))))
		return submit_bio_slowpath(bio);

	iopro_begin_thread_irq(&w);
	put_bio(&w, bio, flags);
	iopro_commit_irq(&w);
}

bool iopro_bio_open_late(struct bio *bio)
{
	struct iopro_writer w;

	if (!iopro_announce_device(iopro_bio_device(bio)))
		return false;
	iopro_bio_init(bio);
	iopro_begin(&w);
	put_bio(&w, bio, bio_event_flags(bio) | IOPRO_BIO_INTERRUPT);
	iopro_commit(&w);
	return true;
}

static __always_inline void end_bio(struct bio *bio, u32 error)
{
	iopro_emit(BIO_END, error, .id = bio->bi_iopro.id);
	/* Its owner may submit it again without a reset. */
	iopro_bio_init(bio);
}

static noinline void end_bio_slowpath(struct bio *bio)
{
	u32 error = bio->bi_status ? iopro_error_index(bio->bi_status) : 0;

	if (!error)
		iopro_emit(PLACED, IOPRO_PLACED_BIO, bio->bi_iopro.id, bio->bi_iter.bi_sector);
	end_bio(bio, error);
}

void __iopro_bio_end(struct bio *bio)
{
	if (bio->bi_iopro.flags != iopro_run()) {
		/* It was declared, and then went to no recorded device. The reader can forget it. */
		if (unlikely(bio->bi_iopro.id) && !bio->bi_iopro.flags)
			end_bio(bio, 0);
		return;
	}
	if (unlikely(bio->bi_status) || unlikely(iopro_is_zone_append(bio->bi_opf)))
		return end_bio_slowpath(bio);
	end_bio(bio, 0);
}

void __iopro_bio_limited(const struct bio *bio, struct cgroup *cgroup)
{
	unsigned long flags;
	u64 id;

	if (bio->bi_iopro.flags != iopro_run())
		return;
	local_irq_save(flags);
	rcu_read_lock();
	id = iopro_announce_cgroup(cgroup);
	rcu_read_unlock();
	iopro_emit(LIMITED, 0, .bio = bio->bi_iopro.id, .cgroup = id);
	local_irq_restore(flags);
}

void __iopro_bio_zeros(struct bio *bio)
{
	u32 id;

	if (!iopro_announce_device(iopro_bio_device(bio)))
		return;
	id = iopro_bio_id(bio);
	iopro_emit_thread(FILE_PART, IOPRO_PART_ZEROS, .bio = id, .size = bio->bi_iter.bi_size);
}

void __iopro_bio_kernel(struct bio *bio)
{
	bio->bi_iopro.flags = IOPRO_IO_KERNEL;
}
EXPORT_SYMBOL_GPL(__iopro_bio_kernel);

static bool is_open_or_clone(const struct bio *bio)
{
	return (bio->bi_iopro.flags & IOPRO_IO_RUN) == iopro_run();
}

void __iopro_bio_clone(struct bio *clone, const struct bio *source)
{
	if (!is_open_or_clone(source))
		return;
	clone->bi_iopro.id = source->bi_iopro.id;
	clone->bi_iopro.flags = iopro_run() | IOPRO_IO_CLONE;
}
EXPORT_SYMBOL_GPL(__iopro_bio_clone);

void __iopro_bio_proxy(struct bio *proxy, const struct bio *source)
{
	proxy->bi_iopro = source->bi_iopro;
	proxy->bi_iopro.flags |= IOPRO_IO_PROXY;
}

static void link_bio(struct bio *child, u32 parent, enum iopro_link kind, u64 at)
{
	child->bi_iopro.id = iopro_alloc_id();
	iopro_emit(BIO_LINK, kind, .child = child->bi_iopro.id, .parent = parent, .at = at);
}

void __iopro_bio_split(struct bio *front, const struct bio *rest)
{
	u32 flags = rest->bi_iopro.flags;

	/* Both halves of a clone are clones of the same source. */
	if (flags & IOPRO_IO_CLONE)
		return;
	/* A file system may split a bio before submitting it. Then neither half is open yet. */
	if (iopro_bio_is_open(rest) || (rest->bi_iopro.id && !(flags & IOPRO_IO_RUN)))
		link_bio(front, rest->bi_iopro.id, IOPRO_LINK_SPLIT, front->bi_iter.bi_size);
	front->bi_iopro.flags = flags & ~IOPRO_IO_PROXY;
}

static void link_clone(struct bio *child, u32 parent, sector_t at)
{
	link_bio(child, parent, IOPRO_LINK_CLONE, at);
	child->bi_iopro.flags = 0;
}

void __iopro_bio_link(struct bio *child, const struct bio *parent, sector_t at)
{
	if (is_open_or_clone(parent))
		link_clone(child, parent->bi_iopro.id, at);
}
EXPORT_SYMBOL_GPL(__iopro_bio_link);

void __iopro_bio_remap(struct bio *clone, sector_t at)
{
	if (clone->bi_iopro.flags == (iopro_run() | IOPRO_IO_CLONE))
		link_clone(clone, clone->bi_iopro.id, at);
}
EXPORT_SYMBOL_GPL(__iopro_bio_remap);

iopro_frame_t __iopro_wait_for_bio(const struct bio *bio)
{
	/* The bio may end on another CPU at any moment, which clears its ID and flags. */
	u32 id = READ_ONCE(bio->bi_iopro.id);

	if (!id || READ_ONCE(bio->bi_iopro.flags) != iopro_run())
		return 0;
	return iopro_enter_wait(IOPRO_WAIT_BIO, id, 0, 0);
}
EXPORT_SYMBOL_GPL(__iopro_wait_for_bio);
