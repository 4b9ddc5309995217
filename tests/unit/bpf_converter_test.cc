// The BPF recorder's converter, from made-up raw records to the linker's rows. No BPF is loaded.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <map>
#include <random>

#include "profiler-core/sources/bpf/convert/converter.h"
#include "profiler-core/sources/bpf/raw_buffer.h"
#include "profiler-core/sources/log/header.h"
#include "profiler-core/trace.h"
#include "tests/support/memory_file.h"
#include "tests/support/rows.h"

namespace iopro::bpf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr Address kKernel = 0xffff'9abc'0000'0000;
constexpr Address kRoot = kKernel + 0x100;
constexpr Address kName = kKernel + 0x200;
constexpr Address kMount = kKernel + 0x300;
constexpr Address kInode = kKernel + 0x400;
constexpr Address kBio = kKernel + 0x500;
constexpr Address kOtherBio = kKernel + 0x600;
constexpr Address kRequest = kKernel + 0x700;
constexpr Address kKiocb = kKernel + 0x800;
constexpr raw_subject kFile{kMount, kName, kInode};
constexpr DeviceNumber kDisk = 8 << 20;
constexpr std::uint32_t kAlice = 11;
constexpr std::uint32_t kBob = 12;
constexpr std::uint32_t kFlusher = 13;
constexpr std::uint32_t kWrite = 1;  // REQ_OP_WRITE
constexpr std::uint64_t kPage = 4096;
constexpr Nanos kStart = 1000;
// Places on a thread's stack, which grows downwards.
constexpr std::uint32_t kOuter = 9001;
constexpr std::uint32_t kInner = 8001;

class BpfConverter : public testing::Test, ChunkSink {
 protected:
  BpfConverter() {
    iopro_log_header header = new_header();
    header.start_ns = kStart;
    header.cpus = 2;
    header.page_size = kPage;
    write(encode_header(header, {.recorder = "bpf"}), 0);
    begin({.path_calls = {SYS_unlinkat}});
  }

  void begin(ConverterOptions options) {
    converter_.emplace(static_cast<ChunkSink&>(*this), 2, kStart, std::move(options));
    put(0, RAW_DEVICE, IOPRO_DEVICE_REQUESTS,
        raw_device{.device = kDisk, .disk = kDisk, .sectors = 1 << 20, .name = "sda"});
    put(0, RAW_NAME, 0, raw_name{.address = kRoot});
    put(0, RAW_NAME, 0, raw_name{.address = kName, .parent = kRoot, .text = "file"});
    put(0, RAW_MOUNT, 0, raw_mount{.address = kMount, .root = kRoot});
    put(0, RAW_INODE, 0,
        raw_inode{.address = kInode,
                  .name = kName,
                  .number = 12,
                  .device = kDisk,
                  .mode = S_IFREG,
                  .block_bits = 12,
                  .fs = "ext4"});
    for (const std::uint32_t tid : {kAlice, kBob, kFlusher}) {
      put(tid, RAW_THREAD, tid == kFlusher ? IOPRO_THREAD_KERNEL : 0,
          raw_thread{.pid = tid, .root_mount = kMount, .root_name = kRoot, .comm = "thread"});
    }
  }

  // Each record is a microsecond after the last, and the threads are on different CPUs.
  template <typename Record>
  void put(std::uint32_t tid, raw_kind kind, unsigned arg, Record record) {
    now_ += 1000;
    record.head = {sizeof record, static_cast<std::uint8_t>(kind), static_cast<std::uint8_t>(arg),
                   tid, static_cast<std::uint64_t>(now_)};
    converter_->take(tid % 2, record.head);
  }

  void leave(std::uint32_t tid, std::uint32_t frame, std::int64_t result) {
    put(tid, RAW_LEAVE, 0, raw_leave{.frame = frame, .result = result});
  }

