// `iopro report`, `explain` and `diff` as users run them.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using testing::HasSubstr;

class Commands : public testing::Test {
 protected:
  Commands() {
    LogBuilder log;
    totals_ = write_workload({.operations = 503}, log);
    shell_.write("run.iopro", log.finish());
  }

  std::string run(const std::string& script) const {
    return shell_.run("PATH=$(dirname '" IOPRO_PROGRAM "'):$PATH\n" + script);
  }
  std::string query(const std::string& command, const std::string& sql) const {
    shell_.write("query.sql",
                 "WITH page AS (SELECT CAST(readfile('page.json') AS TEXT) AS j) " + sql + ";");
    return run(command + " --json > page.json && sqlite3 -bail < query.sql");
  }

  Shell shell_;
  WorkloadTotals totals_;
};

TEST_F(Commands, TheReportHasTheWorkloadsOwnTotals) {
  const std::string truth =
      fmt::format("{}|{}|{}|{}|{}|{}|{}|{}\n", totals_.calls, totals_.requests, totals_.flushes,
                  totals_.commits, totals_.read, totals_.data_written, totals_.journal_written,
                  totals_.metadata_written);
  const std::string sql =
      "SELECT j->>'calls', j->>'requests', j->>'flushes', j->>'commits', "
      "j->>'$.totals[0].disk_bytes', "
      "j->>'$.totals[1].data_bytes', j->>'$.totals[1].journal_bytes', "
      "j->>'$.totals[1].metadata_bytes' FROM page";
  for (const char* command : {"iopro report run.iopro", "iopro report run.iopro all",
                              "cat run.iopro | iopro report - --from 0s"}) {
    EXPECT_EQ(query(command, sql), truth) << command;
  }
}

TEST_F(Commands, EachProcessAloneAddsUpToTheWhole) {
  const std::string bytes =
      "SELECT (j->>'$.totals[0].disk_bytes') + (j->>'$.totals[1].disk_bytes') FROM page";
  std::istringstream pids(
      query("iopro report run.iopro processes",
            "SELECT DISTINCT value->>'pid' FROM page, json_each(j, '$.processes')"));
  Bytes sum = 0;
  for (std::string pid; pids >> pid;)
    sum += std::stoll(query("iopro report run.iopro --pid " + pid, bytes));
  EXPECT_EQ(sum, totals_.read + totals_.data_written + totals_.journal_written +
                     totals_.metadata_written);
}

TEST_F(Commands, PrintedCommandsCanBePasted) {
  const std::string shown = run(R"sh(
    name="-it's \$HOME & more.iopro"
    mv -- run.iopro "$name"
    gtkwave() { test -s "$1" && echo "opened $1"; }
    iopro report -- "$name" > report
    eval "$(grep -m 1 'iopro explain' report)" > explanation
    eval "$(grep 'iopro export' explanation)")sh");
  EXPECT_EQ(shown, "opened call.gtkw\n");
}

TEST_F(Commands, EveryTimelineAddsUpToItsCall) {
  EXPECT_EQ(
      query("cat run.iopro | iopro explain - --slowest 101",
            "SELECT count(*), sum(c.value->>'duration_ns' = (SELECT sum(s.value->>'duration_ns') "
            "FROM json_each(c.value, '$.timeline') s)) FROM page, json_each(j) c"),
      "101|101\n");
}

TEST_F(Commands, PhasesAndSeeksAgreeWithBtt) {
  run("iopro export run.iopro --format blktrace -o run.blk && btt -i run.blk > btt.txt");
  EXPECT_EQ(
      query("iopro report run.blk phases",
            "SELECT value->>'phase', value->>'min_ns', value->>'mean_ns', value->>'max_ns', "
            "value->>'count' "
            "FROM page, json_each(j, '$.phases') WHERE value->>'phase' != 'flush'"),
      run(R"(awk '/^(Q2G|G2I|I2D|D2C|Q2C) / { printf "%s|%.0f|%.0f|%.0f|%d\n", $1, $2 * 1e9, $3 * 1e9, $4 * 1e9, $5 }' btt.txt)"));
  const std::string seeks = query("iopro report run.blk phases",
                                  "SELECT value->>'count', printf('%.1f', value->>'mean_sectors') "
                                  "FROM page, json_each(j, '$.seeks')");
  EXPECT_EQ(seeks, run(R"(awk '/Average/ && NF > 5 { print $3 "|" $4 }' btt.txt)"));
  EXPECT_NE(seeks, "");
}

TEST_F(Commands, BlktraceRecordingsSayWhatTheyLack) {
  const std::string trace = " '" IOPRO_SOURCE_DIR "/tests/data/blktrace/nvme' ";
  // The disk's own counters, from the README beside the recording.
  EXPECT_EQ(query("iopro report" + trace,
                  "SELECT (j->>'$.totals[0].disk_bytes') / 512, (j->>'$.totals[1].disk_bytes') / "
                  "512, j->>'flushes' FROM page"),
            "10336|10440|4\n");
  EXPECT_THAT(run("iopro report" + trace + "files"), HasSubstr("needs a recording made by IOPro"));
  EXPECT_THAT(run("iopro explain" + trace), HasSubstr("Submitted by dd"));
  EXPECT_EQ(query("iopro report" + trace + "--comm 'jbd2*'",
                  "SELECT j->>'$.programs[0].disk_written_bytes' FROM page"),
            "90112\n");
  EXPECT_THAT(run("! iopro report" + trace + "--path /x 2>&1"),
              HasSubstr("blktrace records no files"));
  EXPECT_THAT(run("iopro diff run.iopro" + trace), HasSubstr("One is from blktrace"));
}

TEST_F(Commands, MistakesAreNamed) {
  for (const auto& [arguments, message] : {std::pair("report run.iopro -d sdq", "'sdq'"),
                                           {"report run.iopro --from 3x", "'3x'"},
                                           {"explain run.iopro --syscall 987654", "no call 987654"},
                                           {"diff run.iopro absent", "absent"}}) {
    EXPECT_THAT(run(fmt::format("! iopro {} 2>&1", arguments)), HasSubstr(message));
  }
}

}  // namespace
}  // namespace iopro::test
