// SPDX-License-Identifier: GPL-2.0
/* The end of a system call or a fault, and its sleeps that are not for storage. */
#include "call.h"

static noinline void return_unrecorded(void)
{
	iopro_leave(1);
	current->iopro.call_state = IOPRO_CALL_NONE;
}

static __always_inline void put_return(s32 result)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	iopro_put(&w, RETURN, 0)->result = result;
	task->call_state = IOPRO_CALL_NONE;
	task->depth = 0;
	task->op_depth = IOPRO_NO_OP;
	iopro_commit_irq(&w);
}

static noinline void return_slowpath(long result)
{
	if (result != (s32)result)
		iopro_emit_thread(ADDRESS, IOPRO_ADDRESS_RESULT, .value = result);
	iopro_if_trigger(iopro_time_return(result));
	put_return(iopro_result(result));
}

void __iopro_call_return(long result)
{
	if (unlikely(current->iopro.call_state == IOPRO_CALL_UNRECORDED))
		return return_unrecorded();
	if (iopro_trigger_is_set() || unlikely(result != (s32)result))
		return return_slowpath(result);
	put_return(result);
}

/*
 * An interruptible sleep is taken not to be for storage, as in the load
 * average. FUSE is the exception, and opens its own wait around the sleep.
 */
iopro_frame_t __iopro_sleep(void)
{
	const struct iopro_task *task = &current->iopro;
	bool in_call = task->call_state == IOPRO_CALL_WRITTEN;

	if (!(iopro_task_state(current) & TASK_INTERRUPTIBLE) || irqs_disabled() ||
	    task->op_depth == IOPRO_IN_WAIT || !(in_call || task->async_id))
		return 0;
	/*
	 * Outside its operations a call's time does not count as storage
	 * anyway, so skip the event.
	 */
	if (in_call && task->depth == 1 && iopro_on(VFS))
		return 0;
	return iopro_enter_wait(IOPRO_WAIT_IDLE, 0, 0, 0);
}
