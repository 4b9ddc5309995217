// iopro-synth: writes a made-up log to standard output.
#include <fmt/core.h>
#include <getopt.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <random>
#include <string>

#include "profiler-core/error.h"
#include "tests/support/churn.h"
#include "tests/support/workload.h"

namespace {

using iopro::test::WorkloadKind;

constexpr std::string_view kUsage =
    "Usage: iopro-synth [--kind direct|cached|fsync|writeback|metadata|mixed|queued|churn|stacks]\n"
    "         [--operations N | --events N] [--files N] [--threads N] [--cpus N] [--seed N]\n"
    "         [--extended] > LOG\n"
    "With --kind queued, each of the threads keeps one read in the queue of a slow disk.\n"
    "With --kind churn, each process makes ten of the files, and none of them lives for long.\n"
    "With --kind stacks, the same reads come from as many user stacks as there are files.\n"
    "--extended wraps every event that allows it in an EXTENDED one.";

WorkloadKind kind_named(const std::string& name) {
  const std::map<std::string, WorkloadKind> kinds{
      {"direct", WorkloadKind::direct_reads}, {"cached", WorkloadKind::cached_reads},
      {"fsync", WorkloadKind::fsyncs},        {"writeback", WorkloadKind::writeback},
      {"metadata", WorkloadKind::metadata},   {"mixed", WorkloadKind::mixed}};
  if (!kinds.contains(name)) throw iopro::Error("{}", kUsage);
  return kinds.at(name);
}

// Stacks of 24 frames, from a program with a tenth as many functions as there are stacks.
void define_stacks(std::uint32_t stacks, iopro::test::LogBuilder& log) {
  const std::uint32_t functions = stacks / 10 + 1;
  for (std::uint32_t id = 1; id <= functions; ++id) {
    log.add(IOPRO_EV_STACK_FRAME, 0, iopro_stack_frame{0, id, id % 900, 64ULL * id},
            fmt::format("/usr/bin/reader{0}store::Table::step_{1}{0}src/table.cc", '\0', id));
  }
  for (std::uint32_t id = 1; id <= stacks; ++id) {
    std::minstd_rand random(id);
    std::array<std::uint32_t, 24> frames{};
    for (std::uint32_t& frame : frames) frame = 1 + random() % functions;
    log.add(IOPRO_EV_STACK, 0, iopro_stack{0, id},
            {reinterpret_cast<const char*>(frames.data()), sizeof frames});
  }
}

// Every thread is a process of its own, so a read stands behind as many culprits as there can be.
void write_deep_queue(const iopro::test::Workload& workload, std::uint32_t stacks,
                      iopro::test::LogBuilder& log) {
  constexpr std::uint32_t kDisk = 259 << 20, kFirstTid = 1000, kBlock = 4096;
  constexpr iopro::Nanos kTimePerRead = 100'000;
  log.add(IOPRO_EV_DEVICE, IOPRO_DEVICE_REQUESTS, iopro_device{0, kDisk, kDisk}, "nvme0n1");
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 1, 0}, "/");
  log.add(IOPRO_EV_NAME, 0, iopro_name{0, 2, 1}, "data");
  log.add(IOPRO_EV_MOUNT, 0, iopro_mount{1, 0, 0, 1});
  log.add(IOPRO_EV_INODE, 0, iopro_inode{3, kDisk, 12, kBlock, 1, 2, S_IFREG | 0644, 12, "ext4"});
  if (stacks > 0) define_stacks(stacks, log);
  const auto tid_of = [&](std::uint32_t read) { return kFirstTid + read % workload.threads; };
  const auto begin = [&](std::uint32_t read) {
    const std::uint32_t tid = tid_of(read);
    if (read <= workload.threads) {
      log.add(
          IOPRO_EV_THREAD, 0,
          iopro_thread{.tid = tid, .pid = tid, .root_mount = 1, .root_name = 1, .comm = "reader"});
    }
    if (stacks > 0) {
      log.add(IOPRO_EV_STACK_SAMPLE, IOPRO_SAMPLE_SYSCALL,
              iopro_stack_sample{tid, 1 + read % stacks, SYS_pread64});
    }
    log.thread(tid).add(IOPRO_EV_IO_CALL, IOPRO_OP_READ,
                        iopro_io_call{0, SYS_pread64, 3, {1, 2, 3}, 0, kBlock});
    log.add(IOPRO_EV_BIO, IOPRO_BIO_NEXT_DIRECT,
            iopro_bio{read, kDisk, 0, kBlock, iopro::test::kReqRead});
    log.add(IOPRO_EV_BIO_REQUEST, 0, iopro_id{read});
    log.add(IOPRO_EV_WAIT_DIRECT);
  };
  std::uint32_t begun = 0;
  for (std::uint32_t read = 1; read <= workload.operations; ++read) {
    while (begun < workload.operations && begun + 1 < read + workload.threads) begin(++begun);
    log.add(IOPRO_EV_ISSUE, 0, iopro_id{read});
    log.after(kTimePerRead).add(IOPRO_EV_REQUEST_END, 0, iopro_id{read});
    log.add(IOPRO_EV_BIO_END, 0, iopro_id{read});
    log.thread(tid_of(read)).add(IOPRO_EV_RETURN, 0, iopro_result{kBlock});
  }
}

std::uint32_t positive(const char* text) {
  const unsigned long number = std::strtoul(text, nullptr, 10);
  if (number == 0 || number > UINT32_MAX) throw iopro::Error("{}", kUsage);
  return static_cast<std::uint32_t>(number);
}

void run(int argc, char** argv) {
  constexpr std::array<option, 9> kOptions{{{"kind", required_argument, nullptr, 'k'},
                                            {"operations", required_argument, nullptr, 'o'},
                                            {"events", required_argument, nullptr, 'e'},
                                            {"files", required_argument, nullptr, 'f'},
                                            {"threads", required_argument, nullptr, 't'},
                                            {"cpus", required_argument, nullptr, 'c'},
                                            {"seed", required_argument, nullptr, 's'},
                                            {"extended", no_argument, nullptr, 'x'}}};
  std::string kind = "mixed";
  iopro::test::Workload workload;
  iopro::test::LogShape shape{.ticks_per_ns = 3};
  for (int letter = 0; (letter = getopt_long(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
    if (letter == '?') throw iopro::Error("{}", kUsage);
    if (letter == 'k') kind = optarg;
    if (letter == 'o') workload.operations = positive(optarg);
    if (letter == 'e') workload.events = positive(optarg);
    if (letter == 'f') workload.files = positive(optarg);
    if (letter == 't') workload.threads = positive(optarg);
    if (letter == 'c') shape.cpus = positive(optarg);
    if (letter == 'x') shape.extended_types = ~std::uint64_t{0};
    if (letter == 's') workload.seed = positive(optarg);
  }
  if (optind != argc || ::isatty(STDOUT_FILENO) != 0) throw iopro::Error("{}", kUsage);
  const bool is_queued = kind == "queued" || kind == "stacks";
  if (!is_queued && kind != "churn") workload.kind = kind_named(kind);

  iopro::test::LogBuilder log(shape, [](std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) {
      throw iopro::system_error("standard output");
    }
  });
  if (is_queued) {
    write_deep_queue(workload, kind == "stacks" ? workload.files : 0, log);
  } else if (kind == "churn") {
    write_churn(workload.files, workload.seed, log);
  } else {
    write_workload(workload, log);
  }
  log.finish();
  if (std::fflush(stdout) != 0) throw iopro::system_error("standard output");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
