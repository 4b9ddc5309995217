// The I/O that parity RAID, thin pools and snapshots add: the rules of docs/stacked-devices.md.
#include "profiler-core/analysis/levels.h"
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

// A cause: its call, its detail and its bytes.
using Part = std::tuple<std::int64_t, std::string_view, Bytes>;
constexpr std::uint32_t kHelper = kCommitter;

class Stacked : public Linking {
 protected:
  Stacked() { log.add(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{kMapper, kDisk}); }

  // A call does direct I/O on the stacked device, and stays in it. Returns the bio.
  std::uint32_t send(std::uint32_t tid, std::uint64_t sector, std::uint32_t size,
                     std::uint32_t opf = kReqWrite) {
    enter(tid, SYS_pwrite64, opf == kReqWrite ? IOPRO_OP_WRITE : IOPRO_OP_READ, sector * 512, size);
    log.add(IOPRO_EV_BIO, IOPRO_BIO_NEXT_DIRECT, iopro_bio{++last_bio, kMapper, sector, size, opf});
    return last_bio;
  }
  void finish(std::uint32_t tid, std::uint32_t bio) {
    step(IOPRO_EV_BIO_END, bio);
    leave(tid);
  }
  void own_io(std::uint32_t size, std::uint32_t opf) {
    ++last_bio;
    transfer(size, opf);
  }

  std::vector<Part> parts() const {
    std::vector<Part> all;
    for (const Cause& cause : rows.causes) {
      if (cause.type == IoType::flush) continue;
      const Charge& charge = cause.charge;
      all.emplace_back(raw(charge.call),
                       charge.via == Via::unknown ? "unknown" : name(charge.detail), cause.bytes);
    }
    return all;
  }
};

class Raid : public Stacked {
 protected:
  struct Link {
    std::uint32_t bio;
    std::uint64_t sector;
    iopro_link kind = IOPRO_LINK_STRIPE;
  };
  static constexpr std::uint64_t kParity = ~0ULL;

  void block(std::uint64_t sector, std::uint32_t opf, std::initializer_list<Link> links,
             iopro_detail sync = IOPRO_DETAIL_NONE) {
    const bool parity = sector == kParity;
    as(kHelper).add(IOPRO_EV_STRIPE, parity ? IOPRO_STRIPE_PARITY : IOPRO_STRIPE_DATA,
                    iopro_stripe{++last_bio, parity ? 0 : sector, sync});
    for (const Link& each : links) {
      log.add(IOPRO_EV_BIO_LINK, each.kind, iopro_bio_link{last_bio, each.bio, each.sector});
    }
    transfer(4096, opf);
  }
};

TEST_F(Raid, ASmallWritePaysForItsReadsAndItsParity) {
  const std::uint32_t bio = send(kAlice, 0, 4096);
  log.add(IOPRO_EV_WAIT_DIRECT, 0);
  for (const std::uint32_t opf : {kReqRead, kReqWrite}) {
    block(0, opf, {{bio, 0}});
    block(kParity, opf, {{bio, 0}});
  }
  step(IOPRO_EV_BIO_END, bio);
  pop(kAlice);
  leave(kAlice);
  link();
  EXPECT_THAT(parts(),
              ElementsAre(Part{1, "read-modify-write", 4096}, Part{1, "read-modify-write", 4096},
                          Part{1, "", 4096}, Part{1, "parity", 4096}));
  EXPECT_EQ(rows.causes.at(2).charge.io_class, IoClass::data);
  EXPECT_EQ(rows.causes.at(3).charge.io_class, IoClass::other);
  EXPECT_EQ(path(rows.causes.at(3).charge.target.path), "/db/log");
  EXPECT_EQ(rows.waits.size(), 4);
  EXPECT_EQ(time_in(1, Layer::device), 40);
}

TEST_F(Raid, EachBlockTakesItsOwnBytesOfALargeBio) {
  const std::uint32_t bio = send(kAlice, 0, 131072);
  block(136, kReqWrite, {{bio, 136}});
  link();
  ASSERT_THAT(parts(), ElementsAre(Part{1, "", 4096}));
  EXPECT_EQ(rows.causes[0].file_offset, 136 * 512);
}

