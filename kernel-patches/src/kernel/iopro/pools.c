// SPDX-License-Identifier: GPL-2.0
/* The members of each Btrfs file system, and the events that name it or declare its bios. */

#include <linux/export.h>
#include <linux/iopro/block.h>
#include <linux/iopro/items.h>
#include <linux/iopro/parts.h>
#include <linux/iopro/pool.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "bio.h"
#include "extent.h"
#include "names.h"
#include "pools.h"

/* It is removed before its device is closed, so readers need only RCU. */
struct member {
	struct hlist_node node;
	const struct super_block *sb;
	struct block_device *bdev;
	u64 (*subvolume_of)(struct inode *inode);
	u32 epoch;	/* in which its pool was announced */
	struct rcu_head rcu;
};

/* Of all pools. A new member comes first, so that its pool is announced again. */
static HLIST_HEAD(members);
static DEFINE_MUTEX(members_lock);

#define for_each_member(member) \
	hlist_for_each_entry_rcu(member, &members, node, lockdep_is_held(&members_lock))

void iopro_pool_add(struct super_block *sb, struct block_device *bdev,
		    u64 (*subvolume_of)(struct inode *inode))
{
	struct member *member;

	if (!bdev)
		return;
	member = kzalloc(sizeof(*member), GFP_NOIO | __GFP_NOFAIL);
	member->sb = sb;
	member->bdev = bdev;
	member->subvolume_of = subvolume_of;
	mutex_lock(&members_lock);
	hlist_add_head_rcu(&member->node, &members);
	mutex_unlock(&members_lock);
}
EXPORT_SYMBOL_GPL(iopro_pool_add);

void iopro_pool_remove(struct super_block *sb, struct block_device *bdev)
{
	struct member *member;

	mutex_lock(&members_lock);
	for_each_member(member) {
		if (member->sb == sb && member->bdev == bdev) {
			hlist_del_rcu(&member->node);
			kfree_rcu(member, rcu);
			break;
		}
	}
	mutex_unlock(&members_lock);
}
EXPORT_SYMBOL_GPL(iopro_pool_remove);

void iopro_stack_on_pool(struct gendisk *upper, const struct super_block *sb)
{
	struct member *member;

	mutex_lock(&members_lock);
	for_each_member(member)
		if (member->sb == sb)
			iopro_stack_add(upper, member->bdev);
	mutex_unlock(&members_lock);
}

/* Needs RCU. */
static struct member *first_member(const struct super_block *sb)
{
	struct member *member;

	for_each_member(member)
		if (member->sb == sb)
			break;
	return member;
}

bool iopro_is_pool_member(const struct block_device *bdev)
{
	struct member *member;

	rcu_read_lock();
	for_each_member(member)
		if (member->bdev == bdev)
			break;
	rcu_read_unlock();
	return member;
}

bool iopro_pool_is_recorded(const struct super_block *sb)
{
	struct member *member;

	if (iopro_records_all_devices())
		return true;
	rcu_read_lock();
	for_each_member(member)
		if (member->sb == sb && iopro_device_is_recorded(member->bdev))
			break;
	rcu_read_unlock();
	return member;
}

u64 iopro_subvolume_of(struct inode *inode)
{
	struct member *member;
	u64 subvolume;

	rcu_read_lock();
	member = first_member(inode->i_sb);
	subvolume = member ? member->subvolume_of(inode) : 0;
	rcu_read_unlock();
	return subvolume;
}

/* Needs RCU. */
static void write_pool(const struct super_block *sb)
{
	struct iopro_device event = { .device = sb->s_dev, .disk = sb->s_dev };
	char name[sizeof(sb->s_id) + 8];
	int length = scnprintf(name, sizeof(name), "btrfs-%s", sb->s_id);
	struct member *member;

	iopro_emit_variable(IOPRO_EV_DEVICE, IOPRO_DEVICE_STACKED | IOPRO_DEVICE_POOL, &event,
			    sizeof(event), name, length);
	for_each_member(member)
		if (member->sb == sb && iopro_announce_device(member->bdev))
			iopro_emit(DEVICE_UNDER, 0, .first = sb->s_dev,
				   .second = member->bdev->bd_dev);
}

