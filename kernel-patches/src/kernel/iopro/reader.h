/* SPDX-License-Identifier: GPL-2.0 */
/* What /dev/iopro and /dev/iopro-live share: both give a log, a piece at a time. */
#ifndef _IOPRO_READER_H
#define _IOPRO_READER_H

#include <linux/poll.h>

#include "session.h"

#define IOPRO_MAX_WATCHERS	32
/* A reader's place among all readers. The watchers have the places after it. */
#define IOPRO_LOG_READER	0

struct iopro_reader {
	struct mutex lock;	/* among threads that share the file */
	/* Sets the next piece, if there is one. Runs under iopro_mutex. */
	void (*take_piece)(struct iopro_reader *reader);
	unsigned int place;
	bool begun;
	bool ended;
	u64 sequence;		/* of the next chunk */
	u64 last_ticks;		/* of the last one */
	u64 last_watermark;	/* the number of the last one that was offered */

	/*
	 * The piece is a header and the events after it. It is copied out without
	 * iopro_mutex, as that may fault.
	 */
	union {
		struct iopro_log_header log;
		struct iopro_chunk chunk;
	} header;
	const void *events;
	u32 header_bytes;
	u32 bytes;
	u32 offset;
};

/* These need iopro_mutex. */
/* Takes a free place from @first to @last. Fails if there is none. */
bool iopro_reader_open(struct iopro_reader *reader, unsigned int first, unsigned int last);
void iopro_reader_close(struct iopro_reader *reader);
/* Each of these sets the piece, whose header the caller may then change. */
void iopro_take_log_header(struct iopro_reader *reader, struct iopro_boundary start);
void iopro_take_marker(struct iopro_reader *reader, const struct iopro_chunk *marker);
bool iopro_take_chunk(struct iopro_reader *reader);
/* Takes a chunk or a watermark while the capture goes on. */
bool iopro_take_newest(struct iopro_reader *reader);

/* @file's private data is its struct iopro_reader. */
ssize_t iopro_reader_read(struct file *file, char __user *to, size_t count, loff_t *unused);
__poll_t iopro_reader_poll(struct file *file, poll_table *wait);

#endif /* _IOPRO_READER_H */
