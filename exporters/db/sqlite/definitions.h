// The schema as SQLite's statements: narrow tables, their indexes, and the views that users query.
#pragma once

#include <string>

#include "exporters/db/schema/schema.h"

namespace iopro::sqlite {

// The table's own name if users can query it as it is stored, or else with `_` before it.
std::string stored_name(const sql::Table& table);

std::string create_tables();
std::string index_name(const sql::Table& table, const sql::Column& column);
std::string create_indexes(const sql::Table& table);
std::string create_views();

}  // namespace iopro::sqlite
