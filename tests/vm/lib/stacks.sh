# shellcheck shell=bash
# Helpers for the cases that record stacks.

# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
# shellcheck disable=SC2034 # known-stacks is built only there
NEEDS_ARCH=x86_64

# ---- In the guest ----

# record_stacks OPTION.. -- COMMAND..: into run.iopro.
record_stacks() {
  before_record
  iopro record -o run.iopro --stacks "$@"
  after_record
}

# ---- On the host ----

# The view `traced` is `syscalls`, with each stack's symbols as <innermost<..<outermost<.
make_traced() {
  sql "CREATE VIEW traced AS
       SELECT s.*, (SELECT '<' || group_concat(ifnull(symbol, '?'), '<') || '<' FROM (
                      SELECT symbol FROM stack_frames f WHERE f.stack_id = s.stack_id ORDER BY depth)) AS code
       FROM syscalls s"
}

# For the `turns` and `crowd` of known-stacks, where a write's size gives its caller away.
expect_no_wrong_stack() {
  expect_none "a write has its own caller's stack" "
    SELECT id, size, code FROM traced WHERE type = 'pwrite64' AND stack_id IS NOT NULL
      AND code NOT GLOB '*<store::Log::' || iif(size = 1, 'append', 'rotate') || '<take_turns<*'"
}

# expect_stacks_of_writes WITH WITHOUT: how many have a stack, and how many have none.
expect_stacks_of_writes() {
  expect "writes with a stack and without" "$1|$2" \
    "SELECT count(stack_id), count(*) - count(stack_id) FROM syscalls WHERE type = 'pwrite64'"
}
