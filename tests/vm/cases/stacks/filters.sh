# Filters say which calls get stacks, and all calls are still recorded
# shellcheck source=tests/vm/lib/stacks.sh
. tests/vm/lib/stacks.sh
VARIANTS=(thread-name program-name uid pid faults)

in_guest() {
  local program
  fresh_ext4
  # Another user may not be able to reach the build's folder.
  program=/dev/shm/known-stacks
  cp "$(type -P known-stacks)" "$program"
  defer rm "$program"
  install -m 666 /dev/null "$MNT/file"
  case $VARIANT in
    thread-name) record_stacks --comm 't*' -- "$program" "$MNT/file" crowd 10 ;;
    program-name) record_stacks --comm known-stacks -- "$program" "$MNT/file" crowd 10 ;;
    uid)
      record_stacks --uid 1234 -- sh -c '"$@" 7 && setpriv --reuid 1234 "$@" 10' sh "$program" "$MNT/file" turns
      ;;
    pid)
      mkfifo /dev/shm/go /dev/shm/done
      defer rm /dev/shm/go /dev/shm/done
      (read -r _ </dev/shm/go && exec "$program" "$MNT/file" turns 10 >/dev/shm/done) &
      record_stacks --pid $! -- sh -c 'echo >/dev/shm/go && cat /dev/shm/done && "$@" 7' sh "$program" "$MNT/file" turns
      ;;
    faults)
      must_fail 'need --stacks' iopro record -o none.iopro --comm x -t 1
      must_fail 'no call has that name' iopro record -o none.iopro --stacks --type fsnyc -t 1
      [[ ! -e none.iopro ]] || fail "a start that failed has left a file"
      record_stacks --stack-size 2 --type '*_fault' -- known-stacks "$MNT/file" kinds 1
      ;;
  esac
}

on_host() {
  make_traced
  case $VARIANT in
    thread-name) expect_stacks_of_writes 40 20 ;;
    program-name) expect_stacks_of_writes 60 0 ;;
    uid | pid) expect_stacks_of_writes 20 14 ;;
    faults)
      expect "calls with a stack" "read_fault|load_page write_fault|dirty_page" "
        SELECT DISTINCT type, symbol FROM syscalls JOIN stack_frames USING (stack_id) WHERE depth = 0 ORDER BY 1"
      ;;
  esac
  expect_no_wrong_stack
}
