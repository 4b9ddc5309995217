# When the IDs of names and inodes run out, a new run begins and no file gets the name of another
GAPS=yes
FILES=700
NOT_ON_STOCK="it narrows the IDs that the patched kernel hands out"

in_guest() {
  local number
  fresh_ext4 "$NULL"
  mkdir "$MNT/lasting"
  set_for_now /sys/module/iopro/parameters/id_mask 511
  start_recording
  exec 3>"$MNT/lasting/0"
  # A file's name is the size of its write.
  for ((number = 1; number <= FILES; number++)); do
    printf "%${number}s" >"$MNT/lasting/$number"
    printf %1000s '' >&3
  done
  exec 3>&-
  stop_recording
}

on_host() {
  local writes="SELECT * FROM syscalls WHERE type = 'write' AND path IS NOT NULL"
  expect_between "new runs" 4 20 "SELECT count(*) FROM gaps WHERE reason = 'renumbered'"
  expect_none "each write has its file's name" "$writes AND path != '$MNT/lasting/' || (size % 1000)"
  expect_none "and each name one inode" "SELECT path FROM ($writes) GROUP BY 1 HAVING count(DISTINCT inode) > 1"
  expect_between "writes with a name" "$FILES" $((2 * FILES)) "SELECT count(*) FROM ($writes)"
}
