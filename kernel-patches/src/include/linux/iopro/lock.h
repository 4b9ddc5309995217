/* SPDX-License-Identifier: GPL-2.0 */
/* Notes whose i_rwsem is being taken, as the wait's hook in rwsem.c sees only the semaphore. */
#ifndef _LINUX_IOPRO_LOCK_H
#define _LINUX_IOPRO_LOCK_H

#include <linux/sched.h>

#ifdef CONFIG_IOPRO
#define iopro_locking(inode) (current->iopro.locking = (inode))
#else
#define iopro_locking(inode) do { } while (0)
#endif

#endif /* _LINUX_IOPRO_LOCK_H */
