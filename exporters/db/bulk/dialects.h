// What differs among database servers: the statements that make the tables, and the script that
// loads them. All three read the same tab-separated files.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "exporters/db/schema/schema.h"

namespace iopro::bulk {

enum class Server : std::uint8_t { mysql, postgresql, clickhouse };

// It can be run again on a database that has the tables.
std::string schema(Server server);
// A shell script that runs schema.sql and loads `filled`. It refuses a trace that is there already.
std::string load_script(Server server, std::int64_t trace_id, std::span<const sql::TableId> filled);

}  // namespace iopro::bulk