  void begin_write(std::uint32_t tid, std::uint64_t offset, std::uint64_t size,
                   std::uint32_t place = kOuter) {
    raw_operation write{.frame = place,
                        .call = SYS_pwrite64,
                        .fd = 3,
                        .flags = RAW_HAS_FD | RAW_OUTERMOST,
                        .subject = kFile,
                        .offset = offset,
                        .size = size};
    put(tid, RAW_OPERATION, IOPRO_OP_WRITE, write);
    write.frame = kInner;
    write.flags = 0;
    put(tid, RAW_CACHE_WRITE, 0, write);
  }
  void end_write(std::uint32_t tid, std::int64_t result) {
    leave(tid, kInner, result);
    leave(tid, kOuter, result);
  }
  void write_page(std::uint32_t tid, std::uint64_t index) {
    begin_write(tid, index * kPage, kPage);
    end_write(tid, kPage);
  }

  void submit(std::uint32_t tid, Address bio, std::uint64_t offset, unsigned flags = 0) {
    put(tid, RAW_BIO, flags,
        raw_bio{.address = bio,
                .sector = offset / 512,
                .device = kDisk,
                .opf = kWrite,
                .size = kPage,
                .owner = kKiocb,
                .inode = kInode,
                .offset = offset});
  }
  void submit_page(Address bio, std::uint64_t index, std::uint64_t progress = 0) {
    put(kFlusher, RAW_PAGES, 0,
        raw_range{.object = kInode, .offset = index * kPage, .size = kPage, .progress = progress});
    submit(kFlusher, bio, index * kPage);
  }
  // Takes one request through the disk.
  void serve(std::uint32_t tid, const std::vector<Address>& bios) {
    put(tid, RAW_GET_REQUEST, 0, raw_pair{.first = bios.front()});
    for (std::size_t index = 1; index < bios.size(); ++index) {
      put(tid, RAW_MEMBER, 0, raw_pair{.first = bios[index]});
    }
    put(tid, RAW_ISSUE, 0,
        raw_request{.address = kRequest,
                    .bio = bios.front(),
                    .disk = kDisk,
                    .opf = kWrite,
                    .size = bios.size() * kPage});
    put(0, RAW_COMPLETE, 0,
        raw_pair{.first = kRequest, .second = bios.back(), .value = RAW_COMPLETE_FOR_GOOD});
  }
  void write_back(std::uint64_t index, std::uint64_t progress = 0) {
    submit_page(kBio, index, progress);
    serve(kFlusher, {kBio});
  }

  // Ends the recording and links it. Returns the causes as "TID PATH BYTES", or "VIA BYTES".
  std::vector<std::string> link() {
    converter_->finish(now_ + 1000);
    Trace(test::MemoryFile(log_).path()).read(rows_);
    std::vector<std::string> causes;
    for (const auto& cause : rows_.causes) {
      const Charge& charge = cause.charge;
      causes.push_back(charge.call == CallId::none
                           ? fmt::format("{} {}", name(charge.via), cause.bytes)
                           : fmt::format("{} {} {}", rows_.catalog.actors[charge.actor].tid,
                                         rows_.catalog.paths[charge.target.path], cause.bytes));
    }
    return causes;
  }

  std::string log_;
  Nanos now_ = kStart;
  std::optional<Converter> converter_;
  test::Rows rows_;

 private:
  void write(std::span<const std::byte> chunks, std::int64_t /*events*/) override {
    log_.append(reinterpret_cast<const char*>(chunks.data()), chunks.size());
  }
};

