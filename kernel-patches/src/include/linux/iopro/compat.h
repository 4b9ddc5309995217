/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the supported versions of Linux is hidden here. Each
 * version test names the first supported version that has the change, so a port
 * to a version in between may have to adjust it.
 */
#ifndef _LINUX_IOPRO_COMPAT_H
#define _LINUX_IOPRO_COMPAT_H

#include <linux/version.h>

#define IOPRO_LINUX_BEFORE(major, minor) (LINUX_VERSION_CODE < KERNEL_VERSION(major, minor, 0))

/* Hooks built on iopro_scope() are declarations, and come after statements. */
#if IOPRO_LINUX_BEFORE(6, 12)
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

/* ---- Threads ---- */

/*
 * Reads current afresh. With plain current, the compiler would tie up a
 * callee-saved register for the whole system call.
 */
#ifndef CONFIG_X86
#define iopro_reread_current() current
#elif IOPRO_LINUX_BEFORE(6, 12) || !IOPRO_LINUX_BEFORE(7, 3)
#define iopro_reread_current() raw_cpu_read(current_task)
#else
#define iopro_reread_current() raw_cpu_read(pcpu_hot.current_task)
#endif

#if IOPRO_LINUX_BEFORE(6, 1)
#define iopro_task_state(task) READ_ONCE((task)->state)
#else
#define iopro_task_state(task) READ_ONCE((task)->__state)
#endif

#if IOPRO_LINUX_BEFORE(7, 3)
#define iopro_cgroup_name(cgroup) ((cgroup)->kn->name)
#else
#define iopro_cgroup_name(cgroup) rcu_dereference((cgroup)->kn->name)
#endif

/* ---- Memory ---- */

#if IOPRO_LINUX_BEFORE(6, 1)
/*
 * There are no folios yet, so hooks take a head page. No one function reads
 * pages in, so each caller has an iopro_fill_page().
 */
#define folio page
#define iopro_buffer_folio(bh)	((bh)->b_page)
#define iopro_swap_entry(page)	((swp_entry_t){ page_private(page) })
#define iopro_fill_page(mapping, file, page, read) \
	iopro_during(ANY, __iopro_cache_fill(mapping, file, page_offset(page), PAGE_SIZE), read)
/* generic_perform_write() is not given the kiocb, so its callers hold the hook. */
#define iopro_perform_write(iocb, from, write)			\
	do {							\
		iopro_cache_write(iocb, iov_iter_count(from));	\
		write;						\
	} while (0)
#elif IOPRO_LINUX_BEFORE(6, 12)
#define iopro_buffer_folio(bh)	page_folio((bh)->b_page)
#define iopro_swap_entry(folio)	((swp_entry_t){ page_private(&(folio)->page) })
#else
#define iopro_buffer_folio(bh)	((bh)->b_folio)
#define iopro_swap_entry(folio)	((folio)->swap)
#endif

/* ---- Files ---- */

/*
 * The real dentry beneath an overlayfs dentry. Older kernels can only give the
 * one with the data.
 */
#if IOPRO_LINUX_BEFORE(6, 12)
#define iopro_real_name(dentry) d_real(dentry, NULL)
#else
#define iopro_real_name(dentry) d_real(dentry, D_REAL_METADATA)
#endif

#if IOPRO_LINUX_BEFORE(7, 3)
#define iopro_inode_flags(inode)	((inode)->i_state)
#define IOPRO_ALIAS_LINK		d_u.d_alias
#else
#define iopro_inode_flags(inode)	inode_state_read(inode)
#define IOPRO_ALIAS_LINK		d_alias

/* Hooks that only this version needs. It does not zero a new struct file. */
#ifdef CONFIG_IOPRO
#define iopro_file_init(file) ((file)->f_iopro = (struct iopro_file_state){})
#else
#define iopro_file_init(file) do { } while (0)
#endif

