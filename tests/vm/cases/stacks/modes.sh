# Each call of three threads gets its own stack, in a file, a pipe and a ring
# shellcheck source=tests/vm/lib/stacks.sh
. tests/vm/lib/stacks.sh
VARIANTS=(file pipe ring)

in_guest() {
  local work=(--stack-size 4 -- known-stacks "$MNT/file" crowd 200)
  fresh_ext4
  case $VARIANT in
    file) record_stacks "${work[@]}" ;;
    ring) record_stacks --mode ring -s 4 "${work[@]}" ;;
    pipe)
      before_record
      iopro record -o - --stacks "${work[@]}" | cat >run.iopro
      after_record
      ;;
  esac
}

on_host() {
  make_traced
  expect_stacks_of_writes 1200 0
  expect_no_wrong_stack
  expect "samples lost" 0 "SELECT $(stat_of stack_samples_lost)"
}
