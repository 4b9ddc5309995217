/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Starts and stops recording, and decides what becomes of the log in between.
 *
 * The hooks "capture" events into the buffer while a recording or a watcher
 * wants them. The recording's log is a stretch of the buffer's chunks, and is
 * kept until it has been read. A watcher follows the newest chunks, and loses
 * those that it is too slow for.
 */
#ifndef _IOPRO_SESSION_H
#define _IOPRO_SESSION_H

#include <linux/mutex.h>
#include <linux/wait.h>

#include "buffer.h"

/* The longest that a streaming reader waits for an event. */
#define IOPRO_STREAM_JIFFIES msecs_to_jiffies(100)

#define IOPRO_ALL_LAYERS ((1U << IOPRO_LAYERS) - 1)

struct iopro_counts {
	u64 written;
	u64 dropped;
};

/* The start of an epoch. A reader can begin there and miss no names. */
struct iopro_boundary {
	u64 sequence;
	u64 ns;
};

struct iopro_session {
	/* Settings */
	u32 buffer_mb;		/* as asked for */
	u32 layers;		/* a bit for each enum iopro_layer */
	u64 trigger_us;
	bool ring;

	/* The capture */
	bool capturing;
	bool suspended;
	bool run_was_seen;	/* a reader has had a watermark of this run */
	u32 captured_layers;
	u64 run_first_chunk;
	unsigned int watchers;
	unsigned int wakeups;	/* counts calls of iopro_wake_readers() */

	/* The recording */
	bool enabled;
	bool being_read;	/* a reader is between the header and the end */
	bool read_to_end;
	u32 layers_off;		/* layers that were off in any run of the log */
	u32 joined_run;		/* the run that was under way when the log began, or 0 */
	u64 first;		/* the sequence of the log's first chunk */
	u64 stop;		/* while recording is off, that of the chunk after its last */
	u64 start_ns;		/* from which the log holds every event */
	u64 overwritten;
	struct iopro_counts before;	/* of the capture, when the log began */
	struct iopro_counts at_stop;	/* of the log */
	struct iopro_chunk end;	/* what follows the chunks while recording is off */
};

/* Guards iopro_session and iopro_buffer, and is needed for the first group below. */
extern struct mutex iopro_mutex;
extern struct iopro_session iopro_session;
extern wait_queue_head_t iopro_reader_wait;

int iopro_start(void);
void iopro_stop(enum iopro_gap_reason reason);
int iopro_clear(void);
int iopro_trim(void);
/* The size of the allocated buffer, or the size asked for if there is none. */
u32 iopro_buffer_mb(void);
int iopro_set_buffer_mb(u32 megabytes);
void iopro_set_trigger(u64 microseconds);
void iopro_consume(u64 sequence);
void iopro_reader_left(bool consumed, bool ended);
void iopro_housekeep_soon(void);
void iopro_wake_readers(void);
struct iopro_counts iopro_log_counts(void);

static inline u64 iopro_log_end(void)
{
	return iopro_session.enabled ? iopro_head() : iopro_session.stop;
}

static inline u32 iopro_log_chunks(void)
{
	return iopro_log_end() - iopro_session.first;
}

int iopro_add_watcher(void);
void iopro_remove_watcher(void);
/* Begins an epoch for a reader that has none of the earlier chunks. */
struct iopro_boundary iopro_join_capture(void);
/* Fills in the END chunk for a reader that stops now. Returns the sequence that it stops before. */
u64 iopro_leave_capture(struct iopro_chunk *end, enum iopro_gap_reason reason);
/* Frees the chunks that nobody needs any more. */
void iopro_reclaim(void);

/* watcher.c */
/* The oldest chunk that a watcher has yet to read, or U64_MAX. */
u64 iopro_oldest_watched(void);
/* This sealed chunk is about to be freed. */
void iopro_watchers_miss(const struct iopro_chunk *chunk, u64 sequence);

/* Whether the caller may make or read a recording. */
int iopro_check_access(void);

/* Any context: asks for housekeeping. */
void iopro_kick(void);

/* reader.c. Any context. */
bool iopro_is_reader(const struct task_struct *task);
/* The process that has /dev/iopro open, or 0. */
pid_t iopro_log_reader_pid(void);

/* thread.c */
struct cgroup;
void iopro_put_switch(struct iopro_writer *w);
/* Returns its ID, or 0 if it is not in the unified hierarchy. Needs RCU, and interrupts off. */
u64 iopro_announce_cgroup(struct cgroup *cgroup);
/*
 * Fills in @event, announces the task's cgroup, and returns its
 * iopro_thread_flags. Needs RCU, and interrupts off.
 */
u32 iopro_describe_thread(struct iopro_thread *event, struct task_struct *task);
void iopro_write_thread(const struct iopro_thread *event, u32 flags);
void iopro_mark(const char *text, u32 bytes);

/* Cuts the next word off a list that has commas or spaces between them. */
static inline char *iopro_next_word(char **list)
{
	static const char separators[] = ", \t\n";

	if (*list)
		*list += strspn(*list, separators);
	return *list && **list ? strsep(list, separators) : NULL;
}

/* devices.c */
void iopro_apply_device_filter(bool on);
int iopro_set_devices(char *names);
ssize_t iopro_show_devices(char *page);

#endif /* _IOPRO_SESSION_H */
