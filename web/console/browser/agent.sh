#!/bin/sh
# The tests' agent. It runs the shell block of its prompt.
set -eu
eval "$(sed -n '/^```sh$/,/^```$/p' | sed '/^```/d')"
