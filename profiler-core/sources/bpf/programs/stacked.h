/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs for md and for device mapper share. */
#ifndef IOPRO_BPF_STACKED_H
#define IOPRO_BPF_STACKED_H

#include "block.h"
#include "stacked_records.h"

static __always_inline void put_stacked(enum raw_stacked what, u64 object, u64 offset, u64 size)
{
	put_range(TAG(RAW_STACKED, what), 0, object, offset, size);
}

/* For what the thread does on a device. @frame is 0 unless a RAW_LEAVE follows. */
__global int put_work_on(u64 what_and_frame, u64 bdev, u64 object, u64 offset, u64 size)
{
	u32 device = know_device_at(bdev);

	if (device)
		put_own_range(TAG(RAW_STACKED, what_and_frame >> 32),
			      place(what_and_frame, device), object, offset, size);
	return 0;
}

static __always_inline void put_on_device(enum raw_stacked what, u32 frame, void *bdev, u64 object,
					  u64 offset, u64 size)
{
	put_work_on((u64)what << 32 | frame, (u64)bdev, object, offset, size);
}

#endif /* IOPRO_BPF_STACKED_H */
