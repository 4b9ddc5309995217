#include "profiler-core/sources/bpf/bpf_recorder.h"

#include <bpf/libbpf.h>
#include <linux/io_uring.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "profiler-core/sources/bpf/cgroup_path.h"
#include "profiler-core/sources/bpf/detaching.h"
#include "profiler-core/sources/bpf/device_stack.h"
#include "profiler-core/sources/bpf/survey.h"
#include "profiler-core/sources/control/call_filter.h"
#include "profiler-core/sources/log/header.h"

namespace iopro {
namespace {

constexpr std::uint32_t kAllLayers = (1U << IOPRO_LAYERS) - 1;
constexpr std::int64_t kDefaultBufferMib = 64;
constexpr std::int64_t kLeastMibBehindRing = 16;
constexpr std::int64_t kWatchBufferMib = 32;
// Events take about a quarter of the room of the records that they are made from.
constexpr std::int64_t kWatchLogMib = kWatchBufferMib / 4;

std::uint32_t layers_named(const std::vector<std::string>& names) {
  std::uint32_t layers = names.empty() ? kAllLayers : 0;
  for (const std::string& given : names) {
    for (std::uint8_t layer = 0; layer < IOPRO_LAYERS; ++layer) {
      if (given == "all" || given == name(Layer{layer})) layers |= 1U << layer;
    }
  }
  return layers;
}

std::int64_t available_mib() {
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    if (std::int64_t kib = 0; word == "MemAvailable:" && figures >> kib) return kib >> 10;
  }
  return INT32_MAX;
}

// The opcodes that may reach storage. The others, such as those for sockets, are left alone.
std::uint64_t io_uring_opcodes() {
  // Newer than Debian 12's headers.
  constexpr int kFtruncate = 55;
  constexpr int kReadvFixed = 60;
  constexpr int kWritevFixed = 61;
  std::uint64_t opcodes = 0;
  for (const int opcode :
       std::to_array<int>({IORING_OP_READV,      IORING_OP_WRITEV,      IORING_OP_FSYNC,
                           IORING_OP_READ_FIXED, IORING_OP_WRITE_FIXED, IORING_OP_SYNC_FILE_RANGE,
                           IORING_OP_FALLOCATE,  IORING_OP_OPENAT,      IORING_OP_OPENAT2,
                           IORING_OP_STATX,      IORING_OP_READ,        IORING_OP_WRITE,
                           IORING_OP_FADVISE,    IORING_OP_RENAMEAT,    IORING_OP_UNLINKAT,
                           IORING_OP_MKDIRAT,    IORING_OP_SYMLINKAT,   IORING_OP_LINKAT,
                           kFtruncate,           kReadvFixed,           kWritevFixed})) {
    opcodes |= std::uint64_t{1} << opcode;
  }
  return opcodes;
}

// Each line that is written to this file while recording becomes a mark. The file stays afterwards,
// so that scripts can write to it at any time.
void set_mark_file(raw_config& config) {
  const Descriptor file = bpf::open_run_file("mark");
  if (struct stat status{}; file && ::fstat(file.get(), &status) == 0) {
    config.mark_device = major(status.st_dev) << 20 | minor(status.st_dev);
    config.mark_inode = status.st_ino;
  }
}

template <std::size_t kSize>
void set_text(char (&field)[kSize], std::string_view text) {
  text.copy(field, kSize - 1);
}

}  // namespace

BpfRecorder::BpfRecorder()
    : survey_(bpf::survey_kernel()), kernel_(std::in_place, bpf::hooked_modules()) {}

BpfRecorder::~BpfRecorder() {
  // The pump may be waiting for room in a log that nobody will read.
  if (log_) log_->discard();
}

