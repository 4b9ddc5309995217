# iopro record leaves a whole file at its time limit, its size limit and Ctrl-C
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(time size interrupt)
GAPS=yes

in_guest() {
  before_record
  spawn load dd if="$NULL" of=/dev/null bs=512 iflag=direct status=none
  case $VARIANT in
    time) iopro record -o run.iopro -t 1.5 ;;
    size) iopro record -o run.iopro -s 1 ;;
    interrupt)
      iopro_in_background record -o run.iopro
      sleep 1
      interrupt_iopro
      ;;
  esac
  kill "$PID"
  after_record
}

on_host() {
  local size
  size=$(stat -c %s run.iopro)
  [[ $VARIANT != size ]] || expect_between "the file's size" 900000 1048576 "SELECT $size"
  [[ $VARIANT != time ]] || expect_between "milliseconds recorded" 1500 4000 \
    "SELECT sum(iif(name = 'end_ns', value, -value)) / 1000000 FROM trace_info
     WHERE name IN ('start_ns', 'end_ns')"
  expect "gaps" 0 "SELECT count(*) FROM gaps"
  expect_some "reads" "SELECT 1 FROM loaded WHERE comm = 'load'"
  expect_no_wrong_link
}
