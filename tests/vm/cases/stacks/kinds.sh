# Stacks lead through inlining, threads, signals, plugins and JIT code, also for faults and async calls
# shellcheck source=tests/vm/lib/stacks.sh
. tests/vm/lib/stacks.sh

in_guest() {
  fresh_ext4
  record_stacks -- known-stacks "$MNT/file" kinds 100
}

# expect_code WHAT CONDITION GLOB
expect_code() {
  expect "$1" 1 "SELECT DISTINCT iif(code GLOB '$3', 1, code) FROM traced WHERE comm = 'known-stacks' AND $2"
}

line_of() { grep -n "// $1" "$PROJECT/tests/vm/workloads/optimised/known_stacks.cc" | cut -d : -f 1; }

on_host() {
  local write="type = 'pwrite64' AND size"
  make_traced
  expect_code "a C++ method" "$write = 1" '<*pwrite*<put<store::Log::append<take_turns<each_kind<main<*<_start<'
  expect_code "a thread" "$write = 4" '*<in_thread<*'
  expect_code "a signal handler" "$write = 5" '*<in_handler<*<interrupted<each_kind<main<*'
  expect "a recursion's frames" 100 "
    SELECT count(*) FROM stack_frames JOIN syscalls USING (stack_id) WHERE $write = 6 AND symbol = 'recurse'"
  expect_code "a plugin" "$write = 7" '*<plugin_write<through_plugin<each_kind<*'
  expect_code "JIT code" "$write = 8" '*<under_jit<compiled script.js:3<through_jit<each_kind<*'
  expect_code "a Rust name" "$write = 9" '*<storage::wal::append<each_kind<*'
  expect_code "AIO" "type = 'aio_write'" '*<submit_aio<each_kind<*'
  expect_code "io_uring" "type = 'io_uring_read'" '*<submit_io_uring<each_kind<*'
  expect_code "a sync" "type = 'fdatasync'" '*<store::Log::commit<each_kind<*'
  # BPF sees a fault end before the kernel tells that it was a major one.
  [[ $RECORDER == bpf ]] || expect_code "a major fault" "type = 'read_fault'" '<load_page<each_kind<*'
  expect "source lines" "put|$(line_of 'the inlined line') store::Log::append|$(line_of 'the calling line')" "
    SELECT symbol, line FROM stack_frames JOIN syscalls USING (stack_id)
    WHERE $write = 1 AND source_file GLOB '*/known_stacks.cc' ORDER BY depth LIMIT 2"
  expect_none "every system call has a stack" "
    SELECT id, type FROM syscalls WHERE comm = 'known-stacks' AND stack_id IS NULL AND type NOT GLOB '*_fault'"
  expect "samples lost" 0 "SELECT $(stat_of stack_samples_lost)"
}
