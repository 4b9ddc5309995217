// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/iopro. Reading frees room only while recording goes on, so a stopped log
 * can be read again, as after a copy that failed.
 */
#include <linux/audit.h>
#include <linux/miscdevice.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/utsname.h>

#include "session.h"

struct reader {
	struct mutex lock;	/* among threads that share the file */
	bool begun;
	bool consumed;		/* some chunks were freed after being read */
	bool ended;
	u64 sequence;		/* of the next chunk */
	u64 last_ticks;		/* of the last one */
	unsigned long next_seal;
	struct iopro_chunk watermark;	/* waiting to be read, unless its magic is 0 */

	/* The piece being copied out, so that no fault happens under iopro_mutex. */
	u32 offset;
	u32 bytes;
	u8 piece[IOPRO_CHUNK_BYTES] __aligned(8);
};

static const struct iopro_log_header header_template = {
	.magic = IOPRO_LOG_MAGIC,
	.version = IOPRO_VERSION,
	.bytes = sizeof(struct iopro_log_header),
#ifdef CONFIG_X86
	.audit_arch = { AUDIT_ARCH_X86_64, AUDIT_ARCH_I386 },
#else
	.audit_arch = { AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM },
#endif
	.page_size = PAGE_SIZE,
	.op_flags = {
		[IOPRO_OPF_SYNC]	= (__force u32)REQ_SYNC,
		[IOPRO_OPF_META]	= (__force u32)REQ_META,
		[IOPRO_OPF_FUA]		= (__force u32)REQ_FUA,
		[IOPRO_OPF_PREFLUSH]	= (__force u32)REQ_PREFLUSH,
		[IOPRO_OPF_READAHEAD]	= (__force u32)REQ_RAHEAD,
		[IOPRO_OPF_POLLED]	= (__force u32)REQ_POLLED,
		[IOPRO_OPF_PRIORITY]	= (__force u32)REQ_PRIO,
		[IOPRO_OPF_SWAP]	= (__force u32)REQ_SWAP,
	},
};

static bool is_open;

static void set_piece(struct reader *reader, const void *data, u32 bytes)
{
	memcpy(reader->piece, data, bytes);
	reader->offset = 0;
	reader->bytes = bytes;
}

/* Higher types are stored inside EXTENDED events, which carry their own length. */
static void describe_event(u8 *words, unsigned int type, u8 length)
{
	if (type < IOPRO_TYPES)
		words[type] = length;
}

static void describe_events(u8 *words)
{
#define FIXED(name, number, payload)	describe_event(words, number, sizeof(struct payload) / 4)
#define BARE(name, number)		describe_event(words, number, 0)
#define VARIABLE(name, number, payload)	describe_event(words, number, IOPRO_VARIABLE)
	IOPRO_EVENTS(; FIXED, ; BARE, ; VARIABLE);
}

static void begin_log(struct reader *reader)
{
	struct iopro_log_header header = header_template;

	header.start_ns = iopro_session.start_ns;
	header.start_realtime_ns = ktime_mono_to_real(header.start_ns);
	header.overwritten = iopro_session.overwritten;
	header.layers_off = iopro_session.layers_off;
	header.cpus = nr_cpu_ids;
	describe_events(header.words);
	down_read(&uts_sem);
	strscpy_pad(header.host, init_utsname()->nodename, sizeof(header.host));
	strscpy_pad(header.kernel, init_utsname()->release, sizeof(header.kernel));
	strscpy_pad(header.machine, init_utsname()->machine, sizeof(header.machine));
	up_read(&uts_sem);
	set_piece(reader, &header, sizeof(header));

	reader->begun = true;
	reader->sequence = iopro_buffer.tail;
	reader->next_seal = jiffies;
	iopro_session.being_read = true;
	iopro_housekeep_soon();
}

/*
 * An idle CPU's unsealed chunk blocks the reading of all later ones. So seal at
 * regular intervals, and sooner if the buffer is filling. The threshold is
 * above the chunks that the CPUs claim right after a seal, or each seal would
 * cause the next.
 */
static void seal_if_due(struct reader *reader)
{
	if (time_before(jiffies, reader->next_seal) &&
	    iopro_used_chunks() < max(iopro_buffer.chunks / 4, 2 * num_online_cpus()))
		return;
	reader->next_seal = jiffies + IOPRO_STREAM_JIFFIES;
	iopro_stamp_chunk(&reader->watermark);
	iopro_seal_all();
	if (READ_ONCE(iopro_buffer.state) != IOPRO_RUNNING)
		reader->watermark.magic = 0;
}

static bool take_chunk(struct reader *reader)
{
	const struct iopro_chunk *chunk = iopro_sealed_chunk(reader->sequence);

	if (!chunk)
		return false;
	set_piece(reader, chunk, chunk->bytes);
	reader->sequence++;
	reader->last_ticks = chunk->ticks;
	return true;
}

