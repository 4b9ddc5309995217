/* SPDX-License-Identifier: GPL-2.0 */
/* Fingerprints: an MD5 of each sector that a request carries. */
#ifndef _IOPRO_FINGERPRINT_H
#define _IOPRO_FINGERPRINT_H

#include <linux/iopro/block.h>

#include "bio.h"

/*
 * A read's data and a zone append's sector are known only at completion. Other
 * writes are hashed at issue.
 */
static inline bool iopro_is_hashed_at_end(const struct request *rq)
{
	return req_op(rq) == REQ_OP_READ || iopro_is_zone_append(rq->cmd_flags);
}

/* Needs iopro_mutex, and fails where MD5 is forbidden. */
int iopro_fingerprint_set(bool on);

/* Hashes the first @bytes of an open request, and logs the digests. */
void iopro_write_fingerprints(struct request *rq, unsigned int bytes);

#endif /* _IOPRO_FINGERPRINT_H */
