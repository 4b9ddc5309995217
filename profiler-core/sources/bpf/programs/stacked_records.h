/* SPDX-License-Identifier: GPL-2.0 */
/* The raw records of md and device mapper. Each is a RAW_STACKED, with one of these as its arg. */
#ifndef IOPRO_BPF_STACKED_RECORDS_H
#define IOPRO_BPF_STACKED_RECORDS_H

/*
 * The comments give a raw_range's object, offset and size. Those marked + are
 * ended by a RAW_LEAVE.
 */
enum raw_stacked {
	/* A stripe is about to start I/O. It and the next two have the stripe as their object. */
	RAW_STRIPE,		/* stripe, the iopro_detail of its sync, bytes of a struct bio */
	RAW_STRIPE_BLOCK,	/* stripe, sector or RAW_PARITY, the first of its member's two bios */
	RAW_STRIPE_WRITTEN,	/* stripe, a block's sector, a bio that is being written there */
	RAW_STRIPE_WAITING,	/* the same, of a bio that waits to be served */
	RAW_STRIPE_MISSING,	/* the same, of a read whose member is missing */

	RAW_MD_PAGE,		/* + the array's number or 0, iopro_detail */
	RAW_MD_SYNC,		/* + array, iopro_detail: a mirror's sync starts some reads */
	RAW_MD_THREAD,		/* + array, the iopro_detail of its sync or 0: a mirror's thread */

	RAW_DM_CLONE,		/* a target's bio, its sector in the original, the original */
	RAW_DM_MAP,		/* + the original bio, sector, bytes */
	RAW_DM_MAPPING,		/* iopro_mapping_step, block */
	RAW_DM_COMMIT,		/* + */
	RAW_DM_METADATA,	/* + 0, iopro_detail */
	RAW_DM_COPY,		/* job, iopro_copy */
	RAW_DM_COPY_IO,		/* + job */
};

#define RAW_PARITY (~0ULL)

#endif /* IOPRO_BPF_STACKED_RECORDS_H */
