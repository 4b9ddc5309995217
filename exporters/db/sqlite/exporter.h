// Writes a trace as an SQLite database.
#pragma once

#include "exporters/output/destination.h"

namespace iopro {

std::unique_ptr<Sink> make_sqlite_exporter(const Destination& destination);

}  // namespace iopro
