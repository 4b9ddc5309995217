// A made-up recording in which nothing lives for long, to test that memory follows what is alive.
#pragma once

#include <cstdint>

#include "tests/support/log_builder.h"

namespace iopro::test {

// Each process makes ten files, writes them twice, and exits. Later, most of them are deleted. The
// others are written back, and leave the kernel's caches without being deleted.
//
// Process N is called "jobN", and its files are /spool/jobN/0 to /spool/jobN/9. So a cause's path
// is a witness of its owner. Returns how many files were written back, each in one request.
std::int64_t write_churn(std::uint32_t files, std::uint32_t seed, LogBuilder& log);

}  // namespace iopro::test
