/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The IOPro log format, shared by the kernel that writes it and the tools that
 * read it. All numbers are little-endian.
 *
 * A log is a struct iopro_log_header and then chunks. Logs may be concatenated.
 * A chunk is a struct iopro_chunk and then the events of one CPU. An event is a
 * 32-bit head and then a payload of whole words.
 *
 * IDs are never 0, which stands for "none", and hold for one run. Devices are
 * major << 20 | minor.
 */
#ifndef _UAPI_LINUX_IOPRO_H
#define _UAPI_LINUX_IOPRO_H

#include <linux/types.h>

#define IOPRO_LOG_MAGIC		0x474c4f52504f4989ULL	/* "\x89IOPROLG" */
#define IOPRO_CHUNK_MAGIC	0x4b484389U		/* "\x89CHK" */
#define IOPRO_VERSION		1
#define IOPRO_MAX_CHUNK		(1 << 20)

/*
 * An event's head: its type, a small argument, and the ticks since the
 * previous event of the chunk (or since the chunk's start).
 */
#define IOPRO_TYPE_BITS		6
#define IOPRO_ARG_BITS		6
#define IOPRO_DELTA_BITS	20
#define IOPRO_TYPES		(1 << IOPRO_TYPE_BITS)
#define IOPRO_HEAD(type, arg, delta) \
	((type) | (arg) << IOPRO_TYPE_BITS | (delta) << (IOPRO_TYPE_BITS + IOPRO_ARG_BITS))

/*
 * In iopro_log_header.words: the payload begins with its own length in bytes,
 * ends with text (not terminated) or an array, and is padded with zeros.
 */
#define IOPRO_VARIABLE		0xff

/* Indexes of iopro_log_header.op_flags, as REQ_* values differ among kernels. */
enum iopro_op_flag {
	IOPRO_OPF_SYNC,
	IOPRO_OPF_META,
	IOPRO_OPF_FUA,
	IOPRO_OPF_PREFLUSH,
	IOPRO_OPF_READAHEAD,
	IOPRO_OPF_POLLED,
	IOPRO_OPF_PRIORITY,
	IOPRO_OPF_SWAP,
	IOPRO_OP_FLAGS
};

enum iopro_layer {
	IOPRO_LAYER_SYSCALL,
	IOPRO_LAYER_VFS,
	IOPRO_LAYER_FS,
	IOPRO_LAYER_CACHE,
	IOPRO_LAYER_JOURNAL,
	IOPRO_LAYER_BLOCK,
	IOPRO_LAYER_DRIVER,
	IOPRO_LAYERS
};

struct iopro_log_header {
	__u64 magic;
	__u32 version;
	__u32 bytes;			/* of this header */
	__u64 start_ns;			/* CLOCK_MONOTONIC; earlier events are ignored */
	__u64 start_realtime_ns;	/* the same moment */
	__u64 overwritten;		/* events that ring mode replaced; part of "lost" */
	__u32 audit_arch[2];		/* numbering of native and of compat syscalls */
	__u32 cpus;
	__u32 page_size;
	__u32 op_flags[IOPRO_OP_FLAGS];
	__u8 words[IOPRO_TYPES];	/* payload lengths, so that any type can be skipped */
	char host[68];
	__u32 layers_off;		/* a bit for each iopro_layer that some run left out */
	char kernel[72];
	char machine[16];
};

enum iopro_chunk_flags {
	IOPRO_CHUNK_WATERMARK	= 1 << 0,	/* no events: all earlier chunks were read */
	IOPRO_CHUNK_END		= 1 << 1,	/* no events: the log is whole */
	IOPRO_CHUNK_NS_CLOCK	= 1 << 2,	/* ticks are the monotonic clock, not a counter */
	IOPRO_CHUNK_SWITCHED_OFF = 1 << 3,	/* of an END: sooner than its recorder meant */
};

enum iopro_gap_reason {
	IOPRO_GAP_NONE,
	IOPRO_GAP_STOPPED,
	IOPRO_GAP_FULL,
	IOPRO_GAP_CLOCK,	/* suspend, or a change of clock source */
	IOPRO_GAP_TRIGGERED,	/* stopped by a slow call */
	IOPRO_GAP_RENUMBERED,	/* the IDs of names, mounts and inodes were used up */
};

