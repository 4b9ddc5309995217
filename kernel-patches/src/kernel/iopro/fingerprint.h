/* SPDX-License-Identifier: GPL-2.0 */
/* Fingerprints: an MD5 of each sector that a request carries. */
#ifndef _IOPRO_FINGERPRINT_H
#define _IOPRO_FINGERPRINT_H

#include <linux/compiler.h>
#include <linux/types.h>

struct request;

extern bool iopro_fingerprints_wanted;

static inline bool iopro_fingerprint_get(void)
{
	return READ_ONCE(iopro_fingerprints_wanted);
}

/* Sleeps, and fails where MD5 is forbidden. */
int iopro_fingerprint_set(bool on);

/* For the first @bytes of an open request. */
void iopro_write_fingerprints(struct request *rq, unsigned int bytes);

#endif /* _IOPRO_FINGERPRINT_H */
