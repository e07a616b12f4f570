#!/bin/sh
# The agent that works in a repository. It follows each @verb:name in its prompt, and records that in the ledger file $1.
ledger=$1
note() { echo "$RUNNER $ERRAND_EXECUTION_ID $*" >>"$ledger"; }

note start -
orders=$(grep -o '@[a-z]*:[a-z0-9.]*' | sort -u)
# A fix quotes the prompt that it is for.
case $orders in *@repair:all*) orders=@repair:all ;; esac
for order in $orders; do
  name=${order#*:}
  verb=${order%%:*}
  verb=${verb#@}
  note "$verb" "$name"
  case $verb in
  write) echo ok >"work/$name" ;;
  break) echo broken >"work/$name" ;;
  ruin) echo ruined >"work/$name" ;;
  repair) sed -i s/broken/ok/ work/* ;;
  need) [ -f "work/$name" ] || note missed "$name" ;;
  reply) echo "@need:$name" ;;
  split)
    for child in "$name.a" "$name.b"; do
      errand run --title "$child" "@write:$child @reply:$child" >/dev/null || exit 75
    done
    ;;
  esac
done
