/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for DAX, where a file's bytes are reached by the CPU and not by a bio. */
#ifndef _LINUX_IOPRO_DAX_H
#define _LINUX_IOPRO_DAX_H

#include <linux/iopro/hook.h>

struct inode;

iopro_frame_t __iopro_dax(enum iopro_op op, struct inode *inode, loff_t offset, size_t size,
			  void *memory);

/* Lasts to the end of its block. @memory is where the kernel has these bytes mapped. */
#define iopro_dax(op, inode, offset, size, memory) \
	iopro_scope(FS, __iopro_dax(op, inode, offset, size, memory))

/* Opens and closes the frame at once, for versions in which a goto would jump past a scope. */
#define iopro_dax_mapped(inode, offset, size, memory) \
	iopro_hook(FS, iopro_leave(__iopro_dax(IOPRO_OP_DAX_MAP, inode, offset, size, memory)))

/* Covers only the statement @flush, as the caller then turns interrupts off. */
#define iopro_dax_flush(inode, index, pages, pfn, flush)				\
	do {										\
		iopro_dax(IOPRO_OP_DAX_FLUSH, inode, (loff_t)(index) << PAGE_SHIFT,	\
			  (pages) << PAGE_SHIFT, page_address(pfn_to_page(pfn)));	\
		flush;									\
	} while (0)

#endif /* _LINUX_IOPRO_DAX_H */
