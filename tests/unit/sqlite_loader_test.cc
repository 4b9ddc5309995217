// The export writes most of a database's pages itself. SQLite's own check is the witness that they
// are right, and its queries that they hold what went in.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "exporters/db/sqlite/exporter.h"
#include "exporters/db/sqlite/tree_builder.h"
#include "tests/support/shell.h"

namespace iopro::test {
namespace {

class SqliteLoader : public testing::Test {
 protected:
  SqliteLoader() { sink->begin(catalog); }

  // Also checks every page, and every index against its table.
  std::string finish_and_query(const std::string& query) {
    sink->finish({});
    EXPECT_EQ(shell.run("sqlite3 out.db 'PRAGMA integrity_check'"), "ok\n");
    return shell.run(fmt::format("sqlite3 out.db \"{}\"", query));
  }

  Shell shell;
  Catalog catalog;
  std::unique_ptr<Sink> sink = make_sqlite_exporter({.path = shell.path("out.db")});
};

TEST_F(SqliteLoader, KeepsIntegersOfEveryWidth) {
  std::string expected;
  CallId id{};
  for (int bits = 0; bits < 63; ++bits) {
    const std::int64_t edge = std::int64_t{1} << bits;
    for (const std::int64_t result : {edge - 1, edge, -edge - 1, -edge - 2}) {
      sink->call({.id = next(id), .end = 1, .result = result});
      expected += fmt::format("{}|\n", result);
    }
  }
  EXPECT_EQ(finish_and_query("SELECT result, size FROM syscalls ORDER BY id"), expected);
}

TEST_F(SqliteLoader, TakesRowsInAnyOrderAndWithTextBetween) {
  constexpr std::int64_t kRows = 60'000;
  std::vector<std::int64_t> ids(kRows);
  std::iota(ids.begin(), ids.end(), 1);
  std::mt19937 random(1);
  // Some come a little late, and a fifth of them at any time.
  for (auto at = ids.begin(); at != ids.end(); at += 100) std::shuffle(at, at + 100, random);
  for (int swap = 0; swap < kRows / 5; ++swap) {
    std::swap(ids[random() % kRows], ids[random() % kRows]);
  }
  const DeviceId disk = catalog.devices.add({.name = "sda", .has_requests = true});
  for (const std::int64_t id : ids) {
    const std::array bios{RequestBio{BioId{2 * id}, 1}, RequestBio{BioId{2 * id + 1}, 2}};
    sink->request({.id = RequestId{id}, .start = 7 * id, .extent = {.device = disk}}, bios, {});
    if (id % 3 == 0) sink->mark({.time = id, .text = std::string(40, 'x')});
  }
  EXPECT_EQ(finish_and_query("SELECT count(*), sum(start_ns = 7 * id) FROM requests;"
                             "SELECT count(*), sum(bio_id / 2 = request_id) FROM request_bios;"
                             "SELECT request_id, bytes FROM request_bios WHERE bio_id = 2469;"
                             "SELECT count(*) FROM marks"),
            "60000|60000\n120000|120000\n1234|2\n20000\n");
}

// Wide entries make an index three levels deep. It ends at each of several places on a page.
TEST(TreeBuilder, BuildsDeepTreesThatEndAnywhere) {
  constexpr std::int64_t kLarge = std::int64_t{1} << 60;
  for (const std::int64_t rows : {0, 1, 58, 59, 60, 61, 3420, 3421, 3480, 3481, 3540, 3541, 9000}) {
    const Shell shell;
    std::string columns = "c0";
    for (int column = 1; column < 31; ++column) columns += fmt::format(", c{}", column);
    shell.run(
        fmt::format("sqlite3 out.db 'PRAGMA page_size = {}; "
                    "CREATE TABLE t ({}, PRIMARY KEY (c0)) WITHOUT ROWID'",
                    sqlite::kPageBytes, columns));
    sqlite::PageFile file(shell.path("out.db"), "out.db");
    sqlite::TreeBuilder tree(file, sqlite::PageNumber{2}, sqlite::TreeBuilder::Kind::index);
    for (std::int64_t row = 0; row < rows; ++row) {
      tree.add_index_entry(std::vector<std::int64_t>(31, kLarge + row));
    }
    tree.finish();
    file.hand_back();
    EXPECT_EQ(shell.run("sqlite3 out.db 'PRAGMA integrity_check; SELECT count(*) FROM t'"),
              fmt::format("ok\n{}\n", rows));
  }
}

TEST(PageFile, LeavesOutThePageThatSqliteLocks) {
  constexpr std::uint32_t kLastBeforeGib = (1U << 30) / sqlite::kPageBytes;
  const Shell shell;
  // Only the header's count of pages is read, so the file can be sparse.
  std::array<std::uint8_t, 100> header{};
  sqlite::put_number<4>(&header[28], kLastBeforeGib - 1);
  shell.write("out.db", {header.begin(), header.end()});
  sqlite::PageFile file(shell.path("out.db"), "out.db");
  EXPECT_EQ(raw(file.append({})), kLastBeforeGib);
  EXPECT_EQ(raw(file.append({})), kLastBeforeGib + 2);
}

}  // namespace
}  // namespace iopro::test
