# shellcheck shell=bash
# The content oracle. Each sector names its writer, and QEMU logs what reaches $NVME.

# ---- In the guest ----

# record_signed_sectors FOLDER SEED
record_signed_sectors() {
  start_recording
  signed-sectors "$1" "$2" 240 >/tmp/sectors.csv
  stop_recording
  mv /tmp/sectors.csv .
  remember DEVICE "${DISK##*/}"
}

# ---- On the host ----

# QEMU's log tells what each write carried. Writes of the same range never overlap in time, so the
# nth of them in the log is the nth such request.
find_requests_in_write_log() {
  # shellcheck disable=SC2046 # two numbers
  "$PROJECT/build/tests/vm/read-write-log" write-log \
    $(sql "SELECT written FROM counters WHERE device = '$DEVICE' ORDER BY moment") >logged
  sql "CREATE TABLE logged (position INTEGER, lba INTEGER, size INTEGER, line TEXT)" \
    ".import --csv --skip 1 logged logged" "
    CREATE TABLE request_at AS SELECT position, id AS request_id
    FROM (SELECT *, row_number() OVER (PARTITION BY lba, size ORDER BY position) AS nth
          FROM logged WHERE line = '')
      LEFT JOIN (SELECT id, lba, size, row_number() OVER (PARTITION BY lba, size ORDER BY issue_ns) AS nth
                 FROM requests WHERE type IN ('write', 'write-zeroes') AND device = '$DEVICE')
        USING (lba, size, nth)"
  expect_none "each write that QEMU logged is a request" "SELECT * FROM request_at WHERE request_id IS NULL"
}

# check_signed_sectors CONDITION: on the `lba` of the writes to look at.
check_signed_sectors() {
  find_requests_in_write_log
  # A sector that goes out again, as the rest of a block, belongs to that block's new writers.
  sql "CREATE INDEX logged_lines ON logged (line)" "
    CREATE TABLE arrived AS SELECT s.*, request_id, min(position)
    FROM sectors s JOIN logged ON line = printf('%d,%d,%d,%s,%s', pid, inode, file_offset, kind, padding)
      JOIN request_at USING (position)
    WHERE $1 GROUP BY s.rowid"
  expect_between "signed sectors on the disk" 1000 10000 "SELECT count(*) FROM arrived"
  expect "ways of writing that reached it" 11 "SELECT count(DISTINCT kind) FROM arrived"
  expect_none "each is charged as its content says" "
    SELECT pid, inode, file_offset, kind, request_id FROM arrived a WHERE 512 != (
      SELECT total(min(c.file_offset + c.bytes, a.file_offset + 512) - max(c.file_offset, a.file_offset))
      FROM causes c
      WHERE c.request_id = a.request_id AND c.class = 'data' AND c.pid = a.pid AND c.inode = a.inode
        AND c.file_offset < a.file_offset + 512 AND c.file_offset + c.bytes > a.file_offset)"
}
