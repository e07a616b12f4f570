#!/bin/sh
# A whole bot in shell, curl and jq: it takes one task, asks whether to go on, and hands in a word count.
# Usage: ERRAND_URL=http://127.0.0.1:7070 ERRAND_TOKEN=<the bot's token> sh curl-bot.sh
# shellcheck disable=SC2016 # the dollars in single quotes are GraphQL's and jq's
set -eu

# post sends a request, again if need be, and prints its data. Every call of a bot is safe to repeat.
post() { curl -sS --retry 10 --retry-all-errors -H "Authorization: Bearer $ERRAND_TOKEN" "$ERRAND_URL/graphql" "$@" |
  jq -cen 'input | if .errors then .errors[0].message + "\n" | halt_error(1) else .data end'; }
# gql QUERY [--arg NAME VALUE]... passes text as variables, so that it stays text.
gql() { query=$1 && shift && post -H 'Content-Type: application/json' -d "$(jq -n --arg query "$query" "$@" '{$query, variables: $ARGS.named | del(.query)}')"; }
get() { printf %s "$1" | jq -r "$2 // empty"; }

key=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
while claim=$(gql 'mutation($key: String) { c: claimExecution(input: {idempotencyKey: $key}) { secret execution { id prompt } } }' --arg key "$key") || exit
  id=$(get "$claim" .c.execution.id) && [ -z "$id" ]; do sleep 1; done
ERRAND_TOKEN=$(get "$claim" .c.secret) # opens this execution alone

gql 'mutation($id: ID!) { reportSteps(executionId: $id, steps: {orderIndex: 0, title: "Count the words", status: IN_PROGRESS}) { execution { id } }
  requestIntervention(input: {executionId: $id, prompt: "Hand in the count?", idempotencyKey: "confirm",
    actions: [{label: "Yes", value: "yes"}, {label: "No", value: "no"}]}) { intervention { id } } }' --arg id "$id" >/dev/null
while asked=$(gql 'query($id: ID!) { e: execution(id: $id) { interventions { nodes { status response { action } } } } }' --arg id "$id") || exit
  [ "$(get "$asked" '.e.interventions.nodes[0].status')" = PENDING ]; do sleep 1; done

if [ "$(get "$asked" '.e.interventions.nodes[0].response.action')" = yes ]; then
  get "$claim" .c.execution.prompt | wc -w | tr -d ' ' | post --form-string operations="$(jq -n --arg id "$id" '{variables: {$id, file: null},
    query: "mutation($id: ID!, $file: Upload!) { addDeliverable(input: {executionId: $id, file: $file}) { deliverable { id } } }"}')" \
    --form-string map='{"0": ["variables.file"]}' -F '0=@-;filename=words.txt' >/dev/null
fi
gql 'mutation($id: ID!) { finishExecution(input: {executionId: $id, outcome: COMPLETED}) { execution { status } } }' --arg id "$id"
