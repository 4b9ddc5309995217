// SPDX-License-Identifier: GPL-2.0
/*
 * Announces dentries and mounts. Each event gives one path component and its
 * parent. No lock is taken, as a hook may be running under any VFS lock.
 */
#include <linux/iopro/vfs.h>

#include "names.h"

/* The most ancestors that one lookup announces: more than a path of PATH_MAX can have. */
#define MAX_STEPS (PATH_MAX / 2 + 64)

struct walk {
	u32 epoch;
	unsigned int steps;	/* that are left */
};

/* Names and mounts both form trees, in which a parent is announced before its child. */
struct tree {
	/* A root is its own parent. */
	void *(*parent)(void *node);
	struct iopro_stamp *(*stamp)(void *node);
	/* Returns false if the parent is not announced after all, as after a move. */
	bool (*announce)(void *node, struct walk *walk);
};

/* A later epoch counts too, as another CPU may have moved on since the caller read @epoch. */
static bool is_announced(const struct iopro_stamp *stamp, u32 epoch)
{
	/* Pairs with iopro_set_announced(). */
	u32 announced = smp_load_acquire(&stamp->epoch);

	return announced && announced - epoch < IOPRO_EPOCH_STEP;
}

/*
 * Announces @node and its @count - 1 nearest ancestors, topmost first.
 * Recursing on halves keeps the stack depth logarithmic.
 */
static bool announce_downward(const struct tree *tree, void *node, unsigned int count,
			      struct walk *walk)
{
	while (count > 1) {
		unsigned int lower_half = count / 2, i;
		void *middle = node;

		for (i = 0; i < lower_half; i++)
			middle = tree->parent(middle);
		if (!announce_downward(tree, middle, count - lower_half, walk))
			return false;
		count = lower_half;
	}
	return tree->announce(node, walk);
}

/*
 * Tries again if a rename or a mount move interferes. That move may be the code
 * that this CPU interrupted, and so never finish. All tries therefore share one
 * budget of steps.
 */
static bool announce_with_ancestors(const struct tree *tree, void *node, struct walk *walk)
{
	while (!is_announced(tree->stamp(node), walk->epoch)) {
		unsigned int count = 0;
		void *top = node, *below;

		do {
			if (!walk->steps)
				return false;
			walk->steps--;
			count++;
			below = top;
			top = tree->parent(below);
		} while (top != below && !is_announced(tree->stamp(top), walk->epoch));
		announce_downward(tree, node, count, walk);
		if (!iopro_epoch_is_in_run(walk->epoch))
			walk->epoch = READ_ONCE(iopro_epoch);
	}
	return true;
}

static bool announce(const struct tree *tree, void *node)
{
	struct walk walk = { READ_ONCE(iopro_epoch), MAX_STEPS };
	bool announced;

	rcu_read_lock();
	announced = announce_with_ancestors(tree, node, &walk);
	rcu_read_unlock();
	return announced;
}

/* Either the mover sees that the object is announced, or its announcer sees the move. */
static bool must_announce_move(struct iopro_stamp *stamp)
{
	/* Pairs with iopro_set_announced(). */
	smp_mb();
	if (!iopro_known_in_run(stamp))
		return false;
	iopro_set_unannounced(stamp, READ_ONCE(stamp->id));
	return true;
}

/* ---- Names ---- */

static void *name_parent(void *dentry)
{
	return READ_ONCE(((struct dentry *)dentry)->d_parent);
}

static struct iopro_stamp *name_stamp(void *dentry)
{
	return &((struct dentry *)dentry)->d_iopro;
}

/* Returns false if a rename has come since @sequence. */
static noinline bool write_name(struct dentry *dentry, struct dentry *parent, u32 id,
				unsigned int sequence)
{
	struct iopro_name event = { .id = id };
	char text[NAME_MAX + 1] = "";

	if (parent != dentry) {
		event.parent = iopro_stamp_id(&parent->d_iopro);
		/* The length may be another name's by now, but every name is terminated. */
		data_race(strscpy(text, smp_load_acquire(&dentry->d_name.name), sizeof(text)));
	}
	if (read_seqcount_retry(&dentry->d_seq, sequence))
		return false;
	iopro_emit_variable(IOPRO_EV_NAME, 0, &event, sizeof(event), text, strlen(text));
	return true;
}

