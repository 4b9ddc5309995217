# Short-lived programs, one in a container and one that is rebuilt, have names, and their files are let go of
# shellcheck source=tests/vm/lib/stacks.sh
. tests/vm/lib/stacks.sh

# The program's file is on the recorded disk, and can be reached only from inside. The container
# stays until iopro has had a moment to look in.
contained() {
  unshare --mount --pid --fork sh -ec "
    mount --bind $MNT/image /opt
    /opt/inside $MNT/file turns 3
    sleep 1"
}

in_guest() {
  fresh_ext4
  mkdir "$MNT/image"
  cp "$(type -P known-stacks)" "$MNT/image/inside"
  make_cold
  before_record
  iopro_in_background record -o run.iopro --stacks --type pwrite64,fsync
  contained
  for _ in 1 2 3 4 5; do known-stacks "$MNT/file" turns 1; done
  # The same path and inode, with other code in it.
  cp "$(type -P dd)" /dev/shm/rebuilt
  defer rm /dev/shm/rebuilt
  /dev/shm/rebuilt if=/dev/null "of=$MNT/file" conv=fsync status=none
  sleep 1
  cp "$(type -P known-stacks)" /dev/shm/rebuilt
  /dev/shm/rebuilt "$MNT/file" turns 2
  umount "$MNT" || fail "iopro keeps the file system busy"
  settle
  interrupt_iopro
  after_record
}

on_host() {
  make_traced
  expect_stacks_of_writes 20 0
  expect_no_wrong_stack
  expect "programs" "inside|/opt/inside rebuilt|/dev/shm/rebuilt" "
    SELECT DISTINCT comm, object FROM syscalls JOIN stack_frames USING (stack_id)
    WHERE symbol = 'take_turns' AND comm != 'known-stacks' AND line > 0 ORDER BY 1"
  expect_none "what iopro reads of the program is its own I/O" \
    "SELECT comm, via FROM loaded WHERE comm GLOB 'iopro*' AND via != 'recorder'"
}
