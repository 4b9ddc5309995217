# Only time on recorded storage fires the trigger, and makes a call the slowest
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(all-layers no-vfs)
GAPS=yes

in_guest() {
  local kind idlers=() kinds=(timer chain splice ring-splice sendfile fault lease) layers=all
  [[ $VARIANT == all-layers ]] || layers=syscall,block
  ! linux_at_least 6.1 || kinds+=(late)
  fresh_ext4
  for kind in "${kinds[@]}"; do put earlier "$MNT/$kind" count=2; done
  mkfifo "$MNT/fifo"
  slow_disk 1600
  remember SLOW "$DISK"
  before_record
  iopro_in_background record -o run.iopro --mode ring --trigger 1500ms --layers "$layers"

  for kind in "${kinds[@]}"; do
    spawn "$kind" idle-call "$kind" "$MNT/$kind"
    idlers+=("$PID")
  done
  spawn fifo cat "$MNT/fifo"
  sleep 3
  echo >"$MNT/fifo"
  for kind in "${idlers[@]}" "$PID"; do wait "$kind"; done
  sleep 0.5
  is_recording || fail "an idle call fired the trigger"
  get slow "$DISK" count=1 iflag=direct
  wait "$IOPRO_PID"
  after_record
}

on_host() {
  expect_explain_opens_on "read|slow|$SLOW" 1
  iopro report run.iopro latency --json >report.json
  expect "the slowest in the report, and the next" "slow|1" "
    SELECT '$(json_figure report.json 'slowest_calls[0].comm')',
           $(json_figure report.json 'slowest_calls[1].storage_ns') < 1000000000"
  # BPF has rows only for the calls that are made on a file, and none for idle waits.
  local least=2
  [[ $RECORDER == bpf ]] || { least=6 && expect_wait fifo idle; }
  expect_between "idle calls that took longer" $least 20 \
    "SELECT count(*) FROM syscalls WHERE comm != 'slow' AND end_ns - start_ns > 1800000000"
}
