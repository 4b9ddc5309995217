# shellcheck shell=bash
# kernel-patches/apply, with a toy kernel and a series whose second patch builds on its first.

make_patch() {
  diff -u --label "a/$1" --label "b/$1" <(seq 20 | sed "$2") <(seq 20 | sed "$3") || true
}

mkdir -p patches/{9.1,src/kernel/iopro} 'my tree'/{fs,kernel}
cp "$ROOT/kernel-patches/apply" patches
echo recorder >patches/src/kernel/iopro/log.c
printf '# comment\nfirst.patch\nsecond.patch\n' >patches/9.1/series
make_patch fs/read.c '' '10a hook' >patches/9.1/first.patch
{
  make_patch fs/read.c '10a hook' $'10a hook\n11a another'
  make_patch kernel/fork.c '' '5a hook'
} >patches/9.1/second.patch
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
    'my tree/fs/rw.c' | diff -up --label a/fs/rw.c --label b/fs/rw.c 'my tree/fs/rw.c' - \
    >patches/9.1/third.patch || true
  echo third.patch >>patches/9.1/series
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
  make_patch kernel/fork.c '' 's/^15$/hook(15)/' >patches/9.1/third.patch
  echo third.patch >>patches/9.1/series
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
  rm -r patches/{9.1,src}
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
