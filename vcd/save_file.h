// GTKWave's save file: which signals it shows, in what order, and at which moment.
#pragma once

#include <filesystem>
#include <string>

#include "vcd/signals.h"

namespace iopro::vcd {

std::string save_file(const Signals& signals, const View& view, const std::filesystem::path& dump,
                      const std::filesystem::path& own_path);

}  // namespace iopro::vcd
