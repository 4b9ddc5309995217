// SPDX-License-Identifier: GPL-2.0
/* The two ends of a system call or a fault. */
#include "call.h"
#include "session.h"

void iopro_put_call(struct iopro_writer *w)
{
	struct iopro_task *task = &current->iopro;

	*iopro_put(w, CALL, 0) = (struct iopro_call){
		.age = iopro_age(task->call_ticks),
		.type = task->call_type,
		.fd = task->call_fd - 1,
	};
	iopro_set_call_fd(IOPRO_NO_FD);
	task->call_state = IOPRO_CALL_WRITTEN;
	iopro_push_frame();
}

void __iopro_call_return(long result)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	iopro_put(&w, RETURN, 0)->result = iopro_result(result);
	task->depth = 0;
	task->op_depth = 0;
	iopro_commit_irq(&w);
	if (static_branch_unlikely(&iopro_trigger_key))
		__iopro_check_trigger(iopro_ticks() - task->call_ticks);
}
