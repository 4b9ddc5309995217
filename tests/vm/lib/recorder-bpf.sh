# shellcheck shell=bash
# How the cases drive the BPF recorder on a stock kernel: through `iopro record` in the background.
# recorder-patch.sh describes these functions.

# shellcheck disable=SC2034 # for the cases
readonly MARK=/run/iopro/mark
recorder_options=()
# Under emulation on a busy host, loading or detaching the programs can take minutes.
# shellcheck disable=SC2034 # for wait_until
PATIENCE=300

recorder_setting() {
  case $1 in
    buffer_mb) recorder_options+=(--buffer "$2") ;;
    devices) recorder_options+=(--device "$2") ;;
    layers) recorder_options+=(--layers "${2// /,}") ;;
    mode) recorder_options+=(--mode "$2") ;;
    trigger_us) recorder_options+=(--trigger "$2us") ;;
    fingerprint) recorder_options+=(--fingerprint) ;;
    *) fail "iopro record has no option for the setting $1" ;;
  esac
}

# No setting outlasts a recording.
settings() { :; }

is_recording() { [[ -n $IOPRO_PID ]] && kill -0 "$IOPRO_PID" 2>/dev/null; }

# It waits for some seconds itself, on a pipe that stays empty. Under emulation, starting `sleep`
# again and again would take half of the time that iopro has to load its programs.
iopro_has_begun() {
  local nap
  [[ -p /run/nap ]] || mkfifo /run/nap
  for ((nap = 0; nap < 50; nap++)); do
    [[ $(<said) != *'recording to'* ]] || return 0
    is_recording || [[ $(<said) == *'recording to'* ]] ||
      fail "iopro ended before it began to record: $(<said)"
    read -rt 0.1 <>/run/nap || true
  done
  return 1
}

reset_recorder() {
  is_recording || return 0
  kill -KILL "$IOPRO_PID"
  wait "$IOPRO_PID" || true
}

# The log goes to the host's folder, which is on no recorded disk. iopro may read from a disk while
# it starts and stops, so the counters are taken inside the recording.
start_recorder() {
  iopro_in_background record --recorder bpf -o run.iopro "${recorder_options[@]}"
  note_counters start
}

stop_recorder_and_save() {
  note_counters stop
  interrupt_iopro
}
