# 101 SQLite commits: the calls equal strace's, and every byte is SQLite's
VARIANTS=(delete wal)

in_guest() {
  fresh_ext4
  {
    echo "PRAGMA journal_mode = $VARIANT; CREATE TABLE t (n);"
    printf 'INSERT INTO t VALUES (%d);\n' {1..100}
  } >/tmp/commits.sql
  start_recording
  strace --seccomp-bpf -f -y -s 0 -o /tmp/strace -e trace=pwrite64,fsync,fdatasync,unlink \
    sqlite3 "$MNT/app.db" </tmp/commits.sql
  stop_recording
  cp /tmp/strace .
}

on_host() {
  expect "calls" "$(sed -nE "\|$MNT|s/^[0-9]+ +([a-z0-9]+)\(.*/\1/p" strace | sort | uniq -c |
    awk '{ print $2 "|" $1 }')" "
    SELECT type, count(*) FROM syscalls WHERE type IN ('pwrite64', 'fsync', 'fdatasync', 'unlink')
    GROUP BY 1 ORDER BY 1"
  expect "owners" "data|sqlite3 journal|sqlite3 metadata|sqlite3" \
    "SELECT DISTINCT class, comm FROM stored ORDER BY 1"
  expect_none "data belongs to the database's files" \
    "SELECT * FROM stored WHERE class = 'data' AND path NOT GLOB '$MNT/app.db*'"
  expect_between "commits of the journal" 101 500 "SELECT count(*) FROM commits"
}
