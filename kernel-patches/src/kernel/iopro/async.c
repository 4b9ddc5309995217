// SPDX-License-Identifier: GPL-2.0
/* AIO and io_uring operations, from submission to completion. */
#include <linux/aio_abi.h>
#include <linux/iopro/async.h>
#include <uapi/linux/io_uring.h>

#include "call.h"
#include "names.h"

void __iopro_async_submit(struct iopro_async_state *state)
{
	state->tid = current->pid;
	state->start = iopro_ticks();
}

void iopro_put_async_call(struct iopro_writer *w)
{
	struct iopro_task *task = &current->iopro;
	struct iopro_async_call *call = task->pending_async;
	struct iopro_async_state *state = call->state;
	u64 now = iopro_cpu_read(ticks);

	task->pending_async = NULL;
	task->async_id = iopro_new_id();
	if (!state->tid) {
		state->tid = current->pid;
		state->start = now;
	}
	state->id = task->async_id;
	state->type = call->type;
	state->fd = call->fd;
	state->storage_ticks = 0;
	/* Time on storage starts now: so far it may have been linked behind a timeout. */
	state->since = call->has_file ? now : 0;
	*iopro_put(w, CALL, 0) = (struct iopro_call){
		.age = iopro_age(state->start),
		.type = call->type,
		.fd = call->fd,
		.async_id = task->async_id,
	};
	call->frame = iopro_push_frame();
}

/* These operations have no file at submission, and are complete when their handler returns. */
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

/*
 * An operation with a file is on storage from now until it ends. One without is
 * on storage only while its thread is.
 */
static noinline void begin_timing(struct iopro_async_call *call)
{
	if (!call->has_file) {
		call->storage_before = iopro_storage_ticks();
		current->iopro.timed_async = call;
	} else if (call->state->id && !call->state->since) {
		call->state->since = iopro_ticks();
	}
}

static noinline void end_timing(struct iopro_async_call *call)
{
	current->iopro.timed_async = NULL;
	if (call->state->id)
		call->state->storage_ticks += iopro_storage_ticks() - call->storage_before;
}

void __iopro_async_enter(struct iopro_async_call *call, struct iopro_async_state *state, u32 type,
			 struct file *file, int fd)
{
	struct iopro_task *task = &current->iopro;
	bool recorded = file && !is_poll(type) && iopro_file_is_recorded(file);
	bool finds_file = finds_own_file(type);
	struct iopro_writer w;

	if (task->async_id || task->pending_async || !(recorded || finds_file))
		return;
	*call = (struct iopro_async_call){ state, type, file ? fd : IOPRO_NO_FD,
					   .has_file = !finds_file };
	iopro_if_trigger(begin_timing(call));
	if (state->id) {
		call->frame = iopro_enter_work(IOPRO_WORK_CALL, state->id, 0, 0);
		task->async_id = state->id;
		return;
	}
	task->pending_async = call;
	task->cookie = 0;
	/* Write the CALL now, in case the operation is handed to another thread at once. */
	if (recorded) {
		iopro_begin_thread(&w);
		iopro_commit(&w);
	}
}

void __iopro_async_leave(struct iopro_async_call *call)
{
	if (unlikely(current->iopro.timed_async))
		end_timing(call);
	current->iopro.pending_async = NULL;
	current->iopro.async_id = 0;
	iopro_leave(call->frame);
}

/* An operation may end and be freed while the thread that works on it still points to it. */
static void drop_references(const struct iopro_async_state *state)
{
	struct iopro_task *task = &current->iopro;

	if (!in_task())
		return;
	if (task->pending_async && task->pending_async->state == state)
		task->pending_async = NULL;
	if (task->timed_async && task->timed_async->state == state)
		end_timing(task->timed_async);
}

static __always_inline void put_end(struct iopro_async_state *state, long result)
{
	iopro_emit(ASYNC_END, 0, .async_id = state->id, .result = iopro_result(result));
	state->id = 0;
}

static noinline void end_call_slowpath(struct iopro_async_state *state, long result,
				       struct file *file)
{
	drop_references(state);
	if (!state->id)
		return;
	iopro_time_async_end(state, result, file);
	put_end(state, result);
}

void __iopro_async_end(struct iopro_async_state *state, long result, struct file *file)
{
	if (unlikely(!state->id) || iopro_trigger_is_set())
		return end_call_slowpath(state, result, file);
	put_end(state, result);
}
