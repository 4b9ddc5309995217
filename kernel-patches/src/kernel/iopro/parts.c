// SPDX-License-Identifier: GPL-2.0
/* Which bytes of which file a bio holds. */

#include <linux/export.h>
#include <linux/iopro/parts.h>

#include "bio.h"
#include "blocks.h"
#include "extent.h"
#include "names.h"

static __always_inline void write_part(enum iopro_part part, struct bio *bio, struct inode *inode,
				       loff_t offset, u32 size)
{
	u32 dirty_seq = iopro_next_dirty_seq(inode);
	struct iopro_file_part *event;
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	event = iopro_put(&w, FILE_PART, part);
	event->inode = READ_ONCE(inode->i_iopro.stamp.id);
	event->offset = offset;
	event->size = size;
	if (!bio->bi_iopro.id)
		bio->bi_iopro.id = iopro_new_id();
	event->bio = bio->bi_iopro.id;
	iopro_open_extent(&event->offset, bio->bi_iopro.id, dirty_seq, offset + size);
	iopro_commit_irq(&w);
	if (part == IOPRO_PART_WRITEBACK)
		iopro_advance_dirty_seq(inode);
}

static noinline void add_part(enum iopro_part part, struct bio *bio, struct inode *inode,
			      loff_t offset, u32 size)
{
	u32 id;

	if (S_ISBLK(inode->i_mode) && part == IOPRO_PART_READ && current->iopro.filling_directory) {
		if (!iopro_announce_device(iopro_bio_device(bio)))
			return;
		id = iopro_bio_id(bio);
		iopro_emit_thread(META_PART, IOPRO_DETAIL_DIRECTORY, id, size);
	} else if (iopro_inode_id(inode)) {
		write_part(part, bio, inode, offset, size);
	}
}

/* The usual case calls nothing, which saves it a stack frame. */
void __iopro_file_part(enum iopro_part part, struct bio *bio, struct inode *inode, loff_t offset,
		       u32 size)
{
	if (likely(part == IOPRO_PART_WRITEBACK) && iopro_inode_is_announced(inode))
		write_part(IOPRO_PART_WRITEBACK, bio, inode, offset, size);
	else
		add_part(part, bio, inode, offset, size);
}
EXPORT_SYMBOL_GPL(__iopro_file_part);

/*
 * Usually the bio holds the next bytes of the operation, and a flag in its BIO
 * event says so. It needs a FILE_PART only after a hole or for an append.
 */
notrace void __iopro_direct_part(struct bio *bio, struct inode *inode, loff_t offset)
{
	struct iopro_task *task = &current->iopro;

	if (unlikely(bio->bi_iopro.id))
		return;
	if (likely(task->direct_depth == task->depth && task->direct_offset == offset &&
		   task->direct_inode == READ_ONCE(inode->i_iopro.stamp.id) && task->depth)) {
		task->direct_offset += bio->bi_iter.bi_size;
		iopro_bio_next_direct(bio);
		return;
	}
	__iopro_file_part(IOPRO_PART_DIRECT, bio, inode, offset, bio->bi_iter.bi_size);
}

void __iopro_swap_part(struct bio *bio, struct folio *folio, struct file *area)
{
	u32 id, inode;

	if (!iopro_announce_device(iopro_bio_device(bio)))
		return;
	id = iopro_bio_id(bio);
	inode = iopro_announce_file(area).inode;
	iopro_emit_thread(FILE_PART, IOPRO_PART_SWAP, id, inode,
			  iopro_swap_offset(iopro_swap_entry(folio)), bio->bi_iter.bi_size);
}

iopro_frame_t __iopro_wait_direct(struct inode *inode)
{
	struct iopro_writer w;
	iopro_frame_t frame;

	if (!iopro_inode_id(inode))
		return 0;
	iopro_begin_thread_irq(&w);
	iopro_put(&w, WAIT_DIRECT, 0);
	iopro_if_trigger(iopro_cold_call(__iopro_time_wait, IOPRO_SLOW_WAIT_DIRECT));
	frame = iopro_push_frame();
	iopro_commit_irq(&w);
	return frame;
}
