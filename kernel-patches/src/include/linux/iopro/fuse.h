/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for FUSE: which of the daemon's threads takes a request, and which answers it. */
#ifndef _LINUX_IOPRO_FUSE_H
#define _LINUX_IOPRO_FUSE_H

#include <linux/iopro/fsops.h>

u32 __iopro_fuse_sent(void);
void __iopro_fuse_step(enum iopro_handoff_step step, u32 id);
iopro_frame_t __iopro_fuse_wait(u32 id);

#define iopro_fuse_sent(req) iopro_hook(FS, (req)->iopro_id = __iopro_fuse_sent())
#define iopro_fuse_step(step, req) \
	iopro_hook(FS, __iopro_fuse_step(IOPRO_HANDOFF_##step, (req)->iopro_id))
#define iopro_fuse_wait(req) iopro_scope(FS, __iopro_fuse_wait((req)->iopro_id))

/* Dirty pages are sent to the daemon, whose own system calls then write them. */
#define iopro_fuse_write_back(inode, offset, size) \
	iopro_scope(CACHE, __iopro_work_on_range(IOPRO_WORK_REPACK, inode, offset, size))

#endif /* _LINUX_IOPRO_FUSE_H */
