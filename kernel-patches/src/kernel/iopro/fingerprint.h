/* SPDX-License-Identifier: GPL-2.0 */
/* Fingerprints: an MD5 of each sector that a request carries. */
#ifndef _IOPRO_FINGERPRINT_H
#define _IOPRO_FINGERPRINT_H

#include <linux/jump_label.h>
#include <linux/types.h>

struct request;

DECLARE_STATIC_KEY_FALSE(iopro_fingerprint_key);

static __always_inline bool iopro_fingerprint_get(void)
{
	return static_branch_unlikely(&iopro_fingerprint_key);
}

/* Sleeps, and fails where MD5 is forbidden. */
int iopro_fingerprint_set(bool on);

/* For the first @bytes of an open request. */
void iopro_write_fingerprints(struct request *rq, unsigned int bytes);

#endif /* _IOPRO_FINGERPRINT_H */