/*
 * Chunks appear in the order in which they were begun, so each one tells the
 * reader that it holds every event before @ticks.
 *
 * A run is a stretch with nothing missing. It ends at a stop, at the first
 * dropped event or when the clock changes. Every chunk of a run is sealed
 * before the next run begins, and every name is announced again. Events stamped
 * after the end of their run are not linked.
 *
 * A WATERMARK or END chunk repeats the next @sequence and does not use it up.
 * An END chunk opens a run of its own, and so tells how the last one ended.
 */
struct iopro_chunk {
	__u32 magic;
	__u32 bytes;		/* with this header */
	__u32 sequence;		/* over all CPUs, from 1 */
	__u32 previous;		/* of this CPU's last chunk, or 0 */
	__u16 cpu;
	__u8 flags;
	__u8 gap_reason;	/* why the previous run ended */
	__u32 run;
	__u64 ticks;
	__u64 ns;		/* CLOCK_MONOTONIC at @ticks */
	__u64 ticks_per_second;	/* nominal, for a log that is cut short */
	__u64 lost;		/* events dropped before this run, in all */
	__u64 gap_ticks;	/* when the previous run ended, by its clock */
	__u64 gap_ns;
};

/*
 * Every event type: name, number, payload. Those up to IOPRO_EV_MARK, and those
 * marked "t", belong to the thread of the chunk's last SWITCH. The others may
 * come from any context, and are tied to the rest by their IDs alone.
 *
 * A thread has a stack of frames. Each type marked "+" opens one; IO_CALL opens
 * two, the call and its VFS operation. LEAVE and RETURN close them.
 */
