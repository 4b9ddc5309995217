# The stacks of Debian's sqlite3, which has no frame pointers, are those that strace -k shows
# shellcheck source=tests/vm/lib/stacks.sh
. tests/vm/lib/stacks.sh

in_guest() {
  local work=(sqlite3 "$MNT/db" 'CREATE TABLE t (a)')
  fresh_ext4
  strace -k -o strace.out -e trace=fdatasync,fsync,unlink "${work[@]}"
  rm "$MNT/db"
  record_stacks --type fdatasync,fsync,unlink -- "${work[@]}"
}

on_host() {
  local line call=0
  # A frame is like " > /usr/lib/libc.so.6(fsync+0x10) [0xfe5d0]".
  {
    echo "CREATE TABLE straced (call, object, symbol, address);"
    while IFS= read -r line; do
      if [[ $line =~ ^\ \>\ (.*)\(([^+]*).*\)\ \[(0x.*)\]$ ]]; then
        echo "INSERT INTO straced VALUES ($call, '${BASH_REMATCH[1]}', '${BASH_REMATCH[2]}', ${BASH_REMATCH[3]});"
      else
        call=$((call + 1))
      fi
    done <strace.out
  } | sqlite3 -bail run.db
  # strace shows no inlined functions. They have the address of the frame that holds them.
  sql "CREATE VIEW ours AS
       SELECT dense_rank() OVER (ORDER BY s.id) AS call, f.* FROM syscalls s JOIN stack_frames f USING (stack_id)
       WHERE NOT EXISTS (SELECT 1 FROM stack_frames g WHERE g.stack_id = f.stack_id AND g.depth = f.depth + 1
                           AND g.address = f.address AND g.symbol IS NOT f.symbol)"
  expect_between "frames that strace shows" 40 1000 "SELECT count(*) FROM straced"
  expect_same "each frame's object and address" "SELECT call, object, address FROM straced ORDER BY rowid" \
    "SELECT call, object, address FROM ours ORDER BY call, depth"
  expect_same "the names of the functions that SQLite exports" \
    "SELECT DISTINCT address, symbol FROM straced WHERE symbol IN ('sqlite3_step', 'sqlite3VdbeExec')
       AND address IN (SELECT address FROM ours WHERE symbol IS NOT NULL) ORDER BY 1" \
    "SELECT DISTINCT address, symbol FROM ours WHERE symbol IN ('sqlite3_step', 'sqlite3VdbeExec') ORDER BY 1"
  expect_none "other types of call have no stack" \
    "SELECT type FROM syscalls WHERE stack_id IS NOT NULL AND type NOT IN ('fdatasync', 'fsync', 'unlink')"
}
