/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BPF programs and their loader share: the settings, the buffer, and
 * the raw records in it. Raw records name kernel objects by their addresses, so
 * they are converted to the log format and never stored.
 */
#ifndef IOPRO_BPF_RECORDS_H
#define IOPRO_BPF_RECORDS_H

#include <linux/iopro.h>

/* ---- Settings, which are constant once the programs are loaded ---- */

struct raw_config {
	__u32 all_have_standby;		/* not only the programs that run in interrupts */
	__u32 has_rethooks;		/* sessions use these, and not the graph tracer */
	__u32 filter_devices;
	__u32 chunks;
	__u32 page_shift;
	__u32 mark_device;		/* the file whose writes are marks */
	__u32 dio_size_lags;		/* iomap_dio.size leaves out the bio being submitted */
	__u32 encrypts_early;		/* a file system's bio is encrypted before it is submitted */
	__u64 mark_inode;
	__u64 io_uring_opcodes;		/* a bit for each that may reach storage */
	__u64 swap_areas;		/* the address of swap_info[], or 0 */

	/* Masks whose values differ among kernels. 0 if this one lacks the flag. */
	__u32 bio_traced;
	__u32 bio_cloned;
	__u32 bio_pinned;
	__u32 bio_remapped;
	__u32 bio_emulates_append;
	__u32 req_meta;
	__u32 rq_flush_sequence;
	__u32 page_locked;
	__u32 page_dirty;
	__u32 page_writeback;
	__u32 page_head;
	__u32 page_swap_backed;
};

/* Added to a disk's number in the set of chosen devices, if any part of the disk is chosen. */
#define RAW_WHOLE_DISK 0x80000000U

/* ---- The buffer ---- */

#define RAW_CHUNK_BYTES		32768
#define RAW_LONGEST_RECORD	1088
/* A record may begin at any offset up to this one. */
#define RAW_LAST_OFFSET		(RAW_CHUNK_BYTES - 8 - RAW_LONGEST_RECORD)
#define RAW_CHUNK_CLOSED	0x80000000U
#define RAW_NO_CHUNK		0xffffffff00000000ULL

struct raw_chunk {
	__u32 cpu;
	__u32 end;	/* 0 while a CPU fills it, then RAW_CHUNK_CLOSED | bytes reserved */
	__u8 records[RAW_CHUNK_BYTES - 8];
};

/*
 * What the loss of a program's run can do. The end of a bio, a request or a
 * thread only leaves that unfinished. Other losses could lead to a wrong link.
 */
enum raw_hook_class {
	RAW_HOOK_TASK,
	RAW_HOOK_END,		/* these may run in an interrupt */
	RAW_HOOK_CALL_END,	/* and so may the end of an asynchronous call */
	RAW_HOOK_CLASSES
};

/* A program is attached up to this many times. See claim(). */
#define RAW_MOST_COPIES	3
/* The highest value of NR_CPUS. */
#define RAW_MOST_CPUS	8192

struct raw_cpu {
	__u64 cursor;	/* index of the chunk << 32 | offset in it, or RAW_NO_CHUNK */
	/* Runs that standby copies handled, less those that copy 0 left to them. */
	__s64 stood_in[RAW_HOOK_CLASSES];
	__u64 padding[4];
};

/* How many of a function's arguments a hook in a group can read. */
#define RAW_MOST_ARGUMENTS	6

/*
 * Tells a session's program which function it has been called for. The loader
 * finds a multiplier with which no two functions share a place.
 */
#define RAW_FUNCTION_BITS	12
#define RAW_FUNCTION_PLACE(table, address) \
	((table)->multiplier * (address) >> (64 - RAW_FUNCTION_BITS))

struct raw_functions {
	__u64 multiplier;
	__u64 return_trampoline;	/* where the kernel makes those functions return to */
	__u8 numbers[1 << RAW_FUNCTION_BITS];	/* of enum raw_grouped */
};

struct raw_state {
	__u64 enabled;
	__u64 epoch;		/* changing it has every object described again */
	__u64 zero;		/* a 0 that the verifier does not know to be one */
	__u64 padding[5];
	__u64 chunks_claimed;	/* those taken, and those about to be */
	__u64 chunks_taken;
	__u64 chunks_freed;
	__u64 full_since;	/* the time of the first record that found no room, or 0 */
	__u64 dropped;
};

