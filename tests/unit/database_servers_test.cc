// Two traces go into one database on each real server, and every value must equal SQLite's.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <sstream>

#include "cli/formats/formats.h"
#include "exporters/db/schema/schema.h"
#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"
#include "profiler-core/io/text.h"
#include "tests/support/sample_trace.h"
#include "tests/support/shell.h"
#include "tests/support/workload.h"

namespace iopro::test {
namespace {

struct Engine {
  std::string format;
  std::string hex;     // of a text column
  std::string client;  // answers the queries on its standard input, with tabs between values
};

void PrintTo(const Engine& engine, std::ostream* out) { *out << engine.format; }

int free_port() {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener.get(), generic, length) != 0 ||
      getsockname(listener.get(), generic, &length) != 0) {
    throw system_error("a loopback port");
  }
  return ntohs(address.sin_port);
}

// Each answer starts with `trace`, which is a constant in SQLite and a column on a server.
std::string queries(const std::string& hex, const std::string& trace) {
  std::string text;
  for (const sql::Table& table : sql::tables()) {
    if (table.hidden) continue;
    text += fmt::format("SELECT {}, '{}'", trace, table.name);
    for (const sql::Column& column : table.columns) {
      if (column.hidden) continue;
      const bool is_text =
          column.words.empty() && (column.stored() ? column : column.source()).text;
      text += ", " + fmt::format(fmt::runtime(is_text ? hex : "{}"), column.name);
    }
    text += fmt::format(" FROM {};\n", table.name);
  }
  return text + fmt::format(
                    "SELECT trace_id, class, type, sum(bytes) FROM"
                    " (SELECT {0} AS trace_id, syscall_id AS id, class, bytes FROM causes) AS c"
                    " INNER JOIN (SELECT {0} AS trace_id, id, type FROM syscalls) AS s"
                    " USING (trace_id, id) GROUP BY trace_id, class, type;\n",
                    trace);
}

std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::ranges::sort(lines);
  return lines;
}

class Server : public testing::TestWithParam<Engine> {};

TEST_P(Server, HoldsTwoTracesAndGivesSqlitesAnswers) {
  const Engine& engine = GetParam();
  Shell shell;
  play_sample(*choose_format("sqlite", "").make({shell.path("1.db")}));
  play_sample(
      *choose_format(engine.format, "").make({.path = shell.path("trace 1"), .trace_id = 1}));
  LogBuilder log;
  write_workload({.operations = 211}, log);
  shell.write("2.iopro", log.finish());
  shell.run(
      fmt::format("{} export 2.iopro -o 2.db -o 'trace 2' --format sqlite --format {} --trace-id 2",
                  shell_word(IOPRO_PROGRAM), engine.format));

  std::string expected;
  for (const std::string trace : {"1", "2"}) {
    shell.write("q.sql", queries("CASE WHEN {0} IS NOT NULL THEN hex({0}) END", trace));
    expected += shell.run("sqlite3 -bail -tabs -nullvalue NULL " + trace + ".db <q.sql");
  }
  // MySQL 9's client takes no commands of its own, such as `source`.
  EXPECT_THAT(shell.read("trace 1/load.sh"), testing::Not(testing::HasSubstr("\nsource ")));
  shell.write("q.sql", queries(engine.hex, "trace_id"));
  shell.write("session", R"(# The tables may be an earlier release's, which lack some columns.
                            sed -Ei 's/^  (bystander|exe|title) /  was_\1 /' 'trace 1/schema.sql'
                            sh 'trace 1/load.sh' "$@" >&2
                            # A load that fails half way must leave nothing in the way of the next.
                            mv 'trace 2/requests.tsv' .
                            if sh 'trace 2/load.sh' "$@" >&2; then exit 1; fi
                            mv requests.tsv 'trace 2'
                            sh 'trace 2/load.sh' "$@" >&2
                            if sh 'trace 1/load.sh' "$@" >&2; then exit 1; fi
                            )" +
                             engine.client + R"( "$@" <q.sql | sed 's/\\N/NULL/g')");
  const auto found = sorted_lines(shell.run(fmt::format(
      "{} {} {} bash -eo pipefail session",
      shell_word(IOPRO_SOURCE_DIR "/tests/support/with-server"), engine.format, free_port())));

  const auto wanted = sorted_lines(expected);
  EXPECT_GT(wanted.size(), 2000);
  std::vector<std::string> differences;
  std::ranges::set_symmetric_difference(wanted, found, std::back_inserter(differences));
  EXPECT_THAT(differences, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    Each, Server,
    testing::Values(Engine{"mysql", "hex({})", "mysql --batch --skip-column-names"},
                    Engine{"postgresql", "upper(encode(convert_to({}, 'UTF8'), 'hex'))",
                           "psql -At -F $'\\t' -P null=NULL -v ON_ERROR_STOP=1"},
                    Engine{"clickhouse", "hex({})", "clickhouse-client --multiquery"}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace iopro::test
