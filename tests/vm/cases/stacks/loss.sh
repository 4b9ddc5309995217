# While iopro is stopped its rings overflow: the lost samples are counted, and no call gets a wrong stack
# shellcheck source=tests/vm/lib/stacks.sh
. tests/vm/lib/stacks.sh

in_guest() {
  fresh_ext4
  before_record
  iopro_in_background record -o run.iopro --stacks --stack-size 63 --type pwrite64
  kill -STOP "$IOPRO_PID"
  known-stacks "$MNT/file" turns 1500
  kill -CONT "$IOPRO_PID"
  settle
  interrupt_iopro
  after_record
  grep 'stack samples were lost' said
}

on_host() {
  make_traced
  expect_no_wrong_stack
  expect_between "writes with a stack" 100 2900 "SELECT count(stack_id) FROM syscalls WHERE type = 'pwrite64'"
  expect "samples kept and lost" 4500 "SELECT $(stat_of stack_samples) + $(stat_of stack_samples_lost)"
}
