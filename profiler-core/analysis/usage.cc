#include "profiler-core/analysis/usage.h"

#include <algorithm>

namespace iopro {

Flow& Flow::operator+=(const Flow& other) {
  program += other.program;
  for (std::size_t i = 0; i < classes.size(); ++i) classes[i] += other.classes[i];
  return *this;
}

Usage& Usage::operator+=(const Usage& other) {
  calls += other.calls;
  call_time += other.call_time;
  read += other.read;
  written += other.written;
  return *this;
}

void CacheUsage::add(const CacheOp& row) {
  if (row.type == CacheType::hit) hit += row.size;
  if (row.type == CacheType::pending) pending += row.size;
  if (row.type == CacheType::miss) miss += row.size;
  if (row.type == CacheType::readahead) {
    readahead += row.size;
    readahead_used += std::max<Bytes>(row.used, 0);
  }
  if (row.type == CacheType::refault) refault += row.size;
  if (!row.by_fault) return;
  if (row.type == CacheType::miss) mapped_read += row.size;
  if (row.type == CacheType::readahead) mapped_read += std::max<Bytes>(row.used, 0);
  if (row.type == CacheType::dirty) mapped_written += row.size;
}

CacheUsage& CacheUsage::operator+=(const CacheUsage& other) {
  for (const auto part : {&CacheUsage::hit, &CacheUsage::pending, &CacheUsage::miss,
                          &CacheUsage::readahead, &CacheUsage::readahead_used, &CacheUsage::refault,
                          &CacheUsage::mapped_read, &CacheUsage::mapped_written}) {
    this->*part += other.*part;
  }
  return *this;
}

}  // namespace iopro