#define IOPRO_EVENTS(FIXED, BARE, VARIABLE)					\
	FIXED(SWITCH,		1,  iopro_id)	/* tid; arg: its open frames */	\
	FIXED(CALL,		2,  iopro_call)		/* + */			\
	FIXED(IO_CALL,		3,  iopro_io_call)	/* ++; arg: iopro_op */	\
	FIXED(RETURN,		4,  iopro_result)				\
	FIXED(SUBJECT,		5,  iopro_subject) /* arg: iopro_subject_role */\
	FIXED(VFS,		6,  iopro_enter)	/* +; arg: iopro_op */	\
	BARE(VFS_SAME,		7)			/* + */			\
	FIXED(FS,		8,  iopro_enter)	/* +; arg: iopro_op */	\
	BARE(FS_SAME,		9)			/* + */			\
	FIXED(CACHE,		10, iopro_enter)   /* +; arg: iopro_cache_op */	\
	BARE(CACHE_SAME,	11)			/* + */			\
	FIXED(WORK,		12, iopro_range)	/* +; arg: iopro_work */\
	FIXED(WAIT,		13, iopro_range)	/* +; arg: iopro_wait */\
	BARE(WAIT_DIRECT,	14)	/* +; for the call's own direct bios */	\
	BARE(LEAVE,		15)		/* arg: frames to close */	\
	FIXED(LEAVE_READ,	16, iopro_result) /* the same; bytes copied */	\
	FIXED(APPEND,		17, iopro_offset)				\
	FIXED(DIRTY,		18, iopro_range)	/* arg: iopro_dirty */	\
	FIXED(DROP,		19, iopro_range)				\
	FIXED(CHANGE,		20, iopro_change)	/* arg: iopro_detail */	\
	FIXED(COMMIT_WANTED,	21, iopro_transaction) /* arg: 1 if due anyway */\
	FIXED(FILE_PART,	22, iopro_file_part)	/* arg: iopro_part */	\
	FIXED(META_PART,	23, iopro_meta_part)	/* arg: iopro_detail */	\
	FIXED(JOURNAL_PART,	24, iopro_journal_part)	/* arg: iopro_detail */	\
	FIXED(BIO,		25, iopro_bio)	    /* arg: iopro_bio_flags */	\
	FIXED(REQUEST,		26, iopro_request) /* arg: iopro_request_flags */\
	FIXED(UNPLUG,		27, iopro_id)	/* requests; arg: 1 on sleep */	\
	VARIABLE(MARK,		28, iopro_text)					\
	FIXED(TIME,		29, iopro_offset) /* ticks; the delta is 0 */	\
	FIXED(ASYNC_END,	30, iopro_async_end)				\
	FIXED(BIO_LINK,		31, iopro_bio_link)	/* arg: iopro_link */	\
	FIXED(BIO_END,		32, iopro_id)		/* arg: errno index */	\
	FIXED(BIO_REQUEST,	33, iopro_id)	/* arg: iopro_request_flags */	\
	FIXED(JOIN,		34, iopro_pair)		/* arg: iopro_join */	\
	FIXED(INSERT,		35, iopro_id)					\
	FIXED(ISSUE,		36, iopro_id)					\
	FIXED(REQUEUE,		37, iopro_id)					\
	FIXED(REQUEST_END,	38, iopro_id)		/* arg: errno index */	\
	FIXED(SEND,		39, iopro_id)		/* arg: iopro_driver */	\
	FIXED(STAGE,		40, iopro_pair)		/* arg: iopro_driver */	\
	FIXED(PUBLISH,		41, iopro_id)					\
	FIXED(DONE,		42, iopro_id)		/* arg: IOPRO_DONE() */	\
	FIXED(STATUS,		43, iopro_pair)		/* arg: iopro_driver */	\
	FIXED(FORGET_BLOCK,	44, iopro_change)				\
	VARIABLE(FINGERPRINTS,	45, iopro_fingerprints)				\
	FIXED(THREAD,		46, iopro_thread)  /* arg: iopro_thread_flags */\
	VARIABLE(CGROUP,	47, iopro_cgroup)				\
	VARIABLE(NAME,		48, iopro_name)					\
	FIXED(MOUNT,		49, iopro_mount)				\
	FIXED(INODE,		50, iopro_inode)    /* arg: iopro_inode_flags */\
	VARIABLE(DEVICE,	51, iopro_device)  /* arg: iopro_device_flags */\
	FIXED(DEVICE_UNDER,	52, iopro_pair)		/* upper, lower */	\
	FIXED(GONE,		53, iopro_id)		/* arg: iopro_gone */	\
	FIXED(ITEM,		54, iopro_item) /* t; arg: iopro_item_action */	\
	FIXED(ITEM_PART,	55, iopro_item_part) /* t; arg: iopro_detail */	\
	FIXED(CONVERTING,	56, iopro_id)	/* a bio: a CONVERT follows it */\
	FIXED(ADDRESS,		57, iopro_offset) /* t; arg: iopro_address */	\
	FIXED(HANDOFF,		58, iopro_handoff) /* arg: iopro_handoff_step */\
	FIXED(SLOW_CALL,	59, iopro_slow_call) /* arg: 1 for a repeat */	\
	FIXED(PLACED,		60, iopro_placed)    /* arg: iopro_placed_what */

#define IOPRO_EVENT_NUMBER(name, number, ...) IOPRO_EV_##name = (number),
enum iopro_event_type {
	IOPRO_EVENTS(IOPRO_EVENT_NUMBER, IOPRO_EVENT_NUMBER, IOPRO_EVENT_NUMBER)
};

/* Payloads follow a 32-bit head, so their 64-bit fields are not aligned. */
#pragma pack(push, 4)

struct iopro_id {
	__u32 id;
};

struct iopro_pair {
	__u32 first;
	__u32 second;
};

struct iopro_result {
	__s32 result;
};

/* APPEND: where the innermost write really lands. */
struct iopro_offset {
	__u64 value;
};

enum iopro_address {
	IOPRO_ADDRESS_DAX,	/* of the innermost operation, in physical memory */
	IOPRO_ADDRESS_RESULT,	/* of the call, which is too large for the RETURN that follows */
};

struct iopro_text {
	__u32 bytes;
};

#define IOPRO_NO_OFFSET		(~0ULL)
#define IOPRO_NO_SIZE		(~0ULL)	/* in a range: up to the end of the file */
#define IOPRO_NO_FD		(-1)

/* @object is an inode's ID, unless the event's argument says otherwise. */
struct iopro_range {
	__u32 object;
	__u64 offset;
	__u64 size;
};

/* ---- Calls and operations ---- */

