/* SPDX-License-Identifier: GPL-2.0 */
/* The inline form of iopro_enter_file(), for reads, writes and syncs. */
#ifndef _IOPRO_SAME_H
#define _IOPRO_SAME_H

#include "log.h"

/* Opens a frame with a *_SAME event, once iopro_same_op() has allowed it. */
static __always_inline iopro_frame_t iopro_enter_same(u32 type, u32 op)
{
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	iopro_append(&w, type, op, 0);
	iopro_commit_irq(&w);
	return iopro_push_same_frame();
}

#endif /* _IOPRO_SAME_H */
