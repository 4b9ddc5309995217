/* SPDX-License-Identifier: GPL-2.0 */
/* Decides what is recorded, and describes names, mounts, devices, inodes and threads. */
#ifndef IOPRO_BPF_OBJECTS_H
#define IOPRO_BPF_OBJECTS_H

#include "base.h"
#include "btrfs_types.h"

#define S_IFMT		0170000
#define S_IFDIR		0040000
#define S_IFBLK		0060000
#define S_IFREG		0100000
#define S_IFLNK		0120000
#define S_DAX		(1 << 13)
#define FS_REQUIRES_DEV	1
#define BDEVFS_MAGIC	0x62646576
#define OVERLAYFS_MAGIC	0x794c7630

/* ---- What has been described ---- */

#define SEEN_BITS 18

/*
 * A cache with one slot for each address. The slot holds a hash of what was
 * last said of the object there, so a changed or reused object is described
 * again, and a collision costs only a needless description.
 */
static u64 seen[1 << SEEN_BITS];

static __always_inline u64 *slot_of(u64 address)
{
	return &seen[mix(0, address) >> (64 - SEEN_BITS)];
}

static __always_inline u64 hash_of(u64 address)
{
	return mix(mix(0, state.epoch), address);
}

/* ---- Names and mounts ---- */

/* More than PATH_MAX holds. */
#define MAX_PATH_STEPS 2300

struct climb {
	u64 dentry;
	u64 mount;
	u64 reached_top;
};

static __always_inline struct mount *real_mount(struct vfsmount *mnt)
{
	return mnt ? outer(mnt, struct mount, mnt) : NULL;
}

static __always_inline bool put_name(u32 kind, u64 address, u64 parent, char *text)
{
	struct raw_name *record;

	if (!RESERVE(record))
		return false;
	record->address = address;
	record->parent = parent;
	bpf_probe_read_kernel_str(record->text, sizeof(record->text), text);
	PUBLISH(record, kind, 0);
	return true;
}

/* Returns the parent, or 0 at the root of the file system. */
static __always_inline u64 describe_name(u64 address)
{
	struct dentry *dentry = (void *)address;
	u64 parent = address_of(GET(dentry, d_parent)), hash;

	if (parent == address)
		parent = 0;
	hash = mix(mix(hash_of(address), parent), GET(dentry, d_name.hash_len));
	if (*slot_of(address) != hash &&
	    put_name(RAW_NAME, address, parent, PEEK(dentry, d_name.name)))
		*slot_of(address) = hash;
	return parent;
}

static __always_inline void climb_to_parent_mount(struct climb *climb)
{
	struct mount *mount = (void *)climb->mount;
	u64 parent = address_of(GET(mount, mnt_parent));
	u64 mountpoint = address_of(GET(mount, mnt_mountpoint));
	u64 root = address_of(GET(mount, mnt.mnt_root));
	u64 hash = mix(mix(mix(hash_of(climb->mount), parent), mountpoint), root);
	struct raw_mount *record;

	if (parent == climb->mount)
		parent = 0;
	if (*slot_of(climb->mount) != hash && RESERVE(record)) {
		record->address = climb->mount;
		record->parent = parent;
		record->mountpoint = mountpoint;
		record->root = root;
		PUBLISH(record, RAW_MOUNT, is_error(address_of(GET(mount, mnt_ns))));
		*slot_of(climb->mount) = hash;
	}
	climb->mount = parent;
	climb->dentry = parent ? mountpoint : 0;
}

static long climb_one_step(u32 step, struct climb *climb)
{
	climb->dentry = describe_name(climb->dentry);
	if (!climb->dentry && climb->mount)
		climb_to_parent_mount(climb);
	if (climb->dentry)
		return 0;
	climb->reached_top = true;
	return 1;
}

