# A cold `git status` reads folders, inodes and changed files, and rewrites its index
in_guest() {
  local git=(git -C "$MNT" -c user.name=test -c user.email=test@example.org)
  export GIT_CONFIG_GLOBAL=/dev/null
  fresh_ext4 "$DISK" inode_readahead_blks=0
  mkdir "$MNT"/folder{1..7}
  tee "$MNT"/folder{1..7}/file{1..13} <<<text >/dev/null
  "${git[@]}" init -q
  "${git[@]}" add "folder*"
  "${git[@]}" commit -qm files
  touch -d yesterday "$MNT"/folder3/*
  make_cold
  start_recording
  "${git[@]}" status --short
  stop_recording
}

on_host() {
  expect "readers" git "SELECT DISTINCT comm FROM loaded"
  expect "touched files that were read" 13 \
    "SELECT count(DISTINCT path) FROM loaded WHERE class = 'data' AND path GLOB '$MNT/folder3/*'"
  expect "metadata read" 2 \
    "SELECT count(DISTINCT detail) FROM loaded WHERE detail IN ('directory', 'inode table')"
  expect "data written" "git|$MNT/.git/index.lock" \
    "SELECT DISTINCT comm, path FROM stored WHERE class = 'data'"
}
