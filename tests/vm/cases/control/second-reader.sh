# A killed reader's log still exports, and the next reader gets every name again
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

has_mark() { grep -qa "$1" first.iopro; }

in_guest() {
  fresh_ext4
  mkdir "$MNT/folder"
  exec 3>"$MNT/folder/file"
  start_recording
  cat /dev/iopro >first.iopro &
  local reader=$!
  echo one >&3
  write_to "$CONTROL/mark" streamed
  wait_until has_mark streamed
  ! cat /dev/iopro >/dev/null || fail "a second reader was let in"
  kill -KILL "$reader"
  wait "$reader" || true
  echo second >&3
  exec 3>&-
  stop_recording
}

on_host() {
  local writes="SELECT path, size FROM syscalls WHERE type = 'write'"
  expect "the second reader's writes" "$MNT/folder/file|7" "$writes"
  rm run.db
  iopro export first.iopro -o run.db
  expect "the first reader's writes" "$MNT/folder/file|4" "$writes"
}
