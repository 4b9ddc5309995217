/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the swap file or device that a page is swapped to. */
#ifndef IOPRO_BPF_SWAP_H
#define IOPRO_BPF_SWAP_H

#include "operations.h"

struct swap_info_struct {
	struct file *swap_file;
} __attribute__((preserve_access_index));

/* A swap entry's highest bits are an index into the kernel's swap_info[]. */
#define SWP_TYPE_SHIFT 58

/* Writes a RAW_SWAP_AREA for a folio in the swap cache. */
__global int describe_swap_area(u64 folio)
{
	u64 type = address_of(GET((struct folio *)folio, private)) >> SWP_TYPE_SHIFT;
	struct swap_info_struct **areas = (void *)config.swap_areas;
	struct file *file;
	u64 mount, name;

	if (!areas)
		return 0;
	file = PEEK(PEEK_AT(areas + type), swap_file);
	mount = address_of(real_mount((void *)address_of(GET(file, f_path.mnt))));
	name = address_of(GET(file, f_path.dentry));
	if (file && describe_path(mount, name))
		put_range(RAW_SWAP_AREA, 0, know_cache(address_of(GET(file, f_mapping))), mount,
			  name);
	return 0;
}

#endif /* IOPRO_BPF_SWAP_H */
