# Processes have the titles that ps shows and a whole tree, and their arguments are kept only on request
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
VARIANTS=(default arguments)

# titled NAME TITLE ARGUMENT..: starts a process that rewrites its command line, and sets $PID.
titled() {
  spawn "$1" retitle "$MNT/$1" "${@:2}"
  defer kill "$PID"
  wait_until test -s "$MNT/$1"
}

title_in_ps() { ps -o args= -p "$1" | sed 's/ *$//'; }

in_guest() {
  local options=()
  [[ $VARIANT == default ]] || options=(--arguments)
  fresh_ext4
  titled earlier 'early%' --password SECRET1
  before_record
  iopro_in_background record -o run.iopro "${options[@]}"
  titled checkpointer 'postgres: checkpointer'
  remember CHECKPOINTER "$(title_in_ps "$PID")|$(readlink "/proc/$PID/exe")"
  titled joined 'joined%' SECRET2
  remember JOINED "$(title_in_ps "$PID")"
  titled labelled 'server: master process%' --key=SECRET3
  spawn plain sh -c "echo >$MNT/plain; read -r _" SECRET4 < <(sleep 60)
  defer kill "$PID"
  wait_until test -s "$MNT/plain"
  # Neither shell does any I/O, and the writer is gone in a moment.
  ln -sf "$(type -P dd)" /tmp/as/brief
  ln -sf "$(type -P sh)" /tmp/as/middle
  as top sh -c "/tmp/as/middle -c '/tmp/as/brief if=/dev/zero of=$MNT/brief count=1 status=none; :'; :"
  remember TOP "$PID"
  remember SHELL_PID "$BASHPID"
  remember DD "$(readlink -f /tmp/as/brief)"
  settle
  interrupt_iopro
  after_record
}

on_host() {
  local secrets
  expect "a rewritten title, and the executable" "$CHECKPOINTER" \
    "SELECT title, exe FROM processes WHERE comm = 'checkpointer'"
  secrets=$(zstd -dc run.iopro | grep -aoE 'SECRET[0-9]' | sort -u | xargs) || true
  if [[ $VARIANT == default ]]; then
    [[ -z $secrets ]] || mismatch "the log holds $secrets"
    expect "titles without the arguments" "joined server: master process /tmp/as/plain" \
      "SELECT title FROM processes WHERE comm IN ('joined', 'labelled', 'plain') ORDER BY comm"
    expect "arguments" 0 "SELECT count(arguments) FROM processes"
  else
    [[ $secrets == 'SECRET1 SECRET2 SECRET3 SECRET4' ]] || mismatch "the log holds only $secrets"
    expect "a whole title" "$JOINED" "SELECT title FROM processes WHERE comm = 'joined'"
    expect "arguments" "-c echo >$MNT/plain; read -r _ SECRET4" "SELECT arguments FROM processes WHERE comm = 'plain'"
  fi

  # The patched arm64 kernel has no perf events, and so tells nothing of short-lived processes.
  [[ $ARCH == x86_64 || $RECORDER == bpf ]] || return 0
  expect_none "every parent is there" \
    "SELECT pid, comm FROM processes WHERE parent_pid > 0 AND parent_pid NOT IN (SELECT pid FROM processes)"
  expect "a short-lived writer and its ancestors" "$DD|middle|top|$TOP|$SHELL_PID" "
    SELECT c.exe, p.comm, g.comm, g.pid, g.parent_pid FROM processes c
      JOIN processes p ON p.pid = c.parent_pid JOIN processes g ON g.pid = p.parent_pid WHERE c.comm = 'brief'"
}