static bool announce_name(void *node, struct walk *walk)
{
	struct dentry *dentry = node;
	unsigned int sequence = raw_seqcount_begin(&dentry->d_seq);
	struct dentry *parent = name_parent(dentry);
	u32 id = iopro_stamp_id(&dentry->d_iopro);

	if ((parent != dentry && !is_announced(&parent->d_iopro, walk->epoch)) ||
	    !write_name(dentry, parent, id, sequence))
		return false;
	iopro_set_announced(&dentry->d_iopro, id, walk->epoch);
	if (!read_seqcount_retry(&dentry->d_seq, sequence))
		return true;
	iopro_set_unannounced(&dentry->d_iopro, id);
	return false;
}

static const struct tree names = { name_parent, name_stamp, announce_name };

u32 iopro_name_id(struct dentry *dentry)
{
	if (likely(is_announced(&dentry->d_iopro, READ_ONCE(iopro_epoch))))
		return READ_ONCE(dentry->d_iopro.id);
	announce(&names, dentry);
	return iopro_stamp_id(&dentry->d_iopro);
}

/* If the new path is too deep to announce, the name is still written, to replace the old one. */
void __iopro_name_moved(struct dentry *dentry)
{
	if (must_announce_move(&dentry->d_iopro) && !announce(&names, dentry))
		write_name(dentry, dentry->d_parent, iopro_stamp_id(&dentry->d_iopro),
			   raw_seqcount_begin(&dentry->d_seq));
}

void __iopro_name_freed(struct dentry *dentry)
{
	if (iopro_known_in_run(&dentry->d_iopro))
		iopro_emit(GONE, IOPRO_GONE_NAME, .id = READ_ONCE(dentry->d_iopro.id));
}

/* ---- Mounts ---- */

static void *mount_parent(void *mount)
{
	return READ_ONCE(((struct mount *)mount)->mnt_parent);
}

static struct iopro_stamp *mount_stamp(void *mount)
{
	return &((struct mount *)mount)->mnt_iopro;
}

static u32 write_mount(struct mount *mount, struct mount *parent, struct dentry *mountpoint)
{
	struct iopro_mount event = {
		.id = iopro_stamp_id(&mount->mnt_iopro),
		.root = iopro_stamp_id(&mount->mnt.mnt_root->d_iopro),
	};
	struct iopro_writer w;

	if (parent != mount) {
		event.parent = iopro_stamp_id(&parent->mnt_iopro);
		event.mountpoint = iopro_stamp_id(&mountpoint->d_iopro);
	}
	iopro_begin(&w);
	*iopro_put(&w, MOUNT, 0) = event;
	iopro_commit(&w);
	return event.id;
}

static bool announce_mount(void *node, struct walk *walk)
{
	struct mount *mount = node, *parent = mount_parent(mount);
	struct dentry *mountpoint = READ_ONCE(mount->mnt_mountpoint);
	u32 id;

	if (parent != mount && (!is_announced(&parent->mnt_iopro, walk->epoch) ||
				!announce_with_ancestors(&names, mountpoint, walk)))
		return false;
	if (!announce_with_ancestors(&names, mount->mnt.mnt_root, walk))
		return false;
	id = write_mount(mount, parent, mountpoint);
	iopro_set_announced(&mount->mnt_iopro, id, walk->epoch);
	if (mount_parent(mount) == parent && READ_ONCE(mount->mnt_mountpoint) == mountpoint)
		return true;
	iopro_set_unannounced(&mount->mnt_iopro, id);
	return false;
}

static const struct tree mounts = { mount_parent, mount_stamp, announce_mount };

/*
 * Internal mounts, such as an overlay's layers, are in no namespace and get no
 * ID. If the path above a mount is too deep to announce, the mount is written
 * alone, which is enough for a thread whose root is on it.
 */
u32 iopro_mount_id(struct vfsmount *mnt)
{
	struct mount *mount = real_mount(mnt);

	if (likely(is_announced(&mount->mnt_iopro, READ_ONCE(iopro_epoch))))
		return READ_ONCE(mount->mnt_iopro.id);
	if (READ_ONCE(mount->mnt_ns) == MNT_NS_INTERNAL)
		return 0;
	rcu_read_lock();
	if (!announce(&mounts, mount))
		write_mount(mount, mount_parent(mount), READ_ONCE(mount->mnt_mountpoint));
	rcu_read_unlock();
	return iopro_stamp_id(&mount->mnt_iopro);
}

void __iopro_mount_moved(struct vfsmount *mnt)
{
	if (must_announce_move(&real_mount(mnt)->mnt_iopro))
		iopro_mount_id(mnt);
}
