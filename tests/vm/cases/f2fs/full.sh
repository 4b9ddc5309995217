# Overwrites on a nearly full f2fs set off collection, and still get exactly their own bytes
. tests/vm/lib/file-systems.sh
VARIANTS=(foreground thread)
[[ $VARIANT != thread ]] || NEEDS_LINUX=6.1
NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  local options=mode=lfs
  [[ $VARIANT != thread ]] || options+=,background_gc=on,gc_merge
  DISK=$NULL
  fresh_f2fs "$options"
  stop_background_writeback
  put earlier "$MNT/file" bs=1M count=$(($(stat -f -c %a "$MNT") / 256 - 2))
  settle
  trace_f2fs f2fs_gc_begin
  start_recording
  as writer fio --name=job --thread --filename="$MNT/file" --rw=randwrite --bs=256k --io_size=16m \
    --fsync=4 --output=/dev/null
  stop_recording
  save_trace
}

on_host() {
  expect "the writer's own bytes" "writer|$MNT/file|$((16 << 20))" \
    "SELECT comm, path, sum(bytes) FROM stored WHERE class = 'data' AND via != 'gc' GROUP BY 1, 2"
  local collector=writer
  [[ $VARIANT != thread ]] || collector=f2fs_gc
  expect "who moved what" "1|$MNT/file" \
    "SELECT DISTINCT comm GLOB '$collector*', path FROM stored WHERE class = 'data' AND via = 'gc'"
  expect_between "collections in f2fs's own trace" 1 1000 "SELECT $(grep -c f2fs_gc_begin trace)"
  iopro explain run.iopro --syscall "$(sql "
    SELECT w.syscall_id FROM waits w JOIN causes c USING (request_id) WHERE via = 'gc' AND bytes > 0
    LIMIT 1")" >explanation
  grep -q 'garbage collection' explanation || mismatch "a call's explanation lacks the collection"
  expect_some "a wait for collection" "SELECT 1 FROM waits WHERE kind = 'gc'"
}
