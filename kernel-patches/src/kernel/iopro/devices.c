// SPDX-License-Identifier: GPL-2.0
/* Which block devices lie under which, which are recorded, and their announcements. */
#include <linux/blkdev.h>
#include <linux/iopro/block.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "names.h"
#include "session.h"

#define MAX_SELECTED	64
#define MAX_STACK_DEPTH	8
/* The most stackings that one filter lookup or one announcement follows. */
#define MAX_STEPS	4096

/*
 * Says that @upper is stacked on @lower. It is removed before either device is
 * freed, so readers need only RCU.
 */
struct stacking {
	struct hlist_node among_lowers;	/* of @upper */
	struct hlist_node among_uppers;	/* of @lower */
	struct block_device *upper;
	struct block_device *lower;
	struct rcu_head rcu;
};

#define for_each_lower(stacking, bdev) \
	hlist_for_each_entry_rcu(stacking, &(bdev)->bd_iopro.lowers, among_lowers)
#define for_each_upper(stacking, bdev) \
	hlist_for_each_entry_rcu(stacking, &(bdev)->bd_iopro.uppers, among_uppers)

static DEFINE_SPINLOCK(stackings_lock);

/* The filter. Empty means all. It changes only while it is not applied. */
static struct selected {
	dev_t device;
	char name[BDEVNAME_SIZE];
} selected[MAX_SELECTED];
static unsigned int selected_count;
/* 0 while the filter is not applied */
static unsigned int applied_count;

/* A driver may send commands to a disk before it has added it. */
static bool has_number(struct block_device *bdev)
{
	/* Pairs with iopro_partition_added(), where there is one. */
	return bdev && smp_load_acquire(&bdev->bd_dev);
}

static void forget_device(struct block_device *bdev)
{
	WRITE_ONCE(bdev->bd_iopro.epoch, 0);
	WRITE_ONCE(bdev->bd_iopro.skipped_epoch, 0);
	WRITE_ONCE(bdev->bd_iopro.described_epoch, 0);
}

void iopro_stack_add(struct gendisk *upper, struct block_device *lower)
{
	struct stacking *stacking = kmalloc(sizeof(*stacking), GFP_NOIO | __GFP_NOFAIL);

	stacking->upper = iopro_disk_device(upper);
	stacking->lower = iopro_device(lower);
	spin_lock(&stackings_lock);
	hlist_add_tail_rcu(&stacking->among_lowers, &stacking->upper->bd_iopro.lowers);
	hlist_add_head_rcu(&stacking->among_uppers, &stacking->lower->bd_iopro.uppers);
	forget_device(stacking->upper);
	forget_device(stacking->lower);
	spin_unlock(&stackings_lock);
}
EXPORT_SYMBOL_GPL(iopro_stack_add);

static void unstack(struct stacking *stacking)
{
	hlist_del_rcu(&stacking->among_lowers);
	hlist_del_rcu(&stacking->among_uppers);
	forget_device(stacking->lower);
	forget_device(stacking->upper);
	kfree_rcu(stacking, rcu);
}

/* Removes the stacking of @upper on @lower, or on every device if @lower is NULL. */
static void unstack_from(struct block_device *upper, struct block_device *lower)
{
	struct stacking *stacking;
	struct hlist_node *next;

	hlist_for_each_entry_safe(stacking, next, &upper->bd_iopro.lowers, among_lowers)
		if (!lower || stacking->lower == lower)
			unstack(stacking);
	forget_device(upper);
}

void iopro_stack_remove(struct gendisk *upper, struct block_device *lower)
{
	spin_lock(&stackings_lock);
	unstack_from(iopro_disk_device(upper), lower ? iopro_device(lower) : NULL);
	spin_unlock(&stackings_lock);
}
EXPORT_SYMBOL_GPL(iopro_stack_remove);

void iopro_device_released(struct block_device *bdev)
{
	struct stacking *stacking;
	struct hlist_node *next;

	spin_lock(&stackings_lock);
	unstack_from(bdev, NULL);
	hlist_for_each_entry_safe(stacking, next, &bdev->bd_iopro.uppers, among_uppers)
		unstack(stacking);
	spin_unlock(&stackings_lock);
	if (iopro_on(ANY))
		iopro_wait_for_device_readers();
}

/* ---- The filter ---- */

void iopro_apply_device_filter(bool on)
{
	WRITE_ONCE(applied_count, on ? selected_count : 0);
}

bool iopro_records_all_devices(void)
{
	return !READ_ONCE(applied_count);
}

static bool is_selected(struct block_device *bdev)
{
	unsigned int i;

	for (i = 0; i < READ_ONCE(applied_count); i++)
		if (selected[i].device == bdev->bd_dev ||
		    selected[i].device == disk_devt(bdev->bd_disk))
			return true;
	return false;
}

/* If the stack is too large to search, the answer is yes: it is safer to record too much. */
static bool carries_selected(struct block_device *bdev, int depth, int *steps)
{
	struct stacking *stacking;
	struct block_device *part;
	unsigned long number;

	if (!has_number(bdev))
		return false;
	if (is_selected(bdev) || --*steps < 0)
		return true;
	for_each_upper(stacking, bdev) {
		if (!depth || !has_number(stacking->upper))
			continue;
		iopro_for_each_part(stacking->upper->bd_disk, number, part)
			if (carries_selected(part, depth - 1, steps))
				return true;
	}
	return false;
}

static bool is_below_selected(struct block_device *bdev, int depth, int *steps)
{
	return carries_selected(bdev, depth, steps) ||
	       (bdev != bdev_whole(bdev) && carries_selected(bdev_whole(bdev), depth, steps));
}

