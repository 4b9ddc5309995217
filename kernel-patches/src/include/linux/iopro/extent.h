/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets the last DIRTY or FILE_PART that a CPU wrote grow by the next folio,
 * so that events and calls into the recorder follow extents and not pages.
 *
 * The added bytes take the event's earlier time. For a write or a writeback,
 * that is only right if nothing else has happened to the file's dirty bytes
 * since, on any CPU. Each such event adds one to the inode's token before its
 * folio is unlocked, and an extent may grow while the token stays as it left it.
 */
#ifndef _LINUX_IOPRO_EXTENT_H
#define _LINUX_IOPRO_EXTENT_H

#include <linux/fs.h>
#include <linux/iopro/hook.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>

#ifdef CONFIG_IOPRO

struct iopro_extent {
	u32 owner;	/* the ID of the bio or the write that may add to it */
	u32 token;
	u64 end;
	struct iopro_logged_extent *logged;	/* gets its size when the extent is closed */
};

DECLARE_PER_CPU(struct iopro_extent, iopro_extent);

/* Interrupts are off. */
static __always_inline bool iopro_holds_token(const struct inode *inode)
{
	return raw_cpu_read(iopro_extent.token) == atomic_read(&inode->i_iopro.token);
}

/* @ordered says whether these are dirty bytes. Needs interrupts on. */
static __always_inline bool iopro_extend(u32 owner, const struct inode *inode, bool ordered,
					 u64 offset, u64 size)
{
	local_irq_disable();
	if (raw_cpu_read(iopro_extent.owner) != owner || raw_cpu_read(iopro_extent.end) != offset ||
	    (ordered && !iopro_holds_token(inode))) {
		local_irq_enable();
		return false;
	}
	raw_cpu_add(iopro_extent.end, size);
	local_irq_enable();
	return true;
}

#endif

#endif /* _LINUX_IOPRO_EXTENT_H */