/*
 * Describes a name and all above it, through @mount's parents if it is not 0.
 * A known name may have a new parent at its old parent's address, so the climb
 * does not stop at one. Returns false for a path that is too deep.
 */
__global int describe_path(u64 mount, u64 dentry)
{
	struct climb climb = { dentry, mount, opaque_zero() };

	if (dentry)
		bpf_loop(MAX_PATH_STEPS, climb_one_step, &climb, 0);
	return climb.reached_top;
}

/* ---- Devices ---- */

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 8192);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u8));
} chosen_devices SEC(".maps");

static __always_inline bool is_chosen(u32 device)
{
	return !config.filter_devices || bpf_map_lookup_elem(&chosen_devices, &device);
}

static __always_inline void choose(u32 device)
{
	u8 yes = true;

	bpf_map_update_elem(&chosen_devices, &device, &yes, BPF_ANY);
}

static __always_inline u64 device_hash(u64 address, u32 number, u64 sectors)
{
	return mix(mix(hash_of(address), number), sectors);
}

__global int describe_one_device(u64 address, u64 whole)
{
	struct block_device *bdev = (void *)address;
	u64 sectors = GET(bdev, bd_nr_sectors);
	u64 requests = address_of(GET(bdev, bd_disk, queue, mq_ops));
	u32 number = GET(bdev, bd_dev);
	struct raw_device *record;

	if (!RESERVE(record))
		return 0;
	record->device = number;
	record->disk = GET((struct block_device *)whole, bd_dev);
	record->start_sector = GET(bdev, bd_start_sect);
	record->sectors = sectors;
	bpf_probe_read_kernel_str(record->name, sizeof(record->name),
				  PEEK(bdev, bd_device.kobj.name));
	PUBLISH(record, RAW_DEVICE, requests ? IOPRO_DEVICE_REQUESTS : 0);
	*slot_of(address) = device_hash(address, number, sectors);
	return 0;
}

static __always_inline int describe_device(u64 address)
{
	u64 whole = address_of(GET((struct block_device *)address, bd_disk, part0));

	if (whole != address)
		describe_one_device(whole, whole);
	return describe_one_device(address, whole);
}

static __always_inline u32 know_device_with(u64 address, u32 number, u64 sectors)
{
	if (!number || !is_chosen(number))
		return 0;
	if (*slot_of(address) != device_hash(address, number, sectors))
		describe_device(address);
	return number;
}

/* Returns the device's number, or 0 if it is not recorded. @bdev must come from a hook. */
static __always_inline u32 know_device(struct block_device *bdev)
{
	return know_device_with(address_of(bdev), bdev->bd_dev, bdev->bd_nr_sectors);
}

__global u32 know_device_at(u64 address)
{
	struct block_device *bdev = (void *)address;

	return know_device_with(address, GET(bdev, bd_dev), GET(bdev, bd_nr_sectors));
}

/* ---- Btrfs, which keeps its devices to itself. The log calls one a pool. ---- */

static __always_inline bool is_pool(struct super_block *sb)
{
	return bpf_core_type_exists(struct btrfs_fs_info) && GET(sb, s_magic) == BTRFS_SUPER_MAGIC;
}

static __always_inline u64 any_member_of(struct btrfs_fs_info *pool)
{
	return (u64)PEEK(PEEK(PEEK(pool, fs_devices), latest_dev), bdev);
}

static __always_inline u64 pool_hash(struct super_block *sb)
{
	return mix(mix(hash_of(address_of(sb)), GET(sb, s_dev)), address_of(GET(sb, s_root)));
}

static __always_inline void describe_pool(struct super_block *sb, u32 member)
{
	u64 *slot = slot_of(address_of(sb)), hash = pool_hash(sb);
	char *name = (char *)(address_of(sb) + offset_in(struct super_block, s_id));

	if (*slot != hash && put_name(RAW_POOL, GET(sb, s_dev), member, name))
		*slot = hash;
}

