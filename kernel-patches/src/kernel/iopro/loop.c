// SPDX-License-Identifier: GPL-2.0
/* Loop devices, whose requests become a worker's reads and writes of a file. */

#include <linux/export.h>
#include <linux/iopro/block.h>

#include "bio.h"

static struct block_device *device_under(struct file *file)
{
	struct inode *inode = file->f_mapping->host;

	if (S_ISBLK(inode->i_mode))
		return I_BDEV(inode);
	return d_real_inode(file->f_path.dentry)->i_sb->s_bdev;
}

void iopro_loop_bind(struct gendisk *loop, struct file *file)
{
	struct block_device *lower = file ? device_under(file) : NULL;

	iopro_stack_remove(loop, NULL);
	if (lower)
		iopro_stack_add(loop, lower);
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
