/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops recording, and decides what becomes of the log in between. */
#ifndef _IOPRO_SESSION_H
#define _IOPRO_SESSION_H

#include <linux/mutex.h>
#include <linux/wait.h>

#include "buffer.h"

/* The longest that a streaming reader waits for an event. */
#define IOPRO_STREAM_JIFFIES msecs_to_jiffies(100)

struct iopro_session {
	/* Settings */
	u32 buffer_mb;		/* as asked for */
	u32 layers;		/* a bit for each enum iopro_layer */
	u32 layers_off;		/* layers that were off in any run of the log */
	u64 trigger_us;
	bool ring;

	bool enabled;
	bool suspended;
	bool being_read;	/* a reader is between the header and the end */
	bool read_to_end;
	bool run_was_seen;	/* the reader has had a watermark of this run */
	u64 run_first_chunk;
	u64 start_ns;		/* from which the chunks in use hold every event */
	u64 overwritten;
	struct iopro_chunk end;	/* what follows the chunks while recording is off */
	unsigned int wakeups;	/* counts calls of wake_reader() */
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

/* Whether the caller may make or read a recording. */
int iopro_check_access(void);

/* Any context: asks for housekeeping. */
void iopro_kick(void);

/* thread.c */
struct cgroup;
extern pid_t iopro_reader_pid;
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
int iopro_set_devices(char *names);
ssize_t iopro_show_devices(char *page);

#endif /* _IOPRO_SESSION_H */
