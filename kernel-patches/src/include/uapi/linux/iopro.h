/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The IOPro log format, shared by the recorders that write it and the tools
 * that read it. All numbers are little-endian.
 *
 * A log is a struct iopro_log_header and then chunks. Logs may be concatenated.
 * A chunk is a struct iopro_chunk and then the events of one CPU. An event is a
 * 32-bit head and then a payload of whole 32-bit words.
 *
 * Words used throughout:
 *
 *   tick      the unit of an event's time, usually that of the CPU's counter
 *   run       a stretch of the log in which no event is missing
 *   ID        a number that the recorder gives to an inode, name, mount, bio,
 *             request or asynchronous call. It is valid for one run, and 0
 *             means "none". Devices have no ID: they are major << 20 | minor
 *   announce  to write the event that describes an object, before other events
 *             refer to it by its ID
 *   call      a system call, a page fault, or an AIO or io_uring operation
 *   frame     a call, operation, wait or piece of work that a thread is inside
 *   part      a range of a bio's bytes, and what they hold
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
 * Marks a type of variable length in iopro_log_header.words. Its payload begins
 * with its own length in bytes, ends with text (not terminated) or an array,
 * and is padded with zeros to a whole word.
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

/*
 * Attributes may follow this structure, up to its @bytes. Each is a string
 * "key=value" that ends with a NUL, and further NULs pad the header to whole
 * words. A reader ignores keys that it does not know.
 */
#define IOPRO_KEY_RECORDER	"recorder"	/* "bpf"; without this key, "patch" */
#define IOPRO_KEY_MISSING	"missing"	/* what could not be recorded; may repeat */

struct iopro_log_header {
	__u64 magic;
	__u32 version;
	__u32 bytes;			/* of this header */
	__u64 start_ns;			/* CLOCK_MONOTONIC; earlier events are ignored */
	__u64 start_realtime_ns;	/* the same moment */
	__u64 overwritten;		/* events that ring mode overwrote; they count as lost */
	__u32 audit_arch[2];		/* numbering of native and of compat syscalls */
	__u32 cpus;
	__u32 page_size;
	__u32 op_flags[IOPRO_OP_FLAGS];
	__u8 words[IOPRO_TYPES];	/* each type's payload length, so that any can be skipped */
	char host[68];
	__u32 layers_off;		/* a bit for each iopro_layer that was off in any run */
	char kernel[72];
	char machine[16];
};

enum iopro_chunk_flags {
	IOPRO_CHUNK_WATERMARK	= 1 << 0,	/* empty; only tells that time has passed */
	IOPRO_CHUNK_END		= 1 << 1,	/* empty; the log is complete */
	IOPRO_CHUNK_NS_CLOCK	= 1 << 2,	/* ticks are the monotonic clock, not a counter */
	IOPRO_CHUNK_SWITCHED_OFF = 1 << 3,	/* on an END: another program stopped it */
};

enum iopro_gap_reason {
	IOPRO_GAP_NONE,
	IOPRO_GAP_STOPPED,
	IOPRO_GAP_FULL,
	IOPRO_GAP_CLOCK,	/* suspend, or a change of clock source */
	IOPRO_GAP_TRIGGERED,	/* stopped by a slow call */
	IOPRO_GAP_RENUMBERED,	/* the IDs of names, mounts and inodes were used up */
	IOPRO_GAP_SKIPPED,	/* the kernel skipped BPF programs; never from the patches */
};

/*
 * Chunks appear in the order in which they were begun. So when a reader meets a
 * chunk, it has already read every event from before that chunk's @ticks.
 *
 * A run ends when recording stops, when the first event is dropped, or when the
 * clock changes. All its chunks come before those of the next run, which
 * announces every object again. Events with a time after the end of their run
 * are not linked.
 *
 * A WATERMARK or END chunk carries the @sequence that the next chunk will have.
 * An END chunk has a new @run, so that its gap fields can say how the last run
 * ended.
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
	__u64 lost;		/* total of the events dropped before this run */
	__u64 gap_ticks;	/* when the previous run ended, in that run's ticks */
	__u64 gap_ns;
};

