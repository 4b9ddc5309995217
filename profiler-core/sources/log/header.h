// Makes and reads a log's header: the fixed structure, and the attributes that follow it.
#pragma once

#include <linux/iopro.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "profiler-core/model/coverage.h"

namespace iopro {

// A reader keeps this many phrases of Coverage::missing, and this much of each attribute's value.
inline constexpr std::size_t kMaxMissing = 64;
inline constexpr std::size_t kMaxAttributeBytes = 200;

// A header of this release's format: its magic, version, length and table of event lengths. The
// caller fills in the rest.
iopro_log_header new_header();

// The bytes that begin a log. The layers of `coverage` are added to `header.layers_off`.
std::vector<std::byte> encode_header(iopro_log_header header, const Coverage& coverage);

// `header` is a whole one, with its attributes.
Coverage coverage_of(std::span<const std::byte> header);

// Adds a phrase from a log to Coverage::missing, unless it is there already.
void add_missing(Coverage& coverage, std::string_view phrase);

// Adds what a further log in the same file left out.
void merge(Coverage& total, const Coverage& more);

}  // namespace iopro