/* The result of the program that the loader runs once, before it loads the others. */
struct raw_survey {
	__u32 pid;		/* the loader's, outside any PID namespace */
	__s32 preempt_mode;	/* the kernel's preempt_dynamic_mode, or -1 */
	__u64 swap_areas;	/* as in raw_config */
};

struct raw_symbol {
	char name[128];		/* "module:name" for a module's */
	__u64 address;
};

/* ---- Records ---- */

enum raw_kind {
	/* Descriptions, which come before the first use of their object. */
	RAW_NAME = 1,		/* raw_name of a dentry */
	RAW_CGROUP,		/* raw_name of a cgroup, whose address is its ID */
	RAW_MOUNT,		/* raw_mount */
	RAW_INODE,		/* raw_inode; arg: iopro_inode_flags */
	RAW_DEVICE,		/* raw_device; arg: iopro_device_flags */
	RAW_POOL,		/* raw_name of a Btrfs: its number, and a member's */
	RAW_THREAD,		/* raw_thread; arg: iopro_thread_flags */
	RAW_THREAD_GONE,	/* raw_range: object is the TID, offset its start time */

	/* These are a raw_operation. Those marked + are ended by a RAW_LEAVE. */
	RAW_CALL,		/* + a system call whose file is not known yet */
	RAW_PATH_WALK,		/* the same, if it is one that a RAW_PATH_CALL_END ends */
	RAW_OPERATION,		/* + arg: iopro_op. It is the call too, if none is under way */
	RAW_STEP,		/* arg: iopro_op. It lasts until the next step, or the call's end */
	RAW_SUBJECT,		/* arg: iopro_subject_role */
	RAW_ASYNC,		/* + an AIO or io_uring operation; arg: iopro_op, with a file */
	RAW_FAULT,		/* + arg: raw_fault */
	RAW_CACHE_WRITE,	/* + a copy into the page cache */
	RAW_CACHE_READ,		/* a kernel thread begins a buffered read */
	RAW_CACHE_FILL,		/* + */
	RAW_FS_OPERATION,	/* + arg: iopro_op, for writeback and eviction */

	RAW_LEAVE,		/* raw_leave */
	RAW_PATH_CALL_END,	/* raw_leave */
	RAW_MARK,		/* raw_mark */

	/* These are a raw_range. */
	RAW_WORK,		/* + arg: iopro_work */
	RAW_WAIT,		/* + arg: iopro_wait */
	RAW_SLEEP,		/* + a sleep for I/O; arg: raw_sleep */
	RAW_ZEROING,		/* + the bios in it hold zeros */
	RAW_REPLAY,		/* + the blocks that it writes are copies from a journal */
	RAW_ASYNC_END,		/* object: its key; offset: its result; arg: 1 if not known */
	RAW_DIRTIED,		/* a folio was clean, and is now dirty; arg: raw_dirtied */
	RAW_DROP,		/* arg: raw_drop */
	RAW_REFAULT,
	RAW_PAGES,		/* the next bytes of the thread's next bio; object 0 if unknown */
	RAW_BUFFER,		/* the next bio is a device's block; see raw_buffer */
	RAW_LABEL,		/* object: a sector; arg: the iopro_detail of that block */
	RAW_CHANGE,		/* object: a sector; offset: transaction; size: 1 if journalled */
	RAW_FORGET_BLOCK,	/* object: a sector */
	RAW_COMMIT_WANTED,	/* offset: transaction; arg: 1 if it is due anyway */
	RAW_ALLOCATE,		/* ext4 allocates for a range; arg: iopro_work */
	RAW_FAST_COMMIT,	/* offset: transaction; arg: 1 at its beginning, 0 at its end */
	RAW_ITEM,		/* object: its number; offset: value; arg: iopro_item_action */
	RAW_LOGGED_ITEM,	/* the same, of a transaction whose RAW_LOGGED follows */
	RAW_LOGGED,		/* offset: the checkpoint that the transaction went into */
	RAW_INODE_FLUSH,	/* object: the inode's item; offset: its buffer's */
	RAW_ITEM_PART,		/* of the next bio; object: number; offset: use; arg: detail */
	RAW_BTRFS,		/* arg: raw_btrfs */
	RAW_SWAP_AREA,		/* of the next bio; offset: its mount; size: its name */
	RAW_STACKED,		/* arg: raw_stacked */

