// SPDX-License-Identifier: GPL-2.0
/* Commands: when a driver shows one to its device, and when it sees it done. */

#include <linux/export.h>
#include <linux/iopro/block.h>

#include "bio.h"

void __iopro_command_send(const struct request *rq, enum iopro_driver driver)
{
	if (likely(iopro_request_is_open(rq)))
		iopro_emit(SEND, driver, .id = rq->iopro.id);
}
EXPORT_SYMBOL_GPL(__iopro_command_send);

/* The newest command is held back, so that a batch of one costs a single SEND. */
void __iopro_command_stage(struct iopro_staging *staging, const struct request *rq,
			   enum iopro_driver driver)
{
	if (staging->newest.flags == iopro_run()) {
		if (unlikely(!staging->queue))
			staging->queue = iopro_alloc_id();
		iopro_emit(STAGE, driver, staging->newest.id, staging->queue);
		staging->has_older = true;
	}
	staging->newest = rq->iopro;
}
EXPORT_SYMBOL_GPL(__iopro_command_stage);

void __iopro_command_publish(struct iopro_staging *staging, enum iopro_driver driver)
{
	bool send = staging->newest.flags == iopro_run();
	struct iopro_writer w;

	if (!send && !staging->has_older)
		return;
	iopro_begin(&w);
	if (staging->has_older)
		iopro_put(&w, PUBLISH, 0)->id = staging->queue;
	if (send)
		iopro_put(&w, SEND, driver)->id = staging->newest.id;
	iopro_commit(&w);
	staging->newest.flags = 0;
	staging->has_older = false;
}
EXPORT_SYMBOL_GPL(__iopro_command_publish);

static noinline void command_failed(u32 id, u32 how, u32 status)
{
	struct iopro_writer w;

	iopro_begin(&w);
	*iopro_put(&w, STATUS, how / IOPRO_DONE(1, 0)) = (struct iopro_pair){ id, status };
	iopro_put(&w, DONE, how)->id = id;
	iopro_commit(&w);
}

void __iopro_command_done(const struct request *rq, u32 how, u32 status)
{
	if (unlikely(!iopro_request_is_open(rq)))
		return;
	if (unlikely(status))
		return command_failed(rq->iopro.id, how, status);
	iopro_emit(DONE, how, .id = rq->iopro.id);
}
EXPORT_SYMBOL_GPL(__iopro_command_done);
