# A ring keeps the newest events with their names, and a slow call stops it
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes

in_guest() {
  fresh_ext4 "$NULL"
  mkdir -p "$MNT/a/b"
  put writer "$MNT/a/b/file" count=4096 conv=fsync
  slow_disk 3000
  before_record
  iopro_in_background record -o run.iopro -b 1 --mode ring --trigger 2900ms
  direct_reads reader 20011 "$MNT/a/b/file"
  is_recording || fail "it stopped before the slow call"
  get slow "$DISK" count=1 iflag=direct
  wait "$IOPRO_PID"
  grep -q 'stopped just after a slow call' said
  after_record
}

on_host() {
  expect "the last reads, and their names" "reader|$MNT/a/b/file|$((20010 * 512))|1" "
    SELECT comm, path, max(file_offset), count(*) BETWEEN 3000 AND 10000
    FROM syscalls WHERE type = 'read' AND size = 512 AND result = 512 GROUP BY 1, 2"
  expect_between "the slow call" 3000000000 6000000000 \
    "SELECT max(end_ns - start_ns) FROM syscalls WHERE comm = 'slow' AND type = 'read'"
  expect_some "events that the ring replaced" "SELECT 1 WHERE $(stat_of events_overwritten) > 100000"
}