/* A call's type is a native syscall number, or one of these plus a number. */
enum iopro_call_type {
	IOPRO_CALL_COMPAT	= 0x4000,	/* + compat syscall number */
	IOPRO_CALL_FAULT	= 0x8000,	/* + 1 for a write */
	IOPRO_CALL_AIO		= 0x9000,	/* + IOCB_CMD_* */
	IOPRO_CALL_IO_URING	= 0xa000,	/* + IORING_OP_* */
};

/*
 * A call is written when it first does something that is recorded, so @age
 * says how many ticks earlier it began. RETURN ends it, with all its frames.
 * An asynchronous call has an ID: LEAVE closes its frame, IOPRO_WORK_CALL takes
 * it up again, on any thread, and ASYNC_END ends it.
 */
struct iopro_call {
	__u64 age;
	__u32 type;
	__s32 fd;
	__u32 async_id;
};

struct iopro_async_end {
	__u32 async_id;
	__s32 result;
};

/*
 * A file as the caller reached it. @mount and @name are 0 where only the inode
 * is at hand; @inode is 0 where there is none yet.
 */
struct iopro_subject {
	__u32 mount;
	__u32 name;
	__u32 inode;
};

/*
 * A call's file and range are those of its first VFS operation other than a
 * lookup, or of a fault's first operation; a second file there becomes its
 * "other" path. A SUBJECT event overrides that.
 */
enum iopro_subject_role {
	IOPRO_SUBJECT_FILE,
	IOPRO_SUBJECT_OTHER,	/* the new name of a rename or link */
	IOPRO_SUBJECT_CREATED,	/* also fills in open operations that had no inode */
	IOPRO_SUBJECT_OPERATION, /* a FILE, in place of an operation whose layer is off */
	IOPRO_SUBJECT_EXCHANGED, /* an OTHER, whose file gets the old name */
};

/* A *_SAME event is one of these with the file and range of the frame around it. */
struct iopro_enter {
	struct iopro_subject subject;
	__u64 offset;
	__u64 size;
};

/* The short form of CALL and VFS together. */
struct iopro_io_call {
	__u32 age;
	__u16 type;
	__u16 fd;
	struct iopro_subject subject;
	__u64 offset;
	__u32 size;
};

#define IOPRO_OPS(OP)								\
	OP(READ, read) OP(WRITE, write) OP(FSYNC, fsync)			\
	OP(FDATASYNC, fdatasync) OP(SYNC, sync) OP(SYNC_RANGE, sync_range)	\
	OP(OPEN, open) OP(CLOSE, close) OP(CREATE, create)			\
	OP(TRUNCATE, truncate) OP(FALLOCATE, fallocate) OP(UNLINK, unlink)	\
	OP(RENAME, rename) OP(LINK, link) OP(SYMLINK, symlink)			\
	OP(MKDIR, mkdir) OP(RMDIR, rmdir) OP(STAT, stat) OP(SETATTR, setattr)	\
	OP(READDIR, readdir) OP(LOOKUP, lookup) OP(COPY, copy)			\
	OP(FAULT, fault) OP(MKWRITE, mkwrite) OP(WRITEPAGES, writepages)	\
	OP(EVICT, evict) OP(DIRECT_READ, direct_read)				\
	OP(DIRECT_WRITE, direct_write) OP(DAX_READ, dax_read)			\
	OP(DAX_WRITE, dax_write) OP(DAX_ZERO, dax_zero)				\
	OP(DAX_FLUSH, dax_flush) OP(DAX_MAP, dax_map) OP(SERVE, serve)	\
	OP(XATTR, xattr) OP(IOCTL, ioctl) OP(MMAP, mmap)

#define IOPRO_OP_NAME(name, text) IOPRO_OP_##name,
enum iopro_op {
	IOPRO_OPS(IOPRO_OP_NAME)
};

/*
 * A call's time on recorded storage is its time inside operations, work and
 * waits, less IOPRO_WAIT_IDLE. A copy, and a sync of all file systems, reach
 * other things too, so of these only the frames inside count.
 */
#define IOPRO_OP_IS_STORAGE(op, inode) ((op) != IOPRO_OP_COPY && ((op) != IOPRO_OP_SYNC || (inode)))

/*
 * The call that fired the trigger. It comes after a THREAD and just before the
 * call's RETURN or ASYNC_END, and is repeated as the last event of the log. It
 * says all that is needed for a row, as a ring may have overwritten the rest.
 * Ages are in ticks before this event.
 */
