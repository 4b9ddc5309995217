#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <system_error>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"

namespace {

// It allocates nothing where memory has run out.
int fail(const std::exception& error) {
  const auto* from_system = dynamic_cast<const std::system_error*>(&error);
  if (from_system != nullptr && from_system->code() == std::errc::resource_unavailable_try_again) {
    std::fputs("iopro: cannot start a thread: out of memory, or too many processes\n", stderr);
  } else if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    std::fputs("iopro: out of memory\n", stderr);
  } else {
    std::fprintf(stderr, "iopro: %s\n", iopro::printable_message(error.what()).c_str());
  }
  return 1;
}

int fail_uncaught(const std::exception& error) {
  iopro::remove_unfinished_files();
  return fail(error);
}

// The message may repeat an argument, which can be any bytes.
std::string usage_fault(const CLI::App* app, const CLI::Error& error) {
  return CLI::FailureMessage::simple(
      app, CLI::Error(error.get_name(), iopro::printable_message(error.what())));
}

// Memory can also run out where nothing can catch it: before main(), or in a destructor.
[[gnu::constructor(101)]] void report_uncaught_errors() {
  std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
      // There was no memory even for the exception.
      if (errno == ENOMEM) ::_exit(fail_uncaught(std::bad_alloc()));
    } catch (const std::exception& error) {
      ::_exit(fail_uncaught(error));
    }
    std::abort();
  });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    // What `record` has for standard output is its command's, unless -o says otherwise.
    if (argc < 2 || std::string_view(argv[1]) != "record") {
      iopro::refuse_storage_device(STDOUT_FILENO, "standard output");
    }
    CLI::App app("Storage I/O profiler: from the system call to the disk, and back", "iopro");
    app.set_version_flag("--version", "iopro " IOPRO_RELEASE);
    app.require_subcommand(1);
    app.failure_message(argc == 1 ? CLI::FailureMessage::help : usage_fault);
    const std::span<char*> arguments(argv, static_cast<std::size_t>(argc));
    iopro::cli::add_record(app, arguments);
    iopro::cli::add_export(app);
    iopro::cli::add_report(app);
    iopro::cli::add_explain(app);
    iopro::cli::add_diff(app);
    iopro::cli::add_top(app);
    iopro::cli::add_metrics(app);
    iopro::cli::add_snoop(app);
    iopro::cli::add_print(app);
    iopro::cli::add_plot(app);
    iopro::cli::add_list(app);
    iopro::cli::add_remove(app);
    iopro::cli::add_manual(app);
    iopro::cli::read_numbers_as_decimal(app);
    std::vector<std::string> words = iopro::cli::fold_globs(app, arguments);
    std::ranges::reverse(words);  // as CLI11 wants them
    try {
      app.parse(words);
    } catch (const CLI::ParseError& error) {
      return app.exit(error);
    }
    return 0;
  } catch (const std::exception& error) {
    return fail(error);
  }
}