	RAW_BIO,		/* raw_bio; arg: raw_bio_flags */
	/* These are a raw_pair. */
	RAW_BIO_SPLIT,		/* child, parent; value: the child's bytes */
	RAW_BIO_CLONE,		/* clone, source */
	RAW_BIO_REMAP,		/* bio, its parent or 0; value: its sector in the parent */
	RAW_BIO_END,		/* bio; arg: blk_status_t */
	RAW_PLACED,		/* a zone append's request or 0, its bio; value: its sector */
	RAW_GET_REQUEST,	/* bio */
	RAW_MERGED,		/* bio */
	RAW_MEMBER,		/* a further bio of the next request, or a flush's waiter */
	RAW_REQUEUE,		/* request */
	RAW_COMPLETE,		/* request, its last bio; value: raw_complete; arg: blk_status_t */
	RAW_SEND,		/* request; arg: iopro_driver */
	RAW_DONE,		/* request; value: status; arg: iopro_driver */
	RAW_STATUS,		/* the same, where the status comes later */

	RAW_INSERT,		/* raw_request */
	RAW_ISSUE,		/* raw_request */
};

/* The first word is written last, and so tells the reader that the record is complete. */
struct raw_head {
	__u16 bytes;
	__u8 kind;
	__u8 arg;
	__u32 tid;
	__u64 time;
};

struct raw_name {
	struct raw_head head;
	__u64 address;
	__u64 parent;	/* 0 for a root */
	char text[256];
};

struct raw_mount {
	struct raw_head head;	/* arg: 1 for a private mount of the kernel's */
	__u64 address;
	__u64 parent;	/* 0 for a root */
	__u64 mountpoint;
	__u64 root;
};

/* An inode goes by the address of its page cache. */
struct raw_inode {
	struct raw_head head;
	__u64 address;
	__u64 name;
	__u64 number;
	__u64 subvolume;	/* on Btrfs */
	__u64 size;
	__u64 cgroup;		/* the ID of the one that its writeback is charged to */
	__u32 device;
	__u32 generation;
	__u16 mode;
	__u8 block_bits;
	__u8 is_dax;
	char fs[12];
};

struct raw_device {
	struct raw_head head;
	__u32 device;
	__u32 disk;
	__u64 start_sector;
	__u64 sectors;
	char name[40];
};

struct raw_thread {
	struct raw_head head;
	__u32 pid;
	__u32 parent_pid;
	__u32 namespace_pid;
	__u32 uid;
	__u64 root_mount;
	__u64 root_name;
	__u64 cgroup;
	__u64 start_ns;
	__u64 process_start_ns;
	char comm[16];
	char program[16];
};

struct raw_subject {
	__u64 mount;
	__u64 name;
	__u64 inode;
};

enum raw_operation_flags {
	RAW_DIRECT	= 1 << 0,	/* it asks for direct I/O */
	RAW_OUTERMOST	= 1 << 1,	/* no other hooked function can be around it */
	RAW_HAS_FD	= 1 << 2,	/* if it is a call, @fd is its descriptor */
	RAW_RESUMES	= 1 << 3,	/* it goes on with the asynchronous call @key */
	RAW_BEGINS	= 1 << 4,	/* it begins one. With neither flag, it may do either */
	RAW_INSTANT	= 1 << 5,	/* no RAW_LEAVE follows */
	RAW_RETRY	= 1 << 6,	/* a fault's second try */
};

enum raw_fault {
	RAW_FAULT_READ_IN,
	RAW_FAULT_MAP_AROUND,
	RAW_FAULT_MAKE_WRITABLE,
};

/* @frame is the place on the kernel's stack, which is the same when the function returns. */
struct raw_operation {
	struct raw_head head;
	__u32 frame;
	__u32 call;	/* an iopro_call_type */
	__s32 fd;
	__u32 flags;
	struct raw_subject subject;
	__u64 offset;
	__u64 size;
	__u64 key;	/* the address of its kiocb */
};