/*
 * Every event type: its name, its number and its payload's structure. "arg"
 * says what the argument in the event's head holds.
 *
 * Types up to IOPRO_EV_MARK, and those marked "t", are thread events: they
 * belong to the thread named by the chunk's last SWITCH. The others may come
 * from any context, interrupts included, and are linked by their IDs alone.
 *
 * Each thread has a stack of frames. A type marked "+" pushes one. IO_CALL
 * pushes two: the call and its VFS operation. LEAVE and RETURN pop them.
 *
 * Numbers 61 and 62 are free; keep them for frequent events. Other new types
 * are numbered from 64 on, and are stored inside an EXTENDED event.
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
	FIXED(PLACED,		60, iopro_placed)    /* arg: iopro_placed_what */\
	VARIABLE(EXTENDED,	63, iopro_extended)				\
	FIXED(LIMITED,		64, iopro_limited)				\
	FIXED(DIRTIED_BY,	65, iopro_dirtied_by)				\
	FIXED(SUBVOLUME,	66, iopro_subvolume)				\
	FIXED(PACKED_PART,	67, iopro_packed_part) /* t; arg: iopro_part */	\
	FIXED(STRIPE,		70, iopro_stripe)  /* arg: iopro_stripe_block */	\
	FIXED(COPY,		71, iopro_id)	/* t; arg: iopro_copy */	\
	FIXED(MAPPING,		72, iopro_mapping) /* t; arg: iopro_mapping_step */

#define IOPRO_IS_THREAD_EVENT(type)						\
	((type) <= IOPRO_EV_MARK || (type) == IOPRO_EV_ITEM ||			\
	 (type) == IOPRO_EV_PACKED_PART ||					\
	 (type) == IOPRO_EV_ITEM_PART || (type) == IOPRO_EV_ADDRESS ||		\
	 (type) == IOPRO_EV_COPY || (type) == IOPRO_EV_MAPPING)

#define IOPRO_EVENT_NUMBER(name, number, ...) IOPRO_EV_##name = (number),
enum iopro_event_type {
	IOPRO_EVENTS(IOPRO_EVENT_NUMBER, IOPRO_EVENT_NUMBER, IOPRO_EVENT_NUMBER)
};

/* Payloads follow a 32-bit head, so their 64-bit fields are not aligned. */
#pragma pack(push, 4)

/*
 * EXTENDED wraps another event, whose payload follows this structure and whose
 * argument and time are those in the head. It is the only way to store a @type
 * that does not fit in a head. It may wrap any type but SWITCH, TIME and itself.
 * A reader skips an EXTENDED event whose @type it does not know.
 */
struct iopro_extended {
	__u32 bytes;		/* of this structure and the wrapped payload */
	__u16 type;
	__u16 reserved;		/* 0 */
};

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

/* For APPEND, the file offset at which the innermost write really happens. */
struct iopro_offset {
	__u64 value;
};

enum iopro_address {
	IOPRO_ADDRESS_DAX,	/* the physical address that the innermost operation uses */
	IOPRO_ADDRESS_RESULT,	/* the call's result, if it is too large for RETURN */
};

struct iopro_text {
	__u32 bytes;
};

#define IOPRO_NO_OFFSET		(~0ULL)
#define IOPRO_NO_SIZE		(~0ULL)	/* in a range: up to the end of the file */
#define IOPRO_NO_FD		(-1)

/* @object is an inode's ID, except where enum iopro_work or iopro_wait says otherwise. */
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
 * A call is written only when it first does something that is recorded, so @age
 * says how many ticks earlier it began. RETURN ends it and pops all its frames.
 *
 * An asynchronous call (AIO or io_uring) has an @async_id and outlives its
 * frame. LEAVE pops that frame, IOPRO_WORK_CALL continues the call on any
 * thread, and ASYNC_END ends it.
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
 * The file that an operation acts on, as IDs, by the path that the caller used.
 * @mount and @name are 0 where only the inode is known. @inode is 0 if the name
 * has no inode yet.
 */
struct iopro_subject {
	__u32 mount;
	__u32 name;
	__u32 inode;
};

