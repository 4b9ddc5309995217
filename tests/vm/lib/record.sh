# shellcheck shell=bash
# Helpers for the cases that record with `iopro record`, or that lose events on purpose.

# ---- In the guest ----

# Between these two the disks' counters are taken, and the kernel's settings must not change.
before_record() {
  settle
  reset_recorder
  defer reset_recorder
  begin_counters
  note_counters start
  settings >settings.before
}

after_record() {
  wait_until disks_are_idle
  note_counters stop
  settings | diff settings.before - || fail "the kernel's settings were not put back"
}

# direct_reads NAME COUNT [FILE]: of 512 bytes each, at the offset 512 times their number.
direct_reads() { get "$1" "${3:-$NULL}" bs=512 "count=$2" iflag=direct; }

remember_counters() {
  remember RECORDED "$(<"$CONTROL/events_recorded")"
  remember LOST "$(<"$CONTROL/events_lost")"
}

# must_fail TEXT COMMAND..: it fails, and says so in words that match TEXT.
must_fail() {
  local output
  if output=$("${@:2}" 2>&1); then fail "should have failed: ${*:2}"; fi
  [[ $output =~ $1 ]] || fail "${*:2}: expected '$1', got: $output"
}

# ---- On the host ----

stat_of() { echo "(SELECT value FROM stats WHERE name = '$1')"; }

expect_the_kernels_counters() {
  expect "events recorded and lost" "$RECORDED|$LOST" \
    "SELECT $(stat_of events_recorded), $(stat_of events_lost)"
}

# For direct_reads on a whole disk, where the sector gives the right call away.
expect_no_wrong_link() {
  expect_none "a read is charged to the call that asked for its sector" "
    SELECT r.lba, s.file_offset FROM loaded c JOIN requests r ON r.id = c.request_id
      JOIN syscalls s ON s.id = c.syscall_id
    WHERE r.device = 'nullb0' AND s.file_offset IS NOT r.lba * 512"
  expect_none "no link crosses a gap" "
    SELECT c.* FROM causes c JOIN requests r ON r.id = c.request_id
      JOIN syscalls s ON s.id = c.syscall_id
      JOIN gaps g ON s.start_ns < g.start_ns AND r.start_ns > g.start_ns"
}

# A query for one figure of the call that explain.json opens on.
explained() { echo "SELECT json_extract(CAST(readfile('explain.json') AS TEXT), '\$[0].$1')"; }

# expect_explain_opens_on TYPE|COMM|PATH SECONDS: a glob for the call that fired the trigger, and
# the least that it spent on storage.
expect_explain_opens_on() {
  local call
  iopro explain run.iopro --json >explain.json
  call=$(sql "SELECT ($(explained type)), ($(explained comm)), ($(explained path))")
  # shellcheck disable=SC2053 # a glob
  [[ $call == $1 ]] || mismatch "explain opens on $call, not on $1"
  expect_between "its seconds on storage" "$2" 120 "SELECT ($(explained storage_ns)) / 1000000000"
  expect_same "it fired the trigger" "$(explained syscall_id)" \
    "SELECT value FROM trace_info WHERE name = 'trigger_syscall_id'"
}