/* Returns the pool's number, or 0 if it is not recorded. The loader chooses all members or none. */
__global u32 know_pool(u64 fs_info)
{
	struct super_block *sb;
	u32 member;

	if (!bpf_core_type_exists(struct btrfs_fs_info))
		return 0;
	sb = PEEK((struct btrfs_fs_info *)fs_info, sb);
	if (*slot_of(address_of(sb)) != pool_hash(sb)) {
		member = know_device_at(any_member_of((void *)fs_info));
		if (!member)
			return 0;
		describe_pool(sb, member);
	}
	return GET(sb, s_dev);
}

static __always_inline u64 subvolume_of(u64 inode)
{
	return PEEK(PEEK(outer((void *)inode, struct btrfs_inode, vfs_inode), root),
		    root_key.objectid);
}

/* ---- Folios ---- */

/* The first two words of a struct page have had several names and types. */
static __always_inline u64 page_word(void *page, int word)
{
#if CAN_CAST
	return address_of(((void **)CAST((struct page *)page))[word]);
#else
	return PEEK_AT((u64 *)page + word);
#endif
}

static __always_inline u64 folio_flags(struct folio *folio)
{
	return page_word(folio, 0);
}

static __always_inline struct folio *folio_of(u64 page)
{
	u64 head = page_word((void *)page, 1);

	if (!(head & 1))
		return (void *)page;
	/* Some kernels keep a mask there, which unlike a page's address begins with all ones. */
	return (void *)(head >> 32 == 0xffffffff ? page & head : head - 1);
}

static __always_inline u64 folio_bytes(struct folio *folio, u64 flags)
{
	struct folio___old *old = (void *)folio;

	if (!(flags & config.page_head))
		return PAGE_SIZE;
	if (bpf_core_field_exists(old->_folio_order))
		return PAGE_SIZE << (PEEK(old, _folio_order) & 31);
	return PAGE_SIZE << (GET(folio, _flags_1) & 31);
}

/* An entry of an xarray is a node if its lowest bits are 10, and a folio if they are 00. */
static __always_inline bool is_xa_node(u64 entry)
{
	return (entry & 3) == 2 && entry > 4096;
}

static __always_inline bool has_unwritten_pages(struct address_space *mapping)
{
	u64 head = address_of(GET(mapping, i_pages.xa_head));
	void *marks = (void *)(head - 2 + offset_in(struct xa_node, marks));

	if (!is_xa_node(head))
		return head && !(head & 3) &&
		       folio_flags((void *)head) & (config.page_dirty | config.page_writeback);
	/* The first two marks are PAGECACHE_TAG_DIRTY and PAGECACHE_TAG_WRITEBACK. */
	return page_word(marks, 0) || page_word(marks, 1);
}

/* ---- Inodes ---- */

/* Returns the block device that the inode is, or that its file system is on. */
static __always_inline u64 device_of(struct inode *inode, struct super_block *sb)
{
	if (GET(sb, s_magic) == BDEVFS_MAGIC)
		return address_of(outer(inode, struct bdev_inode, vfs_inode));
	if (is_pool(sb))
		return any_member_of((void *)address_of(GET(sb, s_fs_info)));
	return address_of(GET(sb, s_bdev));
}

enum storage { NOT_RECORDED, ON_DEVICE, STACKED };