TEST_F(Raid, WritersShareParityByTheirBytesInTheStripe) {
  const std::uint32_t large = send(kAlice, 0, 1 << 20);
  const std::uint32_t small = send(kBob, 2048, 4096);
  block(kParity, kReqWrite, {{large, 0}, {large, 128}, {large, 256}, {small, 2048}});
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{1, "parity", 3072}, Part{2, "parity", 1024}));
  EXPECT_EQ(rows.bio_links.size(), 2);
}

TEST_F(Raid, TheRestOfAPartlyWrittenBlockIsSharedByItsWriters) {
  const std::uint32_t first = send(kAlice, 9, 512);
  const std::uint32_t second = send(kBob, 14, 2048);
  block(8, kReqWrite, {{first, 8}, {second, 8}});
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{1, "stripe padding", 170}, Part{2, "stripe padding", 342},
                                   Part{1, "", 512}, Part{1, "stripe padding", 682},
                                   Part{2, "stripe padding", 1366}, Part{2, "", 1024}));
}

TEST_F(Raid, OnlyTheReaderOfAMissingMemberPaysForTheReconstruction) {
  const std::uint32_t healthy = send(kAlice, 0, 4096, kReqRead);
  const std::uint32_t lost = send(kBob, 128, 4096, kReqRead);
  for (const std::uint64_t sector : std::array<std::uint64_t, 3>{0, 256, kParity}) {
    block(sector, kReqRead, {{healthy, 0}, {lost, 128, IOPRO_LINK_STRIPE_MISSING}});
  }
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{1, "", 4096}, Part{2, "reconstruction", 4096},
                                   Part{2, "reconstruction", 4096}));
}

TEST_F(Raid, AReaderDoesNotPayForItsNeighboursReadModifyWrite) {
  const std::uint32_t reader = send(kAlice, 0, 4096, kReqRead);
  const std::uint32_t writer = send(kBob, 128, 4096);
  block(128, kReqRead, {{reader, 0}, {writer, 128}});
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{2, "read-modify-write", 4096}));
}

TEST_F(Raid, ASyncIsTheKernelsButAWriteInItsStripeIsNot) {
  const std::uint32_t bio = send(kAlice, 0, 4096);
  block(128, kReqRead, {{bio, 0}}, IOPRO_DETAIL_RECOVERY);
  block(kParity, kReqWrite, {{bio, 0}}, IOPRO_DETAIL_RECOVERY);
  block(kParity, kReqWrite, {}, IOPRO_DETAIL_RESYNC);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{0, "recovery", 4096}, Part{1, "parity", 4096},
                                   Part{0, "resync", 4096}));
  EXPECT_EQ(rows.causes.at(0).charge.via, Via::kernel);
}

TEST_F(Raid, WhatTheLogDoesNotShowIsUnknown) {
  const std::uint32_t bio = send(kAlice, 0, 4096);
  block(128, kReqWrite, {{0, 128}});
  block(kParity, kReqWrite, {{bio, 0}, {0, 128}});
  block(256, kReqWrite, {});
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{0, "unknown", 4096}, Part{1, "parity", 2048},
                                   Part{0, "unknown", 2048}, Part{0, "unknown", 4096}));
}

TEST_F(Raid, BitmapsAreMetadataAndAResyncIsNot) {
  for (const iopro_detail detail : {IOPRO_DETAIL_RAID_BITMAP, IOPRO_DETAIL_RESYNC}) {
    begin_work(kHelper, IOPRO_WORK_KERNEL, {detail});
    own_io(4096, kReqWrite);
    pop(kHelper);
  }
  link();
  ASSERT_THAT(parts(), ElementsAre(Part{0, "RAID bitmap", 4096}, Part{0, "resync", 4096}));
  EXPECT_EQ(rows.causes[0].charge.io_class, IoClass::metadata);
  EXPECT_EQ(rows.causes[1].charge.io_class, IoClass::other);
}

