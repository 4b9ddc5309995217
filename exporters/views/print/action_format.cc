#include "exporters/views/print/action_format.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>

#include "exporters/traces/blktrace/translator.h"
#include "exporters/views/print/columns.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro::print {
namespace {

constexpr std::string_view kFields = "acCdDemMnNpPsStTuUz";
constexpr std::size_t kWidest = 1000;
constexpr std::size_t kLongestField = 128;  // a name of 16 bytes, each escaped

char escaped(std::string_view rest) {
  const std::size_t which =
      rest.empty() ? std::string_view::npos : std::string_view("bnrt\\").find(rest[0]);
  if (which == std::string_view::npos) {
    throw Error(R"(the format has \{}, but the escapes are \b \n \r \t and \\)",
                printable(rest.substr(0, 1)));
  }
  return "\b\n\r\t\\"[which];
}

char* put_clock(char* to, const ActionFacts& facts) {
  const Nanos time = std::max<Nanos>(facts.start_realtime, 0) + facts.time;
  return fmt::format_to(to, "{:%H:%M:%S}.{:06}", fmt::localtime(time / kSecond),
                        time % kSecond / 1000);
}

char* put_field(char* to, char field, const ActionFacts& facts) {
  const blktrace::Record& record = facts.record;
  switch (field) {
    case 'a':
      return put(to, facts.action);
    case 'c':
      return put(to, record.cpu);
    case 'C':
      return put(to, facts.comm.substr(0, kLongestField));
    case 'd':
      return blktrace::write_letters(to, record.action >> BLK_TC_SHIFT, record.bytes != 0);
    case 'D':
      return fmt::format_to(to, "{:3},{:<3}", blktrace::major_of(record.device),
                            blktrace::minor_of(record.device));
    case 'e':
      return put(to, record.error);
    case 'm':
      return put(to, blktrace::minor_of(record.device));
    case 'M':
      return put(to, blktrace::major_of(record.device));
    case 'n':
      return put(to, record.bytes / kSectorBytes);
    case 'N':
      return put(to, record.bytes);
    case 'p':
      return put(to, record.pid);
    case 's':
      return put(to, record.sequence);
    case 'S':
      return put(to, record.sector);
    case 't':
      return put(to, facts.time % kSecond);
    case 'T':
      return put(to, facts.time / kSecond);
    case 'u':
      return put(to, std::max<Nanos>(facts.elapsed, 0) / 1000);
    case 'U':
      return put(to, record.number());
    default:
      return put_clock(to, facts);
  }
}

}  // namespace

std::string packet_text(const blktrace::Record& record) {
  if (!record.has(BLK_TC_PC)) return {};
  const std::string_view packet = record.body();
  // Zeros at the end are shown as one, and two dots.
  const std::size_t used = packet.find_last_not_of('\0') + 1;
  std::string text;
  for (const unsigned char byte : packet.substr(0, used + 1)) {
    text += fmt::format("{}{:02x}", text.empty() ? "" : " ", byte);
  }
  return used < packet.size() ? text + " .." : text;
}

ActionFormat::ActionFormat(std::string_view format) {
  while (!format.empty()) {
    Step& step = steps_.back();
    const char first = format.front();
    format.remove_prefix(1);
    if (first == '\\') {
      step.text += escaped(format);
    } else if (first != '%' || format.empty()) {
      step.text += first;
      continue;
    } else if (format.front() == '%') {
      step.text += first;
    } else {
      step.left = format.starts_with('-');
      format.remove_prefix(step.left ? 1 : 0);
      const auto parsed = std::from_chars(format.begin(), format.end(), step.width);
      format = {parsed.ptr, format.end()};
      if (parsed.ec == std::errc::result_out_of_range || step.width > kWidest) {
        throw Error("a field of the format is wider than {}", kWidest);
      }
      if (format.empty() || kFields.find(format.front()) == std::string_view::npos) {
        throw Error("the format has %{}, but the fields are {}", printable(format.substr(0, 1)),
                    fmt::join(kFields, " "));
      }
      step.field = format.front();
      if (step.field == 't' && step.width == 0) step.width = 9;
      if (step.field == 'D') step.width = 0;
      steps_.emplace_back();
    }
    format.remove_prefix(1);
  }
}

bool ActionFormat::uses(char field) const {
  return std::ranges::find(steps_, field, &Step::field) != steps_.end();
}

void ActionFormat::write(const ActionFacts& facts, TextWriter& out) const {
  for (const Step& step : steps_) {
    out << step.text;
    if (step.field == 0) return;
    if (step.field == 'P') {
      out << packet_text(facts.record);
      continue;
    }
    char* const start = out.reserve(step.width + kLongestField);
    char* const end = put_field(start, step.field, facts);
    char* const padded = std::max(end, start + step.width);
    if (step.left && step.field != 't') {
      std::fill(end, padded, ' ');
    } else if (padded != end) {
      std::fill(start, std::copy_backward(start, end, padded), step.field == 't' ? '0' : ' ');
    }
    out.advance(padded);
  }
}

}  // namespace iopro::print
