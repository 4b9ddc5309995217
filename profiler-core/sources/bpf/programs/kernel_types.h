/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields of kernel structures that the programs read. libbpf finds their
 * real offsets in the running kernel's BTF, so order does not matter here. A
 * name that ends in ___something is another kernel's form of the same type.
 */
#ifndef IOPRO_BPF_KERNEL_TYPES_H
#define IOPRO_BPF_KERNEL_TYPES_H

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head { struct list_head *next; };
struct hlist_node { struct hlist_node *next; };
struct hlist_head { struct hlist_node *first; };
struct work_struct { struct list_head entry; };
struct wait_queue_head { struct list_head head; };
struct rw_semaphore { struct list_head wait_list; };

/* ---- Tasks ---- */

#if defined(__TARGET_ARCH_arm64)
struct pt_regs { u64 orig_x0; u64 pstate; s32 syscallno; };
#else
struct pt_regs { u64 orig_ax; u64 di; u64 bx; };
#endif
struct thread_info { u32 status; };
struct upid { int nr; };
struct pid { u32 level; struct upid numbers[1]; };
struct cred { struct { u32 val; } uid; };
struct kernfs_node { struct kernfs_node *parent; char *name; u64 id; };
struct kernfs_node___new { struct kernfs_node *__parent; };
struct cgroup { struct kernfs_node *kn; };
struct cgroup_subsys_state { struct cgroup *cgroup; };
struct bdi_writeback { struct cgroup_subsys_state *memcg_css; };
struct css_set { struct cgroup *dfl_cgrp; };
struct path { struct vfsmount *mnt; struct dentry *dentry; };
struct fs_struct { struct path root; };
struct fdtable { u32 max_fds; struct file **fd; };
struct files_struct { struct fdtable *fdt; };

struct nameidata {
	struct path path;
};

struct task_struct {
	struct thread_info thread_info;
	u32 __state;
	void *stack;
	u32 flags;
	int pid;
	int tgid;
	int curr_ret_depth;
	u64 start_time;
	char comm[16];
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct cred *real_cred;
	struct css_set *cgroups;
	struct fs_struct *fs;
	struct files_struct *files;
	struct nameidata *nameidata;
};

/* ---- Files ---- */

struct qstr { u64 hash_len; char *name; };

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
};

struct ovl_fs { struct dentry *workdir; };
struct dentry___old { union { struct hlist_node d_alias; } d_u; };
struct dentry___new { struct hlist_node d_alias; };
struct vfsmount { struct dentry *mnt_root; };

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
};

struct file_system_type { char *name; int fs_flags; struct hlist_head fs_supers; };

struct super_block {
	u32 s_dev;
	u64 s_magic;
	struct file_system_type *s_type;
	struct block_device *s_bdev;
	void *s_fs_info;
	struct hlist_node s_instances;
	struct dentry *s_root;
	char s_id[32];
	struct { u8 b[16]; } s_uuid;
};

struct xarray { void *xa_head; };
struct xa_node { u8 shift; void *slots[64]; u64 marks[3]; };
struct address_space { struct inode *host; struct xarray i_pages; };

struct inode {
	u16 i_mode;
	u32 i_flags;
	struct super_block *i_sb;
	struct address_space *i_mapping;
	u64 i_ino;
	u32 i_nlink;
	u32 i_rdev;
	s64 i_size;
	u8 i_blkbits;
	u32 i_generation;
	struct rw_semaphore i_rwsem;
	struct bdi_writeback *i_wb;
	struct hlist_head i_dentry;
	struct address_space i_data;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	struct address_space *f_mapping;
	u32 f_flags;
	s64 f_pos;
};

struct kiocb { struct file *ki_filp; s64 ki_pos; int ki_flags; };
struct iov_iter { u64 count; };
struct iocb { u16 aio_lio_opcode; u32 aio_fildes; u64 aio_buf; u64 aio_nbytes; s64 aio_offset; };
struct fsync_iocb { struct file *file; struct work_struct work; _Bool datasync; };
struct aio_kiocb { struct { s64 res; } ki_res; };
struct io_kiocb { u8 opcode; struct { s32 res; int fd; } cqe; };
struct io_rw { struct kiocb kiocb; u64 addr; u32 len; };

struct iomap_dio {
	struct kiocb *iocb;
	s64 size;
	struct { struct work_struct work; } aio;
};

/* ---- The page cache ---- */

struct page { struct address_space *mapping; };
struct folio { struct address_space *mapping; u64 index; void *private; u64 _flags_1; };
struct folio___old { u8 _folio_order; };
struct vm_operations_struct { void *page_mkwrite; };
struct vm_area_struct { struct file *vm_file; const struct vm_operations_struct *vm_ops; };
enum fault_flag { FAULT_FLAG_WRITE = 1, FAULT_FLAG_TRIED = 32, FAULT_FLAG_USER = 64 };

struct vm_fault {
	struct vm_area_struct *vma;
	u64 pgoff;
	enum fault_flag flags;
	struct page *page;
};

struct readahead_control {
	struct file *file;
	struct address_space *mapping;
	u64 _index;
	u32 _nr_pages;
};

struct writeback_control { s64 range_start; s64 range_end; };
struct wb_completion { struct wait_queue_head *waitq; };
struct kobject { char *name; };
struct device { struct kobject kobj; u32 devt; };
struct backing_dev_info { struct wait_queue_head wb_waitq; struct device *owner; };

