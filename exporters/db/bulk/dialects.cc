#include "exporters/db/bulk/dialects.h"

#include <fmt/format.h>

namespace iopro::bulk {
namespace {

using sql::Column;
using sql::Table;

// Formats: {0} is the table, {1} its columns, {2} its key or the indexed column.
struct Dialect {
  std::string_view number;
  std::string_view word;
  std::string_view text;
  std::string_view key_number;
  std::string_view primary_key;
  std::string_view inner_index;
  std::string_view table;
  std::string_view outer_index;
  std::string_view client;
  std::string_view
      script;  // {0} is the trace's ID, {1} the loads, {2} the tables, {3} the upgrades
  std::string_view load;
  // Adds the column {1} of type {2}, if an earlier release made the table without it.
  // It is SQL for the schema where the server can test for a column, and else a line of the script.
  std::string_view upgrade;
  std::string_view script_upgrade;
};

constexpr std::array<Dialect, 3> kDialects = {{
    {.number = "BIGINT",
     .word = "VARCHAR(32)",
     .text = "TEXT",
     .key_number = "BIGINT NOT NULL",
     .primary_key = "PRIMARY KEY ({2})",
     .inner_index = "INDEX (trace_id, {2})",
     .table =
         "CREATE TABLE IF NOT EXISTS {0} (\n  {1}\n) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;\n",
     .client = "mysql",
     .script = R"(schema=$(cat schema.sql)
mysql --local-infile "$@" <<END
SET sql_mode = 'STRICT_ALL_TABLES';
$schema
BEGIN;
INSERT INTO traces VALUES ({0});
{1}COMMIT;
END
)",
     .load = "LOAD DATA LOCAL INFILE '{0}.tsv' INTO TABLE {0} CHARACTER SET utf8mb4 ({1});\n",
     // MariaDB has ADD COLUMN IF NOT EXISTS, but MySQL does not.
     .upgrade =
         R"(SELECT IF(count(*), 'DO 0', 'ALTER TABLE {0} ADD {1} {2}') INTO @upgrade FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = '{0}' AND column_name = '{1}';
PREPARE upgrade FROM @upgrade; EXECUTE upgrade;
)"},
    {.number = "bigint",
     .word = "text",
     .text = "text",
     .key_number = "bigint NOT NULL",
     .primary_key = "PRIMARY KEY ({2})",
     .table = "CREATE TABLE IF NOT EXISTS {0} (\n  {1}\n);\n",
     .outer_index =
         "CREATE INDEX IF NOT EXISTS {0}_by_{2} ON {0} (trace_id, {2}) WHERE {2} IS NOT NULL;\n",
     .client = "psql",
     .script = R"(psql --quiet --set ON_ERROR_STOP=1 "$@" <<'END'
SET client_encoding = 'UTF8';
SET client_min_messages = warning;
\i schema.sql
BEGIN;
INSERT INTO traces VALUES ({0});
{1}COMMIT;
END
)",
     .load = "\\copy {0} ({1}) FROM '{0}.tsv'\nANALYZE {0};\n",
     .upgrade = "ALTER TABLE {0} ADD COLUMN IF NOT EXISTS {1} {2};\n"},
    {.number = "Nullable(Int64)",
     .word = "Nullable(String)",
     .text = "Nullable(String)",
     .key_number = "Int64",
     .table = "CREATE TABLE IF NOT EXISTS {0} (\n  {1}\n) ENGINE = MergeTree() ORDER BY ({2});\n",
     .client = "clickhouse-client",
     .script = R"(clickhouse-client "$@" --multiquery <schema.sql
{3}found=$(clickhouse-client "$@" --query 'SELECT count() FROM traces WHERE trace_id = {0}')
[ "$found" = 0 ] || {{ echo 'trace {0} is loaded already' >&2; exit 1; }}
# There are no transactions, so a trace is listed last, and what a failed load left is deleted first.
for table in {2}; do
  seconds=0
  while :; do
    left=$(clickhouse-client "$@" --query "SELECT count() FROM $table WHERE trace_id = {0}")
    [ "$left" != 0 ] || break
    [ $seconds != 0 ] || clickhouse-client "$@" --query "ALTER TABLE $table DELETE WHERE trace_id = {0}"
    [ $seconds != 3600 ] || {{ echo "$table still has rows of a failed load: see system.mutations" >&2; exit 1; }}
    sleep 1
    seconds=$((seconds + 1))
  done
done
{1}echo {0} | clickhouse-client "$@" --query 'INSERT INTO traces FORMAT TabSeparated'
)",
     .load =
         "clickhouse-client \"$@\" --query 'INSERT INTO {0} ({1}) FORMAT TabSeparated' <{0}.tsv\n",
     .script_upgrade =
         R"(clickhouse-client "$@" --query 'SELECT {1} FROM {0} LIMIT 0' 2>/dev/null ||
  clickhouse-client "$@" --query 'ALTER TABLE {0} ADD COLUMN {1} {2}'
)"},
}};

