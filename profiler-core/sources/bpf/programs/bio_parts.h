/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Works out what a bio holds. A page does not say why it is in a bio: direct
 * I/O may carry the cached pages of another file, for one. So a page counts
 * only if its state and its file system fit the bio.
 */
#ifndef IOPRO_BPF_BIO_PARTS_H
#define IOPRO_BPF_BIO_PARTS_H

#include "swap.h"
#include "xfs.h"

#define JBD2_MAGIC 0xc03b3998U

/* ---- Cached pages ---- */

struct page_walk {
	u64 vector;	/* the next bio_vec */
	u64 skip;	/* bytes at its start that are not part of the bio */
	u64 left;	/* of the bio */
	u64 page;
	u64 page_offset;
	u64 vector_left;
	u64 state;	/* a page flag that each folio must have, or 0 */
	/* The file range that is being gathered. */
	u64 mapping;
	u64 start;
	u64 end;
};

/*
 * On the stack, the verifier would try every combination of these values. One
 * for each CPU and copy is enough, since the kernel never nests a program in
 * itself.
 */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, RAW_MOST_COPIES);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct page_walk));
} page_walks SEC(".maps");

static __always_inline void next_vector(struct page_walk *walk)
{
	struct bio_vec *vector = (void *)walk->vector;
	u64 offset = GET(vector, bv_offset) + walk->skip;

	walk->page = address_of(GET(vector, bv_page)) +
		     (offset >> PAGE_SHIFT) * bpf_core_type_size(struct page);
	walk->page_offset = offset & (PAGE_SIZE - 1);
	walk->vector_left = smaller(GET(vector, bv_len) - walk->skip, walk->left);
	walk->vector += bpf_core_type_size(struct bio_vec);
	walk->skip = 0;
}

/* fscrypt writes an encrypted copy, which has no mapping and points to the original. */
static __always_inline struct folio *cached_folio_of(u64 page, u64 state)
{
	struct folio *folio = folio_of(page);

	if (state == config.page_writeback && !GET(folio, mapping) && GET(folio, private))
		return (void *)address_of(GET(folio, private));
	return folio;
}

static __always_inline u64 cache_of(struct folio *folio, u64 flags, u64 state)
{
	u64 mapping = address_of(GET(folio, mapping));

	return !(mapping & 3) && (flags & state) == state ? mapping : 0;
}

static __always_inline void put_pages(struct page_walk *walk)
{
	if (walk->end > walk->start)
		put_range(RAW_PAGES, 0, know_cache(walk->mapping), walk->start,
			  walk->end - walk->start);
}

/* Returns how many bytes from here on are in the same folio. */
static __always_inline u64 enter_folio(struct page_walk *walk)
{
	struct folio *folio = cached_folio_of(walk->page, walk->state);
	u64 head = address_of(folio_of(walk->page));
	u64 pages = (walk->page - head) / bpf_core_type_size(struct page);
	u64 flags = folio_flags(folio), mapping = cache_of(folio, flags, walk->state);
	u64 within = (pages << PAGE_SHIFT) + walk->page_offset;
	u64 position = (GET(folio, index) << PAGE_SHIFT) + within;

	if (mapping != walk->mapping || position != walk->end) {
		put_pages(walk);
		walk->mapping = mapping;
		walk->start = position;
		walk->end = position;
	}
	return folio_bytes(folio, flags) - within;
}

static __always_inline bool continues_range(struct page_walk *walk, struct folio *page)
{
	return address_of(GET(page, mapping)) == walk->mapping &&
	       GET(page, index) << PAGE_SHIFT == walk->end && walk->mapping;
}

/* The commonest step of all, so it is kept short. */
static __always_inline bool take_single_page(struct page_walk *walk)
{
	struct bio_vec *vector = (void *)walk->vector;
	u64 bytes = PAGE_SIZE;

	if (walk->skip || walk->left <= bytes || GET(vector, bv_len) != bytes ||
	    GET(vector, bv_offset) || !continues_range(walk, (void *)GET(vector, bv_page)))
		return false;
	walk->vector += bpf_core_type_size(struct bio_vec);
	walk->end += bytes;
	walk->left -= bytes;
	return true;
}

static long walk_folio(u32 step, struct page_walk **state)
{
	struct page_walk *walk = *state;
	u64 bytes;

	if (!walk->vector_left) {
		if (take_single_page(walk))
			return 0;
		next_vector(walk);
	}
	/* Mostly, the page is a folio of its own, and the next of its file. */
	if (!walk->page_offset && continues_range(walk, (void *)walk->page))
		bytes = PAGE_SIZE;
	else
		bytes = enter_folio(walk);

	bytes = smaller(bytes, walk->vector_left);
	walk->page += ((walk->page_offset + bytes) >> PAGE_SHIFT) * bpf_core_type_size(struct page);
	walk->page_offset = 0;
	walk->end += bytes;
	walk->vector_left -= bytes;
	walk->left -= bytes;
	return !walk->left || !bytes;
}

