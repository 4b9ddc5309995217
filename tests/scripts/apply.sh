# shellcheck shell=bash
# kernel-patches/apply, series and refresh, with a toy kernel.

# hunks FILE OLD NEW: the difference between two files, as a part of a .hunks file for Linux 9.1.
hunks() {
  echo "File: $1"
  { diff -up "$2" "$3" || true; } | sed -E '1,2d; s/^@@ -([0-9]+)\S* \S+/@@ 9.1:\1/'
}

make_patch() { hunks "$1" <(seq 20 | sed "$2") <(seq 20 | sed "$3"); }

mkdir -p patches/{hooks,src/kernel/iopro} 'my tree'/{fs,kernel}
cp -r "$ROOT"/kernel-patches/{apply,series,refresh,lib} patches
echo recorder >patches/src/kernel/iopro/log.c
printf '# comment\n9.1.0\n' >patches/releases
make_patch fs/read.c '' $'10a hook\n11a another' >patches/hooks/first.hunks
make_patch kernel/fork.c '' '5a hook' >patches/hooks/second.hunks
printf 'VERSION = 9\nPATCHLEVEL = 1\n' | tee 'my tree/Kbuild' >'my tree/Makefile'
seq 20 | tee 'my tree/fs/read.c' >'my tree/kernel/fork.c'

snapshot() { cp -r 'my tree' snapshot; }
unchanged() { diff -r snapshot 'my tree'; }

test_applies_and_undoes() {
  snapshot
  patches/apply --check 'my tree'
  unchanged
  patches/apply 'my tree'
  grep -qx another 'my tree/fs/read.c'
  grep -qx hook 'my tree/kernel/fork.c'
  grep -qx recorder 'my tree/kernel/iopro/log.c'
  expect_failure 1 '*already has IOPro*' patches/apply 'my tree'
  patches/apply --undo 'my tree'
  unchanged
  expect_failure 1 '*does not have IOPro*' patches/apply --undo 'my tree'
}

test_names_the_failing_hunk_and_changes_nothing() {
  sed -i 's/^[56]$/moved/' 'my tree/kernel/fork.c'
  snapshot
  expect_failure 1 '*kernel/fork.c: Hunk #1 FAILED*second.patch does not fit*' patches/apply 'my tree'
  unchanged
}

test_names_a_missing_file() {
  rm 'my tree/kernel/fork.c'
  snapshot
  expect_failure 1 '*kernel/fork.c*second.patch does not fit*' patches/apply 'my tree'
  unchanged
}

test_follows_lines_that_moved() {
  sed -i '1i new in a stable release' 'my tree/fs/read.c'
  patches/apply 'my tree'
  [[ $(sed -n 12p 'my tree/fs/read.c') == hook ]]
}

# A patch of one hook in a C file, which the tests then change as a stable release might.
add_hook_patch() {
  {
    printf '#include <linux/%s.h>\n' a b c d e f
    printf '\nint %s(void)\n{\n\tint error;\n\n\terror = %s();\n\treturn error;\n}\n' \
      vfs_read fetch vfs_write store
  } >'my tree/fs/rw.c'
  sed -e '3a #include <linux/iopro/vfs.h>' -e '/error = store/i \\tiopro_vfs_write();' \
    'my tree/fs/rw.c' | hunks fs/rw.c 'my tree/fs/rw.c' - >patches/hooks/third.hunks
}

test_follows_a_changed_list_of_includes() {
  add_hook_patch
  sed -i 's/[cd]\.h/new-&/' 'my tree/fs/rw.c'
  snapshot
  patches/apply 'my tree'
  [[ $(sed -n 4p 'my tree/fs/rw.c') == '#include <linux/iopro/vfs.h>' ]]
  patches/apply --undo 'my tree'
  unchanged
}

test_follows_a_replaced_line_whose_neighbours_changed() {
  make_patch kernel/fork.c '' 's/^15$/hook(15)/' >patches/hooks/third.hunks
  sed -i 's/^1[46]$/new &/' 'my tree/kernel/fork.c'
  snapshot
  patches/apply 'my tree'
  grep -qx 'hook(15)' 'my tree/kernel/fork.c'
  patches/apply --undo 'my tree'
  unchanged
}

test_refuses_a_hook_in_another_function() {
  add_hook_patch
  sed -i -e 's/store/save/' -e 's/fetch/store/' 'my tree/fs/rw.c'
  snapshot
  expect_failure 1 '*fs/rw.c: iopro_vfs_write(); would not be in vfs_write()*third.patch does not*' \
    patches/apply 'my tree'
  unchanged
}

