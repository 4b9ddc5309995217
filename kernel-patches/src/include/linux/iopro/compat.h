/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that differs between the supported versions of Linux, for the recorder
 * and its hooks alike. These are macros, so that only their users need the
 * headers behind them. A test names the release that made the change.
 */
#ifndef _LINUX_IOPRO_COMPAT_H
#define _LINUX_IOPRO_COMPAT_H

#include <linux/version.h>

#define IOPRO_LINUX_BEFORE(major, minor) (LINUX_VERSION_CODE < KERNEL_VERSION(major, minor, 0))

/* ---- The language ---- */

/* Hooks that last to the end of a block are declarations, and stand among statements. */
#if IOPRO_LINUX_BEFORE(6, 5)
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

/* ---- Threads ---- */

/* The compiler would keep current in a saved register across the whole system call. */
#ifndef CONFIG_X86
#define iopro_reread_current() current
#elif IOPRO_LINUX_BEFORE(6, 2) || !IOPRO_LINUX_BEFORE(6, 15)
#define iopro_reread_current() raw_cpu_read(current_task)
#else
#define iopro_reread_current() raw_cpu_read(pcpu_hot.current_task)
#endif

/* ---- Memory ---- */

#if IOPRO_LINUX_BEFORE(6, 3)
#define iopro_buffer_folio(bh) page_folio((bh)->b_page)
#else
#define iopro_buffer_folio(bh) ((bh)->b_folio)
#endif

#if IOPRO_LINUX_BEFORE(6, 6)
#define iopro_swap_entry(folio) ((swp_entry_t){ page_private(&(folio)->page) })
#else
#define iopro_swap_entry(folio) ((folio)->swap)
#endif

/* ---- Files ---- */

/* The name beneath an overlay's. Older kernels can tell only that of its data. */
#if IOPRO_LINUX_BEFORE(6, 9)
#define iopro_real_name(dentry) d_real(dentry, NULL)
#else
#define iopro_real_name(dentry) d_real(dentry, D_REAL_METADATA)
#endif

/* ---- Block devices ---- */

/* Older kernels do not say what a device's holder is, so a hook notes which is a file system. */
#if IOPRO_LINUX_BEFORE(6, 6)
#define iopro_held_by_file_system(bdev) \
	((bdev)->bd_iopro_file_system && READ_ONCE((bdev)->bd_holder) == (bdev)->bd_iopro_file_system)
#ifdef CONFIG_IOPRO
#define iopro_mounting(bdev) WRITE_ONCE((bdev)->bd_iopro_file_system, (bdev)->bd_holder)
#else
#define iopro_mounting(bdev) do { } while (0)
#endif
#else
#define iopro_held_by_file_system(bdev) (READ_ONCE((bdev)->bd_holder_ops) == &fs_holder_ops)
#endif

#if IOPRO_LINUX_BEFORE(6, 10)
#define iopro_device_cache(bdev) ((bdev)->bd_inode->i_mapping)
#else
#define iopro_device_cache(bdev) ((bdev)->bd_mapping)
#endif

/* ---- Bios and requests ---- */

/* Which requests go to the flush machinery and not into the plug, and how it lists them. */
#if IOPRO_LINUX_BEFORE(6, 5)
#define IOPRO_REQ_NOT_PLUGGED	(REQ_PREFLUSH | REQ_FUA)
#define IOPRO_FLUSH_LINK	flush.list
#else
#define IOPRO_REQ_NOT_PLUGGED	REQ_PREFLUSH
#define IOPRO_FLUSH_LINK	queuelist
#endif

/* bio_integrity() has moved between headers. */
#ifdef CONFIG_BLK_DEV_INTEGRITY
#define iopro_bio_has_integrity(bio) ((bio)->bi_opf & REQ_INTEGRITY)
#else
#define iopro_bio_has_integrity(bio) false
#endif

#endif /* _LINUX_IOPRO_COMPAT_H */