void BpfRecorder::configure(const Settings& settings, const std::function<void()>& rescue) {
  if (settings.fingerprint) {
    throw Error(
        "--fingerprint needs a kernel with IOPro's patches: BPF cannot hash a request's data");
  }
  settings_ = settings;
  layers_ = layers_named(settings.layers);
  if (const bpf::DeviceStack stack; !settings.devices.empty())
    chosen_devices_ = stack.covered_by(stack.chosen_by(settings.devices));

  // There are two buffers of this size: one in the kernel for raw records, and one for the log.
  const std::int64_t most = available_mib() / 3;
  const std::int64_t usual = settings.is_watch ? kWatchBufferMib : kDefaultBufferMib;
  if (settings.buffer_mib > most) throw no_room_for_buffer(*settings.buffer_mib);
  wanted_mib_ = settings.buffer_mib.value_or(usual);
  wanted_mib_ = std::min(wanted_mib_, settings.enough_buffer_mib.value_or(wanted_mib_));
  buffer_mib_ =
      settings.buffer_mib ? wanted_mib_ : std::clamp<std::int64_t>(most / 2, 1, wanted_mib_);
  const std::int64_t log_mib =
      settings.is_watch ? std::min(buffer_mib_, kWatchLogMib) : buffer_mib_;
  log_.emplace(log_mib << 20, settings.ring);

  // It is forked before the programs are loaded, so it does not keep them in the kernel.
  guardian_.emplace([] {},
                    [&] {
                      if (log_->end_after_kill()) rescue();
                    });
}

bool BpfRecorder::is_preemptible() const {
  const auto full = kernel_->constant("preempt_dynamic_full");
  if (full && survey_.preempt_mode >= 0) return survey_.preempt_mode >= static_cast<int>(*full);
  // A kernel whose mode is fixed says in its version whether it is preemptible.
  utsname system{};
  ::uname(&system);
  return std::string_view(system.version).find("PREEMPT") != std::string_view::npos;
}

bpf::Programs::Plan BpfRecorder::plan() const {
  constexpr std::uint32_t kChunksPerCpu = 8;
  // Before Linux 6.11 this was a macro, which BTF does not have.
  constexpr std::uint32_t kOldFlushSequence = 1U << 4;
  const auto cpus = static_cast<std::uint32_t>(libbpf_num_possible_cpus());
  // A ring's size says how far back it reaches, and nothing of how fast records come.
  const std::int64_t raw_mib = settings_.ring
                                   ? std::clamp(buffer_mib_, kLeastMibBehindRing, kDefaultBufferMib)
                                   : buffer_mib_;
  const std::uint32_t flush_sequence = kernel_->mask("__RQF_FLUSH_SEQ");
  raw_config config{
      .all_have_standby = is_preemptible(),
      .has_rethooks = bpf::has_rethooks(*kernel_),
      .filter_devices = !chosen_devices_.empty(),
      .chunks = std::max(static_cast<std::uint32_t>((raw_mib << 20) / RAW_CHUNK_BYTES),
                         kChunksPerCpu * cpus),
      .page_shift =
          static_cast<std::uint32_t>(std::countr_zero(static_cast<unsigned>(::getpagesize()))),
      // The order changed when iomap learnt to bounce direct I/O.
      .dio_size_lags = kernel_->function("bio_iov_iter_bounce").has_value(),
      .encrypts_early = kernel_->function("__blk_crypto_submit_bio").has_value(),
      .io_uring_opcodes = io_uring_opcodes(),
      .swap_areas = survey_.swap_areas,
      .bio_traced = kernel_->mask("BIO_TRACE_COMPLETION"),
      .bio_cloned = kernel_->mask("BIO_CLONED"),
      .bio_pinned = kernel_->mask("BIO_PAGE_PINNED"),
      .bio_remapped = kernel_->mask("BIO_REMAPPED"),
      .bio_emulates_append = kernel_->mask("BIO_EMULATES_ZONE_APPEND"),
      .req_meta = kernel_->mask("__REQ_META"),
      .rq_flush_sequence = flush_sequence != 0 ? flush_sequence : kOldFlushSequence,
      .page_locked = kernel_->mask("PG_locked"),
      .page_dirty = kernel_->mask("PG_dirty"),
      .page_writeback = kernel_->mask("PG_writeback"),
      .page_head = kernel_->mask("PG_head"),
      .page_swap_backed = kernel_->mask("PG_swapbacked")};
  set_mark_file(config);
  return {config, cpus, layers_, {chosen_devices_.begin(), chosen_devices_.end()}};
}

