# After kill -9, while iopro starts or records, nothing stays in the kernel and the next start works
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(starting recording)
NEEDS_FLAVOUR=stock

# bpftool loads some iterators and maps of its own while it lists.
kernel_objects() {
  local kind
  for kind in prog link map; do bpftool "$kind" show | sed -nE "s/^[0-9]+:/$kind &/p"; done |
    grep -vE 'iter|libbpf_' || true
  cat /sys/kernel/tracing/{enabled_functions,kprobe_events} /sys/kernel/debug/kprobes/list
}

holds_a_program() { grep -qs ^prog_id "/proc/$IOPRO_PID"/fdinfo/*; }

nothing_is_loaded() { kernel_objects >objects && [[ ! -s objects ]]; }

no_iopro_runs() { ! pgrep -x iopro >/dev/null; }

in_guest() {
  fresh_ext4
  # An earlier case's iopro may still be detaching its programs.
  wait_until no_iopro_runs
  defer reset_recorder
  if [[ $VARIANT == starting ]]; then
    iopro record -o killed.iopro &
    IOPRO_PID=$!
    wait_until holds_a_program
  else
    iopro_in_background record -o killed.iopro
    direct_reads reader 1009
    kernel_objects >objects.during
    grep -q '^link ' objects.during || fail "bpftool sees nothing attached during the recording"
  fi
  pkill -KILL -x iopro
  wait "$IOPRO_PID" || true
  wait_until no_iopro_runs
  wait_until nothing_is_loaded

  start_recording
  put writer "$MNT/file" count=13 conv=fsync
  stop_recording
}

on_host() { expect_data "writer|$MNT/file|53248"; }
