// SPDX-License-Identifier: GPL-2.0
/* The page cache: what is read, filled, dirtied and dropped, and who waits for it. */

#include <linux/export.h>
#include <linux/iopro/cache.h>

#include "blocks.h"
#include "extent.h"
#include "pools.h"
#include "same.h"
#include "stamp.h"

/* Returns the outermost frame that it opened. */
static noinline iopro_frame_t enter_read(struct file *file, loff_t offset, size_t size,
					 bool with_fs)
{
	iopro_frame_t fs = 0, cache;

	if (with_fs)
		fs = iopro_open(FS,
				iopro_enter_file(IOPRO_EV_FS, IOPRO_OP_READ, file, offset, size));
	cache = iopro_open(CACHE,
			   iopro_enter_file(IOPRO_EV_CACHE, IOPRO_CACHE_READ, file, offset, size));
	return fs ?: cache;
}

/*
 * A file system does almost nothing around a buffered read. So this opens its
 * frame too, with the same clock reading, and one event later closes both and
 * the VFS frame.
 */
iopro_frame_t __iopro_cache_read(const struct kiocb *iocb, size_t size)
{
	bool buffered = !(iocb->ki_flags & IOCB_DIRECT);
	struct iopro_task *task = &current->iopro;
	struct iopro_writer w;

	if (unlikely(!iopro_on(FS) || !iopro_on(CACHE) || !buffered ||
		     !iopro_same_op(iocb->ki_filp, iocb->ki_pos, size)))
		return enter_read(iocb->ki_filp, iocb->ki_pos, size, buffered);

	iopro_begin_thread_irq(&w);
	iopro_put(&w, FS_SAME, IOPRO_OP_READ);
	iopro_put(&w, CACHE_SAME, IOPRO_CACHE_READ);
	task->depth += 2;
	iopro_commit_irq(&w);
	return task->depth - 2;
}

iopro_frame_t __iopro_cache_splice(struct file *file, loff_t offset, size_t size)
{
	return enter_read(file, offset, size, true);
}

void __iopro_cache_read_end(iopro_frame_t frame, u32 copied)
{
	struct iopro_writer w;

	if (!iopro_on(CACHE)) {
		iopro_leave(frame);
		return;
	}
	iopro_begin_thread_irq(&w);
	iopro_put(&w, LEAVE_READ, iopro_pop_frames(frame))->result = copied;
	iopro_commit_irq(&w);
	iopro_if_trigger(iopro_time_leave());
}

static __always_inline void stop_extending(void)
{
	current->iopro.write_id = 0;
}

iopro_frame_t __iopro_cache_write(const struct kiocb *iocb, size_t size)
{
	iopro_frame_t frame;

	stop_extending();
	if (unlikely(!iopro_same_op(iocb->ki_filp, iocb->ki_pos, size)))
		return iopro_enter_file(IOPRO_EV_CACHE, IOPRO_CACHE_WRITE, iocb->ki_filp,
					iocb->ki_pos, size);
	frame = iopro_enter_same(IOPRO_EV_CACHE_SAME, IOPRO_CACHE_WRITE);
	/*
	 * Unless a sync or direct I/O follows, the write ends right after the
	 * copy. Then the enclosing frame's LEAVE closes this frame too, which
	 * saves an event.
	 */
	return iocb->ki_flags & IOCB_DIRECT || iocb_is_dsync(iocb) ? frame : 0;
}
EXPORT_SYMBOL_GPL(__iopro_cache_write);

iopro_frame_t __iopro_cache_fill(struct address_space *mapping, struct file *file,
				 loff_t offset, size_t size)
{
	loff_t end = i_size_read(mapping->host);
	/* readdir reads ahead in the device's cache. */
	bool directory = file && S_ISBLK(mapping->host->i_mode) && file->f_mapping != mapping;

	current->iopro.filling_directory = directory;
	if (!iopro_on(CACHE) || directory || !size || offset >= end)
		return 0;
	size = min_t(u64, size, end - offset);
	if (file && file->f_mapping == mapping)
		return iopro_enter_file(IOPRO_EV_CACHE, IOPRO_CACHE_FILL, file,
					offset, size);
	return iopro_enter_inode(IOPRO_EV_CACHE, IOPRO_CACHE_FILL, mapping->host, offset, size);
}

iopro_frame_t __iopro_cache_map(struct file *file, pgoff_t first, pgoff_t last)
{
	loff_t offset = (loff_t)first << PAGE_SHIFT;
	loff_t end = min(i_size_read(file->f_mapping->host), ((loff_t)last + 1) << PAGE_SHIFT);

	if (offset >= end)
		return 0;
	return iopro_enter_file(IOPRO_EV_CACHE, IOPRO_CACHE_MAP, file, offset, end - offset);
}

void __iopro_refault(struct folio *folio)
{
	struct inode *inode = folio->mapping->host;

	if (inode && !iopro_holds_metadata(inode) && !iopro_holds_trees(inode))
		iopro_leave(iopro_enter_inode(IOPRO_EV_CACHE, IOPRO_CACHE_REFAULT, inode,
					      folio_pos(folio), folio_size(folio)));
}

void __iopro_dirty(enum iopro_dirty how, struct inode *inode, loff_t offset, size_t size)
{
	u32 id = size ? iopro_inode_id(inode) : 0;

	if (!id)
		return;
	iopro_emit_thread(DIRTY, how, id, offset, size);
	iopro_advance_dirty_seq(inode);
}
EXPORT_SYMBOL_GPL(__iopro_dirty);

