#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "cli/commands.h"

int main(int argc, char** argv) {
  try {
    CLI::App app("Storage I/O profiler: from the system call to the disk, and back", "iopro");
    app.set_version_flag("--version", "iopro " IOPRO_RELEASE);
    app.require_subcommand(1);
    if (argc == 1) app.failure_message(CLI::FailureMessage::help);
    iopro::cli::add_record(app, {argv, static_cast<std::size_t>(argc)});
    iopro::cli::add_export(app);
    iopro::cli::add_report(app);
    iopro::cli::add_explain(app);
    iopro::cli::add_diff(app);
    iopro::cli::add_snoop(app);
    iopro::cli::add_print(app);
    iopro::cli::add_plot(app);
    iopro::cli::add_list(app);
    iopro::cli::add_remove(app);
    iopro::cli::add_manual(app);
    CLI11_PARSE(app, argc, argv);
    return 0;
  } catch (const std::exception& error) {
    std::fputs(fmt::format("iopro: {}\n", error.what()).c_str(), stderr);
    return 1;
  }
}