// As Linux 6.1 does at the end of a stripe.
TEST_F(BpfConverter, ACompressedExtentInTwoBiosIsSharedOutInOrderAndOnEachMirror) {
  constexpr DeviceNumber kPool = 34;
  constexpr Address kCopy = kKernel + 0x900;
  put(0, RAW_POOL, 0, raw_name{.address = kPool, .parent = kDisk, .text = "sda"});
  for (const std::uint64_t index : {0, 1, 2, 3}) write_page(index < 2 ? kAlice : kBob, index);
  put(kFlusher, RAW_BTRFS, RAW_BTRFS_COMPRESSED_WRITE,
      raw_range{.object = kInode, .size = 2 * kPage << 32 | 4 * kPage});
  for (const Address bio : {kBio, kOtherBio}) {
    put(kFlusher, RAW_PAGES, 0, raw_range{});
    put(kFlusher, RAW_BTRFS, RAW_BTRFS_OWN_BIO,
        raw_range{.device = kPool, .object = bio, .size = 1ULL << 32 | kPage});
  }
  put(kFlusher, RAW_BIO_CLONE, 0, raw_pair{.first = kCopy, .second = kOtherBio});
  for (const Address bio : {kBio, kCopy, kOtherBio}) {
    submit(kFlusher, bio, 0);
    serve(kFlusher, {bio});
  }
  EXPECT_THAT(link(), ElementsAre("11 /file 2048", "11 /file 2048", "12 /file 2048",
                                  "12 /file 2048", "12 /file 2048", "12 /file 2048"));
}

TEST_F(BpfConverter, WritebackIsChargedToTheWriterAndNoAddressIsStored) {
  write_page(kAlice, 0);
  write_back(0);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096"));
  ASSERT_EQ(rows_.calls.size(), 1);
  EXPECT_EQ(rows_.calls[0].fd, 3);
  EXPECT_EQ(rows_.calls[0].result, kPage);
  EXPECT_THAT(log_, Not(HasSubstr("\xbc\x9a\xff\xff")));
}

TEST_F(BpfConverter, AnIdleFileIsForgottenButNotItsMount) {
  write_page(kAlice, 0);
  write_back(0);
  converter_->announce_again();
  Objects& objects = converter_->objects();
  objects.forget_inodes_idle_since(now_, {});
  objects.forget_names_described_before(now_);
  EXPECT_EQ(objects.find_inode(kInode), nullptr);
  EXPECT_EQ(objects.name_id(kName), 0);
  EXPECT_NE(objects.name_id(kRoot), 0);
}

TEST_F(BpfConverter, AnIdleFileThatTheReaderKeepsStillHasItsWriter) {
  write_page(kAlice, 0);
  converter_->announce_again();
  Objects& objects = converter_->objects();
  objects.forget_inodes_idle_since(now_, {objects.find_inode(kInode)->facts.id});
  write_back(0);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096"));
}

TEST_F(BpfConverter, AWriteThatEndsDuringARenewalKeepsItsFile) {
  begin_write(kAlice, 0, kPage);
  converter_->announce_again();
  const Nanos start = now_;
  end_write(kAlice, kPage);
  converter_->objects().forget_inodes_idle_since(start, {});
  write_back(0);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096"));
}

TEST_F(BpfConverter, AShortWriteDirtiesOnlyWhatItCopied) {
  write_page(kAlice, 1);
  begin_write(kBob, 0, 2 * kPage);
  end_write(kBob, kPage);
  write_back(1);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096"));
}

TEST_F(BpfConverter, WritebackInTheMiddleOfAWriteTakesOnlyWhatThatHasReached) {
  write_page(kAlice, 1);
  begin_write(kBob, 0, 2 * kPage);
  write_back(0, kPage);
  write_back(1, kPage);
  end_write(kBob, 2 * kPage);
  write_back(1);
  EXPECT_THAT(link(), ElementsAre("12 /file 4096", "11 /file 4096", "12 /file 4096"));
}

TEST_F(BpfConverter, MergedBiosKeepTheirWriters) {
  write_page(kAlice, 0);
  write_page(kBob, 1);
  submit_page(kBio, 0);
  submit_page(kOtherBio, 1);
  serve(kFlusher, {kBio, kOtherBio});
  EXPECT_THAT(link(), UnorderedElementsAre("11 /file 4096", "12 /file 4096"));
  ASSERT_EQ(rows_.requests.size(), 1);
  EXPECT_NE(rows_.requests[0].end, kNone);
}

