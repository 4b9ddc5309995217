/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for jbd2. The recorder knows a journal only by its file system's device. */
#ifndef _LINUX_IOPRO_JOURNAL_H
#define _LINUX_IOPRO_JOURNAL_H

#include <linux/iopro/buffers.h>

#ifdef CONFIG_IOPRO

void __iopro_journal_change(struct buffer_head *bh, u32 tid);
void __iopro_fast_commit_change(struct block_device *journal, u32 tid);
void __iopro_commit_wanted(struct block_device *journal, u32 tid, unsigned long expires);
iopro_frame_t __iopro_journal_work(enum iopro_work work, struct block_device *journal, u32 tid);
iopro_frame_t __iopro_journal_wait(enum iopro_wait wait, struct block_device *journal, u32 tid);

/* This runs even while recording is off, as recording may start before the submit_bh(). */
static inline void __iopro_journal_block(dev_t journal, u32 tid, struct buffer_head *bh,
					 enum iopro_detail detail)
{
	bh->b_iopro.flags = IOPRO_BUFFER_JOURNAL;
	bh->b_iopro.detail = detail;
	current->iopro.journal = journal;
	current->iopro.transaction = tid;
}

/*
 * Just before the thread submits @bh to the journal. With no detail, @bh is a
 * copy of the buffer @bh->b_private.
 */
#define iopro_journal_block(journal, tid, bh, detail) \
	__iopro_journal_block((journal)->j_fs_dev->bd_dev, tid, bh, detail)

/*
 * A fast commit begins at a point that a goto jumps past, so it cannot use
 * iopro_scope(). This declares @frame earlier, and iopro_fast_commit_begin()
 * gives its value.
 */
#define iopro_fast_commit_scope(frame) \
	iopro_frame_t frame __attribute__((__cleanup__(iopro_leave_scope))) = 0

#else

#define iopro_journal_block(...) do { } while (0)
#define iopro_fast_commit_scope(frame) iopro_frame_t frame __maybe_unused

#endif

#define iopro_journal_change(handle, bh)					\
	iopro_hook(JOURNAL, is_handle_aborted(handle) ? (void)0 :		\
		   __iopro_journal_change(bh, (handle)->h_transaction->t_tid))
#define iopro_commit_wanted(journal, tid)					\
	iopro_hook(JOURNAL, __iopro_commit_wanted((journal)->j_fs_dev, tid,	\
						  (journal)->j_running_transaction->t_expires))
#define iopro_journal_work(work, journal, tid) \
	iopro_scope(JOURNAL, __iopro_journal_work(IOPRO_WORK_##work, (journal)->j_fs_dev, tid))
#define iopro_journal_wait(wait, journal, tid) \
	iopro_scope(JOURNAL, __iopro_journal_wait(IOPRO_WAIT_##wait, (journal)->j_fs_dev, tid))

/* A wait for the running transaction, which is the one after the last that was committed. */
#define iopro_journal_wait_busy(journal)						\
	iopro_scope(JOURNAL,								\
		    __iopro_journal_wait((journal)->j_flags & JBD2_FAST_COMMIT_ONGOING ?	\
					 IOPRO_WAIT_FAST_COMMIT : IOPRO_WAIT_TRANSACTION,	\
					 (journal)->j_fs_dev, (journal)->j_commit_sequence + 1))

#define iopro_fast_commit_change(journal, tid) \
	iopro_hook(JOURNAL, __iopro_fast_commit_change((journal)->j_fs_dev, tid))

#define iopro_fast_commit_begin(journal, tid) \
	iopro_open(JOURNAL, __iopro_journal_work(IOPRO_WORK_FAST_COMMIT, (journal)->j_fs_dev, tid))

#endif /* _LINUX_IOPRO_JOURNAL_H */