std::string_view type_of(const Dialect& dialect, const Column& column) {
  if (!column.words.empty()) return dialect.word;
  const Column& source = column.stored() ? column : column.source();
  return source.text ? dialect.text : dialect.number;
}

std::string upgrades_of(const Table& table, const Dialect& dialect, std::string_view format) {
  std::string text;
  for (const Column& column : table.columns) {
    if (!column.added_later) continue;
    text += fmt::format(fmt::runtime(format), table.name, column.name, type_of(dialect, column));
  }
  return text;
}

std::string create_table(const Dialect& dialect, const Table& table, bool unique) {
  std::vector<std::string> lines = {fmt::format("trace_id {}", dialect.key_number)};
  std::string key = "trace_id";
  std::vector<std::string_view> indexed;
  for (const Column& column : table.columns) {
    if (column.hidden) continue;
    const bool is_first_of_key = table.key_columns > 0 && lines.size() == 1;
    if (is_first_of_key) key += fmt::format(", {}", column.name);
    if (is_first_of_key ? !unique : column.number && column.index != sql::Index::none) {
      indexed.push_back(column.name);
    }
    lines.push_back(fmt::format("{} {}", column.name,
                                is_first_of_key ? dialect.key_number : type_of(dialect, column)));
  }
  const auto fill = [&](std::string_view format, std::string_view last) {
    return fmt::format(fmt::runtime(format), table.name, fmt::join(lines, ",\n  "), last);
  };
  if (unique) lines.push_back(fill(dialect.primary_key, key));
  std::string after = upgrades_of(table, dialect, dialect.upgrade);
  for (std::string_view column : indexed) {
    lines.push_back(fill(dialect.inner_index, column));
    after += fill(dialect.outer_index, column);
  }
  std::erase(lines, "");
  return fill(dialect.table, key) + after;
}

}  // namespace

std::string schema(Server server) {
  const Dialect& dialect = kDialects[raw(server)];
  std::string text = fmt::format("-- IOPro database, version {}\n", sql::kVersion);
  text += create_table(dialect, {.name = "traces"}, true);
  for (const Table& table : sql::tables()) {
    if (!table.hidden) text += create_table(dialect, table, table.key_columns == 1);
  }
  return text;
}

std::string load_script(Server server, std::int64_t trace_id,
                        std::span<const sql::TableId> filled) {
  const Dialect& dialect = kDialects[raw(server)];
  std::string loads;
  for (const sql::TableId id : filled) {
    std::string columns = "trace_id";
    for (const Column& column : sql::table(id).columns) {
      if (!column.hidden) columns += fmt::format(", {}", column.name);
    }
    loads += fmt::format(fmt::runtime(dialect.load), sql::table(id).name, columns);
  }
  std::vector<std::string_view> tables;
  std::string upgrades;
  for (const Table& table : sql::tables()) {
    upgrades += upgrades_of(table, dialect, dialect.script_upgrade);
    if (!table.hidden) tables.push_back(table.name);
  }
  return fmt::format(
      "#!/bin/sh\n# Usage: sh load.sh [the options of {}, with the database]\nset -e\n"
      "cd -- \"$(dirname -- \"$0\")\"\n{}",
      dialect.client,
      fmt::format(fmt::runtime(dialect.script), trace_id, loads, fmt::join(tables, " "), upgrades));
}

}  // namespace iopro::bulk