/* Devices above a selected one are recorded, as the files that cause its I/O are on them. */
static bool is_above_selected(struct block_device *bdev, int depth, int *steps)
{
	struct stacking *stacking;

	if (is_selected(bdev) || --*steps < 0)
		return true;
	for_each_lower(stacking, bdev_whole(bdev))
		if (depth && is_above_selected(stacking->lower, depth - 1, steps))
			return true;
	return false;
}

bool iopro_device_is_recorded(struct block_device *bdev)
{
	u32 epoch = READ_ONCE(iopro_epoch);
	int steps = MAX_STEPS;
	bool recorded;

	bdev = iopro_device(bdev);
	if (!has_number(bdev))
		return false;
	if (iopro_records_all_devices() || READ_ONCE(bdev->bd_iopro.epoch) == epoch)
		return true;
	if (READ_ONCE(bdev->bd_iopro.skipped_epoch) == epoch)
		return false;
	rcu_read_lock();
	recorded = is_below_selected(bdev, MAX_STACK_DEPTH, &steps) ||
		   is_above_selected(bdev, MAX_STACK_DEPTH, &steps);
	rcu_read_unlock();
	if (!recorded)
		WRITE_ONCE(bdev->bd_iopro.skipped_epoch, epoch);
	return recorded;
}

static int find_device(const char *name, struct selected *found)
{
	struct device *device;
	dev_t number;

	if (strchr(name, '/')) {
		int error = lookup_bdev(name, &number);

		if (error)
			return error == -ENOENT ? -ENODEV : error;
		device = class_find_device_by_devt(&block_class, number);
	} else {
		device = class_find_device_by_name(&block_class, name);
	}
	if (!device)
		return -ENODEV;
	found->device = dev_to_bdev(device)->bd_dev;
	strscpy(found->name, dev_name(device), sizeof(found->name));
	put_device(device);
	return 0;
}

int iopro_set_devices(char *names)
{
	struct selected *found = kcalloc(MAX_SELECTED, sizeof(*found), GFP_KERNEL);
	unsigned int count = 0;
	bool all = false;
	int error = 0;
	char *name;

	if (!found)
		return -ENOMEM;
	while (!error && (name = iopro_next_word(&names))) {
		if (!strcmp(name, "all"))
			all = true;
		else
			error = count < MAX_SELECTED ? find_device(name, &found[count++]) : -E2BIG;
	}
	if (!error) {
		memcpy(selected, found, sizeof(selected));
		selected_count = all ? 0 : count;
	}
	kfree(found);
	return error;
}

ssize_t iopro_show_devices(char *page)
{
	unsigned int i;
	int length = 0;

	if (!selected_count)
		return sysfs_emit(page, "all\n");
	for (i = 0; i < selected_count; i++)
		length += sysfs_emit_at(page, length, "%s ", selected[i].name);
	page[length - 1] = '\n';
	return length;
}

/* ---- Announcements ---- */

static void write_device(struct block_device *bdev, u32 flags)
{
	struct iopro_device event = {
		.device = bdev->bd_dev,
		.disk = bdev_whole(bdev)->bd_dev,
		.start_sector = get_start_sect(bdev),
		/* A resize does not wait for us. */
		.sectors = data_race(bdev_nr_sectors(bdev)),
	};
	char name[BDEVNAME_SIZE + 8];
	int length = scnprintf(name, sizeof(name), "%pg", bdev);

	if (queue_is_mq(bdev_get_queue(bdev)))
		flags |= IOPRO_DEVICE_REQUESTS;
	iopro_emit_variable(IOPRO_EV_DEVICE, flags, &event, sizeof(event), name, length);
}

/* A device with no size is still being set up. It is announced at each use until it has one. */
static bool is_set_up(struct block_device *bdev)
{
	/* Its driver may be setting it just now. */
	return data_race(bdev_nr_sectors(bdev));
}

/* Announces @bdev, its disk and the devices below it, even those that the filter leaves out. */
static void announce(struct block_device *bdev, u32 epoch, int depth, int *steps)
{
	struct block_device *disk = bdev_whole(bdev);
	bool stacked = !hlist_empty(&disk->bd_iopro.lowers);
	struct stacking *stacking;

	if (READ_ONCE(bdev->bd_iopro.described_epoch) == epoch || !depth)
		return;
	if (bdev != disk)
		announce(disk, epoch, depth, steps);
	write_device(bdev, stacked ? IOPRO_DEVICE_STACKED : 0);
	for_each_lower(stacking, bdev) {
		if (--*steps < 0)
			break;
		announce(stacking->lower, epoch, depth - 1, steps);
		iopro_emit(DEVICE_UNDER, 0, .first = bdev->bd_dev,
			   .second = stacking->lower->bd_dev);
	}
	if (is_set_up(bdev))
		WRITE_ONCE(bdev->bd_iopro.described_epoch, epoch);
}

bool iopro_announce_any_device(struct block_device *bdev)
{
	int steps = MAX_STEPS;

	bdev = iopro_device(bdev);
	if (!has_number(bdev))
		return false;
	rcu_read_lock();
	announce(bdev, READ_ONCE(iopro_epoch), MAX_STACK_DEPTH, &steps);
	rcu_read_unlock();
	return true;
}

bool __iopro_announce_device(struct block_device *bdev)
{
	bdev = iopro_device(bdev);
	if (!bdev || !iopro_device_is_recorded(bdev) || !iopro_announce_any_device(bdev))
		return false;
	WRITE_ONCE(bdev->bd_iopro.epoch, READ_ONCE(bdev->bd_iopro.described_epoch));
	return true;
}
