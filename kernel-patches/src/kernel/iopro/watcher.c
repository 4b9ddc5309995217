// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/iopro-live. Each open is a watcher: it gets a log of all that happens
 * from then on, whether or not a recording is under way, until it writes to the
 * file. A watcher that falls behind has a gap that other readers do not have.
 * So each numbers its chunks and runs by itself.
 */
#include <linux/miscdevice.h>
#include <linux/slab.h>

#include "reader.h"

struct watcher {
	struct iopro_reader reader;
	struct list_head among_watchers;
	bool fell_behind;	/* chunks were freed before it had read them */
	bool in_gap;		/* its next piece begins a run */
	u32 captured_run;	/* the capture's number for the run of its last piece */
	u64 missed;		/* the events of the chunks that it has not had */
	u64 stop;		/* the sequence that its log ends before */
	unsigned long last_piece;	/* in jiffies */
	struct iopro_chunk next;	/* what it puts in the next piece's header */
	struct iopro_chunk end;
	/* A copy, as the buffer does not wait for a watcher. */
	u8 events[IOPRO_CHUNK_BYTES];
};

static LIST_HEAD(watchers);

static struct watcher *watcher_of(struct iopro_reader *reader)
{
	return container_of(reader, struct watcher, reader);
}

static void begin_gap(struct watcher *watcher, enum iopro_gap_reason reason, u64 ticks, u64 ns)
{
	if (watcher->in_gap)
		return;
	watcher->in_gap = true;
	watcher->next.gap_reason = reason;
	watcher->next.gap_ticks = ticks;
	watcher->next.gap_ns = ns;
}

static void follow_run(struct watcher *watcher, const struct iopro_chunk *chunk)
{
	if (chunk->run != watcher->captured_run)
		begin_gap(watcher, chunk->gap_reason, chunk->gap_ticks, chunk->gap_ns);
	watcher->captured_run = chunk->run;
}

static void miss_chunk(struct watcher *watcher, const struct iopro_chunk *chunk)
{
	follow_run(watcher, chunk);
	begin_gap(watcher, IOPRO_GAP_FULL, chunk->ticks, chunk->ns);
	watcher->missed += iopro_slot(watcher->reader.sequence++)->events;
}

u64 iopro_oldest_watched(void)
{
	struct watcher *watcher;
	u64 oldest = U64_MAX;

	list_for_each_entry(watcher, &watchers, among_watchers)
		if (watcher->reader.sequence < watcher->stop)
			oldest = min(oldest, watcher->reader.sequence);
	return oldest;
}

void iopro_watchers_miss(const struct iopro_chunk *chunk, u64 sequence)
{
	struct watcher *watcher;

	list_for_each_entry(watcher, &watchers, among_watchers) {
		if (watcher->reader.sequence == sequence && sequence < watcher->stop) {
			miss_chunk(watcher, chunk);
			watcher->fell_behind = true;
		}
	}
}

/* The chunks that are left refer to names that it has missed, so it goes on from a new epoch. */
static void catch_up(struct watcher *watcher)
{
	u64 next = watcher->stop != U64_MAX ? watcher->stop : iopro_join_capture().sequence;

	while (watcher->reader.sequence < next)
		miss_chunk(watcher, iopro_sealed_chunk(watcher->reader.sequence));
	watcher->fell_behind = false;
}

/* Gives the piece the watcher's own numbers, and makes it safe from the buffer's reuse. */
static void adopt_piece(struct watcher *watcher)
{
	struct iopro_chunk *chunk = &watcher->reader.header.chunk, *next = &watcher->next;

	follow_run(watcher, chunk);
	if (watcher->in_gap) {
		watcher->in_gap = false;
		next->run++;
		next->lost = max(next->lost, chunk->lost + watcher->missed);
	}
	chunk->sequence = next->sequence;
	chunk->previous = 0;
	chunk->run = next->run;
	chunk->lost = next->lost;
	chunk->gap_reason = next->gap_reason;
	chunk->gap_ticks = next->gap_ticks;
	chunk->gap_ns = next->gap_ns;
	if (!(chunk->flags & (IOPRO_CHUNK_WATERMARK | IOPRO_CHUNK_END))) {
		next->sequence++;
		watcher->reader.events = memcpy(watcher->events, watcher->reader.events,
						chunk->bytes - sizeof(*chunk));
	}
	watcher->last_piece = jiffies;
}

