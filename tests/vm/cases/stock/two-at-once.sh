# A second recording starts and stops inside the first, and each is exact
NEEDS_FLAVOUR=stock

is_blocked() { [[ $(ps -o state= "$1") == D ]]; }

thaw() { fsfreeze --unfreeze "$MNT" 2>/dev/null || true; }

# A write waits on the frozen file system while the second iopro attaches its programs, so the
# kernel drops that call's exit, unless a session follows it, as on the preemptible Linux 7.3.
in_guest() {
  local first held
  fresh_ext4
  exec 3>"$MNT/held"
  start_recording
  first=$IOPRO_PID
  defer end_process "$first"
  put before "$MNT/before" count=3 conv=fsync
  fsfreeze --freeze "$MNT"
  defer thaw
  spawn held dd if=/dev/zero bs=4k count=5 status=none >&3
  held=$PID
  exec 3>&-
  wait_until is_blocked "$held"

  mv said said.first
  iopro_in_background record -o second.iopro
  thaw
  wait "$held"
  put both "$MNT/both" count=7 conv=fsync
  get both "$MNT/both" count=7 iflag=direct
  settle
  interrupt_iopro
  # Its child holds this lock until it has detached all programs.
  flock /run/iopro/detaching true

  put after "$MNT/after" count=11 conv=fsync
  IOPRO_PID=$first
  stop_recording
}

expect_the_reads() {
  expect "direct reads, each with a call and a command of its own" "7|7|28672" "
    SELECT count(DISTINCT syscall_id), count(DISTINCT commands.id), sum(bytes)
    FROM loaded JOIN commands USING (request_id) WHERE comm = 'both' AND class = 'data'"
}

on_host() {
  local ends=4 verdict='^Incomplete:.*the ends of calls'
  ! linux_at_least 7.3 || ends=5 verdict=^Complete:
  expect_data "after|$MNT/after|45056" "before|$MNT/before|12288" "both|$MNT/both|28672" \
    "held|$MNT/held|20480"
  expect_the_reads
  expect "the held writes, and those of them that have an end" "5|$ends" \
    "SELECT count(*), count(end_ns) FROM syscalls WHERE type = 'write' AND path = '$MNT/held'"
  expect_line "the verdict" "$verdict" report run.iopro

  mkdir -p second
  cp second.iopro second/run.iopro
  cd second || return
  export_recording
  expect "data in the second recording" "both|28672 held|20480" \
    "SELECT comm, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1 ORDER BY 1"
  expect_the_reads
}
