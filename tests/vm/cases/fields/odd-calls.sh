# A fault on an argument is no call's file; xattr, ioctl and mmap have theirs, and their results
VARIANTS=(all-layers no-fs-layer)
[[ $VARIANT == all-layers ]] || NAMED=no
NOT_ON_STOCK="BPF has no hooks for xattr, ioctl and mmap"

in_guest() {
  fresh_ext4
  cp "$(type -P odd-calls)" "$MNT"
  touch "$MNT"/{a,b,c,d,e}
  make_cold
  [[ $VARIANT == all-layers ]] || recorder_setting layers 'syscall vfs cache journal block'
  start_recording
  env -C "$MNT" ./odd-calls >printed
  stop_recording
}

on_host() {
  local fd address own="FROM syscalls WHERE comm = 'odd-calls' AND type NOT GLOB 'exit*'"
  read -r fd address <printed
  expect "calls and their files" "newfstatat|a openat|b write|b chmod|c setxattr|d openat|e fsetxattr|e
getxattr|e flistxattr|e removexattr|e ioctl|e mmap|e" "
    SELECT replace(type, 'fchmodat', 'chmod'), replace(path, '$MNT/', '') $own
      AND type NOT GLOB '*_fault' ORDER BY id"
  expect "descriptors and results" "getxattr|NULL|3 flistxattr|$fd|7 ioctl|$fd|0 mmap|$fd|$address" \
    "SELECT type, fd, result $own AND type IN ('getxattr', 'flistxattr', 'ioctl', 'mmap') ORDER BY id"
  expect "what was mapped" "4096|8192" "SELECT file_offset, size $own AND type = 'mmap'"
  expect "bytes" "0|4" "SELECT sum(bytes_read), sum(bytes_written) $own"
  expect "calls that read the program in" read_fault "
    SELECT DISTINCT replace(s.type, 'write_fault', 'read_fault')
    FROM loaded c JOIN syscalls s ON s.id = c.syscall_id
    WHERE c.path = '$MNT/odd-calls' AND s.comm = 'odd-calls' AND s.type NOT IN ('execve', 'write')"
}
