// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/iopro. Reading frees room only while recording goes on, so a stopped log
 * can be read again, as after a copy that failed.
 */
#include <linux/miscdevice.h>
#include <linux/slab.h>

#include "reader.h"

struct log_reader {
	struct iopro_reader reader;
	bool consumed;		/* some chunks were freed after being read */
};

static struct log_reader *log_reader_of(struct iopro_reader *reader)
{
	return container_of(reader, struct log_reader, reader);
}

static void begin_log(struct iopro_reader *reader)
{
	struct iopro_session *session = &iopro_session;

	iopro_take_log_header(reader, (struct iopro_boundary){ session->first, session->start_ns });
	reader->header.log.overwritten = session->overwritten;
	reader->header.log.layers_off = session->layers_off;
	session->being_read = true;
	iopro_housekeep_soon();
}

/* The capture may be older than the log, and its earlier gaps are not the log's. */
static void leave_out_the_past(struct iopro_chunk *chunk)
{
	chunk->lost -= min(chunk->lost, iopro_session.before.dropped);
	if (chunk->run == iopro_session.joined_run)
		chunk->gap_reason = IOPRO_GAP_NONE;
}

static void take_piece(struct iopro_reader *reader)
{
	struct log_reader *log = log_reader_of(reader);
	struct iopro_session *session = &iopro_session;

	if (!reader->begun) {
		begin_log(reader);
		return;
	}
	if (session->enabled) {
		log->consumed |= reader->sequence != session->first;
		iopro_consume(reader->sequence);
		if (!iopro_take_newest(reader))
			return;
	} else if (reader->sequence >= session->stop || !iopro_take_chunk(reader)) {
		iopro_take_marker(reader, &session->end);
		reader->ended = true;
		iopro_reader_left(log->consumed, true);
	}
	leave_out_the_past(&reader->header.chunk);
}

static int iopro_open_log(struct inode *inode, struct file *file)
{
	int error = iopro_check_access();
	struct log_reader *log;
	bool opened;

	if (error)
		return error;
	log = kzalloc(sizeof(*log), GFP_KERNEL);
	if (!log)
		return -ENOMEM;
	log->reader.take_piece = take_piece;
	mutex_lock(&iopro_mutex);
	opened = iopro_reader_open(&log->reader, IOPRO_LOG_READER, IOPRO_LOG_READER);
	mutex_unlock(&iopro_mutex);
	if (!opened) {
		kfree(log);
		return -EBUSY;
	}
	file->private_data = &log->reader;
	return stream_open(inode, file);
}

static int iopro_release_log(struct inode *inode, struct file *file)
{
	struct log_reader *log = log_reader_of(file->private_data);

	mutex_lock(&iopro_mutex);
	if (log->reader.begun && !log->reader.ended)
		iopro_reader_left(log->consumed, false);
	iopro_reader_close(&log->reader);
	mutex_unlock(&iopro_mutex);
	kfree(log);
	return 0;
}

static const struct file_operations iopro_log_operations = {
	.open = iopro_open_log,
	.read = iopro_reader_read,
	.poll = iopro_reader_poll,
	.release = iopro_release_log,
};

static struct miscdevice iopro_log_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "iopro",
	.fops = &iopro_log_operations,
	.mode = 0400,
};
builtin_misc_device(iopro_log_device);