TEST_F(Raid, TheArraysLevelHasAllThatItSends) {
  const std::uint32_t bio = send(kAlice, 0, 4096);
  block(kParity, kReqRead, {{bio, 0}});
  block(0, kReqWrite, {{bio, 0}});
  block(kParity, kReqWrite, {{bio, 0}});
  block(kParity, kReqWrite, {}, IOPRO_DETAIL_RESYNC);
  finish(kAlice, bio);
  link();
  Levels levels;
  Aggregators sink({&levels});
  sink.begin(rows.catalog);
  for (const Bio& row : rows.bios) sink.bio(row);
  for (const Request& row : rows.requests) sink.request(row, {}, {});
  EXPECT_EQ(levels.entered(), (Levels::Traffic{0, 4096}));
  ASSERT_EQ(levels.stacked().size(), 1);
  EXPECT_EQ(levels.stacked()[0].received, (Levels::Traffic{0, 4096}));
  EXPECT_EQ(levels.stacked()[0].sent, (Levels::Traffic{4096, 12288}));
}

class Mapper : public Stacked {
 protected:
  void mapping(iopro_mapping_step what, std::uint64_t block) {
    as(kHelper).add(IOPRO_EV_MAPPING, what, iopro_mapping{kDisk, block});
  }
  // The worker finds a place for the bio, which takes a mapping and a copy with the same number.
  void provision(std::uint32_t bio, std::uint64_t sector, std::uint32_t block,
                 iopro_copy how = IOPRO_COPY_BEGUN) {
    begin_work(kHelper, IOPRO_WORK_MAP_BIO, {bio, sector, 4096});
    mapping(IOPRO_MAPPING_BEGUN, block);
    step(IOPRO_EV_COPY, block, how);
    pop(kHelper);
  }
  void copy_io(std::uint32_t copy, std::uint32_t opf, std::uint32_t device = kDisk) {
    begin_work(kFlusher, IOPRO_WORK_COPY, {copy, device});
    own_io(65536, opf);
    pop(kFlusher);
  }
  void metadata_io(std::uint32_t opf, iopro_detail detail = IOPRO_DETAIL_POOL_METADATA) {
    begin_work(kHelper, IOPRO_WORK_DM_METADATA, {kDisk, detail});
    own_io(4096, opf);
    pop(kHelper);
  }
  void commit(int blocks, iopro_detail detail = IOPRO_DETAIL_POOL_METADATA) {
    begin_work(kHelper, IOPRO_WORK_COMMIT_MAPPINGS, {kDisk});
    for (int count = 0; count < blocks; ++count) metadata_io(kReqWrite, detail);
    pop(kHelper);
  }
  std::uint32_t defer_flush(std::uint32_t tid) {
    begin_fsync(tid);
    log.add(IOPRO_EV_BIO, 0, iopro_bio{++last_bio, kMapper, 0, 0, kReqWrite | kReqPreflush});
    begin_work(kHelper, IOPRO_WORK_MAP_BIO, {last_bio});
    mapping(IOPRO_MAPPING_FLUSH, 0);
    pop(kHelper);
    return last_bio;
  }
};

TEST_F(Mapper, CopiesAndZeroingGoToTheWriteThatSetThemOff) {
  const std::uint32_t first = send(kAlice, 0, 4096);
  const std::uint32_t second = send(kBob, 128, 4096);
  provision(first, 0, 1);
  provision(second, 128, 2, IOPRO_COPY_ZEROING_BEGUN);
  copy_io(1, kReqRead);
  copy_io(2, kReqWrite);
  copy_io(1, kReqWrite);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{1, "copy-on-write", 65536}, Part{2, "zeroing", 65536},
                                   Part{1, "copy-on-write", 65536}));
  EXPECT_EQ(name(rows.bio_links.at(0).kind), "extra");
}

TEST_F(Mapper, ACopyIsOnlyForTheWritersOfItsPartOfTheBio) {
  write(kAlice, 0, 4096);
  write(kBob, 4096, 4096);
  declare_writeback(0, 8192);
  log.add(IOPRO_EV_BIO, 0, iopro_bio{last_bio, kMapper, 120, 8192, kReqWrite});
  provision(last_bio, 128, 1);
  copy_io(1, kReqWrite);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{2, "copy-on-write", 65536}));
  EXPECT_EQ(rows.causes.at(0).charge.via, Via::writeback);
}

TEST_F(Mapper, ACopyThatNoWriteSetOffIsTheKernels) {
  as(kHelper).add(IOPRO_EV_COPY, IOPRO_COPY_BEGUN, iopro_id{1});
  copy_io(1, kReqWrite);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{0, "block copy", 65536}));
}

