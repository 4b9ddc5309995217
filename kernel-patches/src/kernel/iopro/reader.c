// SPDX-License-Identifier: GPL-2.0
/* Hands the buffer's chunks to a reader, and tells it how time passes when there are none. */
#include <linux/audit.h>
#include <linux/uaccess.h>
#include <linux/utsname.h>

#include "reader.h"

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

/* The process at each place, or 0. */
static pid_t reader_pids[1 + IOPRO_MAX_WATCHERS];

/* Made at the last regular seal, for all readers. It is useless if its magic is 0. */
static struct iopro_chunk watermark;
static u64 watermarks;
static unsigned long last_seal;

bool iopro_is_reader(const struct task_struct *task)
{
	unsigned int place;

	for (place = 0; place < ARRAY_SIZE(reader_pids); place++)
		if (task->tgid && task->tgid == READ_ONCE(reader_pids[place]))
			return true;
	return false;
}

pid_t iopro_log_reader_pid(void)
{
	return READ_ONCE(reader_pids[IOPRO_LOG_READER]);
}

/* Called on each read too, as a shell may have opened the file for its child. */
static void note_process(const struct iopro_reader *reader)
{
	if (xchg(&reader_pids[reader->place], current->tgid) != current->tgid)
		iopro_process_changed(current);
}

bool iopro_reader_open(struct iopro_reader *reader, unsigned int first, unsigned int last)
{
	mutex_init(&reader->lock);
	for (reader->place = first; reader->place <= last; reader->place++) {
		if (!READ_ONCE(reader_pids[reader->place])) {
			note_process(reader);
			return true;
		}
	}
	return false;
}

void iopro_reader_close(struct iopro_reader *reader)
{
	WRITE_ONCE(reader_pids[reader->place], 0);
}

static void set_piece(struct iopro_reader *reader, u32 header_bytes, u32 bytes)
{
	reader->header_bytes = header_bytes;
	reader->bytes = bytes;
	reader->offset = 0;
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

void iopro_take_log_header(struct iopro_reader *reader, struct iopro_boundary start)
{
	struct iopro_log_header *header = &reader->header.log;

	*header = header_template;
	header->start_ns = start.ns;
	header->start_realtime_ns = ktime_mono_to_real(start.ns);
	header->cpus = nr_cpu_ids;
	describe_events(header->words);
	down_read(&uts_sem);
	strscpy_pad(header->host, init_utsname()->nodename, sizeof(header->host));
	strscpy_pad(header->kernel, init_utsname()->release, sizeof(header->kernel));
	strscpy_pad(header->machine, init_utsname()->machine, sizeof(header->machine));
	up_read(&uts_sem);
	set_piece(reader, sizeof(*header), sizeof(*header));

	reader->begun = true;
	reader->sequence = start.sequence;
	reader->last_watermark = watermarks;
	last_seal = jiffies - HZ;
}

void iopro_take_marker(struct iopro_reader *reader, const struct iopro_chunk *marker)
{
	reader->header.chunk = *marker;
	set_piece(reader, sizeof(*marker), sizeof(*marker));
}

bool iopro_take_chunk(struct iopro_reader *reader)
{
	const struct iopro_chunk *chunk = iopro_sealed_chunk(reader->sequence);

	if (!chunk)
		return false;
	reader->header.chunk = *chunk;
	reader->events = chunk + 1;
	set_piece(reader, sizeof(*chunk), chunk->bytes);
	reader->sequence++;
	reader->last_ticks = chunk->ticks;
	return true;
}

/* A seal leaves the rest of each chunk unused, which shortens a log that stays in the buffer. */
static unsigned long seal_interval(void)
{
	bool log_stays = iopro_log_chunks() && !iopro_session.being_read;

	return log_stays ? HZ : IOPRO_STREAM_JIFFIES;
}

/*
 * An idle CPU's unsealed chunk blocks the reading of all later ones. So seal at
 * regular intervals, and sooner if the buffer is filling. The threshold is
 * above the chunks that the CPUs claim right after a seal, or each seal would
 * cause the next.
 */
static void seal_if_due(const struct iopro_reader *reader)
{
	if (time_before(jiffies, last_seal + seal_interval()) &&
	    iopro_head() - reader->sequence < max(iopro_buffer.chunks / 4, 2 * num_online_cpus()))
		return;
	last_seal = jiffies;
	watermarks++;
	iopro_stamp_chunk(&watermark);
	watermark.flags |= IOPRO_CHUNK_WATERMARK;
	iopro_seal_all();
	if (READ_ONCE(iopro_buffer.state) != IOPRO_RUNNING)
		watermark.magic = 0;
}

/* The watermark's time was read before the seal, so every unread event is later than it. */
static bool take_watermark(struct iopro_reader *reader)
{
	if (reader->last_watermark == watermarks)
		return false;
	reader->last_watermark = watermarks;
	if (!watermark.magic || watermark.run != iopro_buffer.run.run ||
	    (s64)(watermark.ticks - reader->last_ticks) <= 0)
		return false;
	iopro_take_marker(reader, &watermark);
	reader->header.chunk.sequence = reader->sequence;
	iopro_session.run_was_seen = true;
	return true;
}

bool iopro_take_newest(struct iopro_reader *reader)
{
	if (iopro_take_chunk(reader) || take_watermark(reader))
		return true;
	seal_if_due(reader);
	return iopro_take_chunk(reader) || take_watermark(reader);
}

/* Returns whether there is something to copy out. */
static bool fill(struct iopro_reader *reader)
{
	if (reader->offset == reader->bytes && !reader->ended) {
		mutex_lock(&iopro_mutex);
		reader->take_piece(reader);
		mutex_unlock(&iopro_mutex);
	}
	return reader->offset < reader->bytes;
}

static ssize_t copy_ready(struct iopro_reader *reader, char __user *to, size_t count)
{
	size_t done = 0;

	while (done < count && fill(reader)) {
		const void *from = (void *)&reader->header + reader->offset;
		size_t bytes = reader->header_bytes - reader->offset;

		if (reader->offset >= reader->header_bytes) {
			from = reader->events + (reader->offset - reader->header_bytes);
			bytes = reader->bytes - reader->offset;
		}
		bytes = min(bytes, count - done);
		if (copy_to_user(to + done, from, bytes))
			return done ?: -EFAULT;
		reader->offset += bytes;
		done += bytes;
		cond_resched();
	}
	return done || !count || reader->ended ? done : -EAGAIN;
}

ssize_t iopro_reader_read(struct file *file, char __user *to, size_t count, loff_t *unused)
{
	struct iopro_reader *reader = file->private_data;

	note_process(reader);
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

__poll_t iopro_reader_poll(struct file *file, poll_table *wait)
{
	struct iopro_reader *reader = file->private_data;
	bool ready;

	poll_wait(file, &iopro_reader_wait, wait);
	mutex_lock(&reader->lock);
	ready = !reader->begun || fill(reader) || reader->ended;
	mutex_unlock(&reader->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}
