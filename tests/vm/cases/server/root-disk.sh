# Programs, libraries and the log itself are on the disk that is recorded
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
ROOT_FROM=disk NEEDS_ARCH=x86_64
# The recorder's own first and last I/O lies outside its recording, so the counters cannot agree.
GAPS=yes

in_guest() {
  mkdir -p /var/work
  settle
  write_to /proc/sys/vm/drop_caches 3
  before_record
  iopro record -o /var/work/log -b 2 -- sh -c "
    sqlite3 /var/work/db 'CREATE TABLE t (x)'
    dd if=$NULL of=/dev/null bs=512 count=20011 iflag=direct status=none"
  after_record
  cp /var/work/log run.iopro
  remember DATABASE_BYTES "$(stat -c %s /var/work/db)"
}

on_host() {
  check_nothing_is_missing
  check_causes_are_named
  expect "the database" "sqlite3|$DATABASE_BYTES" \
    "SELECT comm, sum(bytes) FROM stored WHERE class = 'data' AND path = '/var/work/db' GROUP BY 1"
  expect_some "a library that was paged in" \
    "SELECT 1 FROM loaded WHERE comm = 'sqlite3' AND path GLOB '*/libreadline.so*'"
  expect "the log's own bytes" recorder \
    "SELECT DISTINCT via FROM stored WHERE class = 'data' AND path = '/var/work/log'"
  expect "direct reads" 20011 "SELECT count(*) FROM loaded WHERE comm = 'dd' AND via = 'direct'"
}
