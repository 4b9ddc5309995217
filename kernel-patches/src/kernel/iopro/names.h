/* SPDX-License-Identifier: GPL-2.0 */
/* Announces names and mounts. Any context; objects need only be held by RCU. */
#ifndef _IOPRO_NAMES_H
#define _IOPRO_NAMES_H

#include "log.h"

u32 iopro_name_id(struct dentry *dentry);
u32 iopro_mount_id(struct vfsmount *mnt);
u32 iopro_stamp_id(struct iopro_stamp *stamp);

/* Whether the reader knows of the object, and so needs to hear when it changes. */
static inline bool iopro_known_in_run(const struct iopro_stamp *stamp)
{
	u32 first = READ_ONCE(iopro_run_epoch), epoch = READ_ONCE(stamp->epoch);

	return epoch && epoch - first <= READ_ONCE(iopro_epoch) - first;
}

bool iopro_records_all_devices(void);

#endif /* _IOPRO_NAMES_H */
