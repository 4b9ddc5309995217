/* SPDX-License-Identifier: GPL-2.0 */
/* Announces names, mounts and open files. Any context; names and mounts may be held by RCU. */
#ifndef _IOPRO_NAMES_H
#define _IOPRO_NAMES_H

#include <linux/mount.h>

#include "../../fs/mount.h"
#include "stamp.h"

/*
 * These return an ID even if the path is too deep to announce. The reader then
 * reports the path as unknown.
 */
u32 iopro_name_id(struct dentry *dentry);
u32 iopro_mount_id(struct vfsmount *mnt);

/* True only for a file that is recorded. */
static __always_inline bool iopro_file_is_announced(const struct file *file)
{
	/* Pairs with __iopro_announce_file(). */
	return likely(iopro_is_current(smp_load_acquire(&file->f_iopro.epoch)));
}

/* @file must have been announced. */
static __always_inline struct iopro_subject iopro_file_subject(const struct file *file)
{
	return (struct iopro_subject){ READ_ONCE(real_mount(file->f_path.mnt)->mnt_iopro.id),
				       READ_ONCE(file->f_path.dentry->d_iopro.id),
				       READ_ONCE(file->f_iopro.inode) };
}

struct iopro_subject __iopro_announce_file(struct file *file);

/* The subject has no inode if the file is not recorded. */
static __always_inline struct iopro_subject iopro_announce_file(struct file *file)
{
	return iopro_file_is_announced(file) ? iopro_file_subject(file) :
					       __iopro_announce_file(file);
}

/* Also announces the file, if it is recorded. */
static __always_inline bool iopro_file_is_recorded(struct file *file)
{
	return iopro_file_is_announced(file) || __iopro_announce_file(file).inode;
}

bool iopro_records_all_devices(void);

#endif /* _IOPRO_NAMES_H */
