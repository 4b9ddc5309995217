// Each subcommand adds itself, with its options and a callback that runs it.
#pragma once

#include <CLI/CLI.hpp>
#include <span>

namespace iopro::cli {

void add_record(CLI::App& app, std::span<char*> arguments);
void add_export(CLI::App& app);
void add_report(CLI::App& app);
void add_explain(CLI::App& app);
void add_diff(CLI::App& app);
void add_top(CLI::App& app);
void add_metrics(CLI::App& app);
void add_snoop(CLI::App& app);

// For the commands that record.
void add_recorder_option(CLI::App& command, std::string& name);
void add_print(CLI::App& app);
void add_plot(CLI::App& app);
void add_list(CLI::App& app);
void add_remove(CLI::App& app);
void add_manual(CLI::App& app);

}  // namespace iopro::cli