TEST_F(BpfConverter, ASleepIsForATagOnlyWhileTheBioIsInNoRequest) {
  const auto sleep = [&](raw_sleep kind) {
    put(kAlice, RAW_SLEEP, kind, raw_range{.frame = kInner});
    leave(kAlice, kInner, 0);
  };
  put(kAlice, RAW_OPERATION, IOPRO_OP_READ,
      raw_operation{.frame = kOuter, .call = SYS_pread64, .subject = kFile, .size = kPage});
  submit(kAlice, kBio, 0);
  sleep(RAW_SLEEP_LIMITED);
  sleep(RAW_SLEEP_UNTIMED);
  put(kAlice, RAW_MERGED, 0, raw_pair{.first = kBio});
  sleep(RAW_SLEEP_UNTIMED);
  leave(kAlice, kOuter, kPage);
  link();
  std::vector<std::string_view> kinds;
  for (const Wait& wait : rows_.waits) kinds.push_back(name(wait.kind));
  EXPECT_THAT(kinds, ElementsAre("qos", "tag", "folio-lock"));
}

TEST_F(BpfConverter, ABioOfUnknownContentHasNoOwner) {
  submit(kFlusher, kBio, 0, RAW_BIO_OWN_PAGES);
  serve(kFlusher, {kBio});
  EXPECT_THAT(link(), ElementsAre("unknown 4096"));
}

TEST_F(BpfConverter, ACallHasThePathOfItsTime) {
  write_page(kAlice, 0);
  put(kBob, RAW_NAME, 0, raw_name{.address = kName, .parent = kRoot, .text = "renamed"});
  write_page(kAlice, 1);
  link();
  ASSERT_EQ(rows_.calls.size(), 2);
  EXPECT_EQ(rows_.catalog.paths[rows_.calls[0].target.path], "/file");
  EXPECT_EQ(rows_.catalog.paths[rows_.calls[1].target.path], "/renamed");
}

TEST_F(BpfConverter, APathCallIsRecordedOnlyIfItReachesARecordedFile) {
  for (const bool reaches : {false, true}) {
    put(kAlice, RAW_PATH_WALK, 0, raw_operation{.call = SYS_unlinkat});
    if (reaches) put(kAlice, RAW_STEP, IOPRO_OP_UNLINK, raw_operation{.subject = kFile});
    put(kAlice, RAW_PATH_CALL_END, 0, raw_leave{.result = reaches ? -EPERM : 0});
  }
  link();
  ASSERT_EQ(rows_.calls.size(), 1);
  EXPECT_EQ(rows_.calls[0].result, -EPERM);
}

TEST_F(BpfConverter, AnOperationMayEndAndItsAddressBeReusedWhileAWorkerIsStillInIt) {
  const auto issue = [&](std::uint32_t tid, bool submits) {
    put(tid, RAW_ASYNC, IOPRO_OP_WRITE,
        raw_operation{.frame = kOuter,
                      .call = IOPRO_CALL_IO_URING,
                      .flags = RAW_DIRECT,
                      .subject = kFile,
                      .size = kPage,
                      .key = kKiocb});
    if (!submits) return;
    submit(tid, kBio, 0, RAW_BIO_OWN_PAGES | RAW_BIO_DIRECT);
    serve(tid, {kBio});
    put(0, RAW_ASYNC_END, 0, raw_range{.object = kKiocb, .offset = kPage});
  };
  issue(kAlice, false);
  leave(kAlice, kOuter, 0);
  issue(kBob, true);
  leave(kBob, kOuter, 0);
  issue(kAlice, true);
  leave(kAlice, kOuter, 0);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096", "11 /file 4096"));
  EXPECT_EQ(rows_.calls.size(), 2);
}

