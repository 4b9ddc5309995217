// SPDX-License-Identifier: GPL-2.0
/* Which block devices lie under which, which are recorded, and their announcements. */
#include <linux/blkdev.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "names.h"
#include "session.h"

#define MAX_CHOSEN	64
#define MAX_STACK_DEPTH	8

/* Block devices are freed by RCU, as these are. */
struct stacking {
	struct list_head list;
	struct block_device *upper;
	struct block_device *lower;
	struct rcu_head rcu;
};

static LIST_HEAD(stackings);
static DEFINE_SPINLOCK(stackings_lock);

/* The filter. Empty means all. It changes only while recording is off. */
static struct chosen {
	dev_t device;
	char name[BDEVNAME_SIZE];
} chosen[MAX_CHOSEN];
static unsigned int chosen_count;

static void forget_device(struct block_device *bdev)
{
	WRITE_ONCE(bdev->bd_iopro.epoch, 0);
	WRITE_ONCE(bdev->bd_iopro.skipped_epoch, 0);
}

void iopro_stack_add(struct gendisk *upper, struct block_device *lower)
{
	struct stacking *stacking = kmalloc(sizeof(*stacking), GFP_NOIO | __GFP_NOFAIL);

	stacking->upper = iopro_disk_device(upper);
	stacking->lower = iopro_device(lower);
	spin_lock(&stackings_lock);
	list_add_tail_rcu(&stacking->list, &stackings);
	spin_unlock(&stackings_lock);
	forget_device(iopro_disk_device(upper));
	forget_device(iopro_device(lower));
}
EXPORT_SYMBOL_GPL(iopro_stack_add);

void iopro_stack_remove(struct gendisk *upper, struct block_device *lower)
{
	struct stacking *stacking, *next;

	spin_lock(&stackings_lock);
	list_for_each_entry_safe(stacking, next, &stackings, list) {
		if (stacking->upper == iopro_disk_device(upper) &&
		    (!lower || stacking->lower == iopro_device(lower))) {
			list_del_rcu(&stacking->list);
			kfree_rcu(stacking, rcu);
		}
	}
	spin_unlock(&stackings_lock);
	forget_device(iopro_disk_device(upper));
}
EXPORT_SYMBOL_GPL(iopro_stack_remove);

/* ---- The filter ---- */

bool iopro_records_all_devices(void)
{
	return !READ_ONCE(chosen_count);
}

static bool is_chosen(struct block_device *bdev)
{
	unsigned int i;

	for (i = 0; i < READ_ONCE(chosen_count); i++)
		if (chosen[i].device == bdev->bd_dev || chosen[i].device == disk_devt(bdev->bd_disk))
			return true;
	return false;
}

static bool lies_under_chosen(struct block_device *bdev, int depth)
{
	struct stacking *stacking;

	if (is_chosen(bdev))
		return true;
	list_for_each_entry_rcu(stacking, &stackings, list)
		if (depth && (stacking->lower == bdev || stacking->lower == bdev_whole(bdev)) &&
		    lies_under_chosen(stacking->upper, depth - 1))
			return true;
	return false;
}

/* The files that cause a chosen disk's I/O may be on a device above it. */
static bool lies_over_chosen(struct block_device *bdev, int depth)
{
	struct stacking *stacking;

	if (is_chosen(bdev))
		return true;
	list_for_each_entry_rcu(stacking, &stackings, list)
		if (depth && stacking->upper == bdev_whole(bdev) &&
		    lies_over_chosen(stacking->lower, depth - 1))
			return true;
	return false;
}

bool iopro_device_is_recorded(struct block_device *bdev)
{
	u32 epoch = READ_ONCE(iopro_epoch);
	bool recorded;

	bdev = iopro_device(bdev);
	if (!bdev)
		return false;
	if (iopro_records_all_devices() || READ_ONCE(bdev->bd_iopro.epoch) == epoch)
		return true;
	if (READ_ONCE(bdev->bd_iopro.skipped_epoch) == epoch)
		return false;
	rcu_read_lock();
	recorded = lies_under_chosen(bdev, MAX_STACK_DEPTH) ||
		   lies_over_chosen(bdev, MAX_STACK_DEPTH);
	rcu_read_unlock();
	if (!recorded)
		WRITE_ONCE(bdev->bd_iopro.skipped_epoch, epoch);
	return recorded;
}

static int find_device(const char *name, struct chosen *found)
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
	struct chosen *found = kcalloc(MAX_CHOSEN, sizeof(*found), GFP_KERNEL);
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
			error = count < MAX_CHOSEN ? find_device(name, &found[count++]) : -E2BIG;
	}
	if (!error) {
		memcpy(chosen, found, sizeof(chosen));
		WRITE_ONCE(chosen_count, all ? 0 : count);
	}
	kfree(found);
	return error;
}

ssize_t iopro_show_devices(char *page)
{
	unsigned int i;
	int length = 0;

	if (!chosen_count)
		return sysfs_emit(page, "all\n");
	for (i = 0; i < chosen_count; i++)
		length += sysfs_emit_at(page, length, "%s ", chosen[i].name);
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
		.sectors = bdev_nr_sectors(bdev),
	};
	char name[BDEVNAME_SIZE + 8];
	int length = scnprintf(name, sizeof(name), "%pg", bdev);

	if (queue_is_mq(bdev_get_queue(bdev)))
		flags |= IOPRO_DEVICE_REQUESTS;
	iopro_emit_variable(IOPRO_EV_DEVICE, flags, &event, sizeof(event), name, length);
}

/* Also announces devices that the filter leaves out, where others are told in terms of them. */
static void announce(struct block_device *bdev, u32 epoch, int depth)
{
	struct block_device *disk = bdev_whole(bdev);
	struct stacking *stacking;
	u32 flags = 0;

	if (READ_ONCE(bdev->bd_iopro.epoch) == epoch || !depth)
		return;
	if (bdev != disk)
		announce(disk, epoch, depth);
	list_for_each_entry_rcu(stacking, &stackings, list) {
		if (stacking->upper == disk) {
			announce(stacking->lower, epoch, depth - 1);
			flags = IOPRO_DEVICE_STACKED;
		}
	}
	write_device(bdev, flags);
	list_for_each_entry_rcu(stacking, &stackings, list)
		if (stacking->upper == bdev)
			iopro_emit(DEVICE_UNDER, 0, .first = bdev->bd_dev,
				   .second = stacking->lower->bd_dev);
	if (iopro_device_is_recorded(bdev))
		WRITE_ONCE(bdev->bd_iopro.epoch, epoch);
}

bool __iopro_announce_device(struct block_device *bdev)
{
	bdev = iopro_device(bdev);
	if (!bdev || !iopro_device_is_recorded(bdev))
		return false;
	rcu_read_lock();
	announce(bdev, READ_ONCE(iopro_epoch), MAX_STACK_DEPTH);
	rcu_read_unlock();
	return true;
}
