// A few rows in which each question that users ask has a known answer.
//
//   at      call  by   what
//   0       1     tar  writes 1 MiB to /src/lib/a.c, which kworker submits at 5 s (request 5)
//   200 us  2     db   writes 14 bytes to /db/log
//   300 us  3     db   syncs it in 100 ms: 4 KiB of data (request 1), then commit 1, of which 28
//   KiB
//                      are db's and 372 KiB tar's (request 2), and its flush of 94 ms (request 3)
//   200 ms  4     db   reads 16 KiB of /vault/cold.bin, with 48 KiB of readahead (request 4)
//   300 ms  5     db   reads 12 KiB of that readahead
//   6 s           ext4lazyinit writes 64 KiB (request 6), right after request 5's sectors
//
// /vault is on dm-0, which lies on sda2; all else is on sda1. db is pid 100 in cgroup /db, and tar
// is pid 200 in /batch/job. Request N is at LBA 10,000 N, but for request 6.
#pragma once

#include "profiler-core/model/sink.h"

namespace iopro::test {

void play_scene(Sink& sink);

}  // namespace iopro::test