/*
 * A call takes its file and range from its first VFS operation that is not a
 * lookup, and a fault from its first operation. If that involves a second file,
 * it is the call's "other" path. A SUBJECT event sets either explicitly.
 */
enum iopro_subject_role {
	IOPRO_SUBJECT_FILE,
	IOPRO_SUBJECT_OTHER,	/* the new name of a rename or link */
	IOPRO_SUBJECT_CREATED,	/* a new file; also for open frames that had no inode */
	IOPRO_SUBJECT_OPERATION, /* as FILE, written when the VFS layer is off */
	IOPRO_SUBJECT_EXCHANGED, /* as OTHER, for RENAME_EXCHANGE */
};

/*
 * Opens a VFS, FS or CACHE frame. The *_SAME types do so with no payload: they
 * take the file and range of the enclosing frame.
 */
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
 * A call's "time on storage" is the time that it spends inside operation, work
 * and wait frames, less IOPRO_WAIT_IDLE. A copy, and a sync of all file
 * systems, may also reach things that are not recorded, so only the frames
 * nested in those two count.
 */
#define IOPRO_OP_IS_STORAGE(op, inode) ((op) != IOPRO_OP_COPY && ((op) != IOPRO_OP_SYNC || (inode)))

/*
 * The call that fired the trigger. This event follows a THREAD, comes just
 * before the call's RETURN or ASYNC_END, and is repeated as the last event of
 * the log. It describes the call completely, as a ring may have overwritten the
 * call's other events. Ages are in ticks before this event.
 */
struct iopro_slow_call {
	struct iopro_call call;
	__u64 end_age;
	__u64 storage_ticks;
	__u32 tid;
	__s32 result;
	__u32 op;		/* the iopro_op of @operation, if that has an inode */
	struct iopro_enter operation;
	__u32 wait;		/* the longest wait; none if its two ages are equal */
	__u64 wait_start_age;
	__u64 wait_end_age;
};

/* iopro_slow_call.wait holds an iopro_wait, or this value for a WAIT_DIRECT. */
#define IOPRO_SLOW_WAIT_DIRECT	0xff

/* ---- Page cache ---- */

enum iopro_cache_op {
	IOPRO_CACHE_READ,	/* the range asked for; closed by LEAVE_READ */
	IOPRO_CACHE_FILL,	/* pages being read in, cut at the end of the file */
	IOPRO_CACHE_WRITE,
	IOPRO_CACHE_MAP,	/* the page of a fault, or those mapped around it */
	IOPRO_CACHE_REFAULT,	/* pages that had been evicted, and are wanted again */
};

/* DIRTY is written while the folio is locked. DROP is for truncation and holes. */
enum iopro_dirty {
	IOPRO_DIRTY_COPY,
	IOPRO_DIRTY_FAULT,	/* a fault made the whole folio writable */
	IOPRO_DIRTY_OTHER,	/* zeroed, or the target of a direct read */
	IOPRO_DIRTY_REWRITE,	/* a clean page is redirtied; ignored if it has writers */
};

/* ---- Work and waits ---- */

/*
 * WORK opens a frame in which the thread acts on behalf of others, so that the
 * I/O in it is charged to them. Each comment gives the fields of the event's
 * struct iopro_range as (object, offset, size). Fields that it leaves out are 0.
 * "inode" is an inode's ID, and "fs" the device of a file system.
 */
