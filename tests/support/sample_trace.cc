#include "tests/support/sample_trace.h"

#include <linux/iopro.h>

#include <utility>

namespace iopro::test {
namespace {

constexpr Bytes kBlock = 4096;
constexpr Nanos kMicro = 1000;

class Player {
 public:
  explicit Player(Sink& sink) : sink_(sink) {
    catalog_.info = {.version = 1, .host = "sample", .cpus = 2, .start = kSampleStart};
    disk_ = catalog_.devices.add({"nvme0n1", 259, 0, DeviceId{1}, {}, 1 << 30, true, true});
    const TextId comm = catalog_.texts.intern(kSampleComm);
    const ProcessId process = catalog_.processes.add({4242, 1, 7, 0, comm});
    actor_ = catalog_.actors.add(
        {process, 4242, 4243, 0, comm, catalog_.texts.intern("/work"), false, false, comm});
    for (std::string_view name : kSampleNames) {
      const PathId path = catalog_.paths.intern("/mnt/" + std::string(name));
      catalog_.files.add({disk_, catalog_.texts.intern("ext4"), 11U + raw(path), 0, kBlock, path});
    }
    sink_.begin(catalog_);
  }

  void round(int number) {
    base_ = kSampleStart + number * 1000 * kMicro;
    const std::uint32_t file = number % kSampleNames.size() + 1;
    target_ = {FileId{file}, PathId{file}};

    // As for a file that is being created, the inode is known only after the first rows.
    const std::uint64_t inode = std::exchange(catalog_.files[target_.file].inode, 0);
    Call write = begin_call("write", 10, 50);
    write.offset = 0;
    write.result = write.size = write.bytes_written = kBlock;
    sink_.cache_op(
        {next(cache_), write.id, at(20), at(30), CacheType::dirty, actor_, target_, 0, kBlock});
    sink_.dirty_level(at(30), kBlock);
    end_call(write, OpType{IOPRO_OP_WRITE});
    catalog_.files[target_.file].inode = inode;

    const Call sync = begin_call("fsync", 100, 800 + number % 7 * 10);
    const CommitId commit{number + 1U};
    sink_.dirty_level(at(110), 0);
    transfer(110, {IoType::write, kSync, disk_, Sector{number * 8}, kBlock},
             {write.id, actor_, target_, {}, IoClass::data, {}, Via::writeback});
    sink_.cache_op({next(cache_), sync.id, at(105), at(215), CacheType::writeback, actor_, target_,
                    0, kBlock});
    sink_.wait({sync.id, at(120), at(215), WaitKind::folio_writeback, request_});
    transfer(300, {IoType::write, kSync | kFua, disk_, Sector{100'000}, 2 * kBlock},
             {write.id, actor_, target_, commit, IoClass::journal, {}, Via::commit});
    transfer(500, {IoType::flush, 0, disk_},
             {sync.id, actor_, target_, commit, IoClass::other, {}, Via::commit});
    sink_.commit(
        {commit, disk_, 812U + number, at(250), at(700), CommitReason::sync, sync.id, 2 * kBlock});
    sink_.wait({sync.id, at(240), at(710), WaitKind::commit, request_, commit});
    end_call(sync, OpType{IOPRO_OP_FSYNC});
  }

  void finish() {
    base_ += 1000 * kMicro;
    target_ = {};
    Call refused = begin_call("unlink", 0, 5);
    refused.result = refused.fd = -1;
    sink_.call(refused);
    sink_.mark({at(10), actor_, "?red?all done"});
    Call unfinished = begin_call("sync", 20, 0);
    unfinished.end = kNone;
    sink_.call(unfinished);
    sink_.gap({at(50), at(90), GapReason::full, 13});
    sink_.finish({at(100), "tsc", {{"events_recorded", 997}, {"events_lost", 13}}});
  }

 private:
  Nanos at(Nanos micros) const { return base_ + micros * kMicro; }

  Call begin_call(std::string_view type, Nanos start, Nanos end) {
    Call call{next(call_), at(start), at(end), catalog_.texts.intern(type), actor_, target_,
              {},          {},        3};
    call.latency.layers[raw(Layer::fs)] = call.end - call.start;
    return call;
  }

  void end_call(const Call& call, OpType type) {
    Op op{next(op_),
          call.id,
          op_,
          call.start + 2 * kMicro,
          call.end - 2 * kMicro,
          type,
          actor_,
          target_,
          call.offset,
          call.size};
    sink_.fs_op(op);
    op.start -= kMicro;
    op.end += kMicro;
    sink_.vfs_op(op);
    sink_.phase({call.id, call.start, call.end, Layer::fs});
    sink_.call(call);
  }

  // Takes 100 microseconds.
  void transfer(Nanos start, const Extent& extent, const Charge& charge) {
    const RequestBio part{BioId{raw(next(request_))}, extent.size};
    const Command command{CommandId{raw(request_)},
                          at(start + 20),
                          at(start + 30),
                          at(start + 80),
                          at(start + 90),
                          Driver{},
                          Completion::interrupt,
                          1,
                          1};
    sink_.bio({part.bio, at(start), at(start + 100), extent, disk_, {}, extent.lba, 0, actor_});
    sink_.cause({request_, part.bio, disk_, extent.type, extent.size,
                 charge.io_class == IoClass::data ? 0 : kNone, charge});
    sink_.request({request_, at(start), at(start + 5), kNone, at(start + 20), at(start + 100),
                   extent, 0, 1, actor_},
                  {&part, 1}, {&command, 1});
    if (charge.io_class == IoClass::data)
      sink_.fingerprint({request_, disk_, extent.lba, {0x0a, 0xff}});
  }

  Sink& sink_;
  Catalog catalog_;
  DeviceId disk_{};
  ActorId actor_{};
  Target target_;
  Nanos base_ = kSampleStart;
  CallId call_{};
  OpId op_{};
  OpId cache_{};
  RequestId request_{};
};

}  // namespace

void play_sample(Sink& sink, int rounds) {
  Player player(sink);
  for (int number = 0; number < rounds; ++number) player.round(number);
  player.finish();
}

}  // namespace iopro::test