/* Says whether the inode's pages go to a disk, or its operations to another file. */
__global int storage_of(u64 address)
{
	struct inode *inode = (void *)address;
	struct super_block *sb = GET(inode, i_sb);
	u64 magic = GET(sb, s_magic), bdev;
	struct dentry *work;
	u32 type, number;

	/* An overlay is recorded if its upper layer is, which holds its work folder too. */
	if (magic == OVERLAYFS_MAGIC) {
		if (!bpf_core_type_exists(struct ovl_fs))
			return NOT_RECORDED;
		work = PEEK((struct ovl_fs *)GET(sb, s_fs_info), workdir);
		number = GET(work, d_sb, s_bdev, bd_dev);
		return number && is_chosen(number) ? STACKED : NOT_RECORDED;
	}
	bdev = device_of(inode, sb);
	/* Btrfs caches its tree blocks in this inode, whose mode it never sets. */
	if (magic == BTRFS_SUPER_MAGIC && GET(inode, i_ino) == 1)
		return NOT_RECORDED;
	/* Other file systems may keep their devices to themselves too. */
	if (!bdev && (config.filter_devices || !(GET(sb, s_type, fs_flags) & FS_REQUIRES_DEV)))
		return NOT_RECORDED;
	if (config.filter_devices && !is_chosen(GET((struct block_device *)bdev, bd_dev)))
		return NOT_RECORDED;
	type = GET(inode, i_mode) & S_IFMT;
	return type == S_IFREG || type == S_IFDIR || type == S_IFLNK || magic == BDEVFS_MAGIC;
}

static __always_inline u64 any_name_of(struct inode *inode)
{
	struct hlist_node *alias = GET(inode, i_dentry.first);
	u64 name;

	if (!alias)
		return 0;
	if (bpf_core_field_exists(((struct dentry___new *)0)->d_alias))
		name = address_of(outer(alias, struct dentry___new, d_alias));
	else
		name = address_of(outer(alias, struct dentry___old, d_u.d_alias));
	return describe_path(0, name) ? name : 0;
}

/* Records know an inode by the address of its page cache, which is what most hooks are given. */
static __always_inline u64 key_of(u64 inode)
{
	return inode + offset_in(struct inode, i_data);
}

__global int describe_inode(u64 address, u64 name)
{
	struct inode *inode = (void *)address;
	struct super_block *sb = GET(inode, i_sb);
	bool raw = GET(sb, s_magic) == BDEVFS_MAGIC;
	u32 device = know_device_at(device_of(inode, sb));
	struct raw_inode *record;

	if (is_pool(sb))
		describe_pool(sb, device);
	if (!name)
		name = any_name_of(inode);
	if (!RESERVE(record))
		return false;
	record->address = key_of(address);
	record->name = name;
	record->number = GET(inode, i_ino);
	record->subvolume = is_pool(sb) ? subvolume_of(address) : 0;
	record->size = GET(inode, i_size);
	record->cgroup = bpf_core_field_exists(inode->i_wb) ?
			 GET(inode, i_wb, memcg_css, cgroup, kn, id) : 0;
	record->device = raw ? device : GET(sb, s_dev);
	record->generation = GET(inode, i_generation);
	record->mode = GET(inode, i_mode);
	record->block_bits = GET(inode, i_blkbits);
	record->is_dax = !!(GET(inode, i_flags) & S_DAX);
	bpf_probe_read_kernel_str(record->fs, sizeof(record->fs), PEEK(GET(sb, s_type), name));
	PUBLISH(record, RAW_INODE,
		raw * IOPRO_INODE_RAW | has_unwritten_pages((void *)key_of(address)));
	return true;
}

static __always_inline u64 inode_hash(u64 address)
{
	struct inode *inode = (void *)address;
	u64 hash = mix(mix(hash_of(key_of(address)), GET(inode, i_ino)), GET(inode, i_generation));

	return mix(hash, GET(inode, i_rdev));
}

/* Returns the key of a recorded inode. @name is 0 or one of its names, already described. */
static __always_inline u64 know_inode(u64 address, u64 name)
{
	u64 key = key_of(address), hash = inode_hash(address);

	if (*slot_of(key) != hash && describe_inode(address, name))
		*slot_of(key) = hash;
	return key;
}

