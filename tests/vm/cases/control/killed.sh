# After kill -9 of the recorder, the file keeps what was recorded
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(holding streaming with-guardian)
GAPS=yes
NOT_ON_STOCK="the kernel keeps no log of its own for a killed iopro; see stock/killed"

has_caught_up() { (($(<"$CONTROL/buffer_used") < 100000)); }

is_put_back() { settings | cmp -s - settings.before; }

in_guest() {
  local recorder buffer=2
  [[ $VARIANT != holding ]] || buffer=16
  set_for_now "$CONTROL/buffer_mb" 32
  before_record
  iopro record -o run.iopro -b "$buffer" &
  recorder=$!
  wait_until is_recording
  direct_reads reader 12007
  [[ $VARIANT == holding ]] || wait_until has_caught_up
  if [[ $VARIANT == with-guardian ]]; then
    pkill -KILL -P "$recorder"
    kill -KILL "$recorder"
    must_fail 'recording already' iopro record -o other.iopro -t 1
    reset_recorder
    write_to "$CONTROL/buffer_mb" 32
  else
    kill -KILL "$recorder"
  fi
  wait_until is_put_back
  after_record
  iopro record -o next.iopro -t 0.1
}

on_host() {
  local least=8000
  [[ $VARIANT != holding ]] || least=12007
  expect_between "requests" "$least" 12007 "SELECT count(*) FROM requests"
  expect_between "those with an owner" 1000 12007 "SELECT count(*) FROM loaded WHERE comm = 'reader'"
  [[ $VARIANT != with-guardian ]] || expect_some "a note on the damage" \
    "SELECT 1 FROM trace_info WHERE name = 'note' AND value GLOB '*cut short at byte*'"
  expect_no_wrong_link
}
