/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Merges consecutive folios into one event. The last DIRTY or FILE_PART that a
 * CPU wrote stays open as an "extent", and the next folio only adds to its
 * size. So a large write costs one event, and not one for each page.
 *
 * The added bytes get the earlier time of that event. For a write or writeback,
 * this is correct only if no CPU has since logged anything else about the
 * file's dirty bytes. Each such event increments the inode's dirty_seq before
 * its folio is unlocked, and an extent may grow only while dirty_seq is
 * unchanged.
 */
#ifndef _LINUX_IOPRO_EXTENT_H
#define _LINUX_IOPRO_EXTENT_H

#include <linux/fs.h>
#include <linux/iopro/hook.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>

#ifdef CONFIG_IOPRO

struct iopro_extent {
	u32 owner;	/* the ID of the bio or buffered write that may extend it */
	u32 dirty_seq;
	u64 end;
	struct iopro_logged_extent *logged;	/* in the log; gets its final size later */
};

DECLARE_PER_CPU(struct iopro_extent, iopro_extent);

/* Whether nothing was logged about @inode's dirty bytes after this extent. Needs interrupts off. */
static __always_inline bool iopro_extent_is_latest(const struct inode *inode)
{
	return raw_cpu_read(iopro_extent.dirty_seq) == atomic_read(&inode->i_iopro.dirty_seq);
}

/*
 * Adds a range to this CPU's extent, and returns false if it cannot. @ordered
 * is for dirty bytes, where the order of events matters. Needs interrupts on.
 */
static __always_inline bool iopro_extend(u32 owner, const struct inode *inode, bool ordered,
					 u64 offset, u64 size)
{
	local_irq_disable();
	if (raw_cpu_read(iopro_extent.owner) != owner || raw_cpu_read(iopro_extent.end) != offset ||
	    (ordered && !iopro_extent_is_latest(inode))) {
		local_irq_enable();
		return false;
	}
	raw_cpu_add(iopro_extent.end, size);
	local_irq_enable();
	return true;
}

#endif

#endif /* _LINUX_IOPRO_EXTENT_H */