enum iopro_work {
	/* (async_id): continues an AIO or io_uring operation. */
	IOPRO_WORK_CALL,
	/* (inode, byte offset, bytes): allocates blocks for this dirty range. */
	IOPRO_WORK_ALLOCATE,
	/* The same, as unwritten extents, so an IOPRO_WORK_CONVERT will follow. */
	IOPRO_WORK_ALLOCATE_UNWRITTEN,
	/* (inode, byte offset, bytes): marks these extents written, after their I/O. */
	IOPRO_WORK_CONVERT,
	/* (request, byte offset in the backing file, bytes): serves a loop device's request. */
	IOPRO_WORK_REQUEST,
	/* (fs, transaction): a jbd2 commit. */
	IOPRO_WORK_COMMIT,
	/* (fs, transaction): an ext4 fast commit. */
	IOPRO_WORK_FAST_COMMIT,
	/* (fs): a jbd2 checkpoint, which writes committed blocks to their home locations. */
	IOPRO_WORK_CHECKPOINT,
	/*
	 * (iopro_detail): work that no process asked for. The detail says what its
	 * I/O is, such as an inode table that is zeroed or a resync. It is 0 for reclaim.
	 */
	IOPRO_WORK_KERNEL,
	/* (fs, sequence): XFS pushes a checkpoint to its log. IOPRO_ITEM_COMMITTED ends it. */
	IOPRO_WORK_LOG,
	/* (fs, version): an f2fs checkpoint, which is on the disk when the frame closes. */
	IOPRO_WORK_WHOLE_CHECKPOINT,
	/* (fs): f2fs garbage collection. */
	IOPRO_WORK_COLLECT,
	/* (fs): f2fs sends one cache flush for all the items just marked IOPRO_ITEM_FLUSHING. */
	IOPRO_WORK_FLUSH,
	/*
	 * (an item's device, number, inode): works for the threads that changed the
	 * item, which then counts as unchanged.
	 */
	IOPRO_WORK_ITEM,
	/* The same, but the item stays changed, as its own write is still to come. */
	IOPRO_WORK_ITEM_AHEAD,
	/*
	 * (inode, byte offset, bytes): this dirty range is written in another form:
	 * compressed, inline in its inode, or as a request to a FUSE daemon.
	 */
	IOPRO_WORK_REPACK,
	/* (fs, transaction): commits a Btrfs transaction, or waits while another thread does. */
	IOPRO_WORK_TREE_COMMIT,
	/* (fs): writes Btrfs's log trees for an fsync, or waits while another thread does. */
	IOPRO_WORK_LOG_SYNC,
	/* (fs, iopro_upkeep): Btrfs looks after itself. */
	IOPRO_WORK_UPKEEP,
	/*
	 * (bio, sector on its disk, bytes): dm-thin or dm-snapshot finds a place for
	 * these bytes of the bio. The bio is 0 if it is not in the log.
	 */
	IOPRO_WORK_MAP_BIO,
	/* (the ID of a COPY or 0, device): dm-kcopyd reads or writes that device for the copy. */
	IOPRO_WORK_COPY,
	/*
	 * (device): a thin pool or a snapshot writes out the mappings that were added
	 * to that device, if they are due.
	 */
	IOPRO_WORK_COMMIT_MAPPINGS,
	/* (device, iopro_detail): device mapper reads or writes its metadata there. */
	IOPRO_WORK_DM_METADATA,
};

enum iopro_upkeep {
	IOPRO_UPKEEP_BALANCE,
	IOPRO_UPKEEP_SCRUB,
	IOPRO_UPKEEP_DEFRAG,
	IOPRO_UPKEEP_SNAPSHOT_CLEANING,
};