/* iopro_vfs_name() around one statement, where a goto would jump past it. */
#define iopro_vfs_name_during(op, dentry, statement) \
	iopro_during(ANY, __iopro_vfs_name(IOPRO_OP_##op, dentry), statement)

/* @bio is submitted in place of @source, which never is, and so must log no end. */
#define iopro_bio_replace(bio, source) iopro_hook(BLOCK, swap((bio)->bi_iopro, (source)->bi_iopro))
#endif

#if IOPRO_LINUX_BEFORE(7, 3)
#define IOPRO_XFS_PLATFORM_HEADER	"xfs.h"
#define xfs_iopro_number(ip)		((ip)->i_ino)
#else
#define IOPRO_XFS_PLATFORM_HEADER	"xfs_platform.h"
#define xfs_iopro_number(ip)		(VFS_I(ip)->i_ino)
#endif

/* ---- Block devices ---- */

#if IOPRO_LINUX_BEFORE(6, 1)
/*
 * In this version a struct block_device exists only while the device is open,
 * and bios do not point to one. So the patches embed a permanent one in each
 * disk and partition, for the recorder's use. iopro_device() finds it from the
 * kernel's own, or gives NULL if the device is closed.
 */
#define iopro_device(bdev)					\
({								\
	struct hd_struct *__part = READ_ONCE((bdev)->bd_part);	\
	__part ? &__part->iopro_device : NULL;			\
})
#define iopro_disk_device(disk) (&(disk)->part0.iopro_device)
#define iopro_bio_device(bio)							\
	((bio)->bi_partno ? iopro_partition_device((bio)->bi_disk, (bio)->bi_partno) :	\
	 (bio)->bi_disk ? iopro_disk_device((bio)->bi_disk) : NULL)
/* Visits the whole disk and each partition. */
#define iopro_for_each_part(disk, number, part) \
	for (number = 0; (part = iopro_next_partition(disk, &number)); number++)

#ifdef CONFIG_IOPRO
#define iopro_partition_added(disk, part, number)			\
	do {								\
		struct block_device *__bdev = &(part)->iopro_device;	\
									\
		__bdev->bd_disk = disk;					\
		__bdev->bd_part = part;					\
		__bdev->bd_partno = (part)->partno;			\
		/* Pairs with has_number(). */				\
		smp_store_release(&__bdev->bd_dev, number);		\
	} while (0)
#define iopro_disk_added(gendisk, number)					\
	do {									\
		iopro_partition_added(gendisk, &(gendisk)->part0, number);	\
		(gendisk)->queue->disk = gendisk;				\
	} while (0)
#define iopro_disk_released(gendisk)					\
	do {								\
		if ((gendisk)->queue)					\
			cmpxchg(&(gendisk)->queue->disk, gendisk, NULL);	\
		iopro_device_released(iopro_disk_device(gendisk));	\
	} while (0)
#define iopro_partition_released(part) iopro_device_released(&(part)->iopro_device)
#else
#define iopro_partition_released(part)			do { } while (0)
#define iopro_partition_added(disk, part, number)	do { } while (0)
#define iopro_disk_added(gendisk, number)		do { } while (0)
#define iopro_disk_released(gendisk)			do { } while (0)
#endif
/* Disks and partitions are freed at once, and not after a grace period. */
#define iopro_wait_for_device_readers()	synchronize_rcu()

#else
#define iopro_wait_for_device_readers()	do { } while (0)
#define iopro_device(bdev)	(bdev)
#define iopro_disk_device(disk)	((disk)->part0)
#define iopro_bio_device(bio)	((bio)->bi_bdev)
#define iopro_for_each_part(disk, number, part) xa_for_each(&(disk)->part_tbl, number, part)
#endif

#if IOPRO_LINUX_BEFORE(6, 12)
#define iopro_device_cache(bdev) ((bdev)->bd_inode->i_mapping)
/* The kernel does not tell whether a device's holder is a file system, so a hook notes it. */
#define iopro_held_by_file_system(bdev) \
	((bdev)->bd_iopro_file_system && READ_ONCE((bdev)->bd_holder) == (bdev)->bd_iopro_file_system)
#ifdef CONFIG_IOPRO
#define iopro_mounting(bdev) WRITE_ONCE((bdev)->bd_iopro_file_system, (bdev)->bd_holder)
#else
#define iopro_mounting(bdev) do { } while (0)
#endif
#else
#define iopro_device_cache(bdev) ((bdev)->bd_mapping)
/* Only file systems set bd_holder_ops. */
#define iopro_held_by_file_system(bdev) (READ_ONCE((bdev)->bd_holder_ops) != NULL)
#endif

/* ---- Bios and requests ---- */

#if IOPRO_LINUX_BEFORE(6, 1)
#define blk_opf_t unsigned int
/* The log uses the REQ_OP_* numbers of later kernels, where zone append is 7. */
#define iopro_opf(opf)								\
	(blk_op_is_scsi((opf) & REQ_OP_MASK) ? (opf) + REQ_OP_DRV_IN - REQ_OP_SCSI_IN :	\
	 ((opf) & REQ_OP_MASK) == REQ_OP_ZONE_APPEND ? ((opf) & ~REQ_OP_MASK) | 7 : (opf))
/* A partition's bio moves to the whole disk as its sector is remapped. */
#define iopro_bio_is_remapped(bio) false
#define iopro_next_plugged(rq) \
	(list_is_last(&(rq)->queuelist, &current->plug->mq_list) ? NULL : list_next_entry(rq, queuelist))
#else
#define iopro_opf(opf)			((__force u32)(opf))
#define iopro_bio_is_remapped(bio)	bio_flagged(bio, BIO_REMAPPED)
#define iopro_next_plugged(rq)		((rq)->rq_next)
#endif

/* The flags that send a request to blk-flush and not to the plug, and the list that it joins. */
#if IOPRO_LINUX_BEFORE(6, 12)
#define IOPRO_REQ_NOT_PLUGGED	(REQ_PREFLUSH | REQ_FUA)
#define IOPRO_FLUSH_LINK	flush.list
#else
#define IOPRO_REQ_NOT_PLUGGED	REQ_PREFLUSH
#define IOPRO_FLUSH_LINK	queuelist
#endif

/* In bi_flags: the disk has no zone append, and gets a plain write in its place. */
#if IOPRO_LINUX_BEFORE(6, 12)
#define IOPRO_EMULATES_APPEND 0
#else
#define IOPRO_EMULATES_APPEND BIT(BIO_EMULATES_ZONE_APPEND)
#endif

/* The node that puts a completed request on an llist. In 5.10 the field is a list_head. */
#define iopro_completion_link(rq) ((struct llist_node *)&(rq)->ipi_list)

/* bio_integrity() has moved between headers. */
#ifdef CONFIG_BLK_DEV_INTEGRITY
#define iopro_bio_has_integrity(bio) ((bio)->bi_opf & REQ_INTEGRITY)
#else
#define iopro_bio_has_integrity(bio) false
#endif

/* ---- Fingerprints. Generic MD5 is safe in any context; an accelerated one may not be. ---- */

#if IOPRO_LINUX_BEFORE(7, 3)
#define IOPRO_MD5_DRIVER "md5-generic"
#define IOPRO_WQ_PER_CPU 0
#else
#define IOPRO_MD5_DRIVER "md5-lib"
#define IOPRO_WQ_PER_CPU WQ_PERCPU
#endif

#endif /* _LINUX_IOPRO_COMPAT_H */

/*
 * The recorder is written for 6.12. What follows supplies the names that other
 * versions lack, for the recorder's own files only.
 */

#if defined(IOPRO_RECORDER) && !defined(_LINUX_IOPRO_COMPAT_RECORDER_H)
#define _LINUX_IOPRO_COMPAT_RECORDER_H

#if IOPRO_LINUX_BEFORE(6, 1)
#include <linux/blkdev.h>
#include <linux/highmem.h>

#define folio_mapping(page)		page_mapping(page)
#define folio_pos(page)			page_offset(page)
#define folio_size(page)		thp_size(page)
#define folio_test_swapcache(page)	PageSwapCache(page)
#define bvec_kmap_local(bvec)		(kmap_atomic((bvec)->bv_page) + (bvec)->bv_offset)
#define kunmap_local(address)		kunmap_atomic(address)

#define kobject_init_and_add(kobject, type, ...) \
	kobject_init_and_add(kobject, (void *)(type), __VA_ARGS__)

#define in_hardirq()			in_irq()
#define iocb_is_dsync(iocb)		((iocb)->ki_flags & IOCB_DSYNC)
#define FUSE_SUPER_MAGIC		0x65735546

/* This version lacks these operations, and uses their numbers for nothing else. */
#define IORING_OP_MKDIRAT		37
#define IORING_OP_SYMLINKAT		38
#define IORING_OP_LINKAT		39

#define REQ_POLLED			REQ_HIPRI
#define bdev_whole(bdev)		iopro_disk_device((bdev)->bd_disk)
#define bdev_nr_sectors(bdev)		((bdev)->bd_part->nr_sects)
#define dev_to_bdev(device)		(&dev_to_part(device)->iopro_device)
/* The kernel's own gives 0 for a hidden disk, such as one path to an NVMe namespace. */
#define disk_devt(disk)			MKDEV((disk)->major, (disk)->first_minor)

static inline int iopro_lookup_bdev(const char *path, dev_t *number)
{
	struct block_device *bdev = lookup_bdev(path);

	if (IS_ERR(bdev))
		return PTR_ERR(bdev);
	*number = bdev->bd_dev;
	bdput(bdev);
	return 0;
}
#define lookup_bdev iopro_lookup_bdev

/*
 * The caller has the partition open, so it cannot be freed. If it has been
 * deleted, the bio will fail, and the whole disk is returned.
 */
static inline struct block_device *iopro_partition_device(struct gendisk *disk, int number)
{
	struct hd_struct *part;

	rcu_read_lock();
	part = __disk_get_part(disk, number) ?: &disk->part0;
	rcu_read_unlock();
	return &part->iopro_device;
}

/* Moves *number on to the next partition that exists. Gives NULL after the last. */
static inline struct block_device *iopro_next_partition(struct gendisk *disk, unsigned long *number)
{
	for (; *number < disk_max_parts(disk); ++*number) {
		struct block_device *part = iopro_partition_device(disk, *number);

		if (part->bd_partno == *number)
			return part;
	}
	return NULL;
}
#endif

#if !IOPRO_LINUX_BEFORE(7, 3)
#define PAGE_MAPPING_FLAGS FOLIO_MAPPING_FLAGS

extern struct swap_info_struct *swap_info[];
#define swp_swap_info(entry) \
	(swp_type(entry) < MAX_SWAPFILES ? READ_ONCE(swap_info[swp_type(entry)]) : NULL)
#endif

#endif /* IOPRO_RECORDER */
