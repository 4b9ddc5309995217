# Recordings with no name go to the trace folder, where list and remove find them
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh

in_guest() {
  export IOPRO_DIR=/dev/shm/traces
  defer rm -r "$IOPRO_DIR"
  iopro record -b 4 -- true
  iopro_in_background record -b 4
  [[ $RECORDER == bpf ]] || must_fail 'only one recording at a time' iopro record -t 1
  iopro list | tee listed
  grep -qE -- '-true.iopro +complete .* 0$' listed
  # Only a patched kernel can be asked what a running recording has lost.
  [[ $RECORDER == bpf ]] || grep -qE '[0-9].iopro +running .* 0$' listed
  grep -qE '[0-9].iopro +running ' listed
  must_fail '--force' iopro remove --prefix 2
  is_recording
  iopro remove --prefix 2 --force
  wait "$IOPRO_PID"
  has_stopped
  [[ -z $(ls -A "$IOPRO_DIR") ]] || fail "files are left"
}
