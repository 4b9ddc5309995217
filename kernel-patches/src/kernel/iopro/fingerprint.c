// SPDX-License-Identifier: GPL-2.0
/* Fingerprints: an MD5 of each sector that a request carries. */

#include <crypto/hash.h>
#include <crypto/md5.h>
#include <linux/blk-crypto.h>
#include <linux/highmem.h>
#include <linux/memremap.h>
#include <linux/mutex.h>

#include "bio.h"
#include "fingerprint.h"

/* The digests of one event are gathered on the stack, which may be an interrupt's. */
#define SECTORS_PER_EVENT 16

struct hasher {
	struct shash_desc *md5;
	struct iopro_fingerprints event;
	unsigned int sectors;
	unsigned int bytes;	/* of the sector that is being hashed */
	u8 digests[SECTORS_PER_EVENT][MD5_DIGEST_SIZE];
};

DEFINE_STATIC_KEY_FALSE(iopro_fingerprint_key);

/* Never freed, as a hook may be using it. */
static struct crypto_shash *md5_transform;

int iopro_fingerprint_set(bool on)
{
	static DEFINE_MUTEX(lock);
	struct crypto_shash *transform;
	int error = 0;

	mutex_lock(&lock);
	if (on && !md5_transform) {
		transform = crypto_alloc_shash(IOPRO_MD5_DRIVER, 0, 0);
		error = PTR_ERR_OR_ZERO(transform);
		if (!error)
			/* Pairs with the acquire in iopro_write_fingerprints(). */
			smp_store_release(&md5_transform, transform);
	}
	if (!on)
		static_branch_disable(&iopro_fingerprint_key);
	else if (!error)
		static_branch_enable(&iopro_fingerprint_key);
	mutex_unlock(&lock);
	return error;
}

static void write_digests(struct hasher *hasher)
{
	if (!hasher->sectors)
		return;
	iopro_emit_variable(IOPRO_EV_FINGERPRINTS, 0, &hasher->event, sizeof(hasher->event),
			    hasher->digests, hasher->sectors * MD5_DIGEST_SIZE);
	hasher->event.sector += hasher->sectors;
	hasher->sectors = 0;
}

/* A sector may lie across segments, as buffers need not be aligned to one. */
static void hash(struct hasher *hasher, const u8 *data, unsigned int bytes)
{
	while (bytes) {
		unsigned int piece = min_t(unsigned int, bytes, SECTOR_SIZE - hasher->bytes);

		if (!hasher->bytes)
			crypto_shash_init(hasher->md5);
		crypto_shash_update(hasher->md5, data, piece);
		data += piece;
		bytes -= piece;
		hasher->bytes = (hasher->bytes + piece) % SECTOR_SIZE;
		if (hasher->bytes)
			continue;
		crypto_shash_final(hasher->md5, hasher->digests[hasher->sectors++]);
		if (hasher->sectors == SECTORS_PER_EVENT)
			write_digests(hasher);
	}
}

void iopro_write_fingerprints(struct request *rq, unsigned int bytes)
{
	SHASH_DESC_ON_STACK(md5, transform);
	struct hasher hasher = {
		.md5 = md5,
		.event = { .request = rq->iopro.id, .sector = blk_rq_pos(rq) },
	};
	struct req_iterator iter;
	struct bio_vec segment;

	/* Pairs with the release in iopro_fingerprint_set(). */
	md5->tfm = smp_load_acquire(&md5_transform);
	/* With inline encryption, memory holds the plain text. */
	if (!md5->tfm || !rq->bio || bio_has_crypt_ctx(rq->bio))
		return;

	rq_for_each_segment(segment, rq, iter) {
		unsigned int piece = min(bytes, segment.bv_len);
		void *data;

		/* Another device's memory is not ours to read. */
		if (!piece || is_pci_p2pdma_page(segment.bv_page))
			goto done;
		data = bvec_kmap_local(&segment);
		hash(&hasher, data, piece);
		kunmap_local(data);
		bytes -= piece;
	}
done:
	write_digests(&hasher);
	shash_desc_zero(md5);
}