struct iopro_slow_call {
	struct iopro_call call;
	__u64 end_age;
	__u64 storage_ticks;
	__u32 tid;
	__s32 result;
	__u32 op;		/* of @operation, if that has an inode */
	struct iopro_enter operation;
	__u32 wait;		/* the longest one, if it ends after it starts */
	__u64 wait_start_age;
	__u64 wait_end_age;
};

/* In iopro_slow_call.wait, which is otherwise an iopro_wait, for a WAIT_DIRECT. */
#define IOPRO_SLOW_WAIT_DIRECT	0xff

/* ---- Page cache ---- */

enum iopro_cache_op {
	IOPRO_CACHE_READ,	/* the range asked for; closed by LEAVE_READ */
	IOPRO_CACHE_FILL,	/* pages being read in, cut at the end of the file */
	IOPRO_CACHE_WRITE,
	IOPRO_CACHE_MAP,	/* a fault's page, or those mapped around it */
	IOPRO_CACHE_REFAULT,	/* pages that had been evicted, and are wanted again */
};

/* DIRTY is written while the folio is locked. DROP is for truncation and holes. */
enum iopro_dirty {
	IOPRO_DIRTY_COPY,
	IOPRO_DIRTY_FAULT,	/* made writable: the whole folio */
	IOPRO_DIRTY_OTHER,	/* zeroed, or the target of a direct read */
	IOPRO_DIRTY_REWRITE,	/* a clean page is to be written; void if it has writers */
};

/* ---- Work for others, and waits. The comments say what the range holds. ---- */

enum iopro_work {
	IOPRO_WORK_CALL,		/* async_id */
	IOPRO_WORK_ALLOCATE,		/* inode, dirty range being given blocks */
	IOPRO_WORK_ALLOCATE_UNWRITTEN,	/* the same, and a CONVERT will follow */
	IOPRO_WORK_CONVERT,		/* inode, range that was written */
	IOPRO_WORK_REQUEST,		/* loop request, its range in the backing file */
	IOPRO_WORK_COMMIT,		/* journal, transaction */
	IOPRO_WORK_FAST_COMMIT,		/* journal, transaction */
	IOPRO_WORK_CHECKPOINT,		/* journal */
	IOPRO_WORK_KERNEL,		/* iopro_detail of lazy init; 0 for reclaim, resync */
	IOPRO_WORK_LOG,			/* journal, checkpoint of XFS; ITEM_COMMITTED ends that */
	IOPRO_WORK_WHOLE_CHECKPOINT,	/* journal, checkpoint of f2fs, which ends with it */
	IOPRO_WORK_COLLECT,		/* journal: garbage collection */
	IOPRO_WORK_FLUSH,		/* journal: one flush for the ITEM_FLUSHING items */
	IOPRO_WORK_ITEM,		/* an item's device, number and inode: takes its changers */
	IOPRO_WORK_ITEM_AHEAD,		/* the same, but leaves them for its write */
	IOPRO_WORK_REPACK,		/* inode, dirty range that goes on in another form */
};

enum iopro_wait {
	IOPRO_WAIT_FOLIO_LOCK,		/* inode, range */
	IOPRO_WAIT_FOLIO_WRITEBACK,	/* inode, range */
	IOPRO_WAIT_BUFFER,		/* device, range in bytes */
	IOPRO_WAIT_COMMIT,		/* journal, transaction */
	IOPRO_WAIT_FAST_COMMIT,		/* journal, transaction */
	IOPRO_WAIT_TRANSACTION,		/* journal, transaction that is in the way */
	IOPRO_WAIT_JOURNAL_SPACE,	/* journal */
	IOPRO_WAIT_INODE_LOCK,		/* inode */
	IOPRO_WAIT_DIRECT_DRAIN,	/* inode */
	IOPRO_WAIT_THROTTLE,
	IOPRO_WAIT_FLUSHER,		/* disk whose flusher thread is at work, or 0 */
	IOPRO_WAIT_TAG,			/* disk */
	IOPRO_WAIT_QOS,
	IOPRO_WAIT_FROZEN_QUEUE,	/* disk */
	IOPRO_WAIT_BIO,			/* bio */
	IOPRO_WAIT_REQUEST,		/* request */
	IOPRO_WAIT_LOG_FORCE,		/* journal, the last checkpoint that it asks for, 1 */
	IOPRO_WAIT_CHECKPOINT,		/* journal, 0, 1 if it asks for one */
	IOPRO_WAIT_COLLECTION,		/* journal */
	IOPRO_WAIT_FLUSH,		/* journal */
	IOPRO_WAIT_DAEMON,		/* handoff */
	IOPRO_WAIT_FROZEN_FS,		/* device */
	IOPRO_WAIT_IDLE,		/* not for storage: a pipe, a socket, a lease, a timer */
};

