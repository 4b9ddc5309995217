# shellcheck shell=bash
# How the cases drive the patched kernel's recorder: through its control files, with no iopro.
# recorder-bpf.sh has the same functions for a stock kernel.

# shellcheck disable=SC2034 # for the cases
readonly SWITCH=/sys/kernel/debug/iopro CONTROL=/sys/kernel/iopro MARK=/sys/kernel/iopro/mark

# recorder_setting NAME VALUE: for this case's later recordings. NAME is that of a control file.
recorder_setting() { set_for_now "$CONTROL/$1" "$2"; }

# Prints the settings that outlast a recording.
settings() { (cd "$CONTROL" && grep . enable buffer_mb mode devices layers fingerprint trigger_*); }

is_recording() { (($(<"$CONTROL/enable") == 1)); }

# watchers_are N: how many of snoop, top and metrics are running.
watchers_are() { (($(<"$CONTROL/watchers") == $1)); }

# Whether the iopro that was last started in the background has begun to record.
iopro_has_begun() { is_recording; }

reset_recorder() {
  write_to "$SWITCH" 0
  write_to "$CONTROL/clear" 1
}

# Both of these note the disks' counters, at a moment when they must agree with the recording.
start_recorder() {
  [[ -e $SWITCH ]] || fail "this kernel has no $SWITCH"
  note_counters start
  write_to "$SWITCH" 1
}

stop_recorder_and_save() {
  write_to "$SWITCH" 0
  note_counters stop
  cat /dev/iopro >run.iopro
}
