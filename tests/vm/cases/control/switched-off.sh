# A recording that someone else stops has failed, and what it held is saved
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(holding streaming restarted ring command)
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  local recorder status=0 command=(record -o run.iopro)
  case $VARIANT in
    streaming) command+=(-b 1) ;;
    ring) command+=(--mode ring --trigger 1h) ;;
    command) command+=(-- sh -c 'until [ -e enough ]; do sleep 0.1; done') ;;
  esac
  before_record
  iopro "${command[@]}" >shown 2>said &
  recorder=$!
  wait_until is_recording
  get reader "$NULL" bs=512 count=5003 iflag=direct
  must_fail 'busy' write_to "$CONTROL/clear" 1
  if [[ $VARIANT == *restarted ]]; then
    kill -STOP "$recorder"
    write_to "$SWITCH" 0
    write_to "$SWITCH" 1
    kill -TERM "$recorder"
    kill -CONT "$recorder"
  else
    write_to "$SWITCH" 0
    touch enough
  fi
  wait "$recorder" || status=$?
  ((status == 1)) || fail "status $status"
  grep 'another program switched it off' said
  after_record
}

on_host() {
  expect "reads" 5003 "SELECT count(*) FROM loaded WHERE comm = 'reader'"
  expect_line "the verdict" '^Incomplete:.*(another program stopped|1 pause)' report run.iopro
}
