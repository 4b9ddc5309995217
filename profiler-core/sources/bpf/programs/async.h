/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AIO and io_uring operations. Each is known by its address, which is also that
 * of its kiocb.
 */
#ifndef IOPRO_BPF_ASYNC_H
#define IOPRO_BPF_ASYNC_H

#include "files.h"

static __always_inline void end_async(void *key, s32 result, bool unknown)
{
	put_range(TAG(RAW_ASYNC_END, unknown), 0, address_of(key), result, 0);
}

/* ---- AIO ---- */

static __always_inline bool begin_aio(struct operation *op, u64 *ctx, struct file *file)
{
	struct iocb *iocb = ARG(struct iocb *, 1);

	op->key = address_of((void *)ctx[0]);
	op->call = IOPRO_CALL_AIO + iocb->aio_lio_opcode;
	op->fd = iocb->aio_fildes;
	op->flags |= RAW_BEGINS | io_flags(file);
	return set_file(op, file);
}

static __always_inline void enter_aio(u64 *ctx, enum iopro_op type)
{
	struct iocb *iocb = ARG(struct iocb *, 1);
	struct operation op = OPERATION(ctx);

	if (!begin_aio(&op, ctx, ARG(struct kiocb *, 0)->ki_filp))
		return;
	op.offset = iocb->aio_offset;
	op.size = (u8)ctx[2] ? vector_bytes(iocb->aio_buf, iocb->aio_nbytes) : iocb->aio_nbytes;
	put_operation(RAW_ASYNC, type, &op);
}

/* An operation that is refused here is never completed. */
static __always_inline void leave_aio(u64 *ctx)
{
	struct aio_kiocb *request = (void *)address_of((void *)ctx[0]);
	s32 error = result_of(ctx);

	leave_with(RAW_LEAVE, frame_of(ctx), error ?: GET(request, ki_res.res), 0, 0);
	if (error)
		end_async(request, error, false);
}

ON_ENTRY(aio_read, "aio", "aio_read") { enter_aio(ctx, IOPRO_OP_READ); }
ON_EXIT(aio_read, "aio", "aio_read") { leave_aio(ctx); }
ON_ENTRY(aio_write, "aio", "aio_write") { enter_aio(ctx, IOPRO_OP_WRITE); }
ON_EXIT(aio_write, "aio", "aio_write") { leave_aio(ctx); }

ON_ENTRY(aio_fsync, "aio-fsync", "aio_fsync")
{
	struct operation op = OPERATION(ctx);

	op.flags = RAW_INSTANT;
	if (begin_aio(&op, ctx, ARG(struct fsync_iocb *, 0)->file))
		put_operation(RAW_ASYNC, 0, &op);
}

AROUND(aio_fsync_work, "aio-fsync", "aio_fsync_work")
{
	struct fsync_iocb *request = outer((void *)ctx[0], struct fsync_iocb, work);
	struct operation op = OPERATION(ctx);

	op.key = address_of(request);
	op.flags = RAW_RESUMES;
	if (set_found_file(&op, PEEK(request, file)))
		put_operation(RAW_ASYNC,
			      PEEK(request, datasync) ? IOPRO_OP_FDATASYNC : IOPRO_OP_FSYNC, &op);
}

ON_CALL_END(aio, "aio", "entry", "aio_complete",
	    ADDRESS_IN(0) ^ GET((struct kiocb *)ADDRESS_IN(0), ki_pos))
{
	struct aio_kiocb *request = ARG(struct aio_kiocb *, 0);

	end_async(request, request->ki_res.res, false);
}

/* A worker finishes a direct write, which may convert extents or sync. */
AROUND(direct_work, "direct-work", "iomap_dio_complete_work")
{
	struct iomap_dio *dio = outer((void *)ctx[0], struct iomap_dio, aio.work);
	struct operation op = OPERATION(ctx);

	op.key = (u64)PEEK(dio, iocb);
	op.flags = RAW_RESUMES;
	put_operation(RAW_ASYNC, 0, &op);
}

/* ---- io_uring ---- */

#define IORING_OP_READV		1
#define IORING_OP_WRITEV	2

static __always_inline bool may_reach_storage(u8 opcode)
{
	return opcode < 64 && config.io_uring_opcodes >> opcode & 1;
}

/* The last operation at this address may have asked for no completion. */
ON_EVENT(ring_submit, "io_uring", "io_uring_submit_req|io_uring_submit_sqe")
{
	struct io_kiocb *request = ARG(struct io_kiocb *, 0);

	if (may_reach_storage(request->opcode))
		end_async(request, 0, true);
}

ON_ENTRY(ring_issue, "io_uring", "io_issue_sqe")
{
	struct io_kiocb *request = ARG(struct io_kiocb *, 0);
	struct operation op = OPERATION(ctx);

	if (!may_reach_storage(request->opcode))
		return;
	op.key = address_of(request);
	op.call = IOPRO_CALL_IO_URING + request->opcode;
	op.fd = request->cqe.fd;
	put_operation(RAW_ASYNC, 0, &op);
}

ON_EXIT(ring_issue, "io_uring", "io_issue_sqe")
{
	struct io_kiocb *request = ARG(struct io_kiocb *, 0);

	if (may_reach_storage(request->opcode))
		leave_with(RAW_LEAVE, frame_of(ctx),
			   (s32)result_of(ctx) ? 0 : request->cqe.res, 0, 0);
}

static __always_inline void enter_ring_io(u64 *ctx, enum iopro_op type)
{
	u8 opcode = ARG(struct io_kiocb *, 0)->opcode;
	struct io_rw *rw = (void *)address_of((void *)ctx[0]);
	struct file *file = GET(rw, kiocb.ki_filp);
	struct operation op = OPERATION(ctx);

	if (!set_found_file(&op, file))
		return;
	op.flags = GET(file, f_flags) & O_DIRECT ? RAW_DIRECT : 0;
	op.offset = GET(rw, kiocb.ki_pos);
	if (op.offset == IOPRO_NO_OFFSET)
		op.offset = PEEK(file, f_pos);
	op.size = GET(rw, len);
	if (opcode == IORING_OP_READV || opcode == IORING_OP_WRITEV)
		op.size = vector_bytes(PEEK(rw, addr), op.size);
	put_operation(RAW_STEP, type, &op);
}

ON_ENTRY(ring_read, "io_uring", "io_read") { enter_ring_io(ctx, IOPRO_OP_READ); }
ON_ENTRY(ring_write, "io_uring", "io_write") { enter_ring_io(ctx, IOPRO_OP_WRITE); }

ON_CALL_END(ring, "io_uring", "event", "io_uring_complete", ADDRESS_IN(1))
{
	struct io_kiocb *request = (void *)address_of((void *)ctx[1]);

	if (request && may_reach_storage(GET(request, opcode)))
		end_async(request, GET(request, cqe.res), false);
}

#endif /* IOPRO_BPF_ASYNC_H */
