# Each kind of call is recorded as strace sees it, with its file, range and caller
NOT_ON_STOCK="BPF has no row for a lookup that fails in the cache"
CALLS=read,readv,pread64,preadv,preadv2,write,writev,pwrite64,pwritev,pwritev2,fsync,fdatasync
CALLS+=,sync,syncfs,sync_file_range,msync,openat,creat,close,truncate,ftruncate,fallocate,unlink
CALLS+=,rename,link,mkdir,rmdir,newfstatat,statx,getdents64,sendfile,splice,copy_file_range
# arm64 has only the calls that take a folder, and its unlinkat is rmdir too.
if [[ $ARCH == arm64 ]]; then
  CALLS=${CALLS/,creat,/,}
  CALLS=${CALLS/unlink,rename,link,mkdir,rmdir/unlinkat,renameat,linkat,mkdirat}
  MKDIR=mkdirat LINK=linkat RENAME=renameat UNLINK=unlinkat RMDIR=unlinkat
else
  MKDIR=mkdir LINK=link RENAME=rename UNLINK=unlink RMDIR=rmdir
fi

in_guest() {
  fresh_ext4
  chmod 777 "$MNT"
  cp "$(type -P every-call)" /tmp
  start_recording
  strace -f -y -o strace -e "trace=$CALLS" \
    setpriv --reuid 1234 /tmp/every-call "$MNT" >caller
  stop_recording
}

on_host() {
  local pid tid fd
  read -r pid tid fd <caller
  local own="FROM syscalls WHERE tid = $tid AND type IN ('${CALLS//,/\',\'}')"

  expect "calls and results" "$(
    sed -nE "/^$tid .*(mnt.disk|sync\()/s/^[0-9]+ +([a-z0-9_]+)\(.* = (-1 ENOENT|[0-9]+).*/\1|\2/p" \
      strace | sed 's/-1 ENOENT/-2/'
  )" "SELECT type, result $own ORDER BY start_ns"
  expect "kinds of call" "$(tr , '\n' <<<"$CALLS" | wc -l)" "SELECT count(DISTINCT type) $own"
  expect "caller" "$pid|1234|every-call" "SELECT DISTINCT pid, uid, comm $own"
  expect "offsets and sizes" "write|0|101 writev|101|103 pwrite64|1000|107 pwritev|2000|109
pwritev2|2109|113 read|10|127 readv|137|131 pread64|2200|137 preadv|300|139 preadv2|400|149
fallocate|4096|12288 sync_file_range|0|4096" \
    "SELECT type, file_offset, size $own AND fd = $fd AND path = '$MNT/file'
       AND (type GLOB '*read*' OR type GLOB '*write*' OR type IN ('fallocate', 'sync_file_range'))
     ORDER BY start_ns"
  expect "names" "$MKDIR|$MNT/inner|NULL $LINK|$MNT/file|$MNT/inner/linked
$RENAME|$MNT/inner/linked|$MNT/inner/renamed statx|$MNT/inner/renamed|NULL
getdents64|$MNT/inner|NULL $UNLINK|$MNT/inner/renamed|NULL $RMDIR|$MNT/inner|NULL" \
    "SELECT type, path, other_path $own
       AND type IN ('$MKDIR', '$LINK', '$RENAME', 'statx', 'getdents64', '$UNLINK', '$RMDIR')
     ORDER BY start_ns"
  expect "who filled the copy" "copy_file_range sendfile splice" "
    SELECT DISTINCT s.type FROM stored c JOIN syscalls s ON s.id = c.syscall_id
    WHERE class = 'data' AND c.path = '$MNT/copy' ORDER BY 1"
  expect_none "pipes, terminals and the host's files are not recorded" \
    "SELECT * FROM syscalls WHERE path NOT GLOB '$MNT*'"
}
