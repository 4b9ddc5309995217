#include "exporters/db/schema/schema.h"

#include <fmt/format.h>

#include <algorithm>

namespace iopro::sql {
namespace {

// kNone, an ID of `none` and an empty string become NULL. A column in which -1 or "" is a real
// value passes an optional instead.
std::int64_t value(std::int64_t number) { return number == kNone ? kNull : number; }
std::int64_t value(Sector sector) { return value(raw(sector)); }
std::int64_t value(std::optional<std::int64_t> number) { return number.value_or(kNull); }
Text value(std::string_view text) { return text.empty() ? Text() : Text(text); }
Text value(Text text) { return text; }

template <typename Id>
requires std::is_enum_v<Id> std::int64_t value(Id id) {
  return id == Id{} ? kNull : static_cast<std::int64_t>(id);
}

std::optional<std::int64_t> only_if(bool known, std::int64_t number) {
  return known ? std::optional(number) : std::nullopt;
}

// Reads one column of the `Row` that is in scope.
#define GET(expression)                                 \
  [](const void* pointer) {                             \
    const Row& row = *static_cast<const Row*>(pointer); \
    return value(expression);                           \
  }

using GetNumber = std::int64_t (*)(const void*);
using GetText = Text (*)(const void*);

// Lists a table's columns in the order in which users see them.
class Builder {
 public:
  Builder(TableId id, std::string_view name, int key_columns = 0) : table_{id, name, key_columns} {}

  Builder& add(std::string_view name, GetNumber get, Index index = Index::none) {
    return push({.name = name, .number = get, .index = index});
  }
  Builder& add(std::string_view name, GetText get, Index index = Index::none) {
    return push({.name = name, .text = get, .index = index});
  }
  Builder& hide(std::string_view name, GetNumber get) {
    return push({.name = name, .number = get, .hidden = true});
  }
  Builder& look_up(std::string_view name, std::string_view key, TableId in_table,
                   std::string_view in_column = {}) {
    return push({.name = name,
                 .key = key,
                 .in_table = in_table,
                 .in_column = in_column.empty() ? name : in_column});
  }

  template <typename Enum>
  Builder& word(std::string_view column, std::string_view key, GetNumber get) {
    std::vector<std::string_view> words;
    do {
      words.push_back(name(static_cast<Enum>(words.size())));
    } while (words.back() != "unknown");
    return hide(key, get).push({.name = column, .key = key, .words = std::move(words)});
  }
  Builder& path(std::string_view name, std::string_view key, GetNumber get) {
    return hide(key, get).look_up(name, key, TableId::paths, "path");
  }
  Builder& device(std::string_view name, std::string_view key, GetNumber get) {
    return hide(key, get).look_up(name, key, TableId::devices, "name");
  }
  // These need a column `thread_id` or `file_id`.
  Builder& of_thread(std::initializer_list<std::string_view> names) {
    for (std::string_view name : names) look_up(name, "thread_id", TableId::threads);
    return *this;
  }
  Builder& of_file(std::string_view name) { return look_up(name, "file_id", TableId::files); }

  template <typename Row>
  Builder& span() {
    return add("start_ns", GET(row.start)).add("end_ns", GET(row.end));
  }
  template <typename Row>
  Builder& file_range() {
    return path("path", "path_id", GET(row.target.path))
        .of_file("inode")
        .add("file_offset", GET(row.offset))
        .add("size", GET(row.size));
  }
  template <typename Row>
  Builder& extent() {
    return word<IoType>("type", "type_id", GET(raw(row.extent.type)))
        .hide("flags_id", GET(row.extent.flags))
        .look_up("flags", "flags_id", TableId::flags)
        .device("device", "device_id", GET(row.extent.device))
        .add("lba", GET(row.extent.lba));
  }

  Builder& added_later() {
    table_.columns.back().added_later = true;
    return *this;
  }

  Table visible() { return std::move(table_); }
  Table hidden() {
    table_.hidden = true;
    return std::move(table_);
  }

 private:
  Builder& push(Column column) {
    table_.columns.push_back(std::move(column));
    return *this;
  }

