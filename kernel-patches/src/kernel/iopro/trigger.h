/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures each call's time on storage, as <uapi/linux/iopro.h> defines it, and
 * fires the trigger. The hooks call these functions only while a trigger is
 * set.
 */
#ifndef _IOPRO_TRIGGER_H
#define _IOPRO_TRIGGER_H

#include <linux/iopro/cold.h>
#include <linux/iopro/hook.h>

/*
 * Call these inside the reservation of the event that opens a frame, before the
 * frame is pushed. @file must be NULL unless it stays alive as long as the
 * frame.
 */
__iopro_cold void __iopro_time_operation(const struct iopro_enter *event, struct file *file);
__iopro_cold void __iopro_time_io_call(u32 op);
__iopro_cold void __iopro_time_wait(u32 wait);
__iopro_cold void __iopro_time_work(u32 work);
/* Used when the VFS layer is off: all the rest of the call counts as time on storage. */
void iopro_time_rest_of_call(const struct iopro_subject *subject);

/* The operation that has just begun is on this path, which is held for as long as its frame. */
void iopro_time_path(struct vfsmount *mnt, struct dentry *dentry);
void iopro_time_created(const struct iopro_subject *subject);

/* After frames were popped. */
void iopro_time_leave(void);
/* Before the event that ends the call. */
void iopro_time_return(long result);

/* The thread's time on storage so far, of all its calls. */
u64 iopro_storage_ticks(void);
void iopro_time_async_end(struct iopro_async_state *state, long result, struct file *file);

/* Whether the trigger's filter matches. @task is NULL if the thread has ended. Needs RCU. */
bool iopro_call_may_fire(const struct iopro_slow_call *call, struct task_struct *task);

/* The rest needs iopro_mutex. */
int iopro_set_trigger_filter(char *text);
ssize_t iopro_show_trigger_filter(char *page);
void iopro_trigger_arm(void);
/* 0 is for no trigger. */
void iopro_trigger_set(u64 ticks);
bool iopro_trigger_has_fired(void);
void iopro_repeat_slow_call(void);

#endif /* _IOPRO_TRIGGER_H */