static __always_inline void write_copy(struct inode *inode, loff_t offset, size_t size)
{
	u32 dirty_seq = iopro_next_dirty_seq(inode), owner;
	struct iopro_range *range;
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	range = iopro_put(&w, DIRTY, IOPRO_DIRTY_COPY);
	*range = (struct iopro_range){ READ_ONCE(inode->i_iopro.stamp.id), offset, size };
	owner = iopro_new_id();
	current->iopro.write_id = owner;
	iopro_open_extent(&range->offset, owner, dirty_seq, offset + size);
	iopro_commit_irq(&w);
	iopro_advance_dirty_seq(inode);
}

static noinline void write_copy_slowpath(struct inode *inode, loff_t offset, size_t size)
{
	if (size && iopro_inode_id(inode))
		write_copy(inode, offset, size);
}

void __iopro_dirty_copy(struct inode *inode, loff_t offset, size_t size)
{
	if (likely(size) && iopro_inode_is_announced(inode))
		write_copy(inode, offset, size);
	else
		write_copy_slowpath(inode, offset, size);
}
EXPORT_SYMBOL_GPL(__iopro_dirty_copy);

void __iopro_dirty_by_fault(struct folio *folio)
{
	struct address_space *mapping = folio_mapping(folio);
	loff_t offset = folio_pos(folio), end;

	if (!mapping || !mapping->host)
		return;
	/* Blocks past the end of the file are never written. */
	end = round_up(i_size_read(mapping->host), (loff_t)i_blocksize(mapping->host));
	if (offset < end)
		__iopro_dirty(IOPRO_DIRTY_FAULT, mapping->host, offset,
			      min_t(u64, folio_size(folio), end - offset));
}

void __iopro_drop(struct inode *inode, loff_t first, loff_t last)
{
	u32 id;

	/* If this run has not seen the inode, the reader has no dirty ranges to drop. */
	if (!inode || !iopro_known_in_run(&inode->i_iopro.stamp))
		return;
	id = iopro_inode_id(inode);
	if (!id)
		return;
	iopro_emit_thread(DROP, 0, id, first, last < 0 ? IOPRO_NO_SIZE : last - first + 1);
	iopro_advance_dirty_seq(inode);
}
EXPORT_SYMBOL_GPL(__iopro_drop);

static iopro_frame_t wait_for_swap(struct folio *folio, enum iopro_wait wait)
{
#ifdef CONFIG_SWAP
	/* The waiter does not hold the folio's lock. */
	swp_entry_t entry = data_race(iopro_swap_entry(folio));
	/*
	 * With no entry the folio has left the swap cache. Entry 0 would name a
	 * swap area that may have been freed.
	 */
	struct swap_info_struct *area = entry.val ? swp_swap_info(entry) : NULL;
	struct block_device *bdev = area ? READ_ONCE(area->bdev) : NULL;

	if (bdev && iopro_device_is_recorded(bdev))
		return iopro_enter_wait(wait, 0, iopro_swap_offset(entry), folio_size(folio));
#endif
	return 0;
}

static iopro_frame_t wait_for_file(struct folio *folio, enum iopro_wait wait)
{
	struct address_space *mapping = READ_ONCE(folio->mapping);
	struct inode *inode;
	u32 object;

	if (!mapping || (unsigned long)mapping & PAGE_MAPPING_FLAGS)
		return 0;
	inode = mapping->host;
	if (!inode || !iopro_inode_is_recorded(inode))
		return 0;
	if (iopro_holds_trees(inode)) {
		iopro_announce_pool(inode->i_sb);
		object = inode->i_sb->s_dev;
		wait = IOPRO_WAIT_BUFFER;
	} else if (iopro_holds_metadata(inode) ||
		   (S_ISBLK(inode->i_mode) && iopro_is_pool_member(I_BDEV(inode)))) {
		iopro_announce_device(I_BDEV(inode));
		object = I_BDEV(inode)->bd_dev;
		wait = IOPRO_WAIT_BUFFER;
	} else {
		object = iopro_announced_inode_id(inode);
	}
	return iopro_enter_wait(wait, object, folio_pos(folio), folio_size(folio));
}

iopro_frame_t __iopro_wait_folio(struct folio *folio, bool writeback)
{
	enum iopro_wait wait = writeback ? IOPRO_WAIT_FOLIO_WRITEBACK : IOPRO_WAIT_FOLIO_LOCK;
	iopro_frame_t frame;

	/* The folio may be truncated, and its inode freed, at any moment. */
	rcu_read_lock();
	frame = folio_test_swapcache(folio) ? wait_for_swap(folio, wait) :
					      wait_for_file(folio, wait);
	rcu_read_unlock();
	return frame;
}

iopro_frame_t __iopro_wait_throttle(void)
{
	/*
	 * Pages dirtied after the sleep need a new event, or they would get a
	 * time from before it.
	 */
	stop_extending();
	/* With no frame open, the file is not one that is recorded. */
	return current->iopro.depth ? iopro_enter_wait(IOPRO_WAIT_THROTTLE, 0, 0, 0) : 0;
}

iopro_frame_t __iopro_wait_flusher(struct super_block *sb)
{
	struct block_device *bdev = sb->s_bdev;

	if (!bdev || !iopro_announce_device(bdev))
		return 0;
	return iopro_enter_wait(IOPRO_WAIT_FLUSHER, disk_devt(bdev->bd_disk), 0, 0);
}
