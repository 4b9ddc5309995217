#include "tests/support/transcript.h"

#include <fmt/core.h>

#include <map>
#include <random>

#include "profiler-core/link/linker.h"
#include "profiler-core/sources/log/format.h"
#include "profiler-core/trace.h"

namespace iopro::test {
namespace {

enum class Forgetting : std::uint8_t { off, on };

class Transcriber final : public Sink {
 public:
  explicit Transcriber(Forgetting forgetting) : forgetting_(forgetting) {}

  std::vector<std::string> lines;

  Wants wants() const override { return kWantOps | kWantBlockActions; }
  bool can_forget() const override { return forgetting_ == Forgetting::on; }
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void call(const Call& row) override {
    add("call", raw(row.id), row.latency.others,
        text(row.type) + who(row.actor) + file(row.target) +
            file({row.other_file, row.other_path}));
  }
  void vfs_op(const Op& row) override { add_work("vfs", row); }
  void fs_op(const Op& row) override { add_work("fs", row); }
  void cache_op(const CacheOp& row) override { add_work("cache", row); }
  void service(const Service& row) override {
    add("service", raw(row.call), row.bytes_read, who(row.daemon) + who(row.client));
  }
  void delay(const Delay& row) override {
    add("delay", raw(row.call), 0, who(row.victim) + owner(row.culprit) + text(row.cgroup));
  }
  void bio(const Bio& row) override { add("bio", raw(row.id), 0, who(row.submitter)); }
  void request(const Request& row, std::span<const RequestBio> /*bios*/,
               std::span<const Command> /*commands*/) override {
    add("request", raw(row.id), bytes_, who(row.submitter));
  }
  void block_action(const BlockAction& row) override {
    add("action", raw(row.bio), row.action, who(row.actor));
  }
  void cause(const Cause& row) override {
    // A sweep keeps one overwritten write of each thread and file.
    if (row.bytes == 0 && row.type == IoType::write) {
      add("overwritten", raw(row.bio), 0, who(row.charge.actor) + file(row.charge.target));
    } else {
      // The odd bytes of a shared block go to its owners in the order of their IDs, and
      // so does the time that those bytes are blamed for.
      const bool shared = row.charge.io_class != IoClass::data;
      add("cause", raw(row.bio), shared ? 0 : row.bytes, owner(row.charge));
    }
    bytes_ += row.bytes;
  }
  void finish(const Summary& summary) override {
    for (const Stat& stat : summary.stats) add(stat.name, 0, stat.value, "");
  }

 private:
  void add(std::string_view kind, std::int64_t id, std::int64_t amount, const std::string& names) {
    lines.push_back(fmt::format("{} {}: {}{}", kind, id, amount, names));
  }
  void add_work(std::string_view kind, const auto& row) {
    add(kind, raw(row.id), row.size, who(row.actor) + file(row.target));
  }

  std::string text(TextId id) const { return fmt::format(" '{}'", catalog_->texts[id]); }
  std::string who(ActorId id) const {
    const Actor& actor = catalog_->actors[id];
    const Process& process = catalog_->processes[actor.process];
    return fmt::format(" thread {} of {}", actor.tid, process.pid) + text(actor.comm) +
           text(actor.program) + text(actor.cgroup) + text(process.title);
  }
  std::string file(Target target) const {
    const File& entry = catalog_->files[target.file];
    return fmt::format(" inode {} '{}'", entry.inode, catalog_->paths[target.path]) +
           text(entry.fs) + text(catalog_->mount_root(target));
  }
  std::string owner(const Charge& charge) const {
    return fmt::format(" call {} {}", raw(charge.call), name(charge.via)) + who(charge.actor) +
           file(charge.target);
  }

  Forgetting forgetting_;
  const Catalog* catalog_ = nullptr;
  Bytes bytes_ = 0;  // of all causes so far
};

// Hands on each event by itself, and announces things anew between them.
class Renamer final : public EventConsumer {
 public:
  Renamer(EventConsumer& next, std::uint32_t seed) : next_(next), seed_(seed), random_(seed) {}

  void coverage(const Coverage& coverage) override { next_.coverage(coverage); }
  void begin(const iopro_log_header& header, const Source& source) override {
    next_.begin(header, source);
  }
  void clock(double ns_per_tick) override { next_.clock(ns_per_tick); }
  void gap(const Gap& gap) override { next_.gap(gap); }
  void idle(Nanos time) override { next_.idle(time); }
  void finish(Summary summary) override { next_.finish(std::move(summary)); }

