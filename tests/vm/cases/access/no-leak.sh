# The log holds no kernel address, no content of a file, and nothing of an earlier log
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
NAMED=no

in_guest() {
  local name
  fresh_ext4
  start_recording
  for name in {1..200}; do : >"$MNT/SECRETSECRETSECRETSECRET$name"; done
  rm "$MNT"/SECRET*
  stop_recording
  zstd -dcf run.iopro >/dev/shm/events
  grep -qa SECRET /dev/shm/events

  start_recording
  mkdir "$MNT/folder"
  for name in a ab abc abcd abcde; do
    printf 'SECRET%.0s' {1..1000} >"$MNT/folder/$name"
    mv "$MNT/folder/$name" "$MNT/$name"
  done
  put direct "$MNT/direct" count=3 oflag=direct conv=fsync
  make_cold
  cat "$MNT"/a* >/dev/null
  stop_recording
}

on_host() {
  local addresses
  zstd -dcf run.iopro >events
  ! grep -qa 'SECR\|CRET' events || mismatch "the log holds content or stale memory"
  # The upper half of a pointer into the direct map, vmalloc space or the page array; or a pointer
  # into the kernel's image. Small negative numbers, such as errors, fit neither.
  addresses=$(od -An -v -w4 -tx4 events | tr -d '\n' |
    grep -oE ' ffff(88|c9|ea|e8)[0-9a-f]{2}| (8[1-3]|a0|c0)[0-9a-f]{6} ffffffff' | sort -u || true)
  [[ -z $addresses ]] || mismatch "words that look like kernel addresses:" "$addresses"
}
