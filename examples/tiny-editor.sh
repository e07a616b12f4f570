#!/bin/sh
# A script agent that stands in for a coding agent: it makes the one edit that its prompt spells out.
# "errand demo" runs it in a scratch repository. To run it yourself:
#
#   errand up --agent command --project . -- examples/tiny-editor.sh
#   errand run "Add the line hello to notes.txt" --then "Replace hello with goodbye in notes.txt"
set -eu

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# inside prints the path of a file in the project. Starting with ./, it cannot pass for an option.
inside() {
	case /$1/ in
	//* | */../* | */.git/*) fail "$1 is not one of the project's files." ;;
	esac
	printf './%s' "$1"
}

# Errand may add a note after the prompt, so the first line is the whole order.
IFS= read -r prompt || true

case $prompt in
"Replace "?*" with "*" in "?*)
	file=$(inside "${prompt##* in }")
	words=${prompt#Replace } && words=${words% in *}
	export old="${words%% with *}" new="${words#* with }"
	grep -qF -e "$old" "$file" || fail "There is no $old in $file."
	edited=$(awk '{
		for (done = ""; at = index($0, ENVIRON["old"]); $0 = substr($0, at + length(ENVIRON["old"])))
			done = done substr($0, 1, at - 1) ENVIRON["new"]
		print done $0
	}' <"$file")
	printf '%s\n' "$edited" >"$file"
	;;
"Add the line "*" to "?*)
	file=$(inside "${prompt##* to }")
	line=${prompt#Add the line }
	printf '%s\n' "${line% to *}" >>"$file"
	;;
"Rename "?*" to "?*)
	names=${prompt#Rename }
	from=$(inside "${names% to *}")
	file=$(inside "${names##* to }")
	mv "$from" "$file"
	;;
*)
	fail "I am a shell script, and know three prompts:" \
		"  Replace OLD with NEW in FILE" "  Add the line TEXT to FILE" "  Rename FILE to NAME"
	;;
esac
printf 'Wrote %s\n' "${file#./}"
