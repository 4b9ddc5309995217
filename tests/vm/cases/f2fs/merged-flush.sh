# A flush that f2fs's thread makes for several fsyncs is linked to each, and each waits for it
. tests/vm/lib/file-systems.sh
NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  local name gate pids=() gates=()
  slow_disk 20 cache_size=16
  fresh_f2fs flush_merge
  stop_background_writeback
  for name in a b c d; do put earlier "$MNT/$name" count=11; done
  start_recording
  for name in a b c d; do
    mkfifo "/tmp/gate-$name"
    defer rm "/tmp/gate-$name"
    spawn "writer-$name" dd "if=/tmp/gate-$name" "of=$MNT/$name" bs=4k count=11 conv=notrunc \
      iflag=fullblock oflag=dsync
    exec {gate}>"/tmp/gate-$name"
    pids+=("$PID") gates+=("$gate")
  done
  # All are ready by now, and so set off together.
  for gate in "${gates[@]}"; do printf '%45056s' '' >&"$gate"; done
  wait "${pids[@]}"
  stop_recording
}

on_host() {
  expect "writes that a flush served" 44 "
    SELECT count(DISTINCT s.id) FROM syscalls s JOIN causes c ON c.syscall_id = s.id
    WHERE s.type = 'write' AND c.type = 'flush'"
  expect_none "no flush is the thread's own" "SELECT * FROM causes WHERE comm GLOB 'f2fs_flush*'"
  expect_some "a wait for the thread's flush" "
    SELECT 1 FROM waits w JOIN causes c USING (request_id, syscall_id)
    WHERE kind = 'flush' AND c.type = 'flush'"
}
