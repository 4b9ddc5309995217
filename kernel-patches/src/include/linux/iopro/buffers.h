/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for buffer heads, which carry file data, metadata and journals alike. */
#ifndef _LINUX_IOPRO_BUFFERS_H
#define _LINUX_IOPRO_BUFFERS_H

#include <linux/blk_types.h>
#include <linux/buffer_head.h>
#include <linux/iopro/hook.h>

#ifdef CONFIG_IOPRO

/* In b_iopro.flags: the buffer is being written to a journal, whatever file its folio is of. */
#define IOPRO_BUFFER_JOURNAL BIT(0)

void __iopro_buffer_part(struct bio *bio, struct buffer_head *bh);
void __iopro_buffer_changed(struct buffer_head *bh);
void __iopro_buffer_dirty(struct buffer_head *bh);
void __iopro_buffer_forget(struct buffer_head *bh, u32 tid);
iopro_frame_t __iopro_wait_buffer(struct buffer_head *bh);

static __always_inline bool iopro_in_device_cache(const struct buffer_head *bh)
{
	return bh->b_bdev &&
	       READ_ONCE(iopro_buffer_folio(bh)->mapping) == iopro_device_cache(bh->b_bdev);
}

/*
 * Notes which kind of metadata a buffer holds. This runs even while recording
 * is off, as a buffer may be cached long before recording starts.
 */
static inline void iopro_label(struct buffer_head *bh, enum iopro_detail detail)
{
	if (bh && bh->b_iopro.detail != detail)
		bh->b_iopro.detail = detail;
}

#else

static inline void iopro_label(struct buffer_head *bh, enum iopro_detail detail) { }

#endif

#define iopro_buffer_part(bio, bh)	iopro_hook(BLOCK, __iopro_buffer_part(bio, bh))
#define iopro_buffer_dirty(bh) \
	iopro_hook(JOURNAL, iopro_in_device_cache(bh) ? __iopro_buffer_dirty(bh) : (void)0)
#define iopro_buffer_forget(bh, tid)	iopro_hook(JOURNAL, __iopro_buffer_forget(bh, tid))
#define iopro_wait_buffer(bh)		iopro_scope(CACHE, __iopro_wait_buffer(bh))

/* For metadata that is written without ever being marked dirty. */
#define iopro_buffer_changed(bh)	iopro_hook(JOURNAL, __iopro_buffer_changed(bh))

#endif /* _LINUX_IOPRO_BUFFERS_H */