/* A pool that is being mounted has no members yet, and is announced at each use until then. */
bool iopro_announce_pool(struct super_block *sb)
{
	u32 epoch = READ_ONCE(iopro_epoch);
	struct member *first;
	bool recorded = true;

	rcu_read_lock();
	first = first_member(sb);
	if (!first || READ_ONCE(first->epoch) != epoch) {
		recorded = iopro_pool_is_recorded(sb);
		if (recorded)
			write_pool(sb);
		if (recorded && first)
			WRITE_ONCE(first->epoch, epoch);
	}
	rcu_read_unlock();
	return recorded;
}

/* ---- Events ---- */

void iopro_pool_item(enum iopro_item_action action, struct super_block *sb, u64 number, u32 value)
{
	if (iopro_announce_pool(sb))
		iopro_emit_thread(ITEM, action, sb->s_dev, 0, number, value);
}
EXPORT_SYMBOL_GPL(iopro_pool_item);

iopro_frame_t iopro_pool_work(enum iopro_work work, struct super_block *sb, u64 number)
{
	return iopro_announce_pool(sb) ? iopro_enter_work(work, sb->s_dev, number, 0) : 0;
}
EXPORT_SYMBOL_GPL(iopro_pool_work);

iopro_frame_t iopro_pool_wait(enum iopro_wait wait, struct super_block *sb, u64 offset, u64 size)
{
	return iopro_announce_pool(sb) ? iopro_enter_wait(wait, sb->s_dev, offset, size) : 0;
}
EXPORT_SYMBOL_GPL(iopro_pool_wait);

iopro_frame_t iopro_pool_wait_range(struct inode *inode, u64 offset, u64 size)
{
	u32 id = iopro_inode_id(inode);

	return id ? iopro_enter_wait(IOPRO_WAIT_FOLIO_WRITEBACK, id, offset, size) : 0;
}
EXPORT_SYMBOL_GPL(iopro_pool_wait_range);

void iopro_pool_data(enum iopro_part part, struct bio *bio, struct inode *inode, u64 offset)
{
	/* iomap may have declared it, or have left that to a flag, which a mirror would lack. */
	if (!bio->bi_iopro.id) {
		iopro_bio_init(bio);
		__iopro_file_part(part, bio, inode, offset, bio->bi_iter.bi_size);
	}
	iopro_bio_converting(bio, op_is_write(bio_op(bio)));
}
EXPORT_SYMBOL_GPL(iopro_pool_data);

void iopro_pool_packed(enum iopro_part part, struct bio *bio, struct inode *inode, u64 offset,
		       u32 size)
{
	u32 file = iopro_inode_id(inode), id;

	if (!file)
		return;
	id = iopro_bio_id(bio);
	iopro_emit_thread(PACKED_PART, part, { id, file, offset, size }, bio->bi_iter.bi_size);
	iopro_advance_dirty_seq(inode);
	iopro_bio_converting(bio, op_is_write(bio_op(bio)));
}
EXPORT_SYMBOL_GPL(iopro_pool_packed);

void iopro_pool_block(struct bio *bio, enum iopro_item_use use, enum iopro_detail detail,
		      struct super_block *sb, u64 address)
{
	u32 id;

	if (!iopro_announce_pool(sb))
		return;
	id = iopro_bio_id(bio);
	iopro_emit_thread(ITEM_PART, detail, id, bio->bi_iter.bi_size,
			  { sb->s_dev, 0, address, use });
}
EXPORT_SYMBOL_GPL(iopro_pool_block);

void iopro_pool_mirror(struct bio *copy, const struct bio *original)
{
	u32 id;

	if (!original->bi_iopro.id)
		return;
	id = iopro_bio_id(copy);
	iopro_emit(BIO_LINK, IOPRO_LINK_CLONE, .child = id, .parent = original->bi_iopro.id);
}
EXPORT_SYMBOL_GPL(iopro_pool_mirror);