struct buffer_head {
	u64 b_state;
	struct buffer_head *b_this_page;
	struct page *b_page;
	u64 b_blocknr;
	u64 b_size;
	char *b_data;
	struct block_device *b_bdev;
	void *b_private;
};

/* ---- The block layer ---- */

struct request_queue { struct gendisk *disk; struct blk_mq_ops *mq_ops; u64 queue_flags; };
struct request_queue___new { struct { u32 features; u32 flags; } limits; };
struct gendisk { struct block_device *part0; struct request_queue *queue; };

struct block_device {
	u64 bd_start_sect;
	u64 bd_nr_sectors;
	u32 bd_dev;
	struct gendisk *bd_disk;
	void *bd_holder;
	struct super_block *bd_super;
	struct device bd_device;
};

struct bdev_inode { struct block_device bdev; struct inode vfs_inode; };
struct bio_vec { struct page *bv_page; u32 bv_len; u32 bv_offset; };
struct bvec_iter { u64 bi_sector; u32 bi_size; u32 bi_idx; u32 bi_bvec_done; };
struct bvec_iter___new { u32 bi_offset; };

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	u32 bi_opf;
	u16 bi_flags;
	u8 bi_status;
	struct bvec_iter bi_iter;
	void *bi_private;
	struct bio_vec *bi_io_vec;
};

struct iomap_dio_simple { struct kiocb *iocb; u64 size; struct bio bio; };
struct blk_flush_queue { u32 flush_running_idx : 1; struct list_head flush_queue[2]; };
struct blk_mq_hw_ctx { struct blk_flush_queue *fq; };

struct request {
	struct request_queue *q;
	struct blk_mq_hw_ctx *mq_hctx;
	u32 cmd_flags;
	u32 rq_flags;
	u32 __data_len;
	u64 __sector;
	u64 start_time_ns;
	struct bio *bio;
	struct bio *biotail;
	struct list_head queuelist;
};

struct request___old { struct { struct list_head list; } flush; };
struct dm_io { struct bio *orig_bio; };
struct dm_target_io { struct dm_io *io; u64 old_sector; struct bio clone; };
struct nvme_request { u16 status; };
struct scsi_cmnd { int result; };

/* ---- ext4 and jbd2 ---- */

struct transaction_s { u32 t_tid; u64 t_expires; };
struct jbd2_journal_handle { struct transaction_s *h_transaction; };

struct journal_s {
	struct block_device *j_fs_dev;
	struct transaction_s *j_running_transaction;
	u32 j_commit_sequence;
	u32 j_commit_request;
};

struct ext4_super_block { u32 s_first_data_block; };
struct ext4_map_blocks { u32 m_lblk; u32 m_len; };

struct ext4_sb_info {
	u64 s_desc_size;
	u64 s_blocks_per_group;
	u64 s_itb_per_group;
	u64 s_gdb_count;
	u64 s_desc_per_block;
	u32 s_groups_count;
	struct buffer_head *s_sbh;
	struct ext4_super_block *s_es;
	struct buffer_head **s_group_desc;
	u32 s_mount_opt;
	u32 s_log_groups_per_flex;
	struct super_block *s_sb;
	struct work_struct s_discard_work;
};

/* ---- XFS ---- */

struct xfs_mount { struct super_block *m_super; struct xlog *m_log; };
struct xfs_cil_ctx { struct xfs_cil *cil; u64 sequence; struct work_struct push_work; };
struct xfs_cil { struct xlog *xc_log; struct xfs_cil_ctx *xc_ctx; u64 xc_current_sequence; };
struct xlog { struct xfs_mount *l_mp; struct xfs_cil *l_cilp; };
struct xlog_in_core { struct xlog *ic_log; u32 ic_size; struct bio ic_bio; };
struct xlog_write_data { struct xlog_in_core *iclog; u32 bytes_left; int log_offset; };
struct xfs_trans { struct list_head t_items; };
struct xfs_buftarg { struct block_device *bt_bdev; };
struct xfs_buf_map { s64 bm_bn; int bm_len; };
struct xfs_buf_ops { char *name; };

struct xfs_buf {
	u32 b_flags;
	struct xfs_mount *b_mount;
	struct xfs_buftarg *b_target;
	struct xfs_buf_log_item *b_log_item;
	struct list_head b_li_list;
	struct xfs_buf_map *b_maps;
	int b_map_count;
	struct xfs_buf_ops *b_ops;
};

struct xfs_log_item {
	struct list_head li_trans;
	u32 li_type;
	u64 li_flags;
	struct xfs_buf *li_buf;
};

/* Each of these three begins with its xfs_log_item. */
struct xfs_buf_log_item { struct xfs_buf *bli_buf; u32 bli_flags; };
struct xfs_inode_log_item { struct xfs_inode *ili_inode; };
struct xfs_dq_logitem { struct xfs_dquot *qli_dquot; };
struct xfs_dquot { s64 q_blkno; };
struct xfs_inode { struct xfs_inode_log_item *i_itemp; struct inode i_vnode; };
struct iomap { s64 offset; u64 length; };

#pragma clang attribute pop

#endif /* IOPRO_BPF_KERNEL_TYPES_H */
