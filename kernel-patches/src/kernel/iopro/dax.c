// SPDX-License-Identifier: GPL-2.0
/* Copies, flushes and mappings of persistent memory. */

#include <linux/io.h>
#include <linux/iopro/dax.h>

#include "log.h"

iopro_frame_t __iopro_dax(enum iopro_op op, struct inode *inode, loff_t offset, size_t size,
			  void *memory)
{
	iopro_frame_t frame = iopro_enter_inode(IOPRO_EV_FS, op, inode, offset, size);

	/* DAX memory always has struct pages, so it lies in the direct map. */
	if (frame)
		iopro_emit_thread(ADDRESS, IOPRO_ADDRESS_DAX, .value = virt_to_phys(memory));
	return frame;
}
