// SPDX-License-Identifier: GPL-2.0
/* Tells IOPro what each page of f2fs holds, and for whom f2fs's threads work. */
#include <linux/f2fs_fs.h>
#include <linux/fs.h>
#include <linux/iopro/parts.h>

#include "f2fs.h"

static struct block_device *device_of(const struct inode *inode)
{
	return inode->i_sb->s_bdev;
}

/* Writers of regular files are tracked by byte range. All other pages are tracked as items. */
static bool holds_data(struct inode *inode)
{
	return S_ISREG(inode->i_mode) && !IS_NOQUOTA(inode);
}

static enum iopro_detail file_detail(struct inode *inode)
{
	if (S_ISDIR(inode->i_mode))
		return IOPRO_DETAIL_DIRECTORY;
	return S_ISLNK(inode->i_mode) ? IOPRO_DETAIL_SYMLINK : IOPRO_DETAIL_QUOTA;
}

static enum iopro_detail node_detail(struct page *page)
{
	const struct f2fs_node *node = page_address(page);

	return node->footer.nid == node->footer.ino ? IOPRO_DETAIL_INODE : IOPRO_DETAIL_NODE;
}

static enum iopro_detail area_detail(struct f2fs_sb_info *sbi, block_t block)
{
	const struct f2fs_super_block *super = F2FS_RAW_SUPER(sbi);

	if (block < le32_to_cpu(super->sit_blkaddr))
		return IOPRO_DETAIL_PACK;
	if (block < le32_to_cpu(super->nat_blkaddr))
		return IOPRO_DETAIL_SIT;
	if (block < le32_to_cpu(super->ssa_blkaddr))
		return IOPRO_DETAIL_NAT;
	/* Recovery reads node blocks of the main area through the meta inode. */
	return block < le32_to_cpu(super->main_blkaddr) ? IOPRO_DETAIL_SUMMARY : IOPRO_DETAIL_NODE;
}

static enum iopro_item_use read_use(blk_opf_t flags)
{
	return flags & REQ_RAHEAD ? IOPRO_USE_READAHEAD : IOPRO_USE_READ;
}

static void page_part(struct bio *bio, enum iopro_item_use use, enum iopro_detail detail,
		      struct inode *inode, pgoff_t index)
{
	iopro_item_part(bio, PAGE_SIZE, use, detail, device_of(inode), inode, index);
}

/* @extends is for a bio that one thread fills from one file: see iopro_next_part(). */
static __always_inline void file_part(struct bio *bio, enum iopro_item_use use,
				      enum iopro_part part, struct inode *inode, pgoff_t index,
				      bool extends)
{
	loff_t offset = (loff_t)index << PAGE_SHIFT;

	if (!holds_data(inode))
		page_part(bio, use, file_detail(inode), inode, index);
	else if (extends)
		iopro_next_part(part, bio, inode, offset, PAGE_SIZE);
	else
		__iopro_file_part(part, bio, inode, offset, PAGE_SIZE);
}

void __f2fs_iopro_read(struct bio *bio, struct inode *inode, pgoff_t index)
{
	file_part(bio, read_use(bio->bi_opf), IOPRO_PART_READ, inode, index, true);
}

void __f2fs_iopro_part(struct bio *bio, struct f2fs_io_info *fio)
{
	struct inode *inode = fio->page->mapping->host;
	pgoff_t index = page_offset(fio->page) >> PAGE_SHIFT;
	/* Older kernels give the bio its operation only as they submit it. */
	bool write = op_is_write(fio->op);
	enum iopro_item_use use = write ? IOPRO_USE_WRITE : read_use(fio->op_flags);
	struct f2fs_sb_info *sbi = fio->sbi;

	if (inode == sbi->meta_inode)
		page_part(bio, write ? IOPRO_USE_WRITE_SHARED : use, area_detail(sbi, index), inode,
			  index);
	else if (inode == sbi->node_inode)
		page_part(bio, use, write ? node_detail(fio->page) : IOPRO_DETAIL_NODE, inode,
			  index);
	else if (fio->compressed_page)
		page_part(bio, use, IOPRO_DETAIL_FILE_DATA, inode, index);
	/* Garbage collection moves encrypted blocks undecrypted, in pages of the meta inode. */
	else if (fio->encrypted_page && fio->encrypted_page->mapping == META_MAPPING(sbi))
		file_part(bio, use, IOPRO_PART_MOVED, inode, index, false);
	else
		file_part(bio, use, write ? IOPRO_PART_WRITEBACK : IOPRO_PART_READ, inode, index,
			  false);
}

