// iopro-synth: writes a made-up log to standard output.
#include <fmt/core.h>
#include <getopt.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <string>

#include "profiler-core/error.h"
#include "tests/support/workload.h"

namespace {

using iopro::test::WorkloadKind;

constexpr std::string_view kUsage =
    "Usage: iopro-synth [--kind direct|cached|fsync|writeback|metadata|mixed]\n"
    "         [--operations N | --events N] [--files N] [--threads N] [--cpus N] [--seed N]\n"
    "         [--extended] > LOG\n"
    "--extended wraps every event that allows it in an EXTENDED one.";

WorkloadKind kind_named(const std::string& name) {
  const std::map<std::string, WorkloadKind> kinds{
      {"direct", WorkloadKind::direct_reads}, {"cached", WorkloadKind::cached_reads},
      {"fsync", WorkloadKind::fsyncs},        {"writeback", WorkloadKind::writeback},
      {"metadata", WorkloadKind::metadata},   {"mixed", WorkloadKind::mixed}};
  if (!kinds.contains(name)) throw iopro::Error("{}", kUsage);
  return kinds.at(name);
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
  iopro::test::Workload workload;
  iopro::test::LogShape shape{.ticks_per_ns = 3};
  for (int letter = 0; (letter = getopt_long(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
    if (letter == '?') throw iopro::Error("{}", kUsage);
    if (letter == 'k') workload.kind = kind_named(optarg);
    if (letter == 'o') workload.operations = positive(optarg);
    if (letter == 'e') workload.events = positive(optarg);
    if (letter == 'f') workload.files = positive(optarg);
    if (letter == 't') workload.threads = positive(optarg);
    if (letter == 'c') shape.cpus = positive(optarg);
    if (letter == 'x') shape.extended_types = ~std::uint64_t{0};
    if (letter == 's') workload.seed = positive(optarg);
  }
  if (optind != argc || ::isatty(STDOUT_FILENO) != 0) throw iopro::Error("{}", kUsage);

  iopro::test::LogBuilder log(shape, [](std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) {
      throw iopro::system_error("standard output");
    }
  });
  write_workload(workload, log);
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
