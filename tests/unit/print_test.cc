// print, snoop and plot on made-up logs, whose true totals are known.
#include <gif_lib.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>

#include "exporters/views/plot/script.h"
#include "profiler-core/sources/blktrace/record.h"
#include "profiler-core/trace.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Outputs : public testing::Test {
 protected:
  Outputs() {
    LogBuilder log;
    totals = write_workload({.operations = 500}, log);
    shell.write("run.iopro", log.finish());
  }

  std::string run(const std::string& script) const {
    return shell.run("iopro() { '" IOPRO_PROGRAM "' \"$@\"; }\n" + script);
  }
  std::int64_t number(const std::string& script) const { return std::stoll(run(script)); }
  std::string refusal(const std::string& command) const { return run("! " + command + " 2>&1"); }
  Bytes moved() const {
    return totals.read + totals.data_written + totals.journal_written + totals.metadata_written;
  }

  Shell shell;
  WorkloadTotals totals;
};

TEST_F(Outputs, CsvAndJsonHoldEveryRequestWithItsClassAndFile) {
  run("iopro export run.iopro -o run.csv -o run.jsonl; iopro print run.iopro --csv | cmp run.csv;"
      "iopro print run.iopro --json | cmp run.jsonl");
  const auto query = [&](const std::string& sql) {
    return number(R"(sqlite3 :memory: '.import --csv run.csv csv' 'CREATE TABLE json (line)' )"
                  R"('.mode ascii' '.separator \t \n' '.import run.jsonl json' ")" +
                  sql + '"');
  };
  EXPECT_EQ(query("SELECT count(*) FROM csv"), totals.requests);
  EXPECT_EQ(query("SELECT sum(size) FROM csv WHERE class = 'journal'"), totals.journal_written);
  EXPECT_EQ(query("SELECT sum(size) FROM csv WHERE class = 'data' AND path LIKE '/%' AND file_size "
                  "+ 0 > 0"),
            totals.read + totals.data_written);
  EXPECT_EQ(query("SELECT count(*) FROM json WHERE line ->> 'lba' IS NULL"), totals.flushes);
  EXPECT_EQ(query("SELECT sum(value ->> 'bytes') FROM json, json_each(line, '$.causes')"), moved());
}

TEST_F(Outputs, TheTreeHasEveryCallAndRequestAndNestsTheLayers) {
  run("iopro print run.iopro --tree >tree");
  EXPECT_EQ(number("cut -c 28- tree | grep -c '^call '"), totals.calls);
  EXPECT_EQ(number("grep -oP '  request \\d+' tree | sort -u | wc -l"), totals.requests);
  EXPECT_THAT(
      run("cut -c 28- tree | grep -m 1 -A 6 -B 2 'ext4 direct_read' || [[ $? == 1 || $? == 141 ]]"),
      ContainsRegex("^call [0-9]+ pread64 /[^\n]*\n  vfs read[^\n]*\n    ext4 direct_read[^\n]*\n"
                    "      bio [^\n]*\n        request [^\n]*\n          nvme command "));
}

TEST_F(Outputs, SnoopNamesTrueOwnersAndTakesIosnoopsOptions) {
  const std::string sum = " | awk 'NR > 1 { sum += $6 } END { print sum + 0 }'";
  EXPECT_EQ(number("iopro snoop run.iopro | wc -l"), totals.requests + 1);
  EXPECT_EQ(number("iopro snoop run.iopro -d 259,0" + sum), moved());
  EXPECT_EQ(number("iopro snoop run.iopro -i '*R*'" + sum), totals.read);
  EXPECT_EQ(number("iopro snoop run.iopro -n absent" + sum), 0);
  EXPECT_THAT(run("iopro snoop run.iopro | awk '$6 > 0'"), Not(ContainsRegex("kworker|jbd2")));
  const std::string pid =
      std::to_string(number("iopro snoop run.iopro | awk 'NR == 2 { print $2 }'"));
  EXPECT_EQ(run("iopro snoop run.iopro -p " + pid + " | awk 'NR > 1 { print $2 }' | sort -u"),
            pid + "\n");
  EXPECT_EQ(run("iopro snoop run.iopro -Qst | awk 'NR > 1 && (($2 - $1) * 1000 - $9) ^ 2 > 1e-5'"),
            "");
  EXPECT_LT(number("iopro snoop run.iopro 1ms | wc -l"), totals.requests);
}

TEST_F(Outputs, BinsAddUpToTheTrace) {
  std::deque<plot::Samples> traces;
  Trace(shell.path("run.iopro")).read(traces.emplace_back("run", plot::Colouring::file));
  const plot::Bins bins = plot::make_bins(traces, {50, 20});
  const auto total = [&](const std::vector<plot::Curve>& rates) {
    double sum = 0;
    for (const plot::Curve& curve : rates) {
      for (const double rate : curve) sum += rate * bins.time.step() / 1e9;
    }
    return std::llround(sum);
  };
  const plot::TraceBins& trace = bins.traces.at(0);
  EXPECT_EQ(total(trace.bytes), moved());
  EXPECT_EQ(total(trace.requests), totals.requests);
  EXPECT_EQ(std::accumulate(trace.heat_from_issue.begin(), trace.heat_from_issue.end(), 0.0),
            totals.requests);
  // Little's law: depth over time is the sum of the latencies.
  EXPECT_NEAR(
      std::accumulate(trace.mean_depth.begin(), trace.mean_depth.end(), 0.0) * bins.time.step(),
      number("iopro print run.iopro --csv | awk -F , 'NR > 1 { n += $4 - $3 } END { printf \"%d\", "
             "n }'"),
      10);
}

