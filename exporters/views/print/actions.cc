// The block layer's actions in blkparse's layout.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <map>

#include "exporters/traces/blktrace/translator.h"
#include "exporters/views/print/action_format.h"
#include "exporters/views/print/columns.h"
#include "exporters/views/print/print.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro::print {
namespace {

using blktrace::Record;

constexpr std::string_view kActions = "ABCDFGIMPQRSTUX";
constexpr std::size_t kLongestLine = 512;  // but for a message or a packet

std::uint32_t parse_masks(const std::vector<std::string>& names) {
  const std::map<std::string_view, unsigned> known{
      {"read", BLK_TC_READ},   {"write", BLK_TC_WRITE},       {"flush", BLK_TC_FLUSH},
      {"sync", BLK_TC_SYNC},   {"queue", BLK_TC_QUEUE},       {"requeue", BLK_TC_REQUEUE},
      {"issue", BLK_TC_ISSUE}, {"complete", BLK_TC_COMPLETE}, {"fs", BLK_TC_FS},
      {"pc", BLK_TC_PC},       {"notify", BLK_TC_NOTIFY},     {"ahead", BLK_TC_AHEAD},
      {"meta", BLK_TC_META},   {"discard", BLK_TC_DISCARD},   {"fua", BLK_TC_FUA}};
  std::uint32_t mask = names.empty() ? ~0U : 0;
  for (const std::string& name : names) {
    const auto found = known.find(absl::AsciiStrToLower(name));
    if (found == known.end()) {
      std::string all;
      for (const auto& [word, bit] : known) all += fmt::format(" {}", word);
      throw Error("there is no action mask '{}'; the masks are{}", printable(name), all);
    }
    mask |= blktrace::category(found->second);
  }
  return mask;
}

char* put_extent(char* to, const Record& record) {
  return put(put(put(to, record.sector), " + "), record.bytes / kSectorBytes);
}

char* put_elapsed(char* to, Nanos elapsed) {
  return elapsed == kNone ? to : put(put_right<8>(put(to, "("), elapsed), ") ");
}

char* put_comm(char* to, std::string_view comm) { return put(put(put(to, "["), comm), "]"); }

// blkparse shows a remap under the device that it leads to, which may be a partition of the disk.
std::uint32_t shown_device(const BlockAction& row, const Record& record) {
  const std::uint32_t target =
      row.action == 'A' && row.record != nullptr ? record.remap().to_device : 0;
  return target != 0 ? target : record.device;
}

char* put_head(char* to, std::uint32_t device, const ActionFacts& facts) {
  const Record& record = facts.record;
  to = put(put_right<3>(to, blktrace::major_of(device)), ",");
  put(to, "    ");
  to = std::max(to + 3, put(to, blktrace::minor_of(device)));
  to = put_right<2>(put(to, " "), record.cpu);
  const bool message = facts.action == "m";
  to = put_right<8>(put(to, " "), message ? 0 : record.sequence);
  to = put_right<5>(put(to, " "), facts.time / kSecond);
  to = put_right<9, '0'>(put(to, "."), facts.time % kSecond);
  to = put_right<5>(put(to, " "), message ? 0 : record.pid);
  to = put(put(to, facts.action.size() == 1 ? "  " : " "), facts.action);
  std::array<char, blktrace::kMostLetters + 1> letters{};
  const std::string_view kind(letters.data(),
                              blktrace::write_letters(letters.data(), record.action >> BLK_TC_SHIFT,
                                                      record.bytes != 0 && !message));
  put(to, "    ");
  return put(put(to + 4 - std::min<std::size_t>(kind.size(), 3), kind), " ");
}

char* put_tail(char* to, char letter, const ActionFacts& facts) {
  const Record& record = facts.record;
  const bool has_sectors = record.bytes >= kSectorBytes;
  switch (letter) {
    case 'C':
    case 'R':
      if (!record.has(BLK_TC_PC)) {
        to = put(has_sectors ? put_extent(to, record) : put(to, record.sector), " ");
        to = put_elapsed(to, facts.elapsed);
      }
      return put(put(put(to, "["), record.error), "]");
    case 'P':
      return put_comm(to, facts.comm);
    case 'U':
    case 'T':
      return put(put(put_comm(to, facts.comm), " "), record.number());
    case 'A': {
      const blktrace::Remap from = record.remap();
      to = put(put(put_extent(to, record), " <- ("), blktrace::major_of(from.from_device));
      to = put(put(to, ","), blktrace::minor_of(from.from_device));
      return put(put(to, ") "), from.from_sector);
    }
    case 'X':
      to = put(put(put(put(to, record.sector), " / "), record.number()), " ");
      return put_comm(to, facts.comm);
    default:
      if (record.has(BLK_TC_PC)) return put_comm(to, facts.comm);
      if (has_sectors) to = put(put_extent(to, record), " ");
      return put_comm(put_elapsed(to, facts.elapsed), facts.comm);
  }
}

class ActionPrinter final : public Sink {
 public:
  ActionPrinter(TextWriter& out, const ActionOptions& options)
      : out_(out), mask_(parse_masks(options.masks)), tracks_(options.elapsed) {
    for (const std::string& option : options.action_formats) {
      if (option.size() < 2 || option[1] != ',' || kActions.find(option[0]) == std::string::npos) {
        throw Error("'{}' is not LETTER,FORMAT with one of the letters {}", printable(option),
                    kActions);
      }
      formats_.insert_or_assign(option[0], ActionFormat(option.substr(2)));
    }
    // To blkparse, UT is a U.
    if (formats_.contains('U')) formats_.try_emplace('T', formats_.at('U'));
    if (!options.format.empty()) {
      for (const char letter : kActions) formats_.try_emplace(letter, options.format);
    }
    for (const auto& [letter, format] : formats_) tracks_ |= format.uses('u');
  }