TEST_F(BpfConverter, ACallWhoseExitIsLostHasNoEndAndTakesNothingFromTheNext) {
  begin_write(kAlice, 0, kPage);
  leave(kAlice, kInner, kPage);
  // The next call happens to begin deeper in the stack.
  begin_write(kAlice, kPage, kPage, kOuter - 64);
  leave(kAlice, kInner, kPage);
  leave(kAlice, kOuter - 64, kPage);
  write_back(0);
  write_back(1);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096", "11 /file 4096"));
  EXPECT_NE(rows_.causes.at(0).charge.call, rows_.causes.at(1).charge.call);
  ASSERT_EQ(rows_.calls.size(), 2);
  EXPECT_EQ(std::ranges::count_if(rows_.calls, [](auto& call) { return call.end == kNone; }), 1);
  EXPECT_THAT(rows_.catalog.info.coverage.missing, ElementsAre(HasSubstr("another BPF tool")));
}

TEST_F(BpfConverter, WhatAWriteWithALostExitMayHaveCopiedHasNoOwner) {
  write_page(kBob, 0);
  begin_write(kAlice, 0, kPage);
  write_page(kAlice, 1);
  write_back(0);
  write_back(1);
  EXPECT_THAT(link(), ElementsAre("12 /file 0", "unknown 4096", "11 /file 4096"));
}

TEST_F(BpfConverter, TheTraceTellsWhatWasFoundMissingAfterTheStart) {
  converter_->note_missing("XFS's log");
  write_page(kAlice, 0);
  converter_->lose(now_ + 1, now_ + 2, 1, IOPRO_GAP_SKIPPED);
  write_page(kAlice, 0);
  link();
  EXPECT_THAT(rows_.catalog.info.coverage.missing, ElementsAre("XFS's log"));
}

TEST_F(BpfConverter, ALossIsCountedAndNoLinkCrossesIt) {
  write_page(kAlice, 0);
  converter_->lose(now_ + 1, now_ + 4500, 7, IOPRO_GAP_SKIPPED);
  write_page(kBob, 0);  // these four records fall into the gap
  write_back(0);
  write_page(kBob, 1);
  write_back(1);
  EXPECT_THAT(link(), ElementsAre("unknown 4096", "12 /file 4096"));
  ASSERT_EQ(rows_.gaps.size(), 1);
  EXPECT_EQ(rows_.gaps[0].reason, GapReason::skipped);
  EXPECT_EQ(rows_.summary.stat("events_lost"), 7 + 4);
  EXPECT_THAT(rows_.summary.notes, ElementsAre(HasSubstr("the kernel skipped BPF programs")));
}

TEST_F(BpfConverter, ALostCompletionLeavesDirtyPagesTheirOwners) {
  write_page(kAlice, 0);
  write_page(kAlice, 1);
  write_page(kAlice, 2);
  submit_page(kOtherBio, 0);
  put(kFlusher, RAW_GET_REQUEST, 0, raw_pair{.first = kOtherBio});
  begin_write(kBob, 2 * kPage, kPage);
  converter_->lose_ends(now_ + 1, 1);
  end_write(kBob, kPage);
  write_back(1);
  write_back(2);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096", "11 /file 4096", "11 /file 0", "unknown 4096"));
  EXPECT_EQ(rows_.summary.stat("events_lost"), 1);
  EXPECT_EQ(rows_.summary.stat("unfinished_requests"), 1);
  EXPECT_EQ(rows_.summary.stat("unannounced_objects"), 0);
}

TEST_F(BpfConverter, TheTriggerIgnoresAResultThatIsCollectedLate) {
  begin({.trigger = 1'000'000});
  const auto write = [&](Nanos on_disk, Nanos uncollected) {
    put(kAlice, RAW_ASYNC, IOPRO_OP_WRITE,
        raw_operation{.frame = kOuter, .flags = RAW_BEGINS, .subject = kFile, .key = kKiocb});
    submit(kAlice, kBio, 0, RAW_BIO_OWN_PAGES | RAW_BIO_DIRECT);
    leave(kAlice, kOuter, 0);
    now_ += on_disk;
    serve(kAlice, {kBio});
    now_ += uncollected;
    put(kAlice, RAW_ASYNC_END, 0, raw_range{.object = kKiocb, .offset = kPage});
  };
  write(0, 2'000'000);
  EXPECT_FALSE(converter_->has_triggered());
  write(2'000'000, 0);
  EXPECT_TRUE(converter_->has_triggered());
}