/* WAIT opens a frame in which the thread sleeps or polls. The comments read as above. */
enum iopro_wait {
	/*
	 * (inode, byte offset, bytes) of a locked folio. The inode is 0 if it has not
	 * been announced. For swap it is 0 too, and the offset names the swap slot.
	 */
	IOPRO_WAIT_FOLIO_LOCK,
	/* The same, of a folio under writeback. */
	IOPRO_WAIT_FOLIO_WRITEBACK,
	/* (device, byte offset, bytes) of a locked buffer. Btrfs gives its logical address. */
	IOPRO_WAIT_BUFFER,
	/* (fs, transaction): for a commit of jbd2 or Btrfs to finish. */
	IOPRO_WAIT_COMMIT,
	/* (fs, transaction): for an ext4 fast commit to finish. */
	IOPRO_WAIT_FAST_COMMIT,
	/* (fs, transaction): for a transaction that keeps the thread from making a change. */
	IOPRO_WAIT_TRANSACTION,
	/* (fs): for free space in the jbd2 journal or the XFS log. */
	IOPRO_WAIT_JOURNAL_SPACE,
	/* (inode): for its i_rwsem. */
	IOPRO_WAIT_INODE_LOCK,
	/* (inode): for its direct I/O in flight to end. */
	IOPRO_WAIT_DIRECT_DRAIN,
	/* (): in balance_dirty_pages(), as there are too many dirty pages. */
	IOPRO_WAIT_THROTTLE,
	/* (disk, or 0 if unknown): for that disk's flusher thread, as in a sync. */
	IOPRO_WAIT_FLUSHER,
	/* (disk): for a free request tag. */
	IOPRO_WAIT_TAG,
	/* (): in rq_qos: for writeback throttling, io.cost or io.latency. */
	IOPRO_WAIT_QOS,
	/* (disk): for its queue to be unfrozen. */
	IOPRO_WAIT_FROZEN_QUEUE,
	/* (bio): for it to end. */
	IOPRO_WAIT_BIO,
	/* (request): for it to end. */
	IOPRO_WAIT_REQUEST,
	/*
	 * (fs, sequence, 1): XFS forces its log to the disk, up to this checkpoint.
	 * (fs): for another thread to write Btrfs's log trees.
	 */
	IOPRO_WAIT_LOG_FORCE,
	/* (fs, 0, 1 if the thread asked for it): for an f2fs checkpoint. */
	IOPRO_WAIT_CHECKPOINT,
	/* (fs): for f2fs garbage collection. */
	IOPRO_WAIT_COLLECTION,
	/* (fs): for a cache flush that f2fs merges with those of other threads. */
	IOPRO_WAIT_FLUSH,
	/* (the ID of a HANDOFF): for a FUSE daemon's answer. */
	IOPRO_WAIT_DAEMON,
	/* (fs): for a frozen file system to thaw. */
	IOPRO_WAIT_FROZEN_FS,
	/* (): for something that is not storage, such as a pipe, a socket, a lease or a timer. */
	IOPRO_WAIT_IDLE,
};

/* ---- Metadata and journals. A journal is known by its file system's device. ---- */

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
	DETAIL(REFCOUNT_TREE, "refcount tree")					\
	DETAIL(ROOT_TREE, "root tree") DETAIL(CHUNK_TREE, "chunk tree")		\
	DETAIL(DEVICE_TREE, "device tree") DETAIL(UUID_TREE, "UUID tree")	\
	DETAIL(SUBVOLUME_TREE, "subvolume tree") DETAIL(LOG_TREE, "log tree")	\
	DETAIL(CHECKSUM_TREE, "checksum tree") DETAIL(STRIPE_TREE, "stripe tree") \
	DETAIL(BLOCK_GROUP_TREE, "block group tree")				\
	DETAIL(RELOCATION_TREE, "relocation tree")				\
	DETAIL(COMPRESSED, "compressed")					\
	DETAIL(PARITY, "parity") DETAIL(READ_MODIFY_WRITE, "read-modify-write")	\
	DETAIL(RECONSTRUCTION, "reconstruction")				\
	DETAIL(STRIPE_PADDING, "stripe padding")				\
	DETAIL(RAID_SUPERBLOCK, "RAID superblock")				\
	DETAIL(RAID_BITMAP, "RAID bitmap") DETAIL(RESYNC, "resync")		\
	DETAIL(RECOVERY, "recovery") DETAIL(RAID_CHECK, "RAID check")		\
	DETAIL(RESHAPE, "reshape") DETAIL(COPY_ON_WRITE, "copy-on-write")	\
	DETAIL(ZEROING, "zeroing") DETAIL(BLOCK_COPY, "block copy")		\
	DETAIL(POOL_METADATA, "pool metadata")					\
	DETAIL(EXCEPTION_STORE, "exception store")

#define IOPRO_DETAIL_NAME(name, text) IOPRO_DETAIL_##name,
enum iopro_detail {
	IOPRO_DETAILS(IOPRO_DETAIL_NAME)
};