struct raw_leave {
	struct raw_head head;
	__u32 frame;
	__u32 size;	/* with @offset, a range that only some functions give */
	__s64 result;
	__u64 offset;
};

#define RAW_MARK_BYTES 1024

struct raw_mark {
	struct raw_head head;
	__u64 size;
	char text[RAW_MARK_BYTES];
};

enum raw_sleep {
	RAW_SLEEP_UNTIMED,
	RAW_SLEEP_TIMED,
	RAW_SLEEP_THROTTLED,	/* for dirtying pages too fast */
	RAW_SLEEP_LIMITED,	/* by wbt, iolatency or iocost */
};

enum raw_dirtied {
	RAW_DIRTIED_UNDER_WRITEBACK	= 1 << 0,
	RAW_DIRTIED_BY_COPY		= 1 << 1,
};

/* Whether the folios at the two ends of the range are still dirty. */
enum raw_drop {
	RAW_DROP_DIRTY_START	= 1 << 0,
	RAW_DROP_DIRTY_END	= 1 << 1,
};

/* In RAW_BUFFER's size. Its offset is a jbd2 block type or a home sector; its arg a detail. */
enum raw_buffer {
	RAW_BUFFER_MOUNTED	= 1 << 0,
	RAW_BUFFER_EXT4		= 1 << 1,
	RAW_BUFFER_JBD2		= 1 << 2,
	RAW_BUFFER_COPY		= 1 << 3,
};

enum raw_btrfs {
	RAW_BTRFS_LABEL,		/* object: a block; offset: transaction; size: its tree */
	RAW_BTRFS_COMPRESSED_WRITE,	/* of the next bios; size's upper half: their bytes */
	RAW_BTRFS_COMPRESSED_READ,	/* + */
	/*
	 * object: a bio that has been filled; offset: its logical address. The upper
	 * half of the size is 1 for a write, plus the size of a tree's block. A
	 * RAW_PAGES comes before a bio of file data.
	 */
	RAW_BTRFS_TREE_BIO,
	RAW_BTRFS_CACHED_BIO,
	RAW_BTRFS_OWN_BIO,		/* of direct or compressed I/O */
};

/* @object is an inode where nothing else is said. */
struct raw_range {
	struct raw_head head;
	__u32 frame;
	__u32 device;
	__u64 object;
	__u64 offset;
	__u64 size;
	/* If a write is copying into the inode's cache, the offset that it has reached, or 0. */
	__u64 progress;
};

enum raw_bio_flags {
	RAW_BIO_AGAIN		= 1 << 0,	/* it has been submitted before */
	RAW_BIO_REMAPPED	= 1 << 1,
	RAW_BIO_DIRECT		= 1 << 2,	/* @owner is a kiocb; @inode, @offset are set */
	RAW_BIO_PADDING		= 1 << 3,	/* zeros around direct I/O */
	RAW_BIO_OWN_PAGES	= 1 << 4,	/* it holds neither cached pages nor metadata */
	RAW_BIO_SWAP		= 1 << 5,
	RAW_BIO_AWAITED		= 1 << 6,	/* its thread will sleep until it ends */
};

struct raw_bio {
	struct raw_head head;
	__u64 address;
	__u64 sector;
	__u32 device;
	__u32 opf;
	__u64 size;
	__u64 owner;	/* bi_private */
	__u64 inode;
	__u64 offset;
};

enum raw_complete {
	RAW_COMPLETE_FOR_GOOD	= 1 << 0,	/* no flush is still to follow its data */
	RAW_COMPLETE_IN_TASK	= 1 << 1,	/* on its thread's stack, not an interrupt's */
};

struct raw_pair {
	struct raw_head head;
	__u64 first;
	__u64 second;
	__u64 value;
};

struct raw_request {
	struct raw_head head;
	__u64 address;
	__u64 bio;	/* its first; RAW_MEMBER records before this one give the others */
	__u64 sector;
	__u32 disk;
	__u32 opf;
	__u64 size;
};

#endif /* IOPRO_BPF_RECORDS_H */
