/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the slow path of a semaphore, which knows nothing of inodes, whose it is. */
#ifndef _LINUX_IOPRO_LOCK_H
#define _LINUX_IOPRO_LOCK_H

#include <linux/sched.h>

#ifdef CONFIG_IOPRO
#define iopro_locking(inode) (current->iopro.locking = (inode))
#else
#define iopro_locking(inode) do { } while (0)
#endif

#endif /* _LINUX_IOPRO_LOCK_H */