/* The detail for a block of the Btrfs tree with this ID. The IDs are part of its disk format. */
static inline enum iopro_detail iopro_tree_detail(__s64 tree)
{
	switch (tree) {
	case 1:
		return IOPRO_DETAIL_ROOT_TREE;
	case 2:
		return IOPRO_DETAIL_EXTENT_TREE;
	case 3:
		return IOPRO_DETAIL_CHUNK_TREE;
	case 4:
		return IOPRO_DETAIL_DEVICE_TREE;
	case 7:
		return IOPRO_DETAIL_CHECKSUM_TREE;
	case 8:
		return IOPRO_DETAIL_QUOTA;
	case 9:
		return IOPRO_DETAIL_UUID_TREE;
	case 10:
		return IOPRO_DETAIL_FREE_SPACE_TREE;
	case 11:
		return IOPRO_DETAIL_BLOCK_GROUP_TREE;
	case 12:
		return IOPRO_DETAIL_STRIPE_TREE;
	case -6:
		return IOPRO_DETAIL_LOG_TREE;
	case -8:
	case -9:
		return IOPRO_DETAIL_RELOCATION_TREE;
	default:
		return tree == 5 || tree >= 256 ? IOPRO_DETAIL_SUBVOLUME_TREE : IOPRO_DETAIL_NONE;
	}
}

/*
 * CHANGE: the thread changed a metadata block of @device. With
 * IOPRO_DETAIL_FAST_COMMIT there is no block: the thread queued a change for
 * the next fast commit.
 *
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
 * An item is a piece of f2fs, XFS or Btrfs metadata that one thread changes and
 * another may write later. With an @inode, it is page @number of that inode.
 * Without, @number is a sector of @device, the logical address of a Btrfs tree
 * block, or a key that the file system's hooks made up.
 */
struct iopro_item {
	__u32 device;
	__u32 inode;
	__u64 number;
	__u32 value;
};

/* The key of a Btrfs inode whose change is kept in memory until its tree is updated. */
#define IOPRO_ITEM_DELAYED(subvolume, number) \
	(1ULL << 63 | (__u64)(subvolume) << 40 | ((number) & ((1ULL << 40) - 1)))

/*
 * What happened to an item. Each comment says what @value holds, if anything.
 * For f2fs, checkpoint 0 means the running one.
 */
enum iopro_item_action {
	IOPRO_ITEM_CHANGED,	/* changed; the checkpoint that will hold the change */
	IOPRO_ITEM_NOTED,	/* changed outside any checkpoint */
	IOPRO_ITEM_FORGOTTEN,	/* discarded, so it will not be written */
	IOPRO_ITEM_JOINED,	/* no item: the checkpoint that the thread added to */
	IOPRO_ITEM_FILLED,	/* the bytes that the thread put into log buffer @number */
	IOPRO_ITEM_COMMITTED,	/* no item: the checkpoint that is now on the disk */
	IOPRO_ITEM_FLUSHING,	/* the next IOPRO_WORK_FLUSH serves those who changed it */
	IOPRO_ITEM_TREE_CHANGED, /* a Btrfs tree block; its transaction */
	IOPRO_ITEM_LOG_CHANGED,	/* the same, of a log tree */
	IOPRO_ITEM_TREE_CLEARED, /* a tree block is freed or begun anew. It may still be written */
};

enum iopro_item_use {
	IOPRO_USE_READ,
	IOPRO_USE_READAHEAD,
	IOPRO_USE_WRITE,
	IOPRO_USE_WRITE_HOME,	/* in place, after its changes were logged */
	IOPRO_USE_WRITE_SHARED,	/* on behalf of everyone in the running checkpoint */
	IOPRO_USE_WRITE_LOG,	/* a log buffer */
	IOPRO_USE_WRITE_UNLOGGED, /* by the thread that changed it, bypassing the log */
	IOPRO_USE_WRITE_TREE,	/* a Btrfs tree block */
	IOPRO_USE_WRITE_SUPERBLOCK, /* Btrfs's, which ends a commit or a sync of the log */
};

/* A part of a bio. @item.value is an iopro_item_use. */
struct iopro_item_part {
	__u32 bio;
	__u32 size;
	struct iopro_item item;
};

/*
 * A step of a FUSE request. Only SENT is a thread event. @id is 0 if the
 * request's SENT was not recorded.
 */
