// Writes a trace as a folder that loads into a database server: a schema, a file for each table,
// and a script.
#pragma once

#include "exporters/output/destination.h"

namespace iopro {

std::unique_ptr<Sink> make_mysql_exporter(const Destination& destination);
std::unique_ptr<Sink> make_postgresql_exporter(const Destination& destination);
std::unique_ptr<Sink> make_clickhouse_exporter(const Destination& destination);

}  // namespace iopro
