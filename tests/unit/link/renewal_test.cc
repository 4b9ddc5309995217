// What a live linker gives up once it has had the recorder announce everything again.
#include "profiler-core/link/linker.h"
#include "tests/unit/link/linking.h"

namespace iopro::test {
namespace {

class Renewing : public Linking, public Sink {
 protected:
  static constexpr Nanos kSecond = 1'000'000'000;

  // Ends the first batch of events, after which the linker makes its request.
  void let_linker_ask() { requested_at_ = log.after(10).watermark().now(); }
  // Ends a batch so much later that whatever is still stale goes.
  void let_time_pass() {
    log.after(kSecond).add(IOPRO_EV_NAME, 0, iopro_name{0, 99, 0}, "other");
    log.after(10).watermark();
  }
  void stat(iopro_subject file) {
    begin_call(kAlice, SYS_statx);
    log.add(IOPRO_EV_VFS, IOPRO_OP_STAT, iopro_enter{file});
    leave(kAlice);
  }
  // Only the first request succeeds.
  void read() {
    const auto announce_again = [this] { return std::exchange(requested_at_, kNone); };
    const auto renewed = [this](const auto& kept) { kept_inodes = {kept.begin(), kept.end()}; };
    Trace(MemoryFile(log.finish()).path())
        .read_events(*make_linker(*this, {Sweeps::after_every_batch, announce_again, renewed}));
  }

  bool can_forget() const override { return true; }
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }
  void call(const Call& row) override { used.emplace_back(catalog_->paths[row.target.path]); }
  void cause(const Cause& row) override {
    charged.emplace_back(catalog_->paths[row.charge.target.path], raw(row.charge.call));
  }
  void finish(const Summary& summary) override {
    for (FileId id{}; raw(id) < catalog_->files.count();) {
      const PathId path = catalog_->files[next(id)].path;
      if (path != PathId::none) files.emplace_back(catalog_->paths[path]);
    }
    for (TextId id{}; raw(id) < catalog_->texts.count();) texts.emplace(catalog_->texts[next(id)]);
    unannounced = summary.stat("unannounced_objects") + summary.stat("unresolved_paths");
  }

  Nanos requested_at_ = kNone;
  const Catalog* catalog_ = nullptr;
  std::vector<std::string> used;
  std::vector<std::pair<std::string, std::int64_t>> charged;
  std::vector<std::string> files;
  std::set<std::string> texts;
  std::set<std::uint32_t> kept_inodes;
  std::int64_t unannounced = 0;
};

TEST_F(Renewing, ACachedFileGoesUnlessItIsAnnouncedAgain) {
  stat(add_file(8, "idle"));
  stat(add_file(9, "busy"));
  let_linker_ask();
  announce();
  const iopro_subject busy = add_file(9, "busy");
  let_time_pass();
  stat(busy);
  log.add(IOPRO_EV_GONE, IOPRO_GONE_DELETED_INODE, iopro_id{8});
  read();
  EXPECT_THAT(files, ElementsAre("/db/busy"));
  EXPECT_THAT(kept_inodes, testing::Not(testing::Contains(8)));
  EXPECT_THAT(used, ElementsAre("/db/idle", "/db/busy", "/db/busy"));
  EXPECT_EQ(unannounced, 0);
}

TEST_F(Renewing, NothingGoesUntilTheLogHasPassedTheRequest) {
  const iopro_subject file = add_file(8, "late");
  let_linker_ask();
  requested_at_ += 5 * kSecond;
  let_time_pass();
  stat(file);
  read();
  EXPECT_THAT(used, ElementsAre("/db/late"));
  EXPECT_EQ(unannounced, 0);
}

TEST_F(Renewing, NothingGoesIfTheRequestFails) {
  const iopro_subject file = add_file(8, "kept");
  log.after(10).watermark();
  let_time_pass();
  stat(file);
  read();
  EXPECT_THAT(used, ElementsAre("/db/kept"));
}

TEST_F(Renewing, DirtyDataKeepsItsFileAndItsWriter) {
  write(kAlice, 0, 4096);
  let_linker_ask();
  let_time_pass();
  write_back(0, 4096);
  read();
  EXPECT_THAT(charged, ElementsAre(Pair("/db/log", 1)));
  EXPECT_THAT(kept_inodes, ElementsAre(7));
  EXPECT_EQ(unannounced, 0);
}

TEST_F(Renewing, AFolderThatWasRenamedAfterItWentGivesItsNewName) {
  stat(kFile);
  let_linker_ask();
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, kFile.name, kFolderName}, "log");
  let_time_pass();
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, kFolderName, 1}, "moved");
  stat(add_file(kFile.name, "log"));
  read();
  EXPECT_THAT(used, ElementsAre("/db/log", "/moved/log"));
}

TEST_F(Renewing, ACgroupGoesUnlessAThreadIsInIt) {
  log.add(IOPRO_EV_CGROUP, 0, iopro_cgroup{.id = 5}, "/ended");
  log.add(IOPRO_EV_CGROUP, 0, iopro_cgroup{.id = 6}, "/idle");
  log.add(IOPRO_EV_THREAD, 0, iopro_thread{.tid = 301, .pid = 301, .cgroup = 6});
  let_linker_ask();
  let_time_pass();
  read();
  EXPECT_FALSE(texts.contains("/ended"));
  EXPECT_TRUE(texts.contains("/idle"));
}

}  // namespace
}  // namespace iopro::test
