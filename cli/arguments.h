// Makes a command line mean what people mean by it, in the same way for every command.
#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

namespace iopro::cli {

// Has each option that takes a whole number read it as decimal. To CLI11, 010 is eight.
void read_numbers_as_decimal(CLI::App& app);

// The arguments after the program's name, with each recording that a glob such as sda.blktrace.*
// has spelled out named only once. If the command has --input, further devices are given by that.
std::vector<std::string> fold_globs(const CLI::App& app, std::span<char*> arguments);

// blkparse and iosnoop name a device "8,0", which a list of devices has cut in two.
std::vector<std::string> join_device_numbers(const std::vector<std::string>& devices);

}  // namespace iopro::cli
