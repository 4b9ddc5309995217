// SPDX-License-Identifier: GPL-2.0
/* Decides which files are recorded, and announces them. */
#include <linux/backing-dev.h>
#include <linux/blkdev.h>
#include <linux/cgroup.h>
#include <linux/iopro/vfs.h>
#include <linux/magic.h>

#include "names.h"
#include "pools.h"
#include "session.h"

static bool is_raw_device(const struct inode *inode)
{
	return inode->i_sb->s_magic == BDEVFS_MAGIC;
}

static bool is_overlay(const struct super_block *sb)
{
	return sb->s_magic == OVERLAYFS_SUPER_MAGIC;
}

static struct block_device *device_of(struct inode *inode)
{
	return is_raw_device(inode) ? I_BDEV(inode) : READ_ONCE(inode->i_sb->s_bdev);
}

/* Includes file systems that have no s_bdev, such as Btrfs and FUSE. */
static bool is_storage(struct inode *inode)
{
	const struct super_block *sb = inode->i_sb;

	return device_of(inode) || sb->s_type->fs_flags & FS_REQUIRES_DEV ||
	       sb->s_magic == FUSE_SUPER_MAGIC;
}

bool iopro_inode_is_recorded(struct inode *inode)
{
	struct block_device *bdev = device_of(inode);

	if (bdev)
		return iopro_device_is_recorded(bdev);
	if (iopro_is_pool(inode->i_sb))
		return iopro_pool_is_recorded(inode->i_sb);
	return is_storage(inode) && iopro_records_all_devices();
}

/* An overlay's file is recorded if the one beneath it is. */
static bool is_recorded_as(struct inode *inode, struct dentry *name)
{
	if (name && is_overlay(inode->i_sb) && d_is_reg(name))
		inode = d_inode(iopro_real_name(name));
	return iopro_inode_is_recorded(inode);
}

/*
 * Returns one of the inode's dentries, or NULL. It only tries i_lock, which the
 * caller or the interrupted code may hold. Needs RCU, and so skips DCACHE_NORCU
 * dentries, which RCU does not keep alive.
 */
static struct dentry *any_name(struct inode *inode)
{
	struct dentry *name = NULL;

	if (!in_task() || !spin_trylock(&inode->i_lock))
		return NULL;
	if (!(iopro_inode_flags(inode) & I_FREEING))
		name = hlist_entry_safe(inode->i_dentry.first, struct dentry, IOPRO_ALIAS_LINK);
	if (name && READ_ONCE(name->d_flags) & DCACHE_NORCU)
		name = NULL;
	spin_unlock(&inode->i_lock);
	return name;
}

/* Needs RCU, which keeps the writeback's state and its cgroup alive. */
static void write_dirtied_by(struct inode *inode, u32 id)
{
#ifdef CONFIG_CGROUP_WRITEBACK
	struct bdi_writeback *wb = READ_ONCE(inode->i_wb);
	unsigned long flags;
	u64 cgroup;

	if (!wb || wb == &wb->bdi->wb)
		return;
	local_irq_save(flags);
	cgroup = iopro_announce_cgroup(wb->memcg_css->cgroup);
	if (cgroup)
		iopro_emit(DIRTIED_BY, 0, .inode = id, .cgroup = cgroup);
	local_irq_restore(flags);
#endif
}

static void write_inode(struct inode *inode, u32 id, u32 name)
{
	struct address_space *mapping = &inode->i_data;
	bool raw = is_raw_device(inode);
	struct iopro_inode event = {
		.id = id,
		.device = raw ? I_BDEV(inode)->bd_dev : inode->i_sb->s_dev,
		.number = raw ? 0 : inode->i_ino,
		.size = i_size_read(inode),
		.generation = inode->i_generation,
		.name = name,
		.mode = inode->i_mode,
		.block_bits = inode->i_blkbits,
	};
	u64 subvolume = iopro_is_pool(inode->i_sb) ? iopro_subvolume_of(inode) : 0;
	u32 flags = raw ? IOPRO_INODE_RAW : 0;
	struct iopro_writer w;

	if (mapping_tagged(mapping, PAGECACHE_TAG_DIRTY) ||
	    mapping_tagged(mapping, PAGECACHE_TAG_WRITEBACK))
		flags |= IOPRO_INODE_DIRTY;
	strscpy(event.fs, inode->i_sb->s_type->name, sizeof(event.fs));
	iopro_begin(&w);
	*iopro_put(&w, INODE, flags) = event;
	if (subvolume)
		*iopro_put(&w, SUBVOLUME, 0) = (struct iopro_subvolume){ id, subvolume };
	iopro_commit(&w);
	if (flags & IOPRO_INODE_DIRTY && !raw)
		write_dirtied_by(inode, id);
}

