# shellcheck shell=bash
# What holds in every recording, whatever the workload.

check_causes_add_up() {
  expect_none "sum 1: a request's causes add up to its size" "
    SELECT r.id, r.type, r.device, r.lba, r.size, c.bytes
    FROM requests r LEFT JOIN (SELECT request_id, sum(bytes) AS bytes FROM causes GROUP BY 1) c
      ON c.request_id = r.id
    WHERE r.type IN ('read', 'write', 'write-zeroes') AND r.end_ns IS NOT NULL AND r.size != ifnull(c.bytes, 0)"
}

check_disk_counters() {
  expect_same "sum 2: sectors read, written, discarded and flushes (<) equal the disks' (>)" "
    SELECT k.device,
           ifnull(sum(size) FILTER (WHERE type IN ('read', '$COUNTED_AS_READ')), 0) / 512,
           ifnull(sum(size) FILTER (WHERE type IN ('write', 'write-zeroes')), 0) / 512,
           ifnull(sum(size) FILTER (WHERE type = 'discard'), 0) / 512,
           count(*) FILTER (WHERE type = 'flush')
    FROM counters k LEFT JOIN requests r ON r.device = k.device
    WHERE moment = 'start' GROUP BY 1 ORDER BY 1" "
    SELECT device, b.read - a.read, b.written - a.written, b.discarded - a.discarded,
           b.flushes - a.flushes
    FROM counters a JOIN counters b USING (device)
    WHERE a.moment = 'start' AND b.moment = 'stop' ORDER BY 1"
}

check_latency_adds_up() {
  local parts='syscall_ns, vfs_ns, fs_ns, cache_ns, journal_ns, block_ns, driver_ns, device_ns, wake_ns'
  expect_none "sum 3: a call's latency adds up to its duration" "
    SELECT s.id, s.type, s.end_ns - s.start_ns AS duration, l.*
    FROM syscalls s LEFT JOIN latency l ON l.syscall_id = s.id
    WHERE s.end_ns IS NOT NULL AND (
      total_ns = s.end_ns - s.start_ns AND total_ns = ${parts//,/ +} AND min($parts) >= 0
      AND flush_ns BETWEEN 0 AND total_ns AND others_ns BETWEEN 0 AND total_ns) IS NOT TRUE"
  expect_none "a call's delays add up to no more than its duration" "
    SELECT l.*, d.ns FROM (SELECT syscall_id, sum(ns) AS ns FROM delays GROUP BY 1) d
      LEFT JOIN latency l USING (syscall_id)
    WHERE (d.ns BETWEEN others_ns AND total_ns) IS NOT TRUE"
}

check_time_runs_forward() {
  local table
  for table in syscalls vfs_ops fs_ops cache_ops bios requests commands commits waits; do
    expect_none "$table end after they start" "SELECT * FROM $table WHERE end_ns < start_ns"
  done
  expect_none "a command's four times are in order" "
    SELECT * FROM commands
    WHERE device_start_ns < start_ns OR device_end_ns < device_start_ns OR end_ns < device_end_ns"
}

check_nothing_is_missing() {
  local table
  expect "events lost" 0 "SELECT value FROM stats WHERE name = 'events_lost'"
  for table in bios requests commands; do
    expect_none "all $table end" "SELECT * FROM $table WHERE end_ns IS NULL"
  done
}

# The linker pads causes and makes latency add up, so only these show a hook that is missing.
check_no_anomaly() {
  local counters="'misdeclared_bios', 'unannounced_objects', 'unresolved_paths', 'unbalanced_frames',
    'completions_before_issue', 'events_without_start', 'events_of_unknown_type', 'damaged_places'"
  [[ $NAMED == no ]] || counters+=", 'undeclared_bios', 'bytes_unknown'"
  expect "anomaly counters that exist" 0 \
    "SELECT count(*) FROM json_each(json_array($counters)) WHERE value NOT IN (SELECT name FROM stats)"
  expect_none "anomaly counters are zero" "
    SELECT * FROM stats WHERE name IN ($counters) AND value != 0 AND instr('$ANOMALIES', name) = 0"
}

check_causes_are_named() {
  local moved="(SELECT * FROM stored UNION ALL SELECT * FROM loaded)"
  # A process may act outside any call: umount does its work on the way back to user space.
  local has_cause="via != 'unknown' AND (syscall_id IS NOT NULL
    OR via IN ('kernel', 'gc', 'recorder', 'before-recording')
    OR (class != 'data' AND ifnull(comm NOT GLOB 'kworker*' AND comm NOT GLOB 'jbd2*', 0)))"
  expect_none "every data byte has a named cause" \
    "SELECT * FROM $moved WHERE class = 'data' AND NOT ($has_cause)"
  expect_none "99% of all bytes have a named cause" "
    SELECT class, detail, via, comm, sum(bytes), (SELECT sum(bytes) FROM $moved) AS of_all
    FROM $moved WHERE NOT ($has_cause)
      AND (SELECT 100 * total(bytes) FILTER (WHERE $has_cause) < 99 * total(bytes) FROM $moved)
    GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC"
  expect_none "no data is charged to a kernel thread" "
    SELECT * FROM $moved
    WHERE class = 'data' AND via != 'gc' AND (comm GLOB 'kworker*' OR comm GLOB 'jbd2*')"
}

check_report_agrees() {
  iopro report run.iopro --json >report.json
  expect "bytes that the report says were read" "$(json_figure report.json 'totals[0].disk_bytes')" \
    "SELECT ifnull(sum(bytes), 0) FROM loaded"
  expect "bytes that the report says were written" "$(json_figure report.json 'totals[1].disk_bytes')" \
    "SELECT ifnull(sum(bytes), 0) FROM stored"
}

check_invariants() {
  expect "SQLite's own check of the pages" ok "PRAGMA integrity_check"
  check_causes_add_up
  check_latency_adds_up
  check_time_runs_forward
  [[ $GAPS == no ]] || return 0
  check_disk_counters
  check_nothing_is_missing
  check_no_anomaly
  check_report_agrees
  [[ $NAMED == no ]] || check_causes_are_named
}