test_undo_keeps_other_changes_and_needs_no_series() {
  patches/apply 'my tree'
  echo mine >>'my tree/fs/read.c'
  rm -r patches/{hooks,releases,src}
  patches/apply --undo 'my tree'
  cmp 'my tree/fs/read.c' <(seq 20 && echo mine)
}

test_undo_refuses_to_lose_an_edit() {
  patches/apply 'my tree'
  echo mine >>'my tree/kernel/iopro/log.c'
  snapshot
  expect_failure 1 '*log.c*were edited*' patches/apply --undo 'my tree'
  unchanged
}

test_refuses_other_versions_and_folders() {
  sed -i 's/= 1/= 2/' 'my tree/Makefile'
  expect_failure 1 '*is Linux 9.2; there are patches for: 9.1' patches/apply 'my tree'
  expect_failure 1 '*not a Linux source tree' patches/apply patches
}

test_names_a_malformed_line_and_changes_nothing() {
  echo '9.2|+hook' >>patches/hooks/second.hunks
  snapshot
  expect_failure 1 "*second.hunks:10: the hunk's heading does not name 9.2" patches/apply 'my tree'
  unchanged
}

test_gives_a_plain_series() {
  local name
  snapshot
  patches/series 9.1 quilt
  while read -r name; do patch -d snapshot -p1 --fuzz=0 <"quilt/$name"; done <quilt/series
  patches/apply 'my tree'
  diff -r -x .iopro-applied snapshot 'my tree'
  expect_failure 1 '*quilt already exists' patches/series 9.1 quilt
  expect_failure 1 '*no patches for Linux 9.2, only for: 9.1' patches/series 9.2 other
}

test_refresh_takes_edits_of_hooks_and_of_the_recorder() {
  seq 5 >'my tree/fs/new.c'
  snapshot
  patches/apply 'my tree'
  sed -i '18a iopro_late();' 'my tree/fs/read.c'
  sed -i '2a iopro_new();' 'my tree/fs/new.c'
  echo more >>'my tree/kernel/iopro/log.c'
  expect_failure 1 '*fs/new.c has a hook but no layer*' patches/refresh snapshot 'my tree'
  patches/refresh snapshot 'my tree' fs/new.c=second

  cp -r snapshot again
  patches/apply again
  diff -r again 'my tree'
  patches/apply --undo 'my tree'
  unchanged
}

test_refresh_adds_a_version_and_writes_its_hooks_once() {
  snapshot
  patches/apply 'my tree'
  cp -r snapshot newer
  cp -r 'my tree' ported
  sed -i 's/= 1$/= 2/' {newer,ported}/Makefile
  sed -i -e 's/^4$/four/' -e '1i 0' {newer,ported}/kernel/fork.c
  patches/refresh newer ported
  [[ $(patches/series --versions) == '9.1 9.2' ]]
  diff - patches/hooks/second.hunks <<'END'
File: kernel/fork.c
@@ 9.1:3 9.2:4 @@
 3
9.1| 4
9.2| four
 5
+hook
 6
 7
 8
END
}

# Whatever the versions have in common, each must get back exactly what it was refreshed from.
test_refresh_keeps_every_version_exact() {
  local round minor
  RANDOM=7
  for round in 1 2 3; do
    for minor in 1 2 3; do
      rm -rf "pristine$minor" "edited$minor"
      cp -r 'my tree' "pristine$minor"
      sed -i "s/= 1$/= $minor/" "pristine$minor/Makefile"
      seq 60 | sed -e "$((RANDOM % 60 + 1))d" -e "$((RANDOM % 60 + 1))s/$/ changed/" \
        >"pristine$minor/fs/read.c"
      cp -r "pristine$minor" "edited$minor"
      cp -r patches/src/. "edited$minor"
      sed -i -e '/^20$/a iopro_shared();' -e "$((RANDOM % 59 + 1))a iopro_round($round);" \
        -e "$((RANDOM % 59 + 1))s/.*/iopro_around(&);/" "edited$minor/fs/read.c"
      patches/refresh "pristine$minor" "edited$minor"
    done
    for minor in 1 2 3; do
      patches/apply "pristine$minor"
      diff -r -x .iopro-applied "pristine$minor" "edited$minor"
    done
  done
}
