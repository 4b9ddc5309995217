# Reports and --path have a file's bytes under the name that it has at the end
. tests/vm/lib/file-systems.sh
NOT_ON_STOCK="BPF does not follow a rename to the file beneath an overlay"

in_guest() {
  fresh_ext4
  mount_overlay /tmp/merged
  mkdir "$MNT/stage"
  start_recording
  stat "$MNT" >/dev/null
  (
    cd "$MNT" || exit
    xfs_io -T -c 'pwrite -q 0 4k' -c "flink $MNT/published" .
    put writer tmp count=2 conv=fsync && mv tmp saved
    put writer tmp count=1 conv=fsync && mv tmp saved
    put writer tmp count=5 && ln tmp linked && rm tmp
    put writer stage/file count=6 && mv stage moved && mv moved final
    mkdir stage && put writer stage/next count=7
    put writer kept count=8 && ln kept alias
    put writer /tmp/merged/tmp count=9 && mv /tmp/merged/{tmp,layered}
  )
  stop_recording
}

on_host() {
  local entry files="final/file|6 kept|8 linked|5 published|1 saved|3 stage/next|7 upper/layered|9"
  expect_report "pages of data" "$files" files "
    replace(x->>'path', '$MNT/', ''), (x->>'data_written_bytes') / 4096 FROM rows
    WHERE x->>'data_written_bytes' ORDER BY 1" files
  expect_none "the database's view has no name that is gone" \
    "SELECT * FROM io_by_file WHERE path GLOB '*/tmp' OR path GLOB '*#*' OR path GLOB '*moved*'"
  for entry in $files; do
    expect_report "--path ${entry%|*}" "${entry#*|}" totals \
      "(x->>'data_bytes') / 4096 FROM rows WHERE x->>'direction' = 'written'" --path "$MNT/${entry%|*}"
  done
}