  void events(std::span<const Event> batch) override {
    for (const Event& event : batch) {
      next_.events({&event, 1});
      note(event);
      // Not after each one, as some rules need a thread to be the same for a few events.
      if (random_() % 4 == 0) rename(event);
    }
  }

 private:
  void note(const Event& event) {
    if (event.type == IOPRO_EV_THREAD && (event.arg & IOPRO_THREAD_PROGRAM) == 0) {
      threads_[event.as<iopro_thread>().tid] = {event.as<iopro_thread>(), event.arg};
    } else if (event.type == IOPRO_EV_CGROUP) {
      cgroups_[event.as<iopro_cgroup>().id] = event.as<iopro_cgroup>();
    } else if (event.type == IOPRO_EV_NAME) {
      names_[event.as<iopro_name>().id] = event.as<iopro_name>();
    } else if (event.type == IOPRO_EV_INODE) {
      inodes_[event.as<iopro_inode>().id] = event.as<iopro_inode>();
    } else if (event.type == IOPRO_EV_GONE) {
      const std::uint32_t id = event.as<iopro_id>().id;
      if (event.arg == IOPRO_GONE_THREAD) threads_.erase(id);
      if (event.arg == IOPRO_GONE_NAME) names_.erase(id);
      if (event.arg == IOPRO_GONE_INODE || event.arg == IOPRO_GONE_DELETED_INODE) inodes_.erase(id);
    }
  }

  template <typename Payload>
  void send(Event event, std::uint16_t type, std::uint8_t arg, Payload payload,
            std::string_view tail = {}) {
    if constexpr (requires { payload.bytes; }) payload.bytes = sizeof payload + tail.size();
    std::string bytes(reinterpret_cast<const char*>(&payload), sizeof payload);
    bytes += tail;
    event = {event.time, reinterpret_cast<const std::byte*>(bytes.data()), event.cpu, type, arg};
    next_.events({&event, 1});
  }

  auto& any_of(auto& map) { return std::next(map.begin(), random_() % map.size())->second; }

  void rename(const Event& now) {
    const std::string name = fmt::format("n{}", ++names_given_);
    if (!cgroups_.empty()) send(now, IOPRO_EV_CGROUP, 0, any_of(cgroups_), '/' + name);
    if (!names_.empty()) send(now, IOPRO_EV_NAME, 0, any_of(names_), name);
    if (!threads_.empty()) {
      auto [thread, flags] = any_of(threads_);
      thread.comm[name.copy(thread.comm, sizeof thread.comm - 1)] = '\0';
      send(now, IOPRO_EV_THREAD, flags, thread);
    }
    if (seed_ != 0 && !inodes_.empty()) {
      iopro_inode& inode = any_of(inodes_);
      send(now, IOPRO_EV_GONE, IOPRO_GONE_INODE, iopro_id{inode.id});
      inode.number = 1'000'000 + names_given_;
      send(now, IOPRO_EV_INODE, 0, inode);
    }
  }

  EventConsumer& next_;
  std::uint32_t seed_;
  std::minstd_rand random_;
  std::uint64_t names_given_ = 0;
  std::map<std::uint32_t, std::pair<iopro_thread, std::uint8_t>> threads_;
  std::map<std::uint64_t, iopro_cgroup> cgroups_;
  std::map<std::uint32_t, iopro_name> names_;
  std::map<std::uint32_t, iopro_inode> inodes_;
};

std::vector<std::string> transcript(const std::filesystem::path& log, Forgetting forgetting,
                                    std::uint32_t seed) {
  Transcriber sink(forgetting);
  const auto linker = make_linker(sink, {Sweeps::after_every_batch});
  Renamer renamer(*linker, seed);
  Trace(log).read_events(renamer);
  // Rows of one moment may come in the order of their IDs.
  std::ranges::sort(sink.lines);
  sink.lines.erase(std::ranges::unique(sink.lines).begin(), sink.lines.end());
  return std::move(sink.lines);
}

}  // namespace

std::vector<std::string> changed_by_forgetting(const std::filesystem::path& log,
                                               std::uint32_t seed) {
  std::vector<std::string> changed;
  std::ranges::set_symmetric_difference(transcript(log, Forgetting::on, seed),
                                        transcript(log, Forgetting::off, seed),
                                        std::back_inserter(changed));
  return changed;
}

}  // namespace iopro::test