TEST_F(BpfConverter, TheTriggerFiresAtTheEndOfTheFirstSlowCall) {
  begin({.trigger = 1'000'000});
  write_page(kAlice, 0);
  begin_write(kBob, 0, kPage);
  now_ += 1'000'000;
  EXPECT_FALSE(converter_->has_triggered());
  end_write(kBob, kPage);
  EXPECT_TRUE(converter_->has_triggered());
  write_page(kAlice, 0);
  link();
  ASSERT_EQ(rows_.calls.size(), 2);
  EXPECT_TRUE(rows_.calls[1].fired_trigger);
}

class BpfStacked : public BpfConverter {
 protected:
  static constexpr DeviceNumber kUpper = 9 << 20;
  static constexpr Address kUpperBio = kKernel + 0x1000;
  static constexpr Address kStripe = kKernel + 0x2000;
  static constexpr Address kArray = kKernel + 0x3000;

  // Alice's page is on its way through the stacked device.
  BpfStacked() {
    put(0, RAW_DEVICE, 0, raw_device{.device = kUpper, .disk = kUpper, .name = "md0"});
    write_page(kAlice, 0);
    put(kFlusher, RAW_PAGES, 0, raw_range{.object = kInode, .size = kPage});
    put(kFlusher, RAW_BIO, 0,
        raw_bio{
            .address = kUpperBio, .sector = 64, .device = kUpper, .opf = kWrite, .size = kPage});
  }
  void tell(raw_stacked what, Address object, std::uint64_t offset, std::uint64_t size = 0,
            std::uint32_t frame = 0) {
    put(kFlusher, RAW_STACKED, what,
        raw_range{.frame = frame, .object = object, .offset = offset, .size = size});
  }
  void write_member(Address bio, Address owner = 0) {
    put(kFlusher, RAW_BIO, RAW_BIO_OWN_PAGES,
        raw_bio{.address = bio, .device = kDisk, .opf = kWrite, .size = kPage, .owner = owner});
    serve(kFlusher, {bio});
  }
};

TEST_F(BpfStacked, AStripeFindsItsWriterThroughMdsCloneAlsoForAReplacement) {
  constexpr std::uint64_t kBioBytes = 128;
  constexpr Address kClone = kKernel + 0x4000;
  put(kFlusher, RAW_BIO_CLONE, 0, raw_pair{.first = kClone, .second = kUpperBio});
  tell(RAW_STRIPE, kStripe, IOPRO_DETAIL_NONE, kBioBytes);
  tell(RAW_STRIPE_WRITTEN, kStripe, 64, kClone);
  tell(RAW_STRIPE_WAITING, kStripe, 96, kKernel + 0x5000);
  tell(RAW_STRIPE_BLOCK, kStripe, 64, kBio);
  tell(RAW_STRIPE_BLOCK, kStripe, RAW_PARITY, kOtherBio);
  for (const Address bio : {kBio, kBio + kBioBytes, kOtherBio}) write_member(bio, kStripe);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096", "11 /file 4096", "11 /file 4096"));
  EXPECT_EQ(rows_.causes.at(1).charge.io_class, IoClass::data);
  EXPECT_EQ(name(rows_.causes.at(2).charge.detail), "parity");
  EXPECT_THAT(log_, Not(HasSubstr("\xbc\x9a\xff\xff")));
}

TEST_F(BpfStacked, ACloneThatItsTargetSubmitsByItselfKeepsItsOwner) {
  tell(RAW_DM_CLONE, kBio, 64, kUpperBio);
  write_member(kBio);
  EXPECT_THAT(link(), ElementsAre("11 /file 4096"));
}

