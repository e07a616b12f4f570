#!/bin/sh
# A script agent: it reports on the largest files and the TODOs in its project, and changes nothing there.
# "errand demo" runs it. To run it yourself:
#
#   errand up --agent command --project . -- examples/folder-report.sh
#   errand run "Report on this folder"
set -eu
export LC_ALL=C

# These keep it quick in a folder of any size.
max_entries=5000
max_searched_bytes=50000000

tmp=$(mktemp -d "${TMPDIR:-/tmp}/folder-report.XXXXXX")
trap 'rm -rf "$tmp"' EXIT
trap 'exit 1' HUP INT TERM

# each runs a command on the files that standard input lists. Every name starts with ./, so none passes for an option.
each() { tr '\n' '\000' | xargs -0 "$@" /dev/null 2>/dev/null || true; }

# count prints a file's number of lines with a noun: "1 file", "2 files".
count() { awk -v noun="$1" 'END { print NR, noun (NR == 1 ? "" : "s") }' <"$2"; }

# readable turns lines of "BYTES ./NAME" into a table.
readable() {
	awk '{
		size = $1; split("B kB MB GB TB", units, " ")
		for (u = 1; size >= 1000 && u < 5; u++) size /= 1000
		printf (u == 1 ? "%5d %-2s  %s\n" : "%5.1f %-2s  %s\n"), size, units[u], substr($0, index($0, "./") + 2)
	}'
}

# section prints a heading and a file as a code block, in which odd names stay text.
section() {
	printf '\n## %s\n\n' "$1"
	if [ -s "$2" ]; then tr '\t' ' ' <"$2" | tr -d '\000-\011\013-\037\177' | sed 's/^/    /'; else echo "None."; fi
}

errand step "List the files"
newline='
'
find . -xdev \( -name '.?*' -o -name node_modules -o -name vendor -o -path ./Library -o -name "*$newline*" \) -prune \
	-o -print 2>/dev/null | head -n "$max_entries" >"$tmp/entries"
while IFS= read -r path; do
	if [ -f "$path" ] && [ ! -h "$path" ]; then printf '%s\n' "$path"; fi
done <"$tmp/entries" >"$tmp/files"
scope="$(count file "$tmp/files"), without hidden and vendored ones"
if [ $(($(wc -l <"$tmp/entries"))) -ge "$max_entries" ]; then scope="The first $scope"; fi
echo "$scope"

errand step "Find the largest"
each wc -c <"$tmp/files" | grep '^ *[0-9]* \./' | sort -rn >"$tmp/sizes"
head -n 10 "$tmp/sizes" | readable >"$tmp/largest"
head -n 3 "$tmp/largest"

errand step "Look for TODOs"
awk -v budget="$max_searched_bytes" '$1 < 200000 && (budget -= $1) > 0 { print substr($0, index($0, "./")) }' "$tmp/sizes" |
	each grep -InE '(^|[^A-Za-z])(TODO|FIXME)([:( ]|$)' | head -n 10000 | sort -t : -k 1,1 -k 2,2n >"$tmp/matches"
head -n 10 "$tmp/matches" | awk '{
	line = substr($0, 3); gsub(/[ \t]+/, " ", line)
	if (length(line) > 90) { line = substr(line, 1, 90); sub(/[\200-\377]+$/, "", line); line = line "..." }
	print line
}' >"$tmp/todos"
awk 'END { if (NR > 10) print "and", NR - 10, "more" }' <"$tmp/matches" >>"$tmp/todos"
echo "$(count "TODO" "$tmp/matches") found"

# This waits for a person, for as long as it takes, and prints the value of the action that they choose.
choice=$(errand ask "What should the report cover?" \
	--action "both=The largest files and the TODOs" \
	--action "largest=Only the largest files" \
	--action "todos=Only the TODOs")

errand step "Write the report"
{
	printf '# Folder report\n\n%s.\n' "$scope"
	if [ "$choice" != todos ]; then section "Largest files" "$tmp/largest"; fi
	if [ "$choice" != largest ]; then section TODOs "$tmp/todos"; fi
} >"$tmp/report.md"
errand deliver "$tmp/report.md"