u32 __iopro_announce_inode(struct inode *inode, struct dentry *name)
{
	struct iopro_stamp *stamp = &inode->i_iopro.stamp;
	struct block_device *bdev = device_of(inode);
	u32 epoch = READ_ONCE(iopro_epoch), id;

	if (!is_recorded_as(inode, name))
		return 0;
	if (bdev)
		iopro_announce_device(bdev);
	else if (iopro_is_pool(inode->i_sb))
		iopro_announce_pool(inode->i_sb);
	rcu_read_lock();
	name = name ?: any_name(inode);
	id = iopro_stamp_id(stamp);
	write_inode(inode, id, name ? iopro_name_id(name) : 0);
	rcu_read_unlock();
	/* An inode that is still being read in has no mode, so it will be announced again. */
	iopro_set_announced(stamp, id, inode->i_mode ? epoch : READ_ONCE(iopro_run_epoch));
	return id;
}

static bool fill_subject(struct iopro_subject *subject, struct vfsmount *mnt,
			 struct dentry *dentry, struct inode *inode)
{
	if (inode) {
		subject->inode = iopro_announced_inode_id(inode) ?:
				 __iopro_announce_inode(inode, dentry);
		if (!subject->inode)
			return false;
	} else {
		inode = READ_ONCE(READ_ONCE(dentry->d_parent)->d_inode);
		if (!inode || !iopro_inode_is_recorded(inode))
			return false;
		subject->inode = 0;
	}
	subject->name = iopro_name_id(dentry);
	subject->mount = mnt ? iopro_mount_id(mnt) : 0;
	return true;
}

bool iopro_path_subject(struct iopro_subject *subject, struct vfsmount *mnt,
			struct dentry *dentry)
{
	bool recorded;

	rcu_read_lock();
	recorded = fill_subject(subject, mnt, dentry, READ_ONCE(dentry->d_inode));
	rcu_read_unlock();
	return recorded;
}

static bool is_ever_recorded(struct inode *inode)
{
	return (is_raw_device(inode) || !special_file(inode->i_mode)) &&
	       (is_storage(inode) || is_overlay(inode->i_sb));
}

struct iopro_subject __iopro_announce_file(struct file *file)
{
	struct iopro_file_state *state = &file->f_iopro;
	struct inode *inode = file_inode(file);
	struct iopro_subject subject = {};
	u32 epoch = READ_ONCE(iopro_epoch), known = READ_ONCE(state->epoch);

	if (known == IOPRO_NEVER_RECORDED || known == ~epoch)
		return subject;
	/* For a block device, use the inode that holds its pages, not the node in /dev. */
	if (S_ISBLK(inode->i_mode))
		inode = file->f_mapping->host;
	if (!is_ever_recorded(inode)) {
		WRITE_ONCE(state->epoch, IOPRO_NEVER_RECORDED);
		return subject;
	}
	if (is_raw_device(file_inode(file))) {
		/* Files that the kernel opens on a device have no name. */
		subject.inode = iopro_inode_id(inode);
	} else if (is_overlay(file->f_path.dentry->d_sb) && !is_overlay(inode->i_sb)) {
		/*
		 * Older kernels open the real file under the overlay's path.
		 * iopro_file_subject() would give the wrong name for it, so it is
		 * never marked as announced.
		 */
		fill_subject(&subject, NULL, file_dentry(file), inode);
		epoch = 0;
	} else {
		fill_subject(&subject, file->f_path.mnt, file->f_path.dentry, inode);
	}
	WRITE_ONCE(state->inode, subject.inode);
	/* Pairs with iopro_file_is_announced(). */
	smp_store_release(&state->epoch, subject.inode ? epoch : ~epoch);
	return subject;
}

void __iopro_inode_evicted(struct inode *inode)
{
	if (iopro_known_in_run(&inode->i_iopro.stamp))
		iopro_emit(GONE, inode->i_nlink ? IOPRO_GONE_INODE : IOPRO_GONE_DELETED_INODE,
			   .id = READ_ONCE(inode->i_iopro.stamp.id));
}
