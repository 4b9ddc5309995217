# shellcheck shell=bash
# scripts/demo, the first thing that a newcomer runs.

test_records_exports_and_reports() {
  "$ROOT/scripts/demo" >output
  grep -E '^sqlite3 +/mnt/disk/notes.db +data +[0-9]+' output
  grep 'iopro explain' output
  grep -q /mnt/disk/notes.db "$ROOT/out/run.html"
  [[ -s $ROOT/out/run.vcd && -s $ROOT/out/run.gtkw ]]
  [[ $(stat -c %a "$ROOT/out/run.iopro") == 600 ]]
}

test_the_example_recording_exports() {
  local iopro=${IOPRO_BINARY:-$ROOT/build/iopro}
  [[ -n ${IOPRO_BINARY-} ]] || "$ROOT/scripts/build" iopro
  "$iopro" export "$ROOT/examples/sqlite.iopro" -o run.db -o run.vcd
  [[ $(sqlite3 run.db "SELECT count(*) FROM syscalls WHERE type = 'unlink'") == 101 ]]
  [[ -s run.gtkw ]]
}
