# An ordinary user can neither switch nor read anything
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
NOT_ON_STOCK=$USES_CONTROL_FILES

as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }

in_guest() {
  local file
  start_recording
  for file in "$SWITCH" "$CONTROL"/* /dev/iopro; do
    must_fail 'Permission denied' as_nobody cat "$file"
    must_fail 'Permission denied' as_nobody sh -c "echo 0 >$file"
  done
  cp "$(type -P iopro)" /dev/shm/iopro
  defer rm /dev/shm/iopro
  must_fail 'needs root.*sudo' as_nobody /dev/shm/iopro record -o /dev/shm/stolen -t 1
  is_recording
  stop_recording
}
