// SPDX-License-Identifier: GPL-2.0
/* Fingerprints: an MD5 of each sector that a request carries. */

#include <crypto/hash.h>
#include <crypto/md5.h>
#include <linux/blk-crypto.h>
#include <linux/highmem.h>
#include <linux/memremap.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "fingerprint.h"

/* The digests of one event are gathered on the stack, which may be an interrupt's. */
#define SECTORS_PER_EVENT 16
/* The most that is hashed of a request whose driver issues or ends it with interrupts off. */
#define MAX_BYTES_WITHOUT_INTERRUPTS SZ_16K

struct hasher {
	struct shash_desc *md5;
	struct iopro_fingerprints event;
	unsigned int sectors;
	unsigned int bytes;	/* of the sector that is being hashed */
	u8 digests[SECTORS_PER_EVENT][MD5_DIGEST_SIZE];
};

DEFINE_STATIC_KEY_FALSE(iopro_fingerprint_key);

/* Never freed, as a hook may be using them. */
static struct crypto_shash *md5_transform;
static struct workqueue_struct *completion_workqueue;

/* Requests that their device has finished, and that are yet to be completed. */
struct deferred {
	struct llist_head requests;
	struct work_struct work;
};

static DEFINE_PER_CPU(struct deferred, deferred);

/* Completes requests as the block softirq would, but lets other tasks run between them. */
static void complete_deferred(struct work_struct *work)
{
	struct llist_head *requests = &container_of(work, struct deferred, work)->requests;
	struct llist_node *link, *next;

	llist_for_each_safe(link, next, llist_reverse_order(llist_del_all(requests))) {
		struct request *rq = container_of((void *)link, struct request, ipi_list);

		local_bh_disable();
		rq->q->mq_ops->complete(rq);
		local_bh_enable();
		cond_resched();
	}
}

bool __iopro_defer_completion(struct request *rq)
{
	struct deferred *here = raw_cpu_ptr(&deferred);

	if ((in_task() && !irqs_disabled()) || rq->cmd_flags & REQ_POLLED ||
	    !iopro_request_is_open(rq) || !iopro_is_hashed_at_end(rq))
		return false;
	llist_add(iopro_completion_link(rq), &here->requests);
	queue_work(completion_workqueue, &here->work);
	return true;
}

static int prepare(void)
{
	struct crypto_shash *transform;
	int cpu;

	/* Memory may be reclaimable only once these requests have ended. */
	completion_workqueue = completion_workqueue ?:
			       alloc_workqueue("iopro_hash", IOPRO_WQ_PER_CPU | WQ_HIGHPRI |
					       WQ_MEM_RECLAIM, 0);
	if (!completion_workqueue)
		return -ENOMEM;
	transform = crypto_alloc_shash(IOPRO_MD5_DRIVER, 0, 0);
	if (IS_ERR(transform))
		return PTR_ERR(transform);
	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu(deferred, cpu).work, complete_deferred);
	/* Pairs with the acquire in iopro_write_fingerprints(). */
	smp_store_release(&md5_transform, transform);
	return 0;
}

int iopro_fingerprint_set(bool on)
{
	int error = on && !md5_transform ? prepare() : 0;

	if (!on)
		static_branch_disable(&iopro_fingerprint_key);
	else if (!error)
		static_branch_enable(&iopro_fingerprint_key);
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
	bool truncated = (in_hardirq() || irqs_disabled()) && bytes > MAX_BYTES_WITHOUT_INTERRUPTS;

	/* Pairs with the release in iopro_fingerprint_set(). */
	md5->tfm = smp_load_acquire(&md5_transform);
	/* With inline encryption, memory holds the plain text. */
	if (!md5->tfm || !rq->bio || bio_has_crypt_ctx(rq->bio))
		return;

	if (truncated)
		bytes = MAX_BYTES_WITHOUT_INTERRUPTS;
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
	if (truncated)
		iopro_emit_variable(IOPRO_EV_FINGERPRINTS, 1, &hasher.event, sizeof(hasher.event),
				    hasher.digests, 0);
	shash_desc_zero(md5);
}