  Table table_;
};

Table syscalls() {
  using Row = Call;
  return Builder(TableId::syscalls, "syscalls", 1)
      .add("id", GET(row.id))
      .span<Row>()
      .hide("type_id", GET(row.type))
      .look_up("type", "type_id", TableId::texts, "text")
      .add("fd", GET(only_if(row.fd >= 0, row.fd)))
      .add("file_offset", GET(row.offset))
      .add("size", GET(row.size))
      .add("result", GET(only_if(row.end != kNone, row.result)))
      .hide("thread_id", GET(row.actor))
      .of_thread({"uid", "pid", "tid", "comm", "cgroup"})
      .add("file_id", GET(row.target.file), Index::yes)
      .path("path", "path_id", GET(row.target.path))
      .of_file("inode")
      .path("other_path", "other_path_id", GET(row.other_path))
      .add("bytes_read", GET(row.bytes_read))
      .add("bytes_written", GET(row.bytes_written))
      .add("asynchronous", GET(row.asynchronous))
      .add("stack_id", GET(row.stack), Index::yes)
      .added_later()
      .visible();
}

Table latency() {
  using Row = Call;
  return Builder(TableId::latency, "latency", 1)
      .add("syscall_id", GET(row.id))
      .add("total_ns", GET(row.end - row.start))
      .add("syscall_ns", GET(row.latency.layers[raw(Layer::syscall)]))
      .add("vfs_ns", GET(row.latency.layers[raw(Layer::vfs)]))
      .add("fs_ns", GET(row.latency.layers[raw(Layer::fs)]))
      .add("cache_ns", GET(row.latency.layers[raw(Layer::cache)]))
      .add("journal_ns", GET(row.latency.layers[raw(Layer::journal)]))
      .add("block_ns", GET(row.latency.layers[raw(Layer::block)]))
      .add("driver_ns", GET(row.latency.layers[raw(Layer::driver)]))
      .add("device_ns", GET(row.latency.layers[raw(Layer::device)]))
      .add("wake_ns", GET(row.latency.layers[raw(Layer::wake)]))
      .add("flush_ns", GET(row.latency.flush))
      .add("others_ns", GET(row.latency.others))
      .visible();
}

Table vfs_ops() {
  using Row = Op;
  return Builder(TableId::vfs_ops, "vfs_ops", 1)
      .add("id", GET(row.id))
      .add("syscall_id", GET(row.call), Index::yes)
      .span<Row>()
      .word<OpType>("type", "type_id", GET(raw(row.type)))
      .hide("file_id", GET(row.target.file))
      .file_range<Row>()
      .visible();
}

Table fs_ops() {
  using Row = Op;
  return Builder(TableId::fs_ops, "fs_ops", 1)
      .add("id", GET(row.id))
      .add("vfs_id", GET(row.vfs), Index::yes)
      .span<Row>()
      .word<OpType>("type", "type_id", GET(raw(row.type)))
      .hide("file_id", GET(row.target.file))
      .of_file("fs")
      .file_range<Row>()
      .add("syscall_id", GET(row.call), Index::yes)
      .add("physical_address", GET(row.address))
      .visible();
}

Table cache_ops() {
  using Row = CacheOp;
  return Builder(TableId::cache_ops, "cache_ops", 1)
      .add("id", GET(row.id))
      .add("syscall_id", GET(row.call), Index::yes)
      .span<Row>()
      .word<CacheType>("type", "type_id", GET(raw(row.type)))
      .file_range<Row>()
      .add("used", GET(row.used))
      .add("file_id", GET(row.target.file), Index::yes)
      .visible();
}

Table waits() {
  using Row = Wait;
  return Builder(TableId::waits, "waits")
      .add("syscall_id", GET(row.call), Index::yes)
      .word<WaitKind>("kind", "kind_id", GET(raw(row.kind)))
      .span<Row>()
      .add("request_id", GET(row.request), Index::yes)
      .add("commit_id", GET(row.commit), Index::yes)
      .visible();
}

Table delays() {
  using Row = Delay;
  return Builder(TableId::delays, "delays")
      .add("syscall_id", GET(row.call), Index::yes)
      .add("ns", GET(row.time))
      .word<DelayReason>("reason", "reason_id", GET(raw(row.reason)))
      .hide("thread_id", GET(row.culprit.actor))
      .of_thread({"pid", "comm"})
      .hide("cgroup_id", GET(row.cgroup))
      .look_up("cgroup", "cgroup_id", TableId::texts, "text")
      .add("file_id", GET(row.culprit.target.file), Index::yes)
      .path("path", "path_id", GET(row.culprit.target.path))
      .visible();
}

Table commits() {
  using Row = Commit;
  return Builder(TableId::commits, "commits", 1)
      .add("id", GET(row.id))
      .device("device", "device_id", GET(row.device))
      .span<Row>()
      .word<CommitReason>("reason", "reason_id", GET(raw(row.reason)))
      .add("trigger_syscall_id", GET(row.trigger), Index::yes)
      .add("bytes", GET(row.bytes))
      .add("transaction_id", GET(row.transaction))
      .visible();
}

Table bios() {
  using Row = Bio;
  return Builder(TableId::bios, "bios", 1)
      .add("id", GET(row.id))
      .span<Row>()
      .extent<Row>()
      .device("volume", "volume_id", GET(row.volume))
      .add("volume_lba", GET(row.volume_lba))
      .add("size", GET(row.extent.size))
      .add("error", GET(only_if(row.end != kNone, row.error)))
      .hide("thread_id", GET(row.submitter))
      .look_up("submitter_pid", "thread_id", TableId::threads, "pid")
      .look_up("submitter_comm", "thread_id", TableId::threads, "comm")
      .visible();
}

Table bio_links() {
  using Row = BioLink;
  return Builder(TableId::bio_links, "bio_links")
      .add("parent_id", GET(row.parent), Index::yes)
      .add("child_id", GET(row.child), Index::yes)
      .word<LinkKind>("kind", "kind_id", GET(raw(row.kind)))
      .visible();
}

Table requests() {
  using Row = RequestRow;
  return Builder(TableId::requests, "requests", 1)
      .add("id", GET(row.id))
      .add("start_ns", GET(row.start))
      .add("issue_ns", GET(row.issue))
      .add("end_ns", GET(row.end))
      .extent<Row>()
      .add("size", GET(row.extent.size))
      .add("error", GET(only_if(row.end != kNone, row.error)))
      .add("queue_depth", GET(only_if(row.queue_depth > 0, row.queue_depth)))
      .hide("owner_thread_id", GET(row.transfer.owner().charge.actor))
      .visible();
}

Table request_bios() {
  using Row = PartOfRequest<RequestBio>;
  return Builder(TableId::request_bios, "request_bios", 2)
      .add("request_id", GET(row.request.id))
      .hide("position", GET(row.position))
      .add("bio_id", GET(row.part.bio), Index::yes)
      .add("bytes", GET(row.part.bytes))
      .visible();
}

Table commands() {
  using Row = PartOfRequest<Command>;
  return Builder(TableId::commands, "commands", 1)
      .add("id", GET(row.part.id))
      .add("request_id", GET(row.request.id), Index::yes)
      .word<Driver>("driver", "driver_id", GET(raw(row.part.driver)))
      .add("attempt", GET(row.part.attempt))
      .add("start_ns", GET(row.part.start))
      .add("device_start_ns", GET(row.part.device_start))
      .add("device_end_ns", GET(row.part.device_end))
      .add("end_ns", GET(row.part.end))
      .word<IoType>("type", "type_id", GET(raw(row.request.extent.type)))
      .add("lba", GET(row.request.extent.lba))
      .add("size", GET(row.request.extent.size))
      .add("queue_depth", GET(only_if(row.part.queue_depth > 0, row.part.queue_depth)))
      .word<Completion>("completion", "completion_id", GET(raw(row.part.completion)))
      .add("status",
           GET(only_if(row.part.end != kNone || row.part.device_end != kNone, row.part.status)))
      .device("device", "device_id", GET(row.request.extent.device))
      .visible();
}

Table causes() {
  using Row = Cause;
  return Builder(TableId::causes, "causes")
      .add("request_id", GET(row.request), Index::yes)
      .add("bio_id", GET(row.bio), Index::yes)
      .device("device", "device_id", GET(row.device))
      .add("bytes", GET(row.bytes))
      .word<IoClass>("class", "class_id", GET(raw(row.charge.io_class)))
      .word<Detail>("detail", "detail_id", GET(raw(row.charge.detail)))
      .word<Via>("via", "via_id", GET(raw(row.charge.via)))
      .add("syscall_id", GET(row.charge.call), Index::yes)
      .hide("thread_id", GET(row.charge.actor))
      .of_thread({"pid", "comm", "cgroup"})
      .add("file_id", GET(row.charge.target.file), Index::yes)
      .path("path", "path_id", GET(row.charge.target.path))
      .of_file("inode")
      .add("file_offset", GET(row.file_offset))
      .word<IoType>("type", "type_id", GET(raw(row.type)))
      .add("commit_id", GET(row.charge.commit), Index::yes)
      .add("bystander", GET(row.charge.bystander))
      .added_later()
      .visible();
}

// For views that add up all causes. Rows may repeat a key.
Table cause_totals() {
  Table totals{.id = TableId::cause_totals, .name = "cause_totals", .hidden = true};
  const Table all = causes();
  for (const char* name :
       {"thread_id", "file_id", "path_id", "device_id", "type_id", "class_id", "via_id", "bytes"}) {
    totals.columns.emplace_back(all.column(name)).index = Index::none;
  }
  return totals;
}

Table stack_frames() {
  using Row = FrameOfStack;
  return Builder(TableId::stack_frames, "stack_frames", 2)
      .add("stack_id", GET(row.stack))
      .add("depth", GET(row.depth))
      .add("symbol", GET(row.catalog.texts[row.frame.symbol]))
      .add("source_file", GET(row.catalog.texts[row.frame.source_file]))
      .add("line", GET(only_if(row.frame.line != 0, row.frame.line)))
      .add("object", GET(row.catalog.texts[row.frame.object]))
      .add("address", GET(static_cast<std::int64_t>(row.frame.address)))
      .visible();
}

Table final_paths() {
  using Row = FinalPath;
  return Builder(TableId::final_paths, "final_paths", 2)
      .add("file_id", GET(row.name.file))
      .add("path_id", GET(row.name.path))
      .add("final_id", GET(row.path))
      .hidden();
}

Table fingerprints() {
  using Row = Fingerprint;
  return Builder(TableId::fingerprints, "fingerprints")
      .add("request_id", GET(row.request), Index::yes)
      .device("device", "device_id", GET(row.device))
      .add("lba", GET(row.lba))
      .add("md5", GET(Text(fmt::format("{:02x}", fmt::join(row.md5, "")))))
      .visible();
}

Table marks() {
  using Row = Mark;
  return Builder(TableId::marks, "marks")
      .add("time_ns", GET(row.time))
      .add("text", GET(Text(row.text)))
      .hide("thread_id", GET(row.actor))
      .of_thread({"pid", "comm"})
      .visible();
}

Table gaps() {
  using Row = Gap;
  return Builder(TableId::gaps, "gaps")
      .span<Row>()
      .word<GapReason>("reason", "reason_id", GET(raw(row.reason)))
      .add("lost", GET(row.lost))
      .visible();
}

Table stats() {
  using Row = Stat;
  return Builder(TableId::stats, "stats")
      .add("name", GET(row.name))
      .add("value", GET(row.value))
      .visible();
}

Table trace_info() {
  using Row = Fact;
  return Builder(TableId::trace_info, "trace_info")
      .add("name", GET(row.name))
      .add("value", GET(std::string_view(row.value)))
      .visible();
}

// The tables from here on are the catalog's.
using Row = Entry;

const File& file(const Row& row) { return row.catalog.files[static_cast<FileId>(row.id)]; }
const Actor& actor(const Row& row) { return row.catalog.actors[static_cast<ActorId>(row.id)]; }
const Device& device(const Row& row) { return row.catalog.devices[static_cast<DeviceId>(row.id)]; }
const Process& process(const Row& row) {
  return row.catalog.processes[static_cast<ProcessId>(row.id)];
}
std::string_view device_name(const Row& row, DeviceId id) { return row.catalog.devices[id].name; }

Text lower_devices(const Row& row) {
  std::vector<std::string_view> names;
  for (DeviceId lower : device(row).lower) names.push_back(device_name(row, lower));
  return names.empty() ? Text() : fmt::to_string(fmt::join(names, ","));
}

Table files() {
  return Builder(TableId::files, "files", 1)
      .add("id", GET(row.id))
      .add("device", GET(device_name(row, file(row).device)))
      .add("inode", GET(only_if(file(row).inode != 0, static_cast<std::int64_t>(file(row).inode))),
           Index::yes)
      .add("fs", GET(row.catalog.texts[file(row).fs]))
      .add("path", GET(row.catalog.paths[file(row).path]), Index::yes)
      .add("size", GET(file(row).size))
      .add("mode", GET(only_if(file(row).mode != 0, file(row).mode)))
      .add("deleted", GET(file(row).deleted))
      .add("lower_id", GET(file(row).lower), Index::yes)
      .add("subvolume",
           GET(only_if(file(row).subvolume != 0, static_cast<std::int64_t>(file(row).subvolume))))
      .added_later()
      .visible();
}

Table processes() {
  return Builder(TableId::processes, "processes", 1)
      .add("id", GET(row.id))
      .add("pid", GET(process(row).pid), Index::yes)
      .add("parent_pid", GET(only_if(process(row).parent_pid != 0, process(row).parent_pid)))
      .add("namespace_pid",
           GET(only_if(process(row).namespace_pid != 0, process(row).namespace_pid)))
      .add("uid", GET(only_if(row.catalog.info.source.tells_credentials, process(row).uid)))
      .add("comm", GET(row.catalog.texts[process(row).comm]))
      .add("cgroup", GET(row.catalog.texts[process(row).cgroup]))
      .add("kernel", GET(process(row).kernel))
      .add("exe", GET(row.catalog.texts[process(row).exe]))
      .added_later()
      .add("title", GET(row.catalog.texts[process(row).title]))
      .added_later()
      .add("arguments", GET(row.catalog.texts[process(row).arguments]))
      .added_later()
      .visible();
}

Table devices() {
  return Builder(TableId::devices, "devices", 1)
      .add("id", GET(row.id))
      .add("name", GET(std::string_view(device(row).name)))
      .add("major", GET(device(row).major))
      .add("minor", GET(device(row).minor))
      .add("disk", GET(device_name(row, device(row).disk)))
      .add("start_lba", GET(device(row).start))
      .add("size", GET(device(row).size))
      .add("leaf", GET(device(row).leaf))
      .add("has_requests", GET(device(row).has_requests))
      .add("stacked_on", GET(lower_devices(row)))
      .visible();
}

Table threads() {
  return Builder(TableId::threads, "threads", 1)
      .add("id", GET(row.id))
      .add("pid", GET(only_if(!actor(row).only_cgroup, actor(row).pid)))
      .add("tid", GET(only_if(!actor(row).only_cgroup, actor(row).tid)))
      .add("uid", GET(actor(row).uid))
      .add("comm", GET(row.catalog.texts[actor(row).comm]))
      .add("cgroup", GET(row.catalog.texts[actor(row).cgroup]))
      .add("program", GET(row.catalog.texts[actor(row).program]))
      .add("recorder", GET(actor(row).recorder))
      .hidden();
}

Table paths() {
  return Builder(TableId::paths, "paths", 1)
      .add("id", GET(row.id))
      .add("path", GET(row.catalog.paths[static_cast<PathId>(row.id)]))
      .hidden();
}

Table texts() {
  return Builder(TableId::texts, "texts", 1)
      .add("id", GET(row.id))
      .add("text", GET(row.catalog.texts[static_cast<TextId>(row.id)]))
      .hidden();
}

Table flags() {
  return Builder(TableId::flags, "flags", 1)
      .add("id", GET(row.id))
      .add("flags", GET(Text(flag_names(static_cast<IoFlags>(row.id)))))
      .hidden();
}

}  // namespace

const Column& Column::source() const { return table(in_table).column(in_column); }

const Column& Table::column(std::string_view wanted) const {
  return *std::ranges::find(columns, wanted, &Column::name);
}

const std::vector<Table>& tables() {
  static const std::vector<Table> all = [] {
    std::vector<Table> list;
    for (auto describe : {syscalls, latency,    vfs_ops,      fs_ops,       cache_ops, waits,
                          delays,   commits,    bios,         bio_links,    requests,  request_bios,
                          commands, causes,     cause_totals, fingerprints, marks,     gaps,
                          stats,    trace_info, stack_frames, final_paths,  files,     processes,
                          devices,  threads,    paths,        texts,        flags}) {
      list.push_back(describe());
    }
    return list;
  }();
  return all;
}

}  // namespace iopro::sql
