#include "exporters/html/findings.h"

#include <fmt/core.h>

#include "exporters/format/units.h"
#include "profiler-core/analysis/usage_by_owner.h"

namespace iopro::html {
namespace {

// `section` is the part of the page that tells more.
Json finding(std::string_view label, std::string_view figure, std::string_view sentence,
             std::string_view section) {
  return {{"label", label}, {"figure", figure}, {"sentence", sentence}, {"section", section}};
}

void add_busiest(Json& findings, const report::Findings& found, std::span<const OwnerRow> programs,
                 Flow Usage::*direction) {
  const Bytes total = (found.ledger.total.*direction).disk();
  const bool is_writing = direction == &Usage::written;
  // A few blocks read are no news beside many written.
  if (total == 0 || (!is_writing && 5 * total < found.ledger.total.disk())) return;
  const auto bytes_of = [&](const auto& row) { return (row.usage.*direction).disk(); };
  const OwnerRow& program = *std::ranges::max_element(programs, {}, bytes_of);
  const std::string name = display_text(program.name);
  std::string sentence =
      fmt::format("{} of the {} {} the disks was {} by {}.", show_share(bytes_of(program), total),
                  show_size(total), is_writing ? "written to" : "read from",
                  found.has_causes() ? "caused" : "submitted", name);
  const auto file = std::ranges::max_element(found.ledger.paths, {}, [&](const PathUsage& each) {
    return each.path == PathId::none ? 0 : bytes_of(each);
  });
  if (file != found.ledger.paths.end() && file->path != PathId::none && bytes_of(*file) > 0) {
    sentence +=
        fmt::format(" Of all files, {} took the most: {}.",
                    display_text(found.catalog.paths[file->path]), show_size(bytes_of(*file)));
  }
  findings.push_back(finding(is_writing ? "Wrote most" : "Read most", name, sentence, "flow"));
}

void add_amplification(Json& findings, const report::Findings& found) {
  const Flow& written = found.ledger.total.written;
  const Bytes asked = written.program + found.ledger.cache.mapped_written;
  if (asked == 0 || written.disk() == 0) return;
  std::string sentence = fmt::format("Programs wrote {}, and the disks wrote {}.", show_size(asked),
                                     show_size(written.disk()));
  if (20 * written.disk() > 21 * asked) {
    const std::array<std::pair<Bytes, std::string_view>, 4> sources{
        {{written.of(IoClass::data) - asked, "data, which goes to a disk in whole blocks"},
         {written.of(IoClass::journal), "the journal"},
         {written.of(IoClass::metadata), "metadata"},
         {written.of(IoClass::other), "other I/O"}}};
    const auto [bytes, source] = std::ranges::max(sources);
    sentence +=
        fmt::format(" The main source of the difference is {} ({}).", source, show_size(bytes));
  } else if (20 * written.disk() < 19 * asked) {
    sentence += " The rest had not reached a disk by the end, or was overwritten or deleted first.";
  }
  findings.push_back(
      finding("Write amplification", Value::ratio(written.disk(), asked).text(), sentence, "flow"));
}

void add_slowest(Json& findings, const Page& page) {
  const auto words = [&](std::string_view key) { return field_of(page, key).text(); };
  const auto has = [&](std::string_view key) { return is_known(field_of(page, key)); };
  if (!has("verdict")) return;
  const bool is_call = has("syscall_id");
  std::string subject = fmt::format("A {} on {}", words("type"), words("device"));
  if (is_call) {
    subject = fmt::format("{}'s {}{}", words("comm"), words("type"),
                          has("path") ? " of " + words("path") : "");
  }
  // The verdict is printable already, so its datum is taken and not its text.
  findings.push_back(finding(
      is_call ? "Slowest call" : "Slowest request", words(is_call ? "storage_ns" : "duration_ns"),
      fmt::format("{} {}.", subject, std::get<std::string>(field_of(page, "verdict").datum)),
      "slow"));
}

std::string_view where_lost(std::string_view reason) {
  if (reason == name(DelayReason::queue)) return "in the disk's queue";
  if (reason == name(DelayReason::commit)) return "in journal commits";
  if (reason == name(DelayReason::lock)) return "at locks";
  return reason == name(DelayReason::limit) ? "through its I/O limit" : "through dirty throttling";
}

void add_culprit(Json& findings, const Page& delays) {
  constexpr double kSmallestShare = 0.01;
  const auto* table =
      delays.items().empty() ? nullptr : std::get_if<Page::Table>(&delays.items()[0]);
  if (table == nullptr) return;
  for (const Page::Row& row : table->rows) {
    const auto cell = [&](std::string_view key) {
      return row.cells.at(std::ranges::find(table->columns, key, &Page::Column::key) -
                          table->columns.begin());
    };
    const Value culprit = cell("culprit");
    if (!is_known(culprit) || culprit.words || culprit.text() == cell("victim").text()) continue;
    const Value share = cell("share");
    if (!is_known(share) || std::get<Value::Fraction>(share.datum).quotient() < kSmallestShare)
      return;
    const Value path = cell("path");
    findings.push_back(
        finding("Most in the way", culprit.text(),
                fmt::format("{} lost {} to {} {}{}.", cell("victim").text(), cell("ns").text(),
                            culprit.text(), where_lost(cell("reason").text()),
                            is_known(path) ? ", mostly for " + path.text() : ""),
                "delays"));
    return;
  }
}

}  // namespace

Value field_of(const Page& page, std::string_view key) {
  for (const Page::Item& item : page.items()) {
    const auto* field = std::get_if<Page::Field>(&item);
    if (field != nullptr && field->key == key) return field->value;
  }
  return {};
}

Json headline_findings(const report::Findings& found, const Page& delays, const Page* slowest) {
  Json findings = Json::array();
  const std::vector<OwnerRow> programs = rank_owners(
      found.ledger, OwnerKey::program, found.ledger.owners.size(), MereSubmitters::left_out);
  add_busiest(findings, found, programs, &Usage::written);
  add_busiest(findings, found, programs, &Usage::read);
  add_amplification(findings, found);
  if (slowest != nullptr) add_slowest(findings, *slowest);
  add_culprit(findings, delays);
  return findings;
}

}  // namespace iopro::html