struct iopro_handoff {
	__u32 id;
	__u32 tid;
};

enum iopro_handoff_step {
	IOPRO_HANDOFF_SENT,
	IOPRO_HANDOFF_TAKEN,
	IOPRO_HANDOFF_ANSWERED,
};

/* ---- Bios. The code that fills a bio declares its parts, in order, before BIO. ---- */

enum iopro_part {
	IOPRO_PART_DIRECT,
	IOPRO_PART_READ,	/* into the page cache */
	IOPRO_PART_WRITEBACK,	/* declared while the folio or buffer is locked */
	IOPRO_PART_ZEROS,	/* padding or zeroing for the thread's call; inode may be 0 */
	IOPRO_PART_SWAP,	/* of the swap file or device, if known; the offset is a slot */
	IOPRO_PART_MOVED,	/* moved by f2fs's collector, bypassing the page cache */
};

struct iopro_file_part {
	__u32 bio;
	__u32 inode;
	__u64 offset;
	__u32 size;
};

/* The bytes that @part names take up @packed bytes of the bio, as they are compressed. */
struct iopro_packed_part {
	struct iopro_file_part part;
	__u32 packed;
};

/* A metadata block that is read or written in place, so the bio's sector identifies it. */
struct iopro_meta_part {
	__u32 bio;
	__u32 size;
};

/* A block of the journal. With IOPRO_DETAIL_NONE, it is a copy of the block at @home_sector. */
struct iopro_journal_part {
	__u32 bio;
	__u32 size;
	struct iopro_transaction of;
	__u64 home_sector;
};

enum iopro_bio_flags {
	/* No FILE_PART was written: the bio holds the next bytes of the innermost operation. */
	IOPRO_BIO_NEXT_DIRECT	= 1 << 0,
	IOPRO_BIO_REMAPPED	= 1 << 1,	/* @sector counts from the disk's start */
	IOPRO_BIO_INTERRUPT	= 1 << 2,	/* not made by the current thread */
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
	IOPRO_LINK_SPLIT,	/* the parent's first @at bytes became the child */
	IOPRO_LINK_CLONE,	/* the child does the parent's I/O from disk sector @at on */
	/* The parent has bytes in the block at its disk's sector @at, of the child's STRIPE. */
	IOPRO_LINK_STRIPE,
	IOPRO_LINK_STRIPE_MISSING,	/* the same, and that block's member cannot be read */
};

/* A child that carries no data, such as a flush, may have several parents. */
struct iopro_bio_link {
	__u32 child;
	__u32 parent;
	__u64 at;
};

/*
 * A cgroup's io.max or io.cost holds the bio back, until it joins a request or
 * goes on to another device. @cgroup has been announced, or is 0 for cgroup v1.
 */
struct iopro_limited {
	__u32 bio;
	__u64 cgroup;
};

/* The argument of BIO_END and REQUEST_END: an index into this list of errnos. */
#define IOPRO_ERRNOS { 0, 5, 95, 110, 28, 67, 121, 52, 61, 84, 12, 16, 11, 19, 62, 22 }

/* ---- Parity RAID, thin pools and snapshots ---- */

/*
 * The bio, which is about to be submitted, is one member's block of a RAID 4, 5
 * or 6 stripe. A data block begins at @sector of the array. If md is syncing
 * the stripe, @sync is the iopro_detail of that work.
 *
 * BIO_LINKs give the array's bios that the stripe holds. For a read, those are
 * all that wait to be served. For a write, they are those whose bytes are being
 * written out; a data block may leave out the other blocks' bios.
 */
struct iopro_stripe {
	__u32 bio;
	__u64 sector;
	__u32 sync;
};

enum iopro_stripe_block {
	IOPRO_STRIPE_DATA,
	IOPRO_STRIPE_PARITY,
};

/* A job of dm-kcopyd. It is for the bio of the IOPRO_WORK_MAP_BIO in which it begins, if any. */
enum iopro_copy {
	IOPRO_COPY_BEGUN,
	IOPRO_COPY_ZEROING_BEGUN,
	IOPRO_COPY_ENDED,
};

