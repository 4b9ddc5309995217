#include "tests/support/scene.h"

#include <initializer_list>

namespace iopro::test {
namespace {

constexpr Bytes kKiB = 1024;
constexpr Nanos kStart = 7'000'000'000;
constexpr Nanos at(Nanos micros) { return kStart + micros * 1000; }

class Scene {
 public:
  explicit Scene(Sink& sink) : sink_(sink) {}

  void play() {
    catalog_.info.start = kStart;
    sink_.begin(catalog_);
    Call tar_write = begin_call("write", tar_, source_, 0);
    tar_write.bytes_written = 1024 * kKiB;
    end_call(tar_write, 100, Layer::cache);
    Call append = begin_call("write", db_, log_, 200);
    append.bytes_written = 14;
    end_call(append, 210, Layer::cache);
    sync(append, tar_write);
    read();

    sink_.cache_op({next(op_),
                    {},
                    at(5'000'000),
                    at(5'002'000),
                    CacheType::writeback,
                    kworker_,
                    source_,
                    0,
                    1024 * kKiB});
    transfer(5'000'000, 5'002'000, IoType::write, kworker_,
             {{1024 * kKiB, charge(tar_write, IoClass::data, Via::writeback)}});
    transfer(6'000'000, 6'001'000, IoType::write, lazy_,
             {{64 * kKiB, {.actor = lazy_, .io_class = IoClass::metadata, .via = Via::kernel}}});
    sink_.finish({at(7'000'000), "tsc", {{"events_recorded", 101}, {"events_lost", 0}}});
  }

 private:
  struct Share {
    Bytes bytes;
    Charge charge;
  };

