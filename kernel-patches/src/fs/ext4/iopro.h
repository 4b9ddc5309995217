/* SPDX-License-Identifier: GPL-2.0 */
/* What IOPro's hooks need to know of ext4: which kind of metadata a buffer holds. */
#ifndef _EXT4_IOPRO_H
#define _EXT4_IOPRO_H

#include <linux/iopro/cache.h>
#include <linux/iopro/fsops.h>
#include <linux/iopro/journal.h>
#include <linux/iopro/parts.h>

/* The kind of metadata in the blocks of an inode that ext4 keeps in the device's cache. */
static inline enum iopro_detail ext4_iopro_inode_detail(struct inode *inode)
{
	if (S_ISDIR(inode->i_mode))
		return IOPRO_DETAIL_DIRECTORY;
	if (S_ISLNK(inode->i_mode))
		return IOPRO_DETAIL_SYMLINK;
	if (EXT4_I(inode)->i_flags & EXT4_EA_INODE_FL)
		return IOPRO_DETAIL_XATTR;
	return IS_NOQUOTA(inode) ? IOPRO_DETAIL_QUOTA : IOPRO_DETAIL_ORPHAN;
}

/*
 * Labels a buffer read by ext4_sb_bread() or one of its variants. Their callers
 * can be told apart by the flags that they pass, which saves a hook in each.
 * Reads for resizing and migration leave the label as it is.
 */
static inline void ext4_iopro_label_read(struct super_block *sb, struct buffer_head *bh,
					 blk_opf_t op_flags, gfp_t gfp)
{
	if (op_flags & REQ_PRIO)
		iopro_label(bh, IOPRO_DETAIL_XATTR);
	else if (gfp & __GFP_NOFAIL)
		iopro_label(bh, IOPRO_DETAIL_EXTENT_TREE);
	else if (!EXT4_SB(sb)->s_sbh)
		iopro_label(bh, IOPRO_DETAIL_SUPERBLOCK);
	else if (!EXT4_SB(sb)->s_gdb_count)
		iopro_label(bh, IOPRO_DETAIL_GROUP_DESCRIPTOR);
}

/* Descriptors are read ahead while mounting, and inode tables ever after. */
static inline void ext4_iopro_label_readahead(struct super_block *sb, struct buffer_head *bh)
{
	iopro_label(bh, EXT4_SB(sb)->s_gdb_count ? IOPRO_DETAIL_INODE_TABLE :
						   IOPRO_DETAIL_GROUP_DESCRIPTOR);
}

#define __ext4_iopro_allocate(inode, map)						\
	__iopro_work_on_range(ext4_should_dioread_nolock(inode) ?			\
			      IOPRO_WORK_ALLOCATE_UNWRITTEN : IOPRO_WORK_ALLOCATE, inode,	\
			      (u64)(map)->m_lblk << (inode)->i_blkbits,			\
			      (u64)(map)->m_len << (inode)->i_blkbits)
#define ext4_iopro_allocate(inode, map) iopro_scope(JOURNAL, __ext4_iopro_allocate(inode, map))

/* With blocks smaller than a folio, the last folio may need more extents beyond the first. */
#define ext4_iopro_allocate_more(inode, map, more) \
	iopro_scope(JOURNAL, (more) ? __ext4_iopro_allocate(inode, map) : 0)

#endif /* _EXT4_IOPRO_H */