/*
 * While a log that nobody reads fills the buffer, no run begins. A watcher
 * still learns of the loss, from a run of no length every second.
 */
static void tell_of_drops(struct watcher *watcher)
{
	const struct iopro_buffer *buffer = &iopro_buffer;
	struct iopro_chunk now;

	if (READ_ONCE(buffer->state) != IOPRO_DROPPING ||
	    watcher->reader.sequence != iopro_head() ||
	    time_before(jiffies, watcher->last_piece + HZ))
		return;
	iopro_stamp_chunk(&now);
	now.flags |= IOPRO_CHUNK_WATERMARK;
	now.lost = iopro_events_dropped();
	begin_gap(watcher, buffer->run_end.reason, buffer->run_end.ticks, buffer->run_end.ns);
	iopro_take_marker(&watcher->reader, &now);
	adopt_piece(watcher);
	begin_gap(watcher, buffer->run_end.reason, now.ticks, now.ns);
}

static void take_piece(struct iopro_reader *reader)
{
	struct watcher *watcher = watcher_of(reader);

	iopro_reclaim();
	if (watcher->fell_behind)
		catch_up(watcher);
	if (reader->sequence >= watcher->stop) {
		iopro_take_marker(reader, &watcher->end);
		reader->ended = true;
	} else if (!iopro_take_newest(reader)) {
		tell_of_drops(watcher);
		return;
	}
	adopt_piece(watcher);
}

static int begin_watching(struct watcher *watcher)
{
	struct iopro_reader *reader = &watcher->reader;
	int error;

	if (!iopro_reader_open(reader, IOPRO_LOG_READER + 1, IOPRO_MAX_WATCHERS))
		return -EUSERS;
	error = iopro_add_watcher();
	if (error) {
		iopro_reader_close(reader);
		return error;
	}
	reader->take_piece = take_piece;
	iopro_take_log_header(reader, iopro_join_capture());
	watcher->captured_run = iopro_buffer.run.run;
	watcher->stop = U64_MAX;
	watcher->last_piece = jiffies;
	watcher->next = (struct iopro_chunk){ .sequence = 1, .run = 1,
					      .lost = iopro_buffer.run.lost };
	list_add(&watcher->among_watchers, &watchers);
	return 0;
}

static int iopro_open_live(struct inode *inode, struct file *file)
{
	int error = iopro_check_access();
	struct watcher *watcher;

	if (error)
		return error;
	watcher = kvzalloc(sizeof(*watcher), GFP_KERNEL);
	if (!watcher)
		return -ENOMEM;
	mutex_lock(&iopro_mutex);
	error = begin_watching(watcher);
	mutex_unlock(&iopro_mutex);
	if (error) {
		kvfree(watcher);
		return error;
	}
	file->private_data = &watcher->reader;
	return stream_open(inode, file);
}

static ssize_t iopro_end_live(struct file *file, const char __user *from, size_t count,
			      loff_t *unused)
{
	struct watcher *watcher = watcher_of(file->private_data);

	mutex_lock(&iopro_mutex);
	if (watcher->stop == U64_MAX)
		watcher->stop = iopro_leave_capture(&watcher->end, IOPRO_GAP_STOPPED);
	iopro_wake_readers();
	mutex_unlock(&iopro_mutex);
	return count;
}

static int iopro_release_live(struct inode *inode, struct file *file)
{
	struct watcher *watcher = watcher_of(file->private_data);

	mutex_lock(&iopro_mutex);
	list_del(&watcher->among_watchers);
	iopro_reader_close(&watcher->reader);
	iopro_remove_watcher();
	mutex_unlock(&iopro_mutex);
	kvfree(watcher);
	return 0;
}

static const struct file_operations iopro_live_operations = {
	.open = iopro_open_live,
	.read = iopro_reader_read,
	.write = iopro_end_live,
	.poll = iopro_reader_poll,
	.release = iopro_release_live,
};

static struct miscdevice iopro_live_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "iopro-live",
	.fops = &iopro_live_operations,
	.mode = 0600,
};
builtin_misc_device(iopro_live_device);