  void sync(const Call& append, const Call& neighbour) {
    const CommitId commit{1};
    Call call = begin_call("fsync", db_, log_, 300);
    spend(call, 1000, Layer::fs);
    transfer(1000, 2000, IoType::write, db_,
             {{4 * kKiB, charge(append, IoClass::data, Via::writeback)}});
    wait(call, 2000, WaitKind::folio_writeback);
    transfer(2000, 6000, IoType::write, jbd2_,
             {{28 * kKiB, charge(append, IoClass::journal, Via::commit, commit)},
              {372 * kKiB, charge(neighbour, IoClass::journal, Via::commit, commit)}});
    call.latency.others = 3'720'000;
    wait(call, 6000, WaitKind::commit, commit);
    transfer(6000, 100'000, IoType::flush, jbd2_,
             {{0, charge(call, IoClass::journal, Via::commit, commit)}});
    call.latency.flush = 94'000'000;
    wait(call, 100'000, WaitKind::commit, commit, true);
    sink_.commit(
        {commit, sda1_, 812, at(2000), at(100'000), CommitReason::sync, call.id, 400 * kKiB});
    end_call(call, 100'300, Layer::wake);
  }

  void read() {
    const auto cache = [&](const Call& call, CacheType type, Bytes offset, Bytes size,
                           Bytes used = kNone) {
      sink_.cache_op({next(op_), call.id, call.start, call.start + 1000, type, db_, cold_, offset,
                      size, used});
    };
    Call cold = begin_call("read", db_, cold_, 200'000);
    cold.bytes_read = 16 * kKiB;
    cache(cold, CacheType::miss, 0, 16 * kKiB);
    const BioId upper = next(bio_);
    sink_.bio_link({upper, BioId{raw(upper) + 1}, LinkKind::clone});
    transfer(200'000, 203'000, IoType::read, db_,
             {{16 * kKiB, charge(cold, IoClass::data, Via::read)},
              {48 * kKiB, charge(cold, IoClass::data, Via::readahead)}},
             sda2_);
    sink_.bio({upper,
               at(200'000),
               at(203'000),
               {IoType::read, 0, dm_, Sector{0}, 64 * kKiB},
               dm_,
               {},
               Sector{0},
               0,
               db_});
    wait(cold, 203'000, WaitKind::folio_lock);
    end_call(cold, 203'020, Layer::cache);

    Call warm = begin_call("read", db_, cold_, 300'000);
    warm.bytes_read = 12 * kKiB;
    cache(warm, CacheType::hit, 16 * kKiB, 12 * kKiB);
    end_call(warm, 300'005, Layer::cache);
    cache(cold, CacheType::readahead, 16 * kKiB, 48 * kKiB, 12 * kKiB);
  }

  static Charge charge(const Call& call, IoClass io_class, Via via, CommitId commit = {}) {
    return {call.id, call.actor, call.target, commit, io_class, {}, via};
  }

  // Until end_call, its `end` is how far it has come.
  Call begin_call(std::string_view type, ActorId actor, Target target, Nanos start) {
    return {next(call_), at(start), at(start), catalog_.texts.intern(type), actor, target};
  }
  void spend(Call& call, Nanos until, Layer layer, RequestId request = {}, bool flush = false) {
    const bool waiting = request != RequestId::none || layer == Layer::wake;
    sink_.phase({call.id, call.end, at(until), layer, waiting, flush, 0, request});
    call.latency.layers[raw(layer)] += at(until) - call.end;
    call.end = at(until);
  }
  void wait(Call& call, Nanos until, WaitKind kind, CommitId commit = {}, bool flush = false) {
    sink_.wait({call.id, call.end, at(until), kind, request_, commit});
    spend(call, until, Layer::device, request_, flush);
  }
  void end_call(Call& call, Nanos end, Layer layer) {
    spend(call, end, layer);
    call.latency.storage = call.end - call.start;
    sink_.call(call);
  }

  void transfer(Nanos start, Nanos end, IoType type, ActorId submitter,
                std::initializer_list<Share> shares, DeviceId volume = {}) {
    const RequestId id = next(request_);
    Extent extent{type, 0, sda_, submitter == lazy_ ? Sector{52'048} : Sector{10'000 * raw(id)}};
    if (type == IoType::flush) extent.lba = Sector::none;
    for (const Share& share : shares) extent.size += share.bytes;
    const RequestBio part{next(bio_), extent.size};
    sink_.bio({part.bio, at(start), at(end), extent, volume == DeviceId::none ? sda1_ : volume,
               volume == sda2_ ? dm_ : DeviceId::none, extent.lba, 0, submitter});
    for (const auto& [bytes, why] : shares)
      sink_.cause({id, part.bio, sda_, type, bytes, kNone, why});
    const Command command{CommandId{raw(id)},
                          at(start + 10),
                          at(start + 20),
                          at(end - 10),
                          at(end),
                          Driver{1},
                          Completion::interrupt,
                          1,
                          1};
    sink_.request(
        {id, at(start), at(start), kNone, at(start + 10), at(end), extent, 0, 1, submitter},
        {&part, 1}, {&command, 1});
  }

  ActorId actor(std::uint32_t pid, std::string_view comm, std::string_view cgroup) {
    const TextId name = catalog_.texts.intern(comm);
    return catalog_.actors.add({catalog_.processes.add({.pid = pid, .comm = name}), pid, pid, 0,
                                name, catalog_.texts.intern(cgroup), false, false, name});
  }
  Target file(DeviceId volume, std::string_view path) {
    const PathId id = catalog_.paths.intern(path);
    return {catalog_.files.add({.device = volume, .inode = 10 + raw(id), .path = id}), id};
  }

  Sink& sink_;
  Catalog catalog_;
  DeviceId sda_ = catalog_.devices.add({"sda", 8, 0, DeviceId{1}, {}, 1 << 30, true, true});
  DeviceId sda1_ = catalog_.devices.add({"sda1", 8, 1, sda_});
  DeviceId sda2_ = catalog_.devices.add({"sda2", 8, 2, sda_});
  DeviceId dm_ =
      catalog_.devices.add({.name = "dm-0", .major = 253, .disk = DeviceId{4}, .lower = {sda2_}});
  ActorId db_ = actor(100, "db", "/db");
  ActorId tar_ = actor(200, "tar", "/batch/job");
  ActorId kworker_ = actor(7, "kworker/u4:1", "/");
  ActorId jbd2_ = actor(8, "jbd2/sda1-8", "/");
  ActorId lazy_ = actor(9, "ext4lazyinit", "/");
  Target source_ = file(sda1_, "/src/lib/a.c");
  Target log_ = file(sda1_, "/db/log");
  Target cold_ = file(dm_, "/vault/cold.bin");
  CallId call_{};
  OpId op_{};
  BioId bio_{};
  RequestId request_{};
};

}  // namespace

void play_scene(Sink& sink) { Scene(sink).play(); }

}  // namespace iopro::test
