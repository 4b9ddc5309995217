// SPDX-License-Identifier: GPL-2.0
/* Opens and closes the frames that all layers have in common. */
#include <linux/export.h>

#include "names.h"

void __iopro_leave(iopro_frame_t frame)
{
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	iopro_put(&w, LEAVE, iopro_pop_frames(frame));
	iopro_commit_irq(&w);
	iopro_if_trigger(iopro_time_leave());
}
EXPORT_SYMBOL_GPL(__iopro_leave);

static __always_inline iopro_frame_t enter(u32 type, u32 op, struct iopro_subject subject,
					   u64 offset, u64 size)
{
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	iopro_put_enter(&w, type, op, subject, offset, size, NULL);
	iopro_commit_irq(&w);
	return iopro_push_frame();
}

iopro_frame_t iopro_enter_subject(u32 type, u32 op, const struct iopro_subject *subject,
				  u64 offset, u64 size)
{
	return enter(type, op, *subject, offset, size);
}

static noinline iopro_frame_t enter_new_inode(u32 type, u32 op, struct inode *inode, u64 offset,
					      u64 size)
{
	struct iopro_subject subject = { .inode = iopro_inode_id(inode) };

	return subject.inode ? iopro_enter_subject(type, op, &subject, offset, size) : 0;
}

iopro_frame_t iopro_enter_inode(u32 type, u32 op, struct inode *inode, u64 offset, u64 size)
{
	u32 id = iopro_announced_inode_id(inode);

	if (unlikely(!id))
		return enter_new_inode(type, op, inode, offset, size);
	return enter(type, op, (struct iopro_subject){ .inode = id }, offset, size);
}

static noinline iopro_frame_t enter_other_file(u32 type, u32 op, struct file *file, u64 offset,
					       u64 size)
{
	struct iopro_subject subject = iopro_announce_file(file);
	iopro_frame_t frame;

	if (!subject.inode)
		return 0;
	frame = enter(type, op, subject, offset, size);
	iopro_set_op(file, offset, size);
	return frame;
}

iopro_frame_t iopro_enter_file(u32 type, u32 op, struct file *file, u64 offset, u64 size)
{
	struct iopro_writer w;

	if (!iopro_same_op(file, offset, size))
		return enter_other_file(type, op, file, offset, size);
	iopro_begin_thread_irq(&w);
	/* Each *_SAME type follows its long form. */
	iopro_append(&w, type + 1, op, 0);
	iopro_commit_irq(&w);
	return iopro_push_same_frame();
}

static __always_inline iopro_frame_t enter_range(u32 type, u32 kind, u32 object, u64 offset,
						 u64 size)
{
	struct iopro_range *event;
	struct iopro_writer w;

	iopro_begin_thread_irq(&w);
	event = iopro_append(&w, type, kind, sizeof(*event));
	*event = (struct iopro_range){ object, offset, size };
	if (type == IOPRO_EV_WAIT) {
		current->iopro.op_depth = IOPRO_IN_WAIT;
		iopro_if_trigger(iopro_cold_call(__iopro_time_wait, kind));
	} else {
		iopro_if_trigger(iopro_cold_call(__iopro_time_work, kind));
	}
	iopro_commit_irq(&w);
	return iopro_push_frame();
}

iopro_frame_t iopro_enter_work(enum iopro_work work, u32 object, u64 offset, u64 size)
{
	return enter_range(IOPRO_EV_WORK, work, object, offset, size);
}
EXPORT_SYMBOL_GPL(iopro_enter_work);

iopro_frame_t iopro_enter_wait(enum iopro_wait wait, u32 object, u64 offset, u64 size)
{
	return enter_range(IOPRO_EV_WAIT, wait, object, offset, size);
}
EXPORT_SYMBOL_GPL(iopro_enter_wait);
