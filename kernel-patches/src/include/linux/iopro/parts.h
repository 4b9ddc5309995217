/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks that declare a bio's parts: which bytes of which file it holds. Only
 * the code that fills the bio knows this. The pages cannot tell, as they may be
 * bounce pages, or another file's pages that serve as a buffer for direct I/O.
 */
#ifndef _LINUX_IOPRO_PARTS_H
#define _LINUX_IOPRO_PARTS_H

#include <linux/blk_types.h>
#include <linux/iopro/cold.h>
#include <linux/iopro/extent.h>

struct folio;

#ifdef CONFIG_IOPRO

void __iopro_file_part(enum iopro_part part, struct bio *bio, struct inode *inode, loff_t offset,
		       u32 size);
__iopro_cold void __iopro_direct_part(struct bio *bio, struct inode *inode, loff_t offset);
void __iopro_swap_part(struct bio *bio, struct folio *folio, struct file *area);
iopro_frame_t __iopro_wait_direct(struct inode *inode);

/*
 * Declares a part, or extends the previous one. Only for a bio that one thread
 * fills from one file; for any other, call __iopro_file_part().
 */
static __always_inline void iopro_next_part(enum iopro_part part, struct bio *bio,
					    struct inode *inode, loff_t offset, u32 size)
{
	if (!iopro_extend(bio->bi_iopro.id, inode, part == IOPRO_PART_WRITEBACK, offset, size))
		__iopro_file_part(part, bio, inode, offset, size);
}

#endif

/* After the bytes were added, and while their folio is locked. */
#define iopro_file_part(part, bio, inode, offset, size) \
	iopro_hook(BLOCK, iopro_next_part(IOPRO_PART_##part, bio, inode, offset, size))

/* Callers have a const inode, but announcing it changes only IOPro's own fields. */
#define iopro_zeros_part(bio, host, offset, size) \
	iopro_file_part(ZEROS, bio, (struct inode *)(host), offset, size)

/* These two declare the whole bio. The first skips a bio that was already declared as zeros. */
#define iopro_direct_part(bio, inode, offset) \
	iopro_hook(BLOCK, iopro_cold_call(__iopro_direct_part, bio, inode, (loff_t)(offset)))
#define iopro_swap_part(bio, folio, sis) \
	iopro_hook(BLOCK, __iopro_swap_part(bio, folio, (sis)->swap_file))

#define iopro_wait_direct(inode) iopro_scope(BLOCK, __iopro_wait_direct(inode))

#endif /* _LINUX_IOPRO_PARTS_H */