  Wants wants() const override { return kWantBlockActions; }
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void block_action(const BlockAction& row) override {
    const Record& record = translate_(row, *catalog_);
    const Nanos elapsed = tracks_ ? track(row) : kNone;
    if (row.action == 0 || (record.action & mask_) == 0) return;
    const ActionFacts facts{record,
                            row.action == 'T' ? "UT" : std::string_view(&row.action, 1),
                            comm_of(row.actor),
                            catalog_->info.since_start(row.time),
                            catalog_->info.start_realtime,
                            elapsed};
    if (const auto format = formats_.find(row.action); format != formats_.end()) {
      format->second.write(facts, out_);
    } else {
      write_line(row.action, shown_device(row, record), facts);
    }
  }

 private:
  void write_line(char letter, std::uint32_t device, const ActionFacts& facts) {
    char* to = put_head(out_.reserve(kLongestLine), device, facts);
    if (letter == 'm') {
      out_.advance(to);
      const std::string_view text = facts.record.body();
      out_ << printable(text.substr(0, text.find('\0'))) << '\n';
      return;
    }
    if (facts.record.has(BLK_TC_PC)) {
      out_.advance(letter == 'C' || letter == 'R' ? to : put(put(to, facts.record.bytes), " "));
      if (const std::string packet = packet_text(facts.record); !packet.empty()) {
        out_ << '(' << packet << ") ";
      }
      to = out_.reserve(kLongestLine);
    }
    out_.advance(put(put_tail(to, letter, facts), "\n"));
  }

  std::string_view comm_of(ActorId actor) {
    return comms_.get(actor, [&] {
      const std::string_view comm = catalog_->texts[catalog_->actors[actor].comm];
      return comm.empty() ? "(null)" : printable(comm);
    });
  }

  // The time since the request's allocation, insertion or issue, whichever came last.
  Nanos track(const BlockAction& row) {
    if (row.request == RequestId::none ||
        std::string_view("GIDC").find(row.action) == std::string_view::npos) {
      return kNone;
    }
    const auto [step, first] = last_steps_.try_emplace(row.request, row.time);
    const Nanos elapsed = row.time - std::exchange(step->second, row.time);
    if (row.action == 'C') last_steps_.erase(step);
    return first ? kNone : elapsed;
  }

  TextWriter& out_;
  std::uint32_t mask_;
  bool tracks_;
  std::map<char, ActionFormat> formats_;
  const Catalog* catalog_ = nullptr;
  blktrace::Translator translate_;
  TextCache<ActorId> comms_;
  absl::flat_hash_map<RequestId, Nanos> last_steps_;
};

}  // namespace

std::unique_ptr<Sink> make_action_printer(TextWriter& out, const ActionOptions& options) {
  return std::make_unique<ActionPrinter>(out, options);
}

}  // namespace iopro::print