static __always_inline u64 first_vector(struct bio *bio)
{
	return address_of(GET(bio, bi_io_vec)) +
	       GET(bio, bi_iter.bi_idx) * bpf_core_type_size(struct bio_vec);
}

#define MAX_FOLIOS_IN_BIO (1 << 17)

static long step_back(u32 step, struct page_walk **state)
{
	struct page_walk *walk = *state;

	if ((s64)walk->skip >= 0)
		return 1;
	walk->vector -= bpf_core_type_size(struct bio_vec);
	walk->skip += GET((struct bio_vec *)walk->vector, bv_len);
	return 0;
}

/*
 * Writes a RAW_PAGES for each stretch of a file in the bio, or if @passed is not
 * 0, in that many bytes before the bio's position.
 */
__global int describe_pages(u64 address, u64 state, u64 passed)
{
	struct bio *bio = (void *)address;
	struct bvec_iter___new *new = (void *)&bio->bi_iter;
	u32 key = THIS_COPY;
	struct page_walk *walk = bpf_map_lookup_elem(&page_walks, &key);

	if (!walk)
		return 0;
	*walk = (struct page_walk){ .vector = first_vector(bio), .state = state };
	walk->left = GET(bio, bi_iter.bi_size);
	walk->skip = bpf_core_field_exists(new->bi_offset) ? PEEK(new, bi_offset) :
							     GET(bio, bi_iter.bi_bvec_done);
	if (config.encrypts_early && passed) {
		walk->left = passed;
		walk->skip -= passed;
		bpf_loop(MAX_FOLIOS_IN_BIO, step_back, &walk, 0);
	}
	bpf_loop(MAX_FOLIOS_IN_BIO, walk_folio, &walk, 0);
	put_pages(walk);
	return 0;
}

/* ---- Buffer heads ---- */

static __always_inline u64 sector_at(struct buffer_head *bh)
{
	return GET(bh, b_blocknr) * (GET(bh, b_size) >> SECTOR_SHIFT);
}

/* Returns whether the buffer holds a file's data, or that of a device with no file system. */
__global int describe_buffer(u64 address, u32 write)
{
	struct buffer_head *bh = (void *)address, *home = GET(bh, b_private);
	struct address_space *cache = GET(folio_of(address_of(GET(bh, b_page))), mapping);
	u32 header[2] = {}, detail = IOPRO_DETAIL_NONE, flags = 0;
	u64 sb;

	/* jbd2 journals a block through a temporary buffer that points to the real one. */
	if (!GET(bh, b_this_page)) {
		if (write && home)
			put_range(RAW_BUFFER, 0, 0, sector_at(home), RAW_BUFFER_COPY);
		return false;
	}
	if ((GET(cache, host, i_mode) & S_IFMT) != S_IFBLK)
		return true;

	sb = superblock_on(address_of(GET(bh, b_bdev)));
	if (sb)
		flags = RAW_BUFFER_MOUNTED;
	if (GET((struct super_block *)sb, s_magic) == EXT4_SUPER_MAGIC)
		flags |= RAW_BUFFER_EXT4;
	if (write)
		bpf_probe_read_kernel(header, sizeof(header), PEEK(bh, b_data));
	if (header[0] == bpf_htonl(JBD2_MAGIC))
		flags |= RAW_BUFFER_JBD2;
	else if (flags & RAW_BUFFER_EXT4)
		detail = detail_by_layout(sb, GET(bh, b_blocknr));
	put_range(TAG(RAW_BUFFER, detail), 0, 0, flags & RAW_BUFFER_JBD2 ? bpf_ntohl(header[1]) : 0,
		  flags);
	return !sb;
}

/* ---- The whole bio ---- */

#define BTRFS_SUPERBLOCK_BYTES 4096

/* Btrfs's other bios have been described before they get here. */
__global int describe_btrfs_superblock(u64 address)
{
	struct bio *bio = (void *)address;
	struct btrfs_device *device = (void *)address_of(GET(bio, bi_private));
	u32 size = GET(bio, bi_iter.bi_size), pool;

	if (!bpf_core_type_exists(struct btrfs_device) || size != BTRFS_SUPERBLOCK_BYTES ||
	    (u64)PEEK(device, bdev) != address_of(GET(bio, bi_bdev)))
		return 0;
	pool = know_pool((u64)PEEK(device, fs_info));
	if (pool)
		put_range(TAG(RAW_ITEM_PART, IOPRO_DETAIL_SUPERBLOCK), place(0, pool), 0,
			  IOPRO_USE_WRITE_SUPERBLOCK, size);
	return 0;
}

/*
 * Inline encryption in software submits a copy in place of the file system's bio,
 * which it has advanced to the copy's end. Returns whether this is such a copy of
 * cached pages.
 */
