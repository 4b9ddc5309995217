// SPDX-License-Identifier: GPL-2.0
/* AIO and io_uring operations, from submission to completion. */
#include <linux/aio_abi.h>
#include <linux/iopro/async.h>
#include <uapi/linux/io_uring.h>

#include "call.h"
#include "session.h"

/* Starts are kept in 32 bits of this many ticks, which spans minutes. */
#define COARSE_SHIFT 8

/* Rounded up, so that an operation never seems to precede its submission. Not 0. */
u32 __iopro_async_now(void)
{
	return (u32)(iopro_ticks() >> COARSE_SHIFT) + 1 ?: 1;
}

static u64 age_of(const struct iopro_async_state *state, u64 now)
{
	s32 coarse = (u32)(now >> COARSE_SHIFT) - state->start;

	return state->start && coarse > 0 ? (u64)coarse << COARSE_SHIFT : 0;
}

void iopro_put_async_call(struct iopro_writer *w)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_async_call *call = task->pending_async;

	task->pending_async = NULL;
	task->async_id = iopro_new_id();
	call->state->id = task->async_id;
	*iopro_put(w, CALL, 0) = (struct iopro_call){
		.age = age_of(call->state, iopro_cpu_read(ticks)),
		.type = call->type,
		.fd = call->fd,
		.async_id = task->async_id,
	};
	call->frame = iopro_push_frame();
}

/* These find their file as they go, and are finished when they return. */
static bool finds_own_file(u32 type)
{
	switch (type - IOPRO_CALL_IO_URING) {
	case IORING_OP_OPENAT:
	case IORING_OP_OPENAT2:
	case IORING_OP_STATX:
	case IORING_OP_RENAMEAT:
	case IORING_OP_UNLINKAT:
	case IORING_OP_MKDIRAT:
	case IORING_OP_SYMLINKAT:
	case IORING_OP_LINKAT:
	case IORING_OP_CLOSE:
	case IORING_OP_SPLICE:
	case IORING_OP_MADVISE:
		return true;
	}
	return false;
}

static bool is_poll(u32 type)
{
	return type == IOPRO_CALL_AIO + IOCB_CMD_POLL ||
	       type == IOPRO_CALL_IO_URING + IORING_OP_POLL_ADD;
}

void __iopro_async_enter(struct iopro_async_call *call, struct iopro_async_state *state, u32 type,
			 struct file *file, int fd)
{
	struct iopro_task *task = &current->iopro;
	bool recorded = file && !is_poll(type) && iopro_announce_file(file);
	struct iopro_writer w;

	if (task->async_id || task->pending_async || !(recorded || finds_own_file(type)))
		return;
	*call = (struct iopro_async_call){ state, type, file ? fd : IOPRO_NO_FD };
	if (state->id) {
		call->frame = iopro_enter_work(IOPRO_WORK_CALL, state->id, 0, 0);
		task->async_id = state->id;
		return;
	}
	task->pending_async = call;
	task->token = 0;
	/* Write the CALL now, in case the operation is handed to another thread at once. */
	if (recorded) {
		iopro_begin_thread(&w);
		iopro_commit(&w);
	}
}

void __iopro_async_leave(struct iopro_async_call *call)
{
	current->iopro.pending_async = NULL;
	current->iopro.async_id = 0;
	iopro_leave(call->frame);
}

void __iopro_async_end(struct iopro_async_state *state, long result)
{
	if (!state->id)
		return;
	iopro_emit(ASYNC_END, 0, .async_id = state->id, .result = iopro_result(result));
	state->id = 0;
	if (static_branch_unlikely(&iopro_trigger_key))
		__iopro_check_trigger(age_of(state, iopro_ticks()));
}