TEST_F(BpfStacked, AMirrorsThreadWritesForItsSyncOnlyWhatIsNoClone) {
  tell(RAW_MD_THREAD, kArray, IOPRO_DETAIL_RECOVERY, 0, kOuter);
  write_member(kBio);
  put(kFlusher, RAW_BIO_CLONE, 0, raw_pair{.first = kBio, .second = kKernel + 0x5000});
  write_member(kBio);
  put(kFlusher, RAW_BIO_CLONE, 0, raw_pair{.first = kBio, .second = kUpperBio});
  put(kFlusher, RAW_BIO_REMAP, 0, raw_pair{.first = kBio, .value = 64});
  write_member(kBio);
  leave(kFlusher, kOuter, 0);
  EXPECT_THAT(link(), ElementsAre("kernel 4096", "unknown 4096", "11 /file 4096"));
  EXPECT_EQ(name(rows_.causes.at(0).charge.detail), "recovery");
}

TEST(BpfSlotMap, HoldsWhatAnOrdinaryMapHolds) {
  std::mt19937 random(1);
  SlotMap<Address, int> map;
  std::map<Address, int> expected;
  for (int step = 0; step < 50'000; ++step) {
    const Address key = kKernel + random() % 2000 * 64;
    const int* found = map.find(key);
    ASSERT_EQ(found != nullptr ? *found : -1, expected.contains(key) ? expected[key] : -1);
    if (random() % 2 == 0) {
      map[key] = expected[key] = step;
    } else {
      map.erase(key);
      expected.erase(key);
    }
    if (step % 10'000 != 0) continue;
    map.erase_if([](int value) { return value % 3 == 0; });
    std::erase_if(expected, [](const auto& entry) { return entry.second % 3 == 0; });
  }
}

TEST(BpfRawBuffer, ARecordThatWasInterruptedComesAfterThoseOfTheInterrupt) {
  raw_state state{.chunks_taken = 1};
  std::vector<raw_cpu> cpus(1);
  std::vector<raw_chunk> chunks(1);
  const std::array<raw_head, 3> records{{{.bytes = sizeof(raw_head), .tid = 1, .time = 30},
                                         {.bytes = sizeof(raw_head), .tid = 2, .time = 20},
                                         {.bytes = sizeof(raw_head), .tid = 3, .time = 20}}};
  std::memcpy(chunks[0].records, records.data(), sizeof records);
  cpus[0].cursor = sizeof records;
  RawBuffer buffer(state, cpus, chunks);
  buffer.collect();
  std::vector<std::uint32_t> tids;
  buffer.deliver_until(30,
                       [&](std::uint32_t, const raw_head& record) { tids.push_back(record.tid); });
  EXPECT_THAT(tids, ElementsAre(2, 3, 1));
}

TEST(BpfRawBuffer, RecordsOfAllCpusComeInOrderOfTimeAndFreeTheirChunks) {
  raw_state state{.chunks_taken = 2};
  std::vector<raw_cpu> cpus(2);
  std::vector<raw_chunk> chunks(2);
  for (const std::uint32_t cpu : {0, 1}) {
    const std::array<raw_head, 2> records{{{.bytes = sizeof(raw_head), .time = 20 - cpu},
                                           {.bytes = sizeof(raw_head), .time = 30 + cpu}}};
    std::memcpy(chunks[cpu].records, records.data(), sizeof records);
    chunks[cpu].cpu = cpu;
    cpus[cpu].cursor = std::uint64_t{cpu} << 32 | sizeof records;
  }
  RawBuffer buffer(state, cpus, chunks);
  buffer.collect();
  EXPECT_EQ(buffer.chunks_in_use(), 0);
  std::vector<std::uint64_t> times;
  const auto take = [&](std::uint32_t, const raw_head& record) { times.push_back(record.time); };
  buffer.deliver_until(30, take);
  EXPECT_THAT(times, ElementsAre(19, 20, 30));
  buffer.deliver_until(40, take);
  EXPECT_THAT(times, ElementsAre(19, 20, 30, 31));
}

}  // namespace
}  // namespace iopro::bpf