void __f2fs_iopro_dirty(struct inode *inode, pgoff_t index, bool was_dirty)
{
	if (!holds_data(inode))
		iopro_hook(JOURNAL,
			   iopro_item(IOPRO_ITEM_CHANGED, device_of(inode), inode, index, 0));
	else if (!was_dirty)
		iopro_hook(CACHE, iopro_rewrite(inode, (loff_t)index << PAGE_SHIFT));
}

void __f2fs_iopro_forget_node(struct f2fs_sb_info *sbi, u32 nid)
{
	iopro_item(IOPRO_ITEM_JOINED, sbi->sb->s_bdev, NULL, 0, 0);
	iopro_item(IOPRO_ITEM_FORGOTTEN, sbi->sb->s_bdev, sbi->node_inode, nid, 0);
}

void __f2fs_iopro_dirty_inode(struct inode *inode)
{
	iopro_item(IOPRO_ITEM_CHANGED, device_of(inode), inode, IOPRO_ITEM_INODE(0), 0);
}

iopro_frame_t __f2fs_iopro_update_inode(struct inode *inode)
{
	bool dirty = is_inode_flag_set(inode, FI_DIRTY_INODE);

	/*
	 * The flusher may copy a lazytime timestamp before it is due, and will
	 * then copy it again.
	 */
	if (!dirty && !(current->flags & PF_WQ_WORKER))
		return 0;
	return iopro_item_work(dirty ? IOPRO_WORK_ITEM : IOPRO_WORK_ITEM_AHEAD, device_of(inode),
			       inode, IOPRO_ITEM_INODE(0));
}

iopro_frame_t __f2fs_iopro_write_page(struct inode *inode, pgoff_t index)
{
	if (!holds_data(inode))
		return iopro_item_work(IOPRO_WORK_ITEM_AHEAD, device_of(inode), inode, index);
	return __iopro_work_on_range(IOPRO_WORK_ALLOCATE, inode, (u64)index << PAGE_SHIFT,
				     PAGE_SIZE);
}

/* f2fs writes the compressed pages under the indexes of the cluster's second and later pages. */
void __f2fs_iopro_compress(struct compress_ctx *cc, unsigned int pages)
{
	pgoff_t first = cc->cluster_idx << cc->log_cluster_size;
	iopro_frame_t frame;

	frame = __iopro_work_on_range(IOPRO_WORK_REPACK, cc->inode, (u64)first << PAGE_SHIFT,
				      (u64)cc->cluster_size << PAGE_SHIFT);
	for (; frame && pages; pages--)
		iopro_item(IOPRO_ITEM_NOTED, device_of(cc->inode), cc->inode, first + pages, 0);
	iopro_leave(frame);
}

iopro_frame_t __f2fs_iopro_checkpoint(struct f2fs_sb_info *sbi)
{
	return iopro_item_work(IOPRO_WORK_WHOLE_CHECKPOINT, sbi->sb->s_bdev, NULL,
			       (u32)cur_cp_version(F2FS_CKPT(sbi)) + 1);
}

iopro_frame_t __f2fs_iopro_join_flush(struct f2fs_sb_info *sbi, u32 ino)
{
	iopro_item(IOPRO_ITEM_NOTED, sbi->sb->s_bdev, NULL, IOPRO_ITEM_FLUSH(ino), 0);
	return __f2fs_iopro_wait(sbi, IOPRO_WAIT_FLUSH, false);
}

iopro_frame_t __f2fs_iopro_flush(struct f2fs_sb_info *sbi, struct llist_node *commands)
{
	struct flush_cmd *cmd;

	llist_for_each_entry(cmd, commands, llnode)
		iopro_item(IOPRO_ITEM_FLUSHING, sbi->sb->s_bdev, NULL,
			   IOPRO_ITEM_FLUSH(cmd->ino), 0);
	return iopro_item_work(IOPRO_WORK_FLUSH, sbi->sb->s_bdev, NULL, 0);
}