/* ---- Metadata and journals. A journal is named by its file system's device. ---- */

#define IOPRO_DETAILS(DETAIL)							\
	DETAIL(NONE, "") DETAIL(SUPERBLOCK, "superblock")			\
	DETAIL(GROUP_DESCRIPTOR, "group descriptor") DETAIL(BITMAP, "bitmap")	\
	DETAIL(INODE_TABLE, "inode table") DETAIL(DIRECTORY, "directory")	\
	DETAIL(EXTENT_TREE, "extent tree") DETAIL(XATTR, "xattr")		\
	DETAIL(ORPHAN, "orphan file") DETAIL(SYMLINK, "symlink")		\
	DETAIL(QUOTA, "quota") DETAIL(FILE_DATA, "file data")			\
	DETAIL(DESCRIPTOR, "descriptor block") DETAIL(REVOKE, "revoke block")	\
	DETAIL(COMMIT, "commit block") DETAIL(FAST_COMMIT, "fast commit")	\
	DETAIL(JOURNAL_SUPERBLOCK, "journal superblock") DETAIL(SWAP, "swap")	\
	DETAIL(INODE, "inode") DETAIL(NODE, "node")				\
	DETAIL(NAT, "node address table") DETAIL(SIT, "segment table")		\
	DETAIL(SUMMARY, "segment summary") DETAIL(PACK, "checkpoint pack")	\
	DETAIL(LOG, "log") DETAIL(GROUP_HEADER, "group header")			\
	DETAIL(FREE_SPACE_TREE, "free space tree")				\
	DETAIL(INODE_TREE, "inode tree") DETAIL(RMAP_TREE, "reverse map")	\
	DETAIL(REFCOUNT_TREE, "refcount tree")

#define IOPRO_DETAIL_NAME(name, text) IOPRO_DETAIL_##name,
enum iopro_detail {
	IOPRO_DETAILS(IOPRO_DETAIL_NAME)
};

/*
 * CHANGE: the thread changed a block of @device. With IOPRO_DETAIL_FAST_COMMIT
 * there is no block: it queued something for the next fast commit.
 * FORGET_BLOCK: the block was freed, and will not be written.
 */
struct iopro_change {
	__u32 device;
	__u64 sector;
	__u32 transaction;
	__u32 journalled;	/* 0 or 1 */
};

struct iopro_transaction {
	__u32 journal;
	__u32 transaction;
};

/*
 * An item is something that f2fs or XFS changes now and writes later: page
 * @number of @inode, or with no inode whatever @number means on @device.
 */
struct iopro_item {
	__u32 device;
	__u32 inode;
	__u64 number;
	__u32 value;
};

/* The comments say what @value holds. The running checkpoint of f2fs is 0. */
enum iopro_item_action {
	IOPRO_ITEM_CHANGED,	/* the checkpoint that the change belongs to */
	IOPRO_ITEM_NOTED,	/* changed, but in no checkpoint */
	IOPRO_ITEM_FORGOTTEN,	/* it will not be written */
	IOPRO_ITEM_JOINED,	/* a checkpoint, which a change with no item belongs to */
	IOPRO_ITEM_FILLED,	/* bytes that the thread put into log buffer @number */
	IOPRO_ITEM_COMMITTED,	/* a checkpoint that is now on the disk */
	IOPRO_ITEM_FLUSHING,	/* the next IOPRO_WORK_FLUSH is for its changers */
};

enum iopro_item_use {
	IOPRO_USE_READ,
	IOPRO_USE_READAHEAD,
	IOPRO_USE_WRITE,
	IOPRO_USE_WRITE_HOME,	/* after its changes were logged */
	IOPRO_USE_WRITE_SHARED,	/* for all in the running checkpoint */
	IOPRO_USE_WRITE_LOG,	/* a log buffer */
	IOPRO_USE_WRITE_UNLOGGED, /* by the thread that made it, past the log */
};

