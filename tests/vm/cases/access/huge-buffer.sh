# A buffer too large for the machine is refused, and the old one kept with its log
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh

refuse_through_control_file() {
  local before
  before=$(<"$CONTROL/buffer_mb")
  write_to "$SWITCH" 0
  must_fail 'Cannot allocate memory' write_to "$CONTROL/buffer_mb" "$MEMORY"
  (($(<"$CONTROL/buffer_mb") == before)) || fail "the size changed"
}

in_guest() {
  local before
  before=$(settings)
  echo older >kept.iopro
  must_fail 'cannot spare a buffer of 100000 MiB' iopro record -o kept.iopro -b 100000 -t 1
  [[ $(<kept.iopro) == older ]] || fail "the older file was replaced"
  [[ $(settings) == "$before" ]] || fail "the settings changed"
  start_recording
  direct_reads reader 17
  [[ $RECORDER != patch ]] || refuse_through_control_file
  stop_recording
}

on_host() { expect "reads" 17 "SELECT count(*) FROM loaded WHERE comm = 'reader'"; }
