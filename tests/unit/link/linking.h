// The fixture of the linker's tests. Each test writes a small log event by event, links it, and
// checks one rule of docs/linking.md or docs/file-systems.md. Calls are numbered from 1 as they
// begin.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <map>
#include <numeric>

#include "profiler-core/trace.h"
#include "tests/support/log_builder.h"
#include "tests/support/memory_file.h"
#include "tests/support/rows.h"
#include "tests/support/transcript.h"

namespace iopro::test {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

inline constexpr std::uint32_t kDisk = 259 << 20;
inline constexpr std::uint32_t kMapper = 254 << 20;
inline constexpr std::uint32_t kFolderName = 2;  // /db
inline constexpr iopro_subject kFile{1, 3, 7};   // /db/log
// Two programs, and two kernel threads.
inline constexpr std::uint32_t kAlice = 100, kBob = 200, kFlusher = 30, kCommitter = 31;

// A cause: its call, which is 0 for none, its `via` and its bytes.
using Charged = std::tuple<std::int64_t, std::string_view, Bytes>;

class Linking : public testing::Test {
 protected:
  Linking() { announce(); }

  void announce(unsigned inode_flags = 0, std::uint64_t size = 0) {
    log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS, iopro_device{0, kDisk, kDisk}, "nvme0n1");
    log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_STACKED, iopro_device{0, kMapper, kMapper}, "dm-0");
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, 1, 0}, "/");
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, 2, 1}, "db");
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, 3, 2}, "log");
    log.add(IOPRO_EV_MOUNT, 0, iopro_mount{1, 0, 0, 1});
    log.add(IOPRO_EV_INODE, inode_flags,
            iopro_inode{7, kDisk, 12, size, 1, 3, 0100644, 12, "ext4"});
    for (const std::uint32_t tid : {kAlice, kBob, kFlusher, kCommitter}) {
      log.add(IOPRO_EV_THREAD, tid < 100 ? IOPRO_THREAD_KERNEL : 0,
              iopro_thread{.tid = tid, .pid = tid, .root_mount = 1, .root_name = 1, .comm = "x"});
    }
  }

  // This and the other helpers let 10 ns pass before their event. log.add() lets none pass.
  LogBuilder& as(std::uint32_t tid) { return log.after(10).thread(tid); }
  void enter(std::uint32_t tid, int call, iopro_op op, std::uint64_t offset, std::uint32_t size) {
    as(tid).add(IOPRO_EV_IO_CALL, op,
                iopro_io_call{0, static_cast<__u16>(call), 3, kFile, offset, size});
  }
  void leave(std::uint32_t tid, int result = 0) {
    as(tid).add(IOPRO_EV_RETURN, 0, iopro_result{result});
  }
  void write(std::uint32_t tid, std::uint64_t offset, std::uint32_t size) {
    enter(tid, SYS_pwrite64, IOPRO_OP_WRITE, offset, size);
    log.add(IOPRO_EV_DIRTY, IOPRO_DIRTY_COPY, iopro_range{7, offset, size});
    leave(tid, static_cast<int>(size));
  }
  void step(unsigned type, std::uint32_t id, unsigned arg = 0, Nanos delay = 10) {
    log.after(delay).add(type, arg, iopro_id{id});
  }
  void submit(std::uint32_t bio, std::uint32_t size, std::uint32_t opf,
              std::uint64_t sector = 800) {
    log.after(10).add(IOPRO_EV_BIO, 0, iopro_bio{bio, kDisk, sector, size, opf});
  }
  void run_request(std::uint32_t id, Nanos device_time = 10) {
    step(IOPRO_EV_ISSUE, id);
    step(IOPRO_EV_SEND, id, IOPRO_DRIVER_NVME);
    step(IOPRO_EV_DONE, id, IOPRO_DONE(IOPRO_DRIVER_NVME, IOPRO_BY_INTERRUPT), device_time);
    step(IOPRO_EV_REQUEST_END, id);
  }
  void complete(std::uint32_t bio, Nanos device_time = 10) {
    step(IOPRO_EV_BIO_REQUEST, bio);
    run_request(bio, device_time);
    step(IOPRO_EV_BIO_END, bio);
  }
  void declare_writeback(std::uint64_t offset, std::uint32_t size) {
    as(kFlusher).add(IOPRO_EV_FILE_PART, IOPRO_PART_WRITEBACK,
                     iopro_file_part{++last_bio, 7, offset, size});
  }
  void write_back(std::uint64_t offset, std::uint32_t size) {
    declare_writeback(offset, size);
    submit(last_bio, size, kReqWrite);
    complete(last_bio);
  }

  // Writes the last declared bio, and completes it.
  void transfer(std::uint32_t size, std::uint32_t opf = kReqWrite, std::uint64_t sector = 800) {
    submit(last_bio, size, opf, sector);
    complete(last_bio);
  }
  // The queue's flush request, which serves these waiting requests.
  void run_flush(std::initializer_list<std::uint32_t> waiting) {
    constexpr std::uint32_t kFlushRequest = 9000;
    log.add(IOPRO_EV_REQUEST, IOPRO_REQUEST_INTERRUPT,
            iopro_request{kFlushRequest, kDisk, 0, 0, kReqFlush});
    for (const std::uint32_t id : waiting)
      log.add(IOPRO_EV_JOIN, IOPRO_JOIN_FLUSH, iopro_pair{kFlushRequest, id});
    run_request(kFlushRequest);
  }
  // An empty flush from the current thread, as blkdev_issue_flush() makes.
  void flush() {
    submit(++last_bio, 0, kReqWrite | kReqPreflush);
    step(IOPRO_EV_BIO_REQUEST, last_bio);
    run_flush({last_bio});
    step(IOPRO_EV_REQUEST_END, last_bio);
    step(IOPRO_EV_BIO_END, last_bio);
  }

  void begin_call(std::uint32_t tid, std::uint32_t type) {
    as(tid).add(IOPRO_EV_CALL, 0, iopro_call{.type = type, .fd = -1});
  }
  void begin_write(std::uint32_t tid) { enter(tid, SYS_pwrite64, IOPRO_OP_WRITE, 0, 4096); }
  void begin_fsync(std::uint32_t tid) { enter(tid, SYS_fsync, IOPRO_OP_FSYNC, 0, 0); }
  void begin_work(std::uint32_t tid, iopro_work kind, iopro_range what) {
    as(tid).add(IOPRO_EV_WORK, kind, what);
  }
  void begin_wait(std::uint32_t tid, iopro_wait kind, iopro_range what) {
    as(tid).add(IOPRO_EV_WAIT, kind, what);
  }
  void pop(std::uint32_t tid) { as(tid).add(IOPRO_EV_LEAVE, 1); }

  // A name and a regular file's inode, both with the ID `id`.
  iopro_subject add_file(std::uint32_t id, std::string_view name,
                         std::uint32_t folder = kFolderName) {
    log.add(IOPRO_EV_NAME, 0, iopro_name{0, id, folder}, name);
    log.add(IOPRO_EV_INODE, 0, iopro_inode{id, kDisk, id, 0, 1, id, 0100644, 12, "ext4"});
    return {1, id, id};
  }
  // A whole call that does one thing to an item of f2fs or XFS.
  void call_with_item(std::uint32_t tid, iopro_item_action action, std::uint64_t number,
                      std::uint32_t checkpoint = 0) {
    begin_write(tid);
    log.add(IOPRO_EV_ITEM, action, iopro_item{kDisk, 0, number, checkpoint});
    leave(tid);
  }
  void write_item(std::uint32_t tid, iopro_detail detail, std::uint64_t number,
                  iopro_item_use use) {
    as(tid).add(IOPRO_EV_ITEM_PART, detail,
                iopro_item_part{++last_bio, 4096, {kDisk, 0, number, use}});
    transfer(4096);
  }

  // Links the log into `rows`, and checks the sums that hold in every trace. It also checks that
  // forgetting changes no row, unless the log is too long to sweep after each event.
  void link() {
    const MemoryFile file(log.finish());
    Trace(file.path()).read(rows);
    if (log.events() < 2000) {
      EXPECT_THAT(changed_by_forgetting(file.path()), IsEmpty());
    }
    for (const Request& request : rows.requests) {
      Bytes sum = 0;
      for (const Cause& cause : rows.causes) sum += cause.request == request.id ? cause.bytes : 0;
      EXPECT_EQ(sum, request.extent.size);
    }
    for (const Call& call : rows.calls) {
      if (call.end == kNone) continue;
      const auto& layers = call.latency.layers;
      EXPECT_EQ(std::reduce(layers.begin(), layers.end()), call.end - call.start);
    }
  }
  std::map<std::int64_t, Bytes> bytes_by_call(IoClass io_class = IoClass::data) const {
    std::map<std::int64_t, Bytes> sums;
    for (const Cause& cause : rows.causes) {
      if (cause.charge.io_class == io_class) sums[raw(cause.charge.call)] += cause.bytes;
    }
    return sums;
  }

  // The causes of all but flushes, in order.
  std::vector<Charged> charges() const {
    std::vector<Charged> all;
    for (const Cause& cause : rows.causes) {
      if (cause.type != IoType::flush)
        all.emplace_back(raw(cause.charge.call), name(cause.charge.via), cause.bytes);
    }
    return all;
  }
  // The calls that flushes are linked to, each as "requester" or "bystander".
  std::map<std::int64_t, std::string_view> flush_links() const {
    std::map<std::int64_t, std::string_view> links;
    for (const Cause& cause : rows.causes) {
      if (cause.type == IoType::flush)
        links[raw(cause.charge.call)] = cause.charge.bystander ? "bystander" : "requester";
    }
    return links;
  }
  const Call& call(std::int64_t id) const {
    return rows.calls.at(std::ranges::find(rows.calls, CallId{id}, &Call::id) - rows.calls.begin());
  }
  Nanos time_in(std::int64_t id, Layer layer) const { return call(id).latency.layers[raw(layer)]; }
  std::string_view path(PathId id) const { return rows.catalog.paths[id]; }
  std::string_view final_path(FileId file) const { return path(rows.catalog.files[file].path); }
  std::uint32_t tid_of(ActorId actor) const { return rows.catalog.actors[actor].tid; }

  LogBuilder log;
  Rows rows;
  std::uint32_t last_bio = 0;
};

}  // namespace iopro::test
