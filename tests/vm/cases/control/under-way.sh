# A recording that is under way can be read, has all that happened so far, and goes on unharmed
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh

in_guest() {
  local log=/dev/shm/run.iopro
  cp examples-sqlite.iopro $log
  defer rm $log
  before_record
  iopro_in_background record -o $log
  direct_reads first 7
  iopro report $log >first.txt 2>first.said
  direct_reads second 11
  iopro snoop $log -d "$NULL" >second.txt
  direct_reads third 13
  interrupt_iopro
  after_record
  cp $log run.iopro
}

before_boot() { cp "$ROOT/examples/sqlite.iopro" examples-sqlite.iopro; }

on_host() {
  grep -q '^Incomplete: the recording is still under way\.' first.txt ||
    mismatch "the verdict: $(grep -i complete first.txt)"
  grep -Eq '^first .* 3\.50 KiB' first.txt || mismatch "the first report lacks the reads"
  ! grep -i 'damaged\|cut short' first.txt first.said || mismatch "it is called damaged"
  [[ $(awk 'NR > 1 { print $1 }' second.txt | uniq -c | xargs) == '7 first 11 second' ]] ||
    mismatch "the second look shows: $(<second.txt)"
  expect "reads" "first|7 second|11 third|13" \
    "SELECT comm, count(*) FROM loaded WHERE device = 'nullb0' GROUP BY 1 ORDER BY 1"
}
