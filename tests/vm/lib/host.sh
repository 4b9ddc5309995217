# shellcheck shell=bash
# Helpers for a case's on_host(), which runs in the case's own folder and queries run.db.
# A mismatch is reported and the checks go on.

# shellcheck disable=SC2034 # for the cases
readonly MNT=/mnt/disk PROJECT=$PWD
mismatches=0

iopro() { "$IOPRO_BINARY" "$@"; }

sql() { sqlite3 -init /dev/null -batch -bail -nullvalue NULL run.db "$@" 2>&1; }

# Each NAME.csv that the guest left becomes table NAME, and two views shorten the cases:
# `stored` and `loaded` are the causes of the bytes that leaf disks wrote and read.
export_recording() {
  local file direction
  rm -f run.db
  iopro export run.iopro -o run.db
  for file in *.csv; do
    sql "CREATE TABLE ${file%.csv} ($(sed '1!d; s/,\|$/ NUMERIC&/g' "$file"))" \
      ".import --csv --skip 1 $file ${file%.csv}"
  done
  for direction in "stored:'write', 'write-zeroes'" "loaded:'read'"; do
    sql "CREATE VIEW ${direction%:*} AS
         SELECT c.* FROM causes c LEFT JOIN requests r ON r.id = c.request_id
         WHERE ifnull(r.type, c.type) IN (${direction#*:}) AND c.bytes > 0
           AND c.device IN (SELECT name FROM devices WHERE leaf)"
  done
}

mismatch() {
  printf '%s\n' "$@"
  mismatches=$((mismatches + 1))
}

# expect WHAT VALUE QUERY: in VALUE, | parts columns and a space parts rows.
expect() {
  local got
  got=$(sql "$3") || true
  [[ ${got//$'\n'/ } == "${2//$'\n'/ }" ]] && return
  got=${got//$'\n'/ }
  mismatch "$1: expected '${2//$'\n'/ }', got '${got:0:600}'"
}

# expect_none WHAT QUERY: the query finds faults, and the first few are shown.
expect_none() {
  local got
  got=$(sql -header "SELECT count(*) OVER () AS faults, * FROM ($2) LIMIT 4") || true
  [[ -z $got ]] || mismatch "$1:" "  ${got//$'\n'/$'\n'  }"
}

# expect_some WHAT QUERY
expect_some() { expect "$1 (any rows?)" 1 "SELECT EXISTS ($2)"; }

# expect_between WHAT LOW HIGH QUERY
expect_between() {
  local got
  got=$(sql "$4") || true
  [[ $got =~ ^-?[0-9]+$ ]] && ((got >= $2 && got <= $3)) && return
  mismatch "$1: expected $2 to $3, got '$got'"
}

# expect_same WHAT QUERY QUERY: both give the same rows, and some.
expect_same() {
  local left right
  if ! left=$(sql "$2") || ! right=$(sql "$3") || [[ -z $left || $left != "$right" ]]; then
    mismatch "$1: the two sides differ or are empty" \
      "$(diff <(echo "$left") <(echo "${right-}") | head -n 12 || true)"
  fi
}

# expect_data OWNERS: the data bytes written to leaf disks, as rows of comm|path|bytes.
expect_data() {
  expect "data written" "$*" \
    "SELECT comm, path, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1, 2 ORDER BY 1, 2"
}

# After note_extents.
expect_data_in_extents() {
  expect_none "each cause lies in a bio that covers its place on the disk" "
    SELECT c.* FROM stored c JOIN bios b ON b.id = c.bio_id
    WHERE class = 'data' AND NOT EXISTS (
      SELECT 1 FROM extents e
      WHERE e.path = c.path AND c.file_offset - e.file_offset BETWEEN 0 AND e.size - 1
        AND (e.lba - b.lba) * 512 + c.file_offset - e.file_offset BETWEEN 0 AND b.size - 1)"
}

# expect_wait COMM KIND_GLOB: that process waited for it, for a millisecond or more.
expect_wait() {
  expect_some "a wait of $1 on $2" \
    "SELECT 1 FROM waits w JOIN syscalls s ON s.id = w.syscall_id
     WHERE s.comm = '$1' AND w.kind GLOB '$2' AND w.end_ns - w.start_ns >= 1000000"
}

# json_figure FILE PATH
json_figure() { sql "SELECT json_extract(CAST(readfile('$1') AS TEXT), '\$.$2')"; }

# expect_report WHAT VALUE ARRAY COLUMNS [REPORT_ARGUMENT]..: COLUMNS is the rest of a query on that
# array of `iopro report --json`, in which `x` is one of its members.
expect_report() {
  iopro report "${TRACE:-run.iopro}" --json "${@:5}" >part.json
  expect "$1" "$2" "
    WITH rows AS (SELECT value AS x FROM json_each(CAST(readfile('part.json') AS TEXT), '\$.$3'))
    SELECT $4"
}

# expect_line WHAT REGEX IOPRO_ARGUMENT..: iopro prints a line that matches.
expect_line() {
  local text
  text=$(iopro "${@:3}" 2>&1) || true
  grep -Eq -- "$2" <<<"$text" || mismatch "$1: no line matches '$2' in:" "$(head -n 30 <<<"$text")"
}

# fio_figure PATH: from the first job in fio's report, such as read.total_ios.
fio_figure() { json_figure fio.json "jobs[0].$1"; }
