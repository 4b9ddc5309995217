// SPDX-License-Identifier: GPL-2.0
/* Loop devices, whose requests become a worker's reads and writes of a file. */

#include <linux/export.h>
#include <linux/iopro/block.h>

#include "bio.h"
#include "pools.h"

void iopro_loop_bind(struct gendisk *loop, struct file *file)
{
	struct super_block *sb;

	iopro_stack_remove(loop, NULL);
	if (!file)
		return;
	sb = d_real_inode(file->f_path.dentry)->i_sb;
	if (S_ISBLK(file->f_mapping->host->i_mode))
		iopro_stack_add(loop, I_BDEV(file->f_mapping->host));
	else if (sb->s_bdev)
		iopro_stack_add(loop, sb->s_bdev);
	else if (iopro_is_pool(sb))
		iopro_stack_on_pool(loop, sb);
}
EXPORT_SYMBOL_GPL(iopro_loop_bind);

iopro_frame_t __iopro_loop_work(const struct request *rq, u64 offset)
{
	if (!iopro_request_is_open(rq))
		return 0;
	/* A flush has no position. */
	return iopro_enter_work(IOPRO_WORK_REQUEST, rq->iopro.id, blk_rq_bytes(rq) ? offset : 0,
				blk_rq_bytes(rq));
}
EXPORT_SYMBOL_GPL(__iopro_loop_work);