__global int is_encrypted_copy(u64 address)
{
	struct bio *copy = (void *)address, *plain = (void *)address_of(GET(copy, bi_private));
	u64 end = GET(copy, bi_iter.bi_sector) + (GET(copy, bi_iter.bi_size) >> SECTOR_SHIFT);

	return plain && address_of(GET(plain, bi_bdev)) == address_of(GET(copy, bi_bdev)) &&
	       GET(plain, bi_iter.bi_sector) == end &&
	       !(GET(plain, bi_flags) & (config.bio_pinned | config.bio_cloned));
}

/* For a bio whose pages are not pinned for direct I/O. Returns raw_bio_flags. */
static __always_inline u32 describe_contents(u64 address, u32 write)
{
	struct bio *bio = (void *)address;
	struct buffer_head *bh = GET(bio, bi_private);
	u64 state = write ? config.page_writeback : config.page_locked, page, flags, mapping;
	bool cloned = GET(bio, bi_flags) & config.bio_cloned;
	u32 size = GET(bio, bi_iter.bi_size);
	struct folio *folio;

	if (bh && GET(bh, b_size) == size &&
	    address_of(GET(bh, b_bdev)) == address_of(GET(bio, bi_bdev))) {
		if (describe_buffer(address_of(bh), write))
			describe_pages(address, 0, 0);
		return 0;
	}
	if (GET(bio, bi_opf) & config.req_meta) {
		if (cloned || describe_xfs_bio(address, GET(bio, bi_iter.bi_sector), size, write))
			return 0;
		if (write)
			describe_btrfs_superblock(address);
		return 0;
	}

	if (config.encrypts_early && write && !cloned && is_encrypted_copy(address)) {
		describe_pages(address_of(GET(bio, bi_private)), state, size);
		return 0;
	}

	page = address_of(GET((struct bio_vec *)first_vector(bio), bv_page));
	folio = cached_folio_of(page, state);
	flags = folio_flags(folio);
	if (flags & config.page_swap_backed) {
		if (cloned || !(flags & state))
			return RAW_BIO_OWN_PAGES;
		describe_swap_area(address_of(folio));
		return RAW_BIO_SWAP;
	}
	mapping = cache_of(folio, flags, state);
	/* A clone stands for a bio that was described. */
	if (!mapping || cloned)
		return RAW_BIO_OWN_PAGES;
	describe_pages(address, state, 0);
	return 0;
}

/* A direct read that fits one bio may keep its kiocb in front of that. Returns it, or 0. */
__global u64 simple_read_of(u64 address)
{
	struct bio *bio = (void *)address;
	struct iomap_dio_simple *read;

	if (!bpf_core_type_exists(struct iomap_dio_simple) || GET(bio, bi_private))
		return 0;
	read = outer(bio, struct iomap_dio_simple, bio);
	return PEEK(read, size) == GET(bio, bi_iter.bi_size) ? (u64)PEEK(read, iocb) : 0;
}

__global int know_direct_file(u64 address, u64 simple_read)
{
	struct bio *bio = (void *)address;
	struct iomap_dio *dio = (void *)address_of(GET(bio, bi_private));
	struct kiocb *iocb = (void *)(simple_read ?: address_of(GET(dio, iocb)));
	struct address_space *mapping = GET(iocb, ki_filp, f_mapping);

	if (address_of(GET(mapping, host, i_sb, s_bdev)) == address_of(GET(bio, bi_bdev)))
		know_cache(address_of(mapping));
	return 0;
}

/*
 * If iomap made the bio for direct I/O, fills in its file and offset, and
 * returns raw_bio_flags.
 */
static __always_inline u32 describe_direct(struct bio *bio, bool write, u64 simple_read,
					   struct raw_bio *record)
{
	struct iomap_dio *dio = (void *)address_of(bio->bi_private);
	struct kiocb *iocb = (void *)(simple_read ?: address_of(GET(dio, iocb)));
	struct address_space *mapping = GET(iocb, ki_filp, f_mapping);
	struct inode *inode = GET(mapping, host);
	u32 size = bio->bi_iter.bi_size;

	if (address_of(GET(inode, i_sb, s_bdev)) != address_of(bio->bi_bdev))
		return 0;
	record->owner = address_of(iocb);
	record->inode = address_of(mapping);
	record->offset = GET(iocb, ki_pos);
	if (simple_read)
		return RAW_BIO_DIRECT;
	record->offset += GET(dio, size) - (config.dio_size_lags ? 0 : size);
	/* Where pinned bios have no flag, the converter tells padding by its offset. */
	if (write && config.bio_pinned &&
	    !(bio->bi_flags & (config.bio_pinned | config.bio_cloned)) &&
	    !(size >> (GET(inode, i_blkbits) & 31)))
		return RAW_BIO_DIRECT | RAW_BIO_PADDING;
	return RAW_BIO_DIRECT;
}

#endif /* IOPRO_BPF_BIO_PARTS_H */
