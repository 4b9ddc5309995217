// The table of one view: columns of figures, and last a name, which gets the rest of the line.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exporters/views/top/sheet.h"
#include "profiler-core/analysis/live/groups.h"

namespace iopro::top {

enum class View : std::uint8_t {
  programs,
  threads,
  files,
  folders,
  cgroups,
  users,
  devices,
  delays
};
// The sections of `report` that go with them.
inline constexpr std::array<std::string_view, 8> kSections{
    "processes", "threads", "files", "folders", "cgroups", "users", "devices", "delays"};
inline std::string_view section_of(View view) { return kSections[raw(view)]; }

// What rows are sorted by. Devices always go by how busy they are, and delays by their time.
enum class Order : std::uint8_t {
  disk,
  read,
  write,
  data,
  journal,
  metadata,
  amplification,
  flushes,
  calls,
  mean,
  max
};
inline constexpr std::array<std::string_view, 11> kOrders{
    "disk",          "read",    "write", "data", "journal", "metadata",
    "amplification", "flushes", "calls", "mean", "max"};

// Such as "tar", "(no file)" or "user 1000". It is safe on a terminal.
std::string label_of(const GroupName& group);

class Listing {
 public:
  // `within` narrows a view of files to those of one group.
  Listing(const Sheet& sheet, View view, Order order = Order::disk,
          const std::optional<GroupName>& within = {});

  std::size_t size() const { return subjects_.size(); }
  // Whom a row is about. For a delay it is the victim, and a disk has none.
  const std::optional<GroupName>& subject(std::size_t row) const { return subjects_[row]; }
  // The headings, and then at most `count` rows. Nothing if there are no rows.
  std::vector<std::string> lines(std::size_t first, std::size_t count) const;

 private:
  struct Column {
    std::string_view heading;
    std::size_t width = 5;
    bool is_name = false;
    int spare = 0;  // on a narrow screen the highest goes first, and 0 always stays
  };

  void list_groups(const Sheet& sheet, Grouping grouping, Order order,
                   const std::optional<GroupName>& within);
  void list_disks(const Sheet& sheet);
  void list_delays(const Sheet& sheet);
  std::vector<bool> columns_that_fit() const;

  std::size_t width_;
  std::vector<Column> columns_;  // the last one's width is the least that it wants
  std::vector<std::optional<GroupName>> subjects_;
  // Only rows that are shown are put into words.
  std::function<std::vector<std::string>(std::size_t row)> cells_of_;
};

}  // namespace iopro::top
