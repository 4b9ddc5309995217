// SPDX-License-Identifier: GPL-2.0
/* Buffer heads and jbd2: who changed which block, and what each write of one is. */

#include <linux/export.h>
#include <linux/iopro/journal.h>
#include <linux/iopro/parts.h>

#include "bio.h"
#include "blocks.h"
#include "log.h"

static u64 buffer_sector(const struct buffer_head *bh)
{
	return (u64)bh->b_blocknr * (bh->b_size >> SECTOR_SHIFT);
}

static bool is_metadata(const struct buffer_head *bh)
{
	return iopro_in_device_cache(bh) && iopro_is_mounted(bh->b_bdev);
}

static void journal_part(u32 bio, u32 size, const struct buffer_head *bh)
{
	const struct iopro_task *task = &current->iopro;
	u8 detail = bh->b_iopro.detail;
	u64 home = detail == IOPRO_DETAIL_NONE && bh->b_private ? buffer_sector(bh->b_private) : 0;

	iopro_emit_thread(JOURNAL_PART, detail, bio, size, { task->journal, task->transaction },
			  home);
}

void __iopro_buffer_part(struct bio *bio, struct buffer_head *bh)
{
	bool write = op_is_write(bio_op(bio));
	u32 size = bio->bi_iter.bi_size, id;
	struct address_space *mapping;
	struct folio *folio;

	if (!in_task() || !iopro_announce_device(iopro_bio_device(bio)))
		return;
	id = iopro_bio_id(bio);
	if (write && bh->b_iopro.flags & IOPRO_BUFFER_JOURNAL) {
		bh->b_iopro.flags = 0;
		journal_part(id, size, bh);
		return;
	}
	if (is_metadata(bh)) {
		iopro_emit_thread(META_PART, bh->b_iopro.detail, id, size);
		return;
	}

	/*
	 * Some journals make buffers over private memory, which have no folio.
	 * For a file's buffer, the buffer lock keeps the folio from being
	 * truncated.
	 */
	if (!bh->b_this_page)
		return;
	rcu_read_lock();
	folio = iopro_buffer_folio(bh);
	mapping = folio_mapping(folio);
	if (mapping && mapping->host)
		__iopro_file_part(write ? IOPRO_PART_WRITEBACK : IOPRO_PART_READ, bio,
				  mapping->host, folio_pos(folio) + bh_offset(bh), size);
	rcu_read_unlock();
}

void __iopro_buffer_changed(struct buffer_head *bh)
{
	if (in_task() && iopro_announce_device(bh->b_bdev))
		iopro_emit_thread(CHANGE, bh->b_iopro.detail, bh->b_bdev->bd_dev,
				  buffer_sector(bh), 0, false);
}
EXPORT_SYMBOL_GPL(__iopro_buffer_changed);

void __iopro_buffer_dirty(struct buffer_head *bh)
{
	/*
	 * Skip a journal's buffers (BH_PrivateStart is BH_JBD). jbd2 dirties
	 * them after a commit, which is not a new change.
	 */
	if (iopro_is_mounted(bh->b_bdev) && !test_bit(BH_PrivateStart, &bh->b_state))
		__iopro_buffer_changed(bh);
}

void __iopro_buffer_forget(struct buffer_head *bh, u32 tid)
{
	if (bh->b_bdev && iopro_announce_device(bh->b_bdev))
		iopro_emit(FORGET_BLOCK, 0, bh->b_bdev->bd_dev, buffer_sector(bh), tid);
}
EXPORT_SYMBOL_GPL(__iopro_buffer_forget);

iopro_frame_t __iopro_wait_buffer(struct buffer_head *bh)
{
	struct block_device *bdev = READ_ONCE(bh->b_bdev);

	if (!bdev || !iopro_announce_device(bdev))
		return 0;
	return iopro_enter_wait(IOPRO_WAIT_BUFFER, bdev->bd_dev,
				buffer_sector(bh) << SECTOR_SHIFT, bh->b_size);
}

void __iopro_journal_change(struct buffer_head *bh, u32 tid)
{
	u8 detail = iopro_in_device_cache(bh) ? bh->b_iopro.detail : IOPRO_DETAIL_FILE_DATA;

	if (bh->b_bdev && iopro_announce_device(bh->b_bdev))
		iopro_emit_thread(CHANGE, detail, bh->b_bdev->bd_dev, buffer_sector(bh), tid, true);
}
EXPORT_SYMBOL_GPL(__iopro_journal_change);

void __iopro_fast_commit_change(struct block_device *journal, u32 tid)
{
	if (iopro_announce_device(journal))
		iopro_emit_thread(CHANGE, IOPRO_DETAIL_FAST_COMMIT, journal->bd_dev, 0, tid, true);
}
EXPORT_SYMBOL_GPL(__iopro_fast_commit_change);

void __iopro_commit_wanted(struct block_device *journal, u32 tid, unsigned long expires)
{
	if (iopro_announce_device(journal))
		iopro_emit_thread(COMMIT_WANTED, time_after_eq(jiffies, expires), journal->bd_dev,
				  tid);
}
EXPORT_SYMBOL_GPL(__iopro_commit_wanted);

iopro_frame_t __iopro_journal_work(enum iopro_work work, struct block_device *journal, u32 tid)
{
	return iopro_announce_device(journal) ? iopro_enter_work(work, journal->bd_dev, tid, 0) : 0;
}
EXPORT_SYMBOL_GPL(__iopro_journal_work);

iopro_frame_t __iopro_journal_wait(enum iopro_wait wait, struct block_device *journal, u32 tid)
{
	return iopro_announce_device(journal) ? iopro_enter_wait(wait, journal->bd_dev, tid, 0) : 0;
}
EXPORT_SYMBOL_GPL(__iopro_journal_wait);
