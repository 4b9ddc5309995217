# The guest's iopro, which on arm64 is static, makes the same files of a log as the host's
ENDINGS=(db vcd jsonl)

in_guest() {
  local ending
  fresh_ext4
  start_recording
  put $'gr\xf6\xdfe' "$MNT/"$'\xff\xc3\xa4' count=29 conv=fsync
  make_cold
  get reader "$MNT/"$'\xff\xc3\xa4'
  stop_recording
  for ending in "${ENDINGS[@]}"; do
    iopro export run.iopro -o "/tmp/guest.$ending"
    cp "/tmp/guest.$ending" .
  done
  iopro report run.iopro --json >guest.json
  [[ $ARCH != arm64 ]] || ! ldd "$(type -P iopro)" || fail "iopro is not static"
}

on_host() {
  local ending
  expect "data written" 118784 "SELECT sum(bytes) FROM stored WHERE class = 'data'"
  for ending in "${ENDINGS[@]}"; do iopro export run.iopro -o "host.$ending"; done
  # The report repeats the name by which it was started.
  (exec -a iopro "$IOPRO_BINARY" report run.iopro --json) | diff - guest.json
  # The order of rows in a table means nothing.
  diff <(sqlite3 host.db .dump | sort) <(sqlite3 guest.db .dump | sort)
  diff host.vcd guest.vcd
  diff host.jsonl guest.jsonl
}
