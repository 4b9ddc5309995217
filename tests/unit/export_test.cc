#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "cli/formats/formats.h"
#include "exporters/db/schema/schema.h"
#include "exporters/format/json.h"
#include "exporters/output/program.h"
#include "profiler-core/error.h"
#include "profiler-core/io/external_sorter.h"
#include "profiler-core/io/text.h"
#include "tests/support/sample_trace.h"
#include "tests/support/shell.h"

namespace iopro::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::vector<std::string> awkward_strings() {
  const std::vector<std::string> pieces = {
      "a",  " ", "\\", "x", "ff",   "5c",       "\xff",         "\xc3", "\xa9",
      "\n", "'", "\"", "$", "\x1b", "\xc2\x9b", "\xe2\x80\xae", ",",    "\xed\xa0\x80"};
  std::mt19937 random(1);
  std::vector<std::string> all(3000);
  for (std::string& each : all) {
    for (auto count = random() % 7; count > 0; --count) each += pieces[random() % pieces.size()];
  }
  return all;
}

TEST(Text, KeepsWhatIsTextAndEscapesTheRest) {
  EXPECT_EQ(to_text("caf\xc3\xa9\n getty\\x2d1"), "caf\xc3\xa9\n getty\\x2d1");
  EXPECT_EQ(to_text("caf\xe9"), "caf\\xe9");
  EXPECT_EQ(to_text("caf\\xe9"), "caf\\x5cxe9");
  EXPECT_EQ(printable("a\n\x1b[2J\xc2\x9b"), "a\\n\\x1b[2J\\xc2\\x9b");
  EXPECT_EQ(printable_message(printable("\xff\n") + "\x1b"), "\\xff\\n\\x1b");
  for (const auto& [bytes, field] :
       std::map<std::string, std::string>{{"=1+1", "\\x3d1+1"},
                                          {"+a", "\\x2ba"},
                                          {"-bash", "\\x2dbash"},
                                          {" @a", " \\x40a"},
                                          {"\t=a", "\\x09=a"},
                                          {"a;=b", "a;\\x3db"},
                                          {"a\r\n=b", "\"a\\x0d\n\\x3db\""},
                                          {"007", "\\x3007"},
                                          {"1e5", "\\x31e5"},
                                          {"a\\x2db", "a\\x5cx2db"},
                                          {"7z", "7z"},
                                          {"/1/2", "/1/2"},
                                          {"jbd2/dm-0-8", "jbd2/dm-0-8"}}) {
    EXPECT_EQ(csv_field(bytes), field);
  }
  EXPECT_EQ(csv_field("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST(Text, DifferentBytesStayDifferentAndParseAsJson) {
  std::map<std::string, std::string> seen;
  for (const std::string& bytes : awkward_strings()) {
    EXPECT_EQ(seen.emplace(to_text(bytes), bytes).first->second, bytes);
    EXPECT_EQ(nlohmann::json::parse(json_string(bytes)).get<std::string>(), to_text(bytes));
  }
}

TEST(Text, BashReadsShellWordsBack) {
  std::string script = "printf '%s|'";
  std::string expected;
  for (const std::string& bytes : awkward_strings()) {
    script += " " + shell_word(bytes);
    expected += bytes + "|";
  }
  EXPECT_EQ(Shell().run(script), expected);
}

TEST(ExternalSorter, EqualsAStableSortAtAnyMemorySize) {
  using Record = std::array<int, 2>;
  const auto by_key = [](const Record& a, const Record& b) { return a[0] < b[0]; };
  std::mt19937 random(1);
  for (const int count : {0, 1, 100, 5000}) {
    for (const std::size_t memory : {8, 800, 4000, 1 << 20}) {
      ExternalSorter<Record, decltype(by_key)> sorter(memory);
      std::vector<Record> expected;
      for (int index = 0; index < count; ++index) {
        sorter.add(expected.emplace_back(Record{static_cast<int>(random() % 300), index}));
      }
      std::ranges::stable_sort(expected, by_key);
      std::vector<Record> sorted;
      sorter.drain([&](const Record& record) { sorted.push_back(record); });
      EXPECT_EQ(sorted, expected);
    }
  }
}

TEST(Program, FaultsNameThePackageOrQuoteTheProgram) {
  EXPECT_THAT([] { Program("iopro-absent", "its-package"); },
              ThrowsMessage<Error>(HasSubstr("its-package")));
  EXPECT_THAT(
      [] {
        Program("sh", "dash").run({"-c", "echo sorry >&2; exit 3"});
      },
      ThrowsMessage<Error>(HasSubstr("status 3: sorry")));
}

class Sqlite : public testing::Test {
 protected:
  void SetUp() override { write(kSampleNames.size()); }
  void write(int rounds) {
    play_sample(*choose_format("", "run.db").make({shell.path("run.db")}), rounds);
  }
  std::string query(const std::string& sql) {
    return shell.run("sqlite3 -readonly -nullvalue NULL run.db " + shell_word(sql));
  }

  Shell shell;
};

TEST_F(Sqlite, FollowsOneWriteThroughEveryLayer) {
  EXPECT_EQ(
      query("SELECT s.type, s.pid, s.tid, s.uid, s.cgroup, s.path, s.inode, v.type, f.fs, k.type,"
            "  c.via, c.bytes, b.submitter_pid, r.device, r.flags, r.lba, d.driver, d.completion "
            "FROM syscalls s JOIN vfs_ops v ON v.syscall_id = s.id"
            "  JOIN fs_ops f ON f.vfs_id = v.id JOIN cache_ops k ON k.syscall_id = s.id"
            "  JOIN causes c ON c.syscall_id = s.id AND c.class = 'data'"
            "  JOIN request_bios l ON l.bio_id = c.bio_id JOIN bios b ON b.id = l.bio_id"
            "  JOIN requests r ON r.id = l.request_id JOIN commands d ON d.request_id = r.id "
            "WHERE s.id = 3"),
      "write|4242|4243|0|/work|/mnt/two words|13|write|ext4|dirty|writeback|4096|4242|nvme0n1|"
      "sync|8|nvme|interrupt\n");
  EXPECT_EQ(query("SELECT md5 FROM fingerprints WHERE request_id = 1"),
            "0aff0000000000000000000000000000\n");
  EXPECT_EQ(query("PRAGMA application_id; PRAGMA user_version"), "1229934706\n1\n");
}

TEST_F(Sqlite, WhatDoesNotApplyIsNull) {
  EXPECT_EQ(query("SELECT type, lba, flags FROM requests WHERE id IN (1, 3)"),
            "write|0|sync\nflush|NULL|\n");
  EXPECT_EQ(query("SELECT result, fd, size, path, total_ns FROM syscalls"
                  "  LEFT JOIN latency ON syscall_id = id WHERE id > 14"),
            "-1|NULL|NULL|NULL|5000\nNULL|3|NULL|NULL|NULL\n");
  EXPECT_EQ(query("SELECT DISTINCT detail FROM causes"), "NULL\n");
}

TEST_F(Sqlite, NamesStayText) {
  std::string expected;
  for (std::string_view name : kSampleNames) expected += "/mnt/" + to_text(name) + "\n";
  EXPECT_EQ(query("SELECT path FROM syscalls WHERE type = 'write'"), expected);
}

TEST_F(Sqlite, HoldsEveryRowOfManyBatches) {
  write(20011);
  EXPECT_EQ(query("PRAGMA integrity_check; SELECT count(*), sum(bytes) FROM causes JOIN requests"
                  "  ON id = request_id"),
            fmt::format("ok\n{}|{}\n", 3 * 20011, 3 * 4096 * 20011));
}

TEST_F(Sqlite, TotalsEqualTheCauses) {
  const std::string sums =
      "SELECT thread_id, path_id, class_id, via_id, sum(bytes) FROM {} GROUP BY 1, 2, 3, 4";
  EXPECT_EQ(query(fmt::format(fmt::runtime(sums), "_cause_totals")),
            query(fmt::format(fmt::runtime(sums), "_causes")));
}

TEST_F(Sqlite, EveryIdIsIndexed) {
  for (const sql::Table& table : sql::tables()) {
    for (const sql::Column& column : table.columns) {
      const bool is_id = column.name == "id" || column.name.ends_with("_id");
      if (table.hidden || column.hidden || !is_id || column.name == "transaction_id") continue;
      for (const char* join : {"JOIN", "LEFT JOIN"}) {
        const std::string plan =
            query(fmt::format("EXPLAIN QUERY PLAN SELECT count(*), t.* FROM syscalls s {} {} t"
                              "  ON t.{} = s.result WHERE s.id = 1",
                              join, table.name, column.name));
        EXPECT_THAT(plan, Not(testing::ContainsRegex("SCAN|AUTOMATIC|MATERIALIZE")))
            << table.name << "." << column.name;
      }
    }
  }
}

TEST(Schema, EveryColumnIsDocumented) {
  const std::string page = Shell().run("cat " + shell_word(IOPRO_SOURCE_DIR "/docs/database.md"));
  for (const sql::Table& table : sql::tables()) {
    if (table.hidden) continue;
    const std::size_t start = page.find(fmt::format("### {}\n", table.name));
    ASSERT_NE(start, page.npos) << table.name;
    const std::string section = page.substr(start, page.find("\n#", start) - start);
    for (const sql::Column& column : table.columns) {
      if (column.hidden) continue;
      EXPECT_THAT(section, HasSubstr(fmt::format("`{}`", column.name)));
    }
  }
}

TEST_F(Sqlite, AnUnfinishedExportLeavesTheOldFile) {
  choose_format("sqlite", "").make({shell.path("run.db")}).reset();
  EXPECT_EQ(query("SELECT count(*) FROM commits"), "7\n");
  EXPECT_EQ(shell.run("ls -A | grep db"), "run.db\n");
}

}  // namespace
}  // namespace iopro::test