bpf::ConverterOptions BpfRecorder::converter_options(std::uint32_t layers_off) const {
  bpf::ConverterOptions options{
      .layers_off = layers_off,
      .recorder_pid = survey_.pid,
      .polled_mask = kernel_->mask("__REQ_POLLED"),
      .page_size = static_cast<std::uint32_t>(::getpagesize()),
      .trigger = settings_.trigger.count(),
      .trigger_filter = settings_.trigger_filter,
      .trigger_types = call_types_named(settings_.trigger_filter.types),
      .sees_ext4 = programs_->has("ext4"),
      .sees_xfs = programs_->has("xfs"),
      .sees_btrfs = programs_->has("btrfs-trees"),
      .sees_nvme = programs_->has("nvme"),
      .disk_facts = [](const std::string& disk) { return bpf::DeviceStack().facts_of(disk); },
      .cgroup_path = bpf::cgroup_path,
      .records_whole_disk =
          [chosen = chosen_devices_](bpf::DeviceNumber disk) {
            return chosen.empty() || chosen.contains(disk);
          }};
  for (const bpf::Feature& feature : bpf::features()) {
    if (programs_->has(feature.name))
      append_path_calls(feature, kArchitectures, options.path_calls);
  }
  return options;
}

iopro_log_header BpfRecorder::header(Nanos start, std::uint32_t layers_off) const {
  iopro_log_header header = new_header();
  header.start_ns = start;
  header.start_realtime_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  std::ranges::copy(kArchitectures, header.audit_arch);
  header.cpus = programs_->cpus().size();
  header.page_size = ::getpagesize();
  header.layers_off = layers_off;
  // In the order of enum iopro_op_flag.
  std::ranges::transform(std::array{"__REQ_SYNC", "__REQ_META", "__REQ_FUA", "__REQ_PREFLUSH",
                                    "__REQ_RAHEAD", "__REQ_POLLED", "__REQ_PRIO", "__REQ_SWAP"},
                         header.op_flags, [&](const char* flag) { return kernel_->mask(flag); });
  utsname system{};
  ::uname(&system);
  set_text(header.host, system.nodename);
  set_text(header.kernel, system.release);
  set_text(header.machine, system.machine);
  return header;
}

void BpfRecorder::start() {
  programs_.emplace(*kernel_, plan());
  if (!programs_->has("io") && !programs_->has("block")) {
    throw Error(
        "BPF programs cannot hook this kernel's functions. That needs Linux 5.17 on x86-64 or 6.4 "
        "on arm64, built with CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS, or else IOPro's patches "
        "(see "
        "KERNELS.md)");
  }
  // Without these, the linker must not take data that it knows no writer of for older than the
  // start.
  std::uint32_t layers_off = kAllLayers & ~layers_;
  if (!programs_->has("dirty")) layers_off |= 1U << IOPRO_LAYER_CACHE;
  if (!programs_->has("block")) layers_off |= 1U << IOPRO_LAYER_BLOCK | 1U << IOPRO_LAYER_DRIVER;

  bpf::ConverterOptions options = converter_options(layers_off);
  const Nanos start = bpf::monotonic_time();
  log_->begin(encode_header(header(start, layers_off),
                            {.recorder = "bpf", .missing = programs_->missing()}));
  pump_.emplace(*programs_, *log_, start, std::move(options));
  kernel_.reset();
}

void BpfRecorder::stop() noexcept {
  if (pump_) pump_->stop();
}

std::vector<std::string> BpfRecorder::notes() const {
  std::vector<std::string> notes;
  for (const std::string& phrase : programs_->missing()) {
    notes.push_back("not recorded on this kernel: " + phrase);
  }
  for (const std::string& phrase : programs_->missed_modules()) {
    notes.push_back("not recorded: " + phrase);
  }
  return notes;
}

void BpfRecorder::trim_log() {
  if (!log_->trim()) throw Error("the size limit is too small for even the newest events");
}

}  // namespace iopro