/* A part of a bio. @item.value is an iopro_item_use. */
struct iopro_item_part {
	__u32 bio;
	__u32 size;
	struct iopro_item item;
};

/* A FUSE request. SENT belongs to its thread. @id is 0 if SENT was not recorded. */
struct iopro_handoff {
	__u32 id;
	__u32 tid;
};

enum iopro_handoff_step {
	IOPRO_HANDOFF_SENT,
	IOPRO_HANDOFF_TAKEN,
	IOPRO_HANDOFF_ANSWERED,
};

/* ---- Bios. Whoever fills one declares its parts, in order, before BIO. ---- */

enum iopro_part {
	IOPRO_PART_DIRECT,
	IOPRO_PART_READ,	/* into the page cache */
	IOPRO_PART_WRITEBACK,	/* declared while the folio or buffer is locked */
	IOPRO_PART_ZEROS,	/* padding or zeroing for the thread's call; inode may be 0 */
	IOPRO_PART_SWAP,	/* no inode */
	IOPRO_PART_MOVED,	/* by the thread, past the file's cache */
};

struct iopro_file_part {
	__u32 bio;
	__u32 inode;
	__u64 offset;
	__u32 size;
};

/* A metadata block at its home, which is where the bio goes. */
struct iopro_meta_part {
	__u32 bio;
	__u32 size;
};

/* With IOPRO_DETAIL_NONE, the copy of the block at @home_sector. */
struct iopro_journal_part {
	__u32 bio;
	__u32 size;
	struct iopro_transaction of;
	__u64 home_sector;
};

enum iopro_bio_flags {
	/* In place of a FILE_PART: the next bytes of the innermost operation. */
	IOPRO_BIO_NEXT_DIRECT	= 1 << 0,
	IOPRO_BIO_REMAPPED	= 1 << 1,	/* @sector counts from the disk's start */
	IOPRO_BIO_INTERRUPT	= 1 << 2,	/* not the thread's doing */
};

/* One pass through submit_bio_noacct(). A bio may make several, under one ID. */
struct iopro_bio {
	__u32 id;
	__u32 device;
	__u64 sector;
	__u32 size;
	__u32 opf;
};

enum iopro_link {
	IOPRO_LINK_SPLIT,	/* @at bytes from the parent's front are now the child */
	IOPRO_LINK_CLONE,	/* the child stands for the parent from disk sector @at on */
};

/* A child may have several parents where it carries no data, as a flush does. */
struct iopro_bio_link {
	__u32 child;
	__u32 parent;
	__u64 at;
};

/* The argument of BIO_END and REQUEST_END: an index into this list of errnos. */
#define IOPRO_ERRNOS { 0, 5, 95, 110, 28, 67, 121, 52, 61, 84, 12, 16, 11, 19, 62, 22 }

/* ---- Requests and commands ---- */

enum iopro_request_flags {
	IOPRO_REQUEST_PLUGS	= 1 << 0,	/* the first in its thread's plug */
	IOPRO_REQUEST_INTERRUPT	= 1 << 1,	/* not the thread's doing */
};

/*
 * BIO_REQUEST makes a request of what is left of a bio, and gives it the bio's
 * ID. REQUEST is for all others: a queue's flush, a passthrough command, a clone
 * of request @origin, and one whose bio was submitted before the run.
 * REQUEST_END comes before the BIO_END of its bios.
 */
struct iopro_request {
	__u32 id;
	__u32 disk;
	__u64 sector;
	__u32 size;
	__u32 opf;
	__u32 origin;
};

/* JOIN: @second joins request @first. */
enum iopro_join {
	IOPRO_JOIN_BACK,	/* a bio */
	IOPRO_JOIN_FRONT,	/* a bio */
	IOPRO_JOIN_REQUEST,	/* a request, which then ends with no event */
	IOPRO_JOIN_FLUSH,	/* a request that waits for this flush */
	IOPRO_JOIN_UNSEEN,	/* so many bytes that have no ID */
};

