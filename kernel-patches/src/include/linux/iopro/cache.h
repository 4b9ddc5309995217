/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the page cache: what is read, filled, dirtied and dropped, and who waits. */
#ifndef _LINUX_IOPRO_CACHE_H
#define _LINUX_IOPRO_CACHE_H

#include <linux/iopro/extent.h>

struct folio;

#ifdef CONFIG_IOPRO

struct iopro_reading {
	iopro_frame_t frame;
	const loff_t *position;
	loff_t start;
};

iopro_frame_t __iopro_cache_read(const struct kiocb *iocb, size_t size);
iopro_frame_t __iopro_cache_splice(struct file *file, loff_t offset, size_t size);
void __iopro_cache_read_end(iopro_frame_t frame, u32 copied);
iopro_frame_t __iopro_cache_write(const struct kiocb *iocb, size_t size);
iopro_frame_t __iopro_cache_fill(struct address_space *mapping, struct file *file,
				 loff_t offset, size_t size);
iopro_frame_t __iopro_cache_map(struct file *file, pgoff_t first, pgoff_t last);
void __iopro_refault(struct folio *folio);
void __iopro_dirty(enum iopro_dirty how, struct inode *inode, loff_t offset, size_t size);
void __iopro_dirty_copy(struct inode *inode, loff_t offset, size_t size);
void __iopro_dirty_by_fault(struct folio *folio);
void __iopro_drop(struct inode *inode, loff_t first, loff_t last);
iopro_frame_t __iopro_wait_folio(struct folio *folio, bool writeback);
iopro_frame_t __iopro_wait_throttle(void);
iopro_frame_t __iopro_wait_flusher(struct super_block *sb);

static __always_inline void iopro_dirty_range(enum iopro_dirty how, struct inode *inode,
					      loff_t offset, size_t size)
{
	if (how != IOPRO_DIRTY_COPY)
		__iopro_dirty(how, inode, offset, size);
	else if (!iopro_extend(current->iopro.write_id, inode, true, offset, size))
		__iopro_dirty_copy(inode, offset, size);
}

static __always_inline void iopro_leave_reading(const struct iopro_reading *reading)
{
	if (unlikely(reading->frame))
		__iopro_cache_read_end(reading->frame, *reading->position - reading->start);
}

/* Like iopro_scope(), for a read. How far *@where has advanced at the end is logged as copied. */
#define iopro_read_scope(where, call)							\
	struct iopro_reading __iopro_reading __maybe_unused				\
		__attribute__((__cleanup__(iopro_leave_reading))) =			\
		{ iopro_open(ANY, call), where, *(where) }

#else

#define iopro_read_scope(...) iopro_scope(ANY, 0)

#endif

#define iopro_cache_read(iocb, size) \
	iopro_read_scope(&(iocb)->ki_pos, __iopro_cache_read(iocb, size))
#define iopro_cache_splice(file, position, size) \
	iopro_read_scope(position, __iopro_cache_splice(file, *(position), size))
#define iopro_cache_write(iocb, size) iopro_scope(CACHE, __iopro_cache_write(iocb, size))
#define iopro_cache_fill(mapping, file, offset, size) \
	iopro_scope(ANY, __iopro_cache_fill(mapping, file, offset, size))
#define iopro_cache_map(file, index) iopro_scope(CACHE, __iopro_cache_map(file, index, index))
#define iopro_cache_mapped(file, first, last) \
	iopro_hook(CACHE, iopro_leave(__iopro_cache_map(file, first, last)))
#define iopro_refault(folio) iopro_hook(CACHE, __iopro_refault(folio))

/* The folio is locked. @how is COPY or OTHER. */
#define iopro_dirty(how, inode, offset, size) \
	iopro_hook(CACHE, iopro_dirty_range(how, inode, offset, size))
#define iopro_dirty_by_fault(folio) iopro_hook(CACHE, __iopro_dirty_by_fault(folio))
/* Call this after the folios are gone, as writeback may still write them until then. */
#define iopro_drop(inode, first, last) iopro_hook(CACHE, __iopro_drop(inode, first, last))

#define iopro_wait_folio(folio, bit) \
	iopro_scope(CACHE, __iopro_wait_folio(folio, (bit) == PG_writeback))
#define iopro_wait_throttle(sleep) iopro_during(CACHE, __iopro_wait_throttle(), sleep)
#define iopro_wait_flusher(sb, sleep) iopro_during(CACHE, __iopro_wait_flusher(sb), sleep)

#endif /* _LINUX_IOPRO_CACHE_H */
