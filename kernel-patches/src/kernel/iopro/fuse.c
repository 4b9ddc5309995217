// SPDX-License-Identifier: GPL-2.0
/* FUSE requests, on their way to the daemon and back. */

#include <linux/export.h>
#include <linux/iopro/fuse.h>

#include "bio.h"
#include "names.h"

u32 __iopro_fuse_sent(void)
{
	u32 id;

	/* With no frame open, the request is for nothing that is recorded. */
	if (!in_task() || !current->iopro.depth)
		return 0;
	id = iopro_alloc_id();
	iopro_emit_thread(HANDOFF, IOPRO_HANDOFF_SENT, id, current->pid);
	return id;
}
EXPORT_SYMBOL_GPL(__iopro_fuse_sent);

/*
 * Not a thread event: that would turn each of the daemon's reads of /dev/fuse
 * into a logged call.
 */
void __iopro_fuse_step(enum iopro_handoff_step step, u32 id)
{
	if (iopro_records_all_devices())
		iopro_emit(HANDOFF, step, id, in_task() ? current->pid : 0);
}
EXPORT_SYMBOL_GPL(__iopro_fuse_step);

iopro_frame_t __iopro_fuse_wait(u32 id)
{
	return id ? iopro_enter_wait(IOPRO_WAIT_DAEMON, id, 0, 0) : 0;
}
EXPORT_SYMBOL_GPL(__iopro_fuse_wait);