/* The watermark's time was read before the seal, so every unread event is later than it. */
static bool take_watermark(struct reader *reader)
{
	struct iopro_chunk *mark = &reader->watermark;
	bool useful = mark->magic && mark->run == iopro_buffer.run.run &&
		      (s64)(mark->ticks - reader->last_ticks) > 0;

	if (useful) {
		mark->flags |= IOPRO_CHUNK_WATERMARK;
		mark->sequence = reader->sequence;
		set_piece(reader, mark, sizeof(*mark));
		iopro_session.run_was_seen = true;
	}
	mark->magic = 0;
	return useful;
}

static void take_piece(struct reader *reader)
{
	if (!reader->begun) {
		begin_log(reader);
	} else if (iopro_session.enabled) {
		reader->consumed |= reader->sequence != iopro_buffer.tail;
		iopro_consume(reader->sequence);
		if (take_chunk(reader) || take_watermark(reader))
			return;
		seal_if_due(reader);
		if (!take_chunk(reader))
			take_watermark(reader);
	} else if (!take_chunk(reader)) {
		set_piece(reader, &iopro_session.end, sizeof(iopro_session.end));
		reader->ended = true;
		iopro_reader_left(reader->consumed, true);
	}
}

/* Returns whether there is something to copy out. */
static bool fill(struct reader *reader)
{
	if (reader->offset == reader->bytes && !reader->ended) {
		mutex_lock(&iopro_mutex);
		take_piece(reader);
		mutex_unlock(&iopro_mutex);
	}
	return reader->offset < reader->bytes;
}

/* Called on each read too, as a shell may have opened the file for its child. */
static void note_reader_process(void)
{
	if (xchg(&iopro_reader_pid, current->tgid) != current->tgid)
		iopro_process_changed(current);
}

static ssize_t copy_ready(struct reader *reader, char __user *to, size_t count)
{
	size_t done = 0;

	while (done < count && fill(reader)) {
		size_t bytes = min_t(size_t, count - done, reader->bytes - reader->offset);

		if (copy_to_user(to + done, reader->piece + reader->offset, bytes))
			return done ?: -EFAULT;
		reader->offset += bytes;
		done += bytes;
		cond_resched();
	}
	return done || !count || reader->ended ? done : -EAGAIN;
}

static ssize_t iopro_read(struct file *file, char __user *to, size_t count, loff_t *unused)
{
	struct reader *reader = file->private_data;

	note_reader_process();
	for (;;) {
		unsigned int wakeups = READ_ONCE(iopro_session.wakeups);
		ssize_t result;

		if (mutex_lock_interruptible(&reader->lock))
			return -ERESTARTSYS;
		result = copy_ready(reader, to, count);
		mutex_unlock(&reader->lock);
		if (result != -EAGAIN || file->f_flags & O_NONBLOCK)
			return result;
		if (wait_event_interruptible(iopro_reader_wait,
					     READ_ONCE(iopro_session.wakeups) != wakeups))
			return -ERESTARTSYS;
	}
}

static __poll_t iopro_poll(struct file *file, poll_table *wait)
{
	struct reader *reader = file->private_data;
	bool ready;

	poll_wait(file, &iopro_reader_wait, wait);
	mutex_lock(&reader->lock);
	ready = !reader->begun || fill(reader) || reader->ended;
	mutex_unlock(&reader->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

static int iopro_open_log(struct inode *inode, struct file *file)
{
	int error = iopro_check_access();
	struct reader *reader;

	if (error)
		return error;
	reader = kvzalloc(sizeof(*reader), GFP_KERNEL);
	if (!reader)
		return -ENOMEM;
	mutex_init(&reader->lock);
	mutex_lock(&iopro_mutex);
	error = is_open ? -EBUSY : 0;
	is_open = true;
	mutex_unlock(&iopro_mutex);
	if (error) {
		kvfree(reader);
		return error;
	}
	file->private_data = reader;
	note_reader_process();
	return stream_open(inode, file);
}

static int iopro_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	mutex_lock(&iopro_mutex);
	if (reader->begun && !reader->ended)
		iopro_reader_left(reader->consumed, false);
	WRITE_ONCE(iopro_reader_pid, 0);
	is_open = false;
	mutex_unlock(&iopro_mutex);
	kvfree(reader);
	return 0;
}

static const struct file_operations iopro_log_operations = {
	.open = iopro_open_log,
	.read = iopro_read,
	.poll = iopro_poll,
	.release = iopro_release,
};

static struct miscdevice iopro_log_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "iopro",
	.fops = &iopro_log_operations,
	.mode = 0400,
};
builtin_misc_device(iopro_log_device);
