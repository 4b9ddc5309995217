// SPDX-License-Identifier: GPL-2.0
/*
 * Names and mounts, one component to an event. No lock is taken, since a hook
 * may be running under any of them.
 */
#include <linux/iopro/vfs.h>
#include <linux/mount.h>

#include "../../fs/mount.h"
#include "names.h"

/* Ancestors remembered on one climb, so that a deep path takes few climbs. */
#define CLIMB		16
/* A rename may be what this CPU was interrupted in, so do not wait for ever. */
#define MAX_RETRIES	1000

/* An object keeps its ID for life. */
u32 iopro_stamp_id(struct iopro_stamp *stamp)
{
	static atomic_t last_id;

	while (!READ_ONCE(stamp->id))
		cmpxchg(&stamp->id, 0, atomic_inc_return(&last_id));
	return stamp->id;
}

/* Another CPU may be a few epochs ahead of the caller. */
static bool is_announced(const struct iopro_stamp *stamp, u32 epoch)
{
	/* Pairs with set_announced(). */
	return smp_load_acquire(&stamp->epoch) - epoch < IOPRO_EPOCH_STEP && stamp->epoch;
}

/* A full barrier: either a mover sees the stamp, or the announcer sees the move. */
static void set_announced(struct iopro_stamp *stamp, u32 epoch)
{
	xchg(&stamp->epoch, epoch);
}

static bool must_announce_move(struct iopro_stamp *stamp)
{
	/* Pairs with set_announced(). */
	smp_mb();
	if (!iopro_known_in_run(stamp))
		return false;
	WRITE_ONCE(stamp->epoch, 0);
	return true;
}

/* Returns false if a rename got in the way. */
static bool announce_component(struct dentry *dentry, u32 epoch)
{
	unsigned int sequence = raw_seqcount_begin(&dentry->d_seq);
	struct dentry *parent = READ_ONCE(dentry->d_parent);
	struct iopro_name event = { .id = iopro_stamp_id(&dentry->d_iopro) };
	char text[NAME_MAX + 1] = "";

	if (parent != dentry) {
		if (!is_announced(&parent->d_iopro, epoch))
			return false;
		event.parent = parent->d_iopro.id;
		/* The length may be another name's by now, but every name is terminated. */
		strscpy(text, smp_load_acquire(&dentry->d_name.name), sizeof(text));
	}
	if (read_seqcount_retry(&dentry->d_seq, sequence))
		return false;
	iopro_emit_variable(IOPRO_EV_NAME, 0, &event, sizeof(event), text, strlen(text));
	set_announced(&dentry->d_iopro, epoch);
	if (!read_seqcount_retry(&dentry->d_seq, sequence))
		return true;
	WRITE_ONCE(dentry->d_iopro.epoch, 0);
	return false;
}

/* Announces up to CLIMB of the topmost names above @dentry that need it. */
static bool announce_ancestors(struct dentry *dentry, u32 epoch)
{
	struct dentry *path[CLIMB];
	unsigned int depth = 0, left;

	while (!is_announced(&dentry->d_iopro, epoch)) {
		path[depth++ % CLIMB] = dentry;
		if (IS_ROOT(dentry))
			break;
		dentry = READ_ONCE(dentry->d_parent);
	}
	for (left = min_t(unsigned int, depth, CLIMB); left; left--)
		if (!announce_component(path[--depth % CLIMB], epoch))
			return false;
	return true;
}

u32 iopro_name_id(struct dentry *dentry)
{
	u32 epoch = READ_ONCE(iopro_epoch);
	unsigned int retries = 0;

	if (likely(is_announced(&dentry->d_iopro, epoch)))
		return dentry->d_iopro.id;
	rcu_read_lock();
	while (!is_announced(&dentry->d_iopro, epoch) && retries < MAX_RETRIES)
		retries += !announce_ancestors(dentry, epoch);
	rcu_read_unlock();
	return retries < MAX_RETRIES ? dentry->d_iopro.id : 0;
}

void __iopro_name_moved(struct dentry *dentry)
{
	if (must_announce_move(&dentry->d_iopro))
		iopro_name_id(dentry);
}

void __iopro_name_freed(struct dentry *dentry)
{
	if (iopro_known_in_run(&dentry->d_iopro))
		iopro_emit(GONE, IOPRO_GONE_NAME, .id = dentry->d_iopro.id);
}

static void announce_mount(struct mount *mount, struct mount *parent, u32 epoch)
{
	struct dentry *mountpoint = READ_ONCE(mount->mnt_mountpoint);
	struct iopro_mount event = {
		.id = iopro_stamp_id(&mount->mnt_iopro),
		.root = iopro_name_id(mount->mnt.mnt_root),
	};
	struct iopro_writer w;

	if (parent != mount) {
		event.parent = parent->mnt_iopro.id;
		event.mountpoint = iopro_name_id(mountpoint);
	}
	iopro_begin(&w);
	*iopro_put(&w, MOUNT, 0) = event;
	iopro_commit(&w);
	set_announced(&mount->mnt_iopro, epoch);
	if (READ_ONCE(mount->mnt_parent) != parent || READ_ONCE(mount->mnt_mountpoint) != mountpoint)
		WRITE_ONCE(mount->mnt_iopro.epoch, 0);
}

static void announce_topmost_mount(struct mount *mount, u32 epoch)
{
	struct mount *parent = READ_ONCE(mount->mnt_parent);

	while (parent != mount && !is_announced(&parent->mnt_iopro, epoch)) {
		mount = parent;
		parent = READ_ONCE(mount->mnt_parent);
	}
	announce_mount(mount, parent, epoch);
}

/* The kernel's private mounts, such as an overlay's layers, lead to no one's root. */
u32 iopro_mount_id(struct vfsmount *mnt)
{
	struct mount *mount = real_mount(mnt);
	u32 epoch = READ_ONCE(iopro_epoch);

	if (likely(is_announced(&mount->mnt_iopro, epoch)))
		return mount->mnt_iopro.id;
	if (READ_ONCE(mount->mnt_ns) == MNT_NS_INTERNAL)
		return 0;
	rcu_read_lock();
	while (!is_announced(&mount->mnt_iopro, epoch))
		announce_topmost_mount(mount, epoch);
	rcu_read_unlock();
	return mount->mnt_iopro.id;
}

void __iopro_mount_moved(struct vfsmount *mnt)
{
	if (must_announce_move(&real_mount(mnt)->mnt_iopro))
		iopro_mount_id(mnt);
}