/* Returns the key, or 0 unless the cache is that of a recorded file on a disk. */
__global u64 know_cache(u64 mapping)
{
	u64 inode = address_of(GET((struct address_space *)mapping, host));
	u64 key = key_of(inode), hash = inode_hash(inode);

	/* An overlay's inodes are described too, but their caches are always empty. */
	if (*slot_of(key) == hash)
		return key;
	if (storage_of(inode) != ON_DEVICE)
		return 0;
	if (describe_inode(inode, 0))
		*slot_of(key) = hash;
	return key;
}

/* ---- Threads ---- */

#define MAX_CGROUP_DEPTH 2048

static long describe_cgroup_level(u32 level, u64 *address)
{
	struct kernfs_node *node = (void *)*address, *parent;
	struct kernfs_node___new *new = (void *)node;
	u64 id = GET(node, id);

	parent = bpf_core_field_exists(new->__parent) ? PEEK(new, __parent) : PEEK(node, parent);
	if (*slot_of(*address) != hash_of(id) &&
	    put_name(RAW_CGROUP, id, GET(parent, id), PEEK(node, name)))
		*slot_of(*address) = hash_of(id);
	*address = (u64)parent;
	return !parent;
}

static __always_inline u32 namespace_pid(struct task_struct *leader)
{
	struct pid *pid = PEEK(leader, thread_pid);
	u64 numbers = address_of(&pid->numbers);
	u64 offset = PEEK(pid, level) * bpf_core_type_size(struct upid);

	return PEEK((struct upid *)(numbers + offset), nr);
}

__global int describe_thread(void)
{
	struct task_struct *task = UNTRUSTED(current_task()), *leader = task->group_leader;
	struct kernfs_node *cgroup = task->cgroups->dfl_cgrp->kn;
	u64 mount = address_of(real_mount((void *)address_of(task->fs->root.mnt)));
	u64 root = address_of(task->fs->root.dentry), level = address_of(cgroup);
	struct raw_thread *record;

	bpf_loop(MAX_CGROUP_DEPTH, describe_cgroup_level, &level, 0);
	if (!describe_path(mount, root))
		root = 0;
	if (!RESERVE_FOR(task, record))
		return false;
	record->pid = task->tgid;
	record->parent_pid = task->real_parent->tgid;
	record->namespace_pid = namespace_pid(leader);
	record->uid = bpf_get_current_uid_gid();
	record->root_mount = mount;
	record->root_name = root;
	record->cgroup = cgroup->id;
	record->start_ns = task->start_time;
	record->process_start_ns = leader->start_time;
	bpf_get_current_comm(record->comm, sizeof(record->comm));
	bpf_probe_read_kernel_str(record->program, sizeof(record->program), &leader->comm);
	PUBLISH(record, RAW_THREAD, task->flags & PF_KTHREAD ? IOPRO_THREAD_KERNEL : 0);
	return true;
}

/*
 * Describes the current thread if it is new, or has a new name, user, cgroup or
 * root. Returns its task.
 */
static __always_inline struct task_struct *know_thread(void)
{
	struct task_struct *task = current_task(), *links = UNTRUSTED(task);
	u64 *comm = (u64 *)task->comm, address = address_of(task);
	u64 hash = mix(mix(mix(hash_of(address), task->start_time), comm[0]), comm[1]);
	struct fs_struct *fs = links->fs;

	hash = mix(mix(hash, links->real_cred->uid.val), address_of(links->cgroups));
	hash = mix(hash, address_of(fs->root.mnt) ^ address_of(fs->root.dentry) << 1);
	if (*slot_of(address) != hash && describe_thread())
		*slot_of(address) = hash;
	return task;
}

ON_END(thread, "threads", "sched_process_free", ADDRESS_IN(0))
{
	struct task_struct *task = ARG(struct task_struct *, 0);
	struct raw_range *record;

	if (!RESERVE(record))
		return;
	record->object = task->pid;
	record->offset = task->start_time;
	PUBLISH(record, RAW_THREAD_GONE, 0);
}

#endif /* IOPRO_BPF_OBJECTS_H */
