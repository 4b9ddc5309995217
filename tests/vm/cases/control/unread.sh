# A log that nobody has read survives a new start, by hand or by iopro record
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  start_recording
  direct_reads first 7
  write_to "$SWITCH" 0
  direct_reads unseen 3
  write_to "$SWITCH" 1
  direct_reads second 11
  write_to "$SWITCH" 0
  iopro record -o new.iopro -b 4 -- dd if="$NULL" of=/dev/null count=13 iflag=direct status=none
  mv ./*-unread.iopro run.iopro
}

on_host() {
  expect "reads" "first|7 second|11" "SELECT comm, count(*) FROM loaded GROUP BY 1 ORDER BY 1"
  expect "the gap" stopped "SELECT reason FROM gaps"
  iopro export new.iopro -o run.db
  expect "reads in the new recording" 13 "SELECT count(*) FROM requests WHERE type = 'read'"
}
