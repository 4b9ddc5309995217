// SPDX-License-Identifier: GPL-2.0
/* The end of a system call or a fault. */
#include "call.h"
#include "session.h"

static noinline void return_unseen(void)
{
	iopro_leave(1);
	current->iopro.call_state = IOPRO_CALL_NONE;
}

void __iopro_call_return(long result)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_writer w;

	if (unlikely(task->call_state == IOPRO_CALL_UNSEEN))
		return return_unseen();
	iopro_begin_thread_irq(&w);
	iopro_put(&w, RETURN, 0)->result = iopro_result(result);
	task->call_state = IOPRO_CALL_NONE;
	task->depth = 0;
	task->op_depth = IOPRO_NO_OP;
	iopro_commit_irq(&w);
	if (static_branch_unlikely(&iopro_trigger_key))
		__iopro_check_trigger(iopro_ticks() - task->call_ticks);
}
