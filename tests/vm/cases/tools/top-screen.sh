# Live top in a terminal names the true owner and file, explains a call, and puts the terminal back
NEEDS_ARCH=x86_64 ROOT_FROM=host

tmux() { command tmux -S /tmp/top-screen -f /dev/null "$@"; }
has_line() { tmux capture-pane -p >screen && grep -Eq -- "$1" screen; }
shows() { PATIENCE=240 wait_until has_line "$1"; }

in_guest() {
  fresh_ext4
  settle
  tmux new-session -d -x 80 -y 24 \
    "iopro top -d $DISK --interval 300ms --comm 'w*'; echo status \$?; sleep 600"
  defer tmux kill-server
  shows '^Nothing in this interval'
  put writer "$MNT/buffered" count=13
  put stranger "$MNT/other" count=1
  as flusher sync
  put wal "$MNT/log" count=2 conv=fsync
  tmux send-keys t 3
  shows "^ +[0-9.K]+ +[0-9]+K .* writer +$MNT/buffered$"
  shows " wal +$MNT/log$"
  tmux send-keys 1 Space
  shows '^ +[0-9.K]+ +[0-9]+K   52K .* writer$'
  ! has_line stranger || fail "the filter let another program through"
  tmux send-keys Down Enter
  shows '^The files of wal'
  tmux send-keys Enter
  shows "^Call [0-9]+: .* $MNT/log$"
  tmux send-keys q
  shows '^status 0$'
  [[ $(tmux display -p '#{alternate_on}#{cursor_flag}') == 01 ]]
}