TEST_F(Mapper, ACopyThatCannotBeFollowedIsUnknown) {
  provision(send(kAlice, 0, 4096), 0, 1);
  provision(0, 128, 2);
  copy_io(1, kReqWrite, kMapper);  // the bio is for another device
  copy_io(2, kReqWrite);           // its write began before the log
  step(IOPRO_EV_COPY, 1, IOPRO_COPY_ENDED);
  copy_io(1, kReqWrite);
  link();
  const Part unknown{0, "unknown", 65536};
  EXPECT_THAT(parts(), ElementsAre(unknown, unknown, unknown));
}

TEST_F(Mapper, ACommitIsSharedByTheWritesWhoseMappingsItHolds) {
  for (const std::uint32_t tid : {kAlice, kBob}) {
    const std::uint32_t bio = send(tid, tid, 4096);
    provision(bio, tid, tid);
    mapping(IOPRO_MAPPING_ADDED, tid);
    finish(tid, bio);
  }
  provision(send(kAlice, 512, 4096), 512, 3);
  commit(1);
  commit(1);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{1, "pool metadata", 2048}, Part{2, "pool metadata", 2048},
                                   Part{0, "pool metadata", 4096}));
  EXPECT_EQ(rows.causes.at(0).charge.io_class, IoClass::metadata);
  EXPECT_EQ(rows.causes.at(2).charge.via, Via::kernel);
}

TEST_F(Mapper, AFlushThatThePoolHoldsBackIsServedByTheCommit) {
  const std::uint32_t bio = send(kAlice, 0, 4096);
  provision(bio, 0, 1);
  mapping(IOPRO_MAPPING_ADDED, 1);
  finish(kAlice, bio);
  defer_flush(kBob);
  begin_work(kHelper, IOPRO_WORK_COMMIT_MAPPINGS, {kDisk});
  flush();
  metadata_io(kReqWrite);
  pop(kHelper);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{1, "pool metadata", 4096}));
  EXPECT_THAT(flush_links(), ElementsAre(Pair(2, "requester")));
}

TEST_F(Mapper, AFlushThatIsPassedOnHasNoPartInACommit) {
  const std::uint32_t bio = defer_flush(kBob);
  log.add(IOPRO_EV_BIO_LINK, IOPRO_LINK_CLONE, iopro_bio_link{last_bio + 1, bio, 0});
  flush();
  commit(1);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{0, "pool metadata", 4096}));
}

TEST_F(Mapper, ALookupPaysForTheMetadataThatItReadsButNotForWhatItEvicts) {
  begin_work(kHelper, IOPRO_WORK_MAP_BIO, {send(kAlice, 0, 4096, kReqRead), 0, 4096});
  metadata_io(kReqWrite);
  metadata_io(kReqRead);
  pop(kHelper);
  link();
  EXPECT_THAT(parts(), ElementsAre(Part{0, "pool metadata", 4096}, Part{1, "pool metadata", 4096}));
}

TEST_F(Mapper, ASnapshotWritesItsExceptionsOnceForAllThatWait) {
  for (const std::uint32_t tid : {kAlice, kBob}) provision(send(tid, tid, 4096), tid, tid);
  mapping(IOPRO_MAPPING_AWAITED, kAlice);
  commit(0);
  mapping(IOPRO_MAPPING_AWAITED, kBob);
  commit(1, IOPRO_DETAIL_EXCEPTION_STORE);
  link();
  EXPECT_THAT(parts(),
              ElementsAre(Part{1, "exception store", 2048}, Part{2, "exception store", 2048}));
  EXPECT_EQ(rows.bio_links.size(), 2);
}

TEST_F(Stacked, SwapNamesItsFile) {
  as(kFlusher).add(IOPRO_EV_FILE_PART, IOPRO_PART_SWAP, iopro_file_part{++last_bio, 7, 0, 4096});
  transfer(4096);
  link();
  ASSERT_THAT(parts(), ElementsAre(Part{0, "swap", 4096}));
  EXPECT_EQ(path(rows.causes[0].charge.target.path), "/db/log");
}

}  // namespace
}  // namespace iopro::test