/*
 * A mapping of a thin pool or a snapshot, which keeps its mappings on @device.
 * @block is the pool's data block, or the origin's chunk.
 */
struct iopro_mapping {
	__u32 device;
	__u64 block;
};

enum iopro_mapping_step {
	IOPRO_MAPPING_BEGUN,	/* for the bio of the innermost IOPRO_WORK_MAP_BIO */
	IOPRO_MAPPING_ADDED,	/* its data is in place, and the next commit will hold it */
	IOPRO_MAPPING_AWAITED,	/* the same, and its bio waits for that commit */
	/* No block: the work's bio is a flush. If it is not passed on, a commit serves it. */
	IOPRO_MAPPING_FLUSH,
};

/* ---- Requests and commands ---- */

enum iopro_request_flags {
	IOPRO_REQUEST_PLUGS	= 1 << 0,	/* the first in its thread's plug */
	IOPRO_REQUEST_INTERRUPT	= 1 << 1,	/* not made by the current thread */
};

/*
 * Most requests begin with BIO_REQUEST, which turns what is left of a bio into
 * a request with the bio's ID. REQUEST begins all others: a queue's flush, a
 * passthrough command, a clone of request @origin, and a request whose bio was
 * submitted before the run began. REQUEST_END comes before the BIO_END of the
 * request's bios.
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
	IOPRO_JOIN_REQUEST,	/* a request, which gets no REQUEST_END of its own */
	IOPRO_JOIN_FLUSH,	/* a request that waits for this flush */
	IOPRO_JOIN_UNSEEN,	/* that many bytes, of a bio that is not recorded */
};

/*
 * A command is one driver's handling of a request:
 *
 * It begins at the request's ISSUE. For a driver beneath another, such as UFS
 * beneath SCSI, it begins at the upper driver's SEND.
 *
 * SEND makes it visible to the device. A driver that batches commands writes
 * STAGE (request, queue) instead, and later one PUBLISH (queue) for the batch.
 *
 * DONE is when the driver sees that the device has finished. If the status is
 * not 0, STATUS (request, code) comes first.
 *
 * It ends at REQUEST_END or REQUEUE, or at the upper driver's DONE.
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
 * Followed by a 16-byte MD5 for each sector, from @sector of the request's disk
 * on. With argument 1 no digests follow: the rest of the request was not
 * hashed.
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
	/* Gives the main thread's @comm; the real THREAD follows. */
	IOPRO_THREAD_PROGRAM	= 1 << 2,
};

/* @root_mount and @root_name are the thread's root directory, where its paths begin. */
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

/* A dentry. Followed by its name, which is one component of a path. A root has no @parent. */
struct iopro_name {
	__u32 bytes;
	__u32 id;
	__u32 parent;
};

/* The directory @root is mounted on the directory @mountpoint of mount @parent. */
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

/*
 * Follows the INODE of a file that has dirty pages already. @cgroup has been
 * announced, and is the one that the kernel charges their writeback to. The
 * event is left out if that is the root, which the kernel also uses for all
 * that it does not keep track of.
 */
struct iopro_dirtied_by {
	__u32 inode;
	__u64 cgroup;
};

/* Follows the INODE of a Btrfs file, whose number is unique only within its subvolume. */
struct iopro_subvolume {
	__u32 inode;
	__u64 subvolume;
};

enum iopro_device_flags {
	IOPRO_DEVICE_STACKED	= 1 << 0,	/* its I/O goes on to other recorded disks */
	IOPRO_DEVICE_REQUESTS	= 1 << 1,	/* it has a request queue */
	/* It is no block device, but a Btrfs file system. Its members are the devices under it. */
	IOPRO_DEVICE_POOL	= 1 << 2,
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
	/* These two take the place of a REQUEST_END. The request's bios do not end with it. */
	IOPRO_GONE_REFUSED_REQUEST,	/* it never reached the device */
	IOPRO_GONE_FAILED_OVER_REQUEST,	/* its multipath path failed; it moved no bytes */
};

#pragma pack(pop)

#endif /* _UAPI_LINUX_IOPRO_H */
