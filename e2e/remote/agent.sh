#!/usr/bin/env bash
# The command of LaunchOnceTest's job, whose first pod has no slots. Each line that it prints is one finding.
# shellcheck disable=SC2016 # the remote shell expands these
set -u
rsh=$COMMJOB_RSH
a=once-worker-0 b=once-worker-1
await() { until [[ -s $1 ]]; do sleep 0.05; done; }
await_exit() { while kill -0 "$1" 2>/dev/null; do sleep 0.05; done; }

echo "hostfile: $(paste -sd, "$COMMJOB_HOSTFILE") and $(paste -sd, "$HYDRA_HOST_FILE")"
for host in localhost $a $b.once.default.svc 127.0.2.2; do
  echo "$host: $($rsh -n "$host" 'echo $COMMJOB_ROLE $COMMJOB_FIRST_RANK ${RANK-none} ${FROM_TEMPLATE-none}')"
done
echo "ssh options: $(ssh -2 -ax -lme -o BatchMode=yes "me@$a" -p 2222 -- echo "'two  words'" -n </dev/null)"
echo "second hop: $($rsh -n $a "ssh $b 'echo \$COMMJOB_FIRST_RANK'")"
echo "shell: $(echo 'echo from input' | $rsh $a)"

$rsh -n $a 'echo out; echo err >&2; exit 7' >out 2>err
echo "streams: $? $(cat out) $(cat err)"
$rsh -n $a 'kill -KILL $$'
echo "killed: $?"

head -c 1000000 /dev/urandom >random
$rsh $b cat <random >copy && cmp random copy && echo "input: the same"
echo "long command: $($rsh -n $a "printf $(printf '%0100000d' 0) | wc -c")"
echo "at once: $(for i in {1..40}; do $rsh -n $b echo "$i" & done | sort -u | wc -l)"

# Neither end reads, so both directions are full when the signal comes.
mkfifo unread
exec 3<>unread
yes | $rsh $a 'trap "echo caught >caught; exit 3" USR1; { head -c 100000000 /dev/zero && echo all >written; } & echo $! >ready; wait' >unread &
agent=$!
await ready
echo "beside a full stream: $($rsh -n $a echo works)"
kill -USR1 $agent
await caught
echo "signal: $(cat caught), $([[ -e written ]] && echo all written || echo output held back)"
kill -KILL $agent
exec 3<&-

$rsh -n $b 'trap "echo bye; echo terminated >terminated; exit" TERM; echo $$ >shell; sleep 600 & wait' &
await shell
kill -KILL $!
await terminated
await_exit "$(cat shell)"
echo "agent killed: command $(cat terminated)"

$rsh -n $b 'setsid sleep 600 >/dev/null 2>&1 & echo $! >daemon'
kill -0 "$(cat daemon)" && echo "daemon: runs on"

for words in "elsewhere true" "-L 1:localhost:1 $a true" ""; do
  # shellcheck disable=SC2086
  message=$($rsh $words 2>&1 </dev/null)
  echo "refused: $? $message"
done

# The image's own programs, which only show their arguments here.
mkdir image
for name in ssh horovodrun deepspeed; do
  printf '#!/bin/sh\necho "%s: $*"\n' $name >image/$name
  chmod +x image/$name
done
PATH=${PATH/:/:$PWD/image:}
{
  ssh -T git@elsewhere
  horovodrun -np 4 train
  horovodrun -np 2 -H $a:2 train
  deepspeed train
} | sed "s|$COMMJOB_HOSTFILE|HOSTFILE|"
