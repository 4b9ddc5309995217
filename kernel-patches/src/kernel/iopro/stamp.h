/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The IDs of names, mounts and inodes. An object keeps its ID for a run, and
 * gets a new one in the next. A run ends before its IDs can repeat.
 */
#ifndef _IOPRO_STAMP_H
#define _IOPRO_STAMP_H

#include "log.h"

static inline bool iopro_epoch_is_in_run(u32 epoch)
{
	/* Pairs with begin_epoch(). */
	u32 latest = smp_load_acquire(&iopro_epoch), first = READ_ONCE(iopro_run_epoch);

	return epoch && epoch - first <= latest - first;
}

/* Whether the reader may know of the object, and so needs to hear when it changes. */
static inline bool iopro_known_in_run(const struct iopro_stamp *stamp)
{
	return iopro_epoch_is_in_run(READ_ONCE(stamp->epoch));
}

/* The object's ID in this run. It may not have been announced yet. */
u32 iopro_stamp_id(struct iopro_stamp *stamp);

/* These two are full memory barriers. They do nothing if @id is from an earlier run. */
void iopro_set_announced(struct iopro_stamp *stamp, u32 id, u32 epoch);

static inline void iopro_set_unannounced(struct iopro_stamp *stamp, u32 id)
{
	iopro_set_announced(stamp, id, READ_ONCE(iopro_run_epoch));
}

/* Call before a run begins, to reset the count of its IDs. */
void iopro_renew_ids(void);

#endif /* _IOPRO_STAMP_H */