/*
 * A command begins at its request's ISSUE, or for a driver beneath another, at
 * the upper one's SEND. SEND makes it visible to the device. Where that is put
 * off, STAGE (request, queue) and a later PUBLISH (queue) take its place. DONE
 * is when the driver sees it finished, after a STATUS (request, code) if the
 * code is not 0. It ends at REQUEST_END or REQUEUE, or at the upper one's DONE.
 */
enum iopro_driver {
	IOPRO_DRIVER_NVME,
	IOPRO_DRIVER_SCSI,
	IOPRO_DRIVER_UFS,
	IOPRO_DRIVER_MMC,
	IOPRO_DRIVER_VIRTIO,
	IOPRO_DRIVER_NULL,
};

enum iopro_completion {
	IOPRO_BY_INTERRUPT,
	IOPRO_BY_POLLING,
	IOPRO_BY_INLINE,
	IOPRO_BY_LOWER_DRIVER,	/* as the driver beneath says, if there is one */
};

#define IOPRO_DONE(driver, completion) ((driver) << 2 | (completion))

/* Before the end of a zone append: where on its disk the data was put. */
struct iopro_placed {
	__u32 id;
	__u64 sector;
};

enum iopro_placed_what {
	IOPRO_PLACED_BIO,
	IOPRO_PLACED_REQUEST,
};

/*
 * Followed by a 16-byte MD5 for each sector from @sector of the request's disk.
 * With argument 1 there are none, and the sectors from there on were left out.
 */
struct iopro_fingerprints {
	__u32 bytes;
	__u32 request;
	__u64 sector;
};

/* ---- Announcements: before the first use in a run, and after each change ---- */

enum iopro_thread_flags {
	IOPRO_THREAD_KERNEL	= 1 << 0,
	IOPRO_THREAD_RECORDER	= 1 << 1,	/* its process reads the log */
	IOPRO_THREAD_PROGRAM	= 1 << 2,	/* only tells its main thread's @comm; a THREAD follows */
};

/* Paths are built up to the thread's root, @root_mount and @root_name. */
struct iopro_thread {
	__u32 tid;
	__u32 pid;
	__u32 parent_pid;
	__u32 namespace_pid;
	__u32 uid;
	__u32 root_mount;
	__u32 root_name;
	__u64 cgroup;
	__u64 process_start_ns;	/* tells apart processes that reuse a PID */
	char comm[16];
};

/* Followed by the path in the unified hierarchy. */
struct iopro_cgroup {
	__u32 bytes;
	__u64 id;
};

/* Followed by one component. The root of a file system has no parent. */
struct iopro_name {
	__u32 bytes;
	__u32 id;
	__u32 parent;
};

/* Name @root is attached at name @mountpoint of mount @parent. */
struct iopro_mount {
	__u32 id;
	__u32 parent;
	__u32 mountpoint;
	__u32 root;
};

enum iopro_inode_flags {
	IOPRO_INODE_DIRTY	= 1 << 0,	/* it has dirty pages already */
	IOPRO_INODE_RAW		= 1 << 1,	/* it is block device @device itself */
};

struct iopro_inode {
	__u32 id;
	__u32 device;
	__u64 number;
	__u64 size;
	__u32 generation;
	__u32 name;		/* any one of its names, or 0 */
	__u16 mode;
	__u16 block_bits;
	char fs[12];
};

enum iopro_device_flags {
	IOPRO_DEVICE_STACKED	= 1 << 0,	/* its I/O goes on to other recorded disks */
	IOPRO_DEVICE_REQUESTS	= 1 << 1,	/* it has a request queue */
};

/* Followed by the name. A partition's disk is announced first. */
struct iopro_device {
	__u32 bytes;
	__u32 device;
	__u32 disk;
	__u64 start_sector;
	__u64 sectors;
};

/* GONE lets the reader free what was announced. */
enum iopro_gone {
	IOPRO_GONE_THREAD,
	IOPRO_GONE_NAME,
	IOPRO_GONE_INODE,
	IOPRO_GONE_DELETED_INODE,
	/* These two end in place of a REQUEST_END. Their bios live on. */
	IOPRO_GONE_REFUSED_REQUEST,	/* it never reached the device */
	IOPRO_GONE_FAILED_OVER_REQUEST,	/* its path failed, and it moved no bytes */
};

#pragma pack(pop)

#endif /* _UAPI_LINUX_IOPRO_H */
