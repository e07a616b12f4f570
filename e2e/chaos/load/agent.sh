#!/bin/sh
# The runners' agent. It follows the keywords in its prompt, and records each action in the ledger file $1.
ledger=$1
read -r prompt
note() { echo "$RUNNER $ERRAND_EXECUTION_ID $*" >>"$ledger"; }

# report OP COMMAND... runs an errand command, and notes it as a write.
report() {
  op=$1
  shift
  note tried "$op"
  "$@" >/dev/null || exit 75
  note did "$op"
}

note began "$prompt"
for word in $prompt; do
  case $word in
  step) report reportSteps errand step "reportSteps:$ERRAND_EXECUTION_ID" ;;
  say)
    note printed "output:$ERRAND_EXECUTION_ID"
    echo "output:$ERRAND_EXECUTION_ID"
    ;;
  slow) sleep 0.5 ;;
  ask)
    answer=$(errand ask "question:$ERRAND_EXECUTION_ID") || exit 75
    note got "$answer"
    ;;
  deliver)
    echo "$ERRAND_EXECUTION_ID" >work.txt
    report addDeliverable errand deliver --file-name "addDeliverable:$ERRAND_EXECUTION_ID" - <work.txt
    ;;
  fail)
    if [ -z "${ERRAND_RETRY-}" ]; then
      note gave-up "$prompt"
      exit 75
    fi
    ;;
  esac
done
note ended "$prompt"