TEST_F(Outputs, PlotsPicturesAndMovies) {
  const std::string svg = run("iopro plot run.iopro --color class -o a.svg; cat a.svg");
  for (const char* text : {"Disk map of nvme0n1", "Throughput", "IOPS", "Seeks", "Queue depth",
                           "Latency of requests", "by layer", ">journal<"}) {
    EXPECT_TRUE(svg.find(text) != std::string::npos) << text;
  }
  EXPECT_EQ(run("iopro plot run.iopro '" IOPRO_SOURCE_DIR
                "/tests/data/blktrace/nvme' -g iops,map -o b.png; head -c 4 b.png"),
            "\x89PNG");
  EXPECT_EQ(run("iopro plot run.iopro --width 600 -o c.gif; grep -c NETSCAPE c.gif"), "1\n");
  EXPECT_THAT(refusal("iopro plot run.iopro -o d.jpg"), HasSubstr(".png"));
}

TEST_F(Outputs, PngKeepsEveryColourExact) {
  const std::string png =
      run("iopro plot run.iopro -g latency,map,layers --color file -o a.png; cat a.png");
  const std::string palette = png.substr(png.find("PLTE"), 4 + 3 * 256);
  for (std::size_t index = 0; index < kLayers; ++index) {
    const plot::Pixel colour = plot::colour_of(index);
    EXPECT_THAT(palette, HasSubstr(std::string(colour.begin(), colour.end()))) << index;
  }
}

TEST_F(Outputs, MoviePaintsOnlyInsideItsAxes) {
  for (const int width : {600, 1200, 1777}) {
    run("iopro plot run.iopro run.iopro -o a.gif --width " + std::to_string(width));
    const std::shared_ptr<GifFileType> gif(DGifOpenFileName(shell.path("a.gif").c_str(), nullptr),
                                           [](GifFileType* file) { DGifCloseFile(file, nullptr); });
    ASSERT_EQ(DGifSlurp(gif.get()), GIF_OK);
    ASSERT_EQ(gif->ImageCount, 101);
    const auto colour_at = [&](const SavedImage& image, int x, int y) {
      const GifImageDesc& place = image.ImageDesc;
      const ColorMapObject* map = place.ColorMap != nullptr ? place.ColorMap : gif->SColorMap;
      const GifColorType& rgb =
          map->Colors[image.RasterBits[(y - place.Top) * place.Width + x - place.Left]];
      return plot::Pixel{rgb.Red, rgb.Green, rgb.Blue};
    };
    std::set<plot::Pixel> painted;
    std::set<plot::Pixel> painted_over;
    for (int frame = 1; frame < gif->ImageCount; ++frame) {
      const SavedImage& image = gif->SavedImages[frame];
      const GifImageDesc& place = image.ImageDesc;
      GraphicsControlBlock control{};
      ASSERT_EQ(DGifSavedExtensionToGCB(gif.get(), frame, &control), GIF_OK);
      for (int at = 0; at < place.Width * place.Height; ++at) {
        if (image.RasterBits[at] == control.TransparentColor) continue;
        const int x = place.Left + at % place.Width;
        const int y = place.Top + at / place.Width;
        painted.insert(colour_at(image, x, y));
        painted_over.insert(colour_at(gif->SavedImages[0], x, y));
      }
    }
    EXPECT_THAT(painted, testing::IsSupersetOf({plot::colour_of(0), plot::colour_of(1)}));
    EXPECT_THAT(painted_over, testing::ElementsAre(plot::kWhite)) << width;
  }
}

TEST_F(Outputs, NamesStayText) {
  const std::string name = "`touch x`\"'<&\n\xff";
  const blk_io_trace note{.magic = blktrace::kMagic,
                          .action = BLK_TN_PROCESS,
                          .pid = 5,
                          .pdu_len = static_cast<std::uint16_t>(name.size())};
  const auto bytes = [](const blk_io_trace& record) {
    return std::string(reinterpret_cast<const char*>(&record), sizeof record);
  };
  const auto event = [&](std::uint32_t action, std::uint64_t time) {
    return bytes({.magic = blktrace::kMagic,
                  .time = time,
                  .bytes = 512,
                  .action = action | blktrace::category(BLK_TC_FS),
                  .pid = 5,
                  .device = 1});
  };
  shell.write("odd", bytes(note) + name + event(BLK_TA_ISSUE, 1) + event(BLK_TA_COMPLETE, 9));
  const std::string shown = R"(`touch x`"'<&\n\xff)";
  for (const char* command : {"print odd", "snoop odd"}) {
    EXPECT_THAT(run(std::string("iopro ") + command), HasSubstr(shown)) << command;
  }
  EXPECT_THAT(run("iopro print odd --csv"), HasSubstr("\"`touch x`\"\"'<&\n\\xff\""));
  EXPECT_THAT(
      run("iopro plot odd --color process -g iops -o odd.svg; [[ ! -e x ]]; grep touch odd.svg"),
      HasSubstr(R"(`touch x`"'&lt;&amp;\n\xff)"));
}

TEST_F(Outputs, BadFormatsAreRefused) {
  EXPECT_THAT(refusal("iopro print run.iopro -f %q"), HasSubstr("%q"));
  EXPECT_THAT(refusal(R"(iopro print run.iopro -f '\q')"), HasSubstr("\\q"));
  EXPECT_THAT(refusal("iopro print run.iopro -f %99999999999999999999S"), HasSubstr("wider"));
  EXPECT_THAT(refusal("iopro print run.iopro -F Z,%S"), HasSubstr("LETTER,FORMAT"));
  EXPECT_THAT(refusal("iopro print run.iopro -a fast"), HasSubstr("complete"));
  EXPECT_THAT(run("! iopro print run.iopro 2>&1 >/dev/full"), HasSubstr("No space left"));
}

}  // namespace
}  // namespace iopro::test
