package cli

import (
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
)

// words turns an enum's value into prose: IN_PROGRESS into "in progress".
func words[E ~string](value E) string {
	return strings.ToLower(strings.ReplaceAll(string(value), "_", " "))
}

// flagWord is an enum's value as a flag takes it: RUN_ONCE as "run-once".
func flagWord[E ~string](value E) string { return strings.ReplaceAll(words(value), " ", "-") }

func flagWords[E ~string](all []E) (names []string) {
	for _, value := range all {
		names = append(names, flagWord(value))
	}
	return names
}

// parseEnum finds the value that a flag names, in any letter case and with any separator.
func parseEnum[E ~string](flag, typed string, all []E) (E, error) {
	for _, value := range all {
		if words(value) == words(strings.ReplaceAll(typed, "-", " ")) {
			return value, nil
		}
	}
	return "", usagef("--%s: %q is not one of %s", flag, typed, strings.Join(flagWords(all), ", "))
}

// completeEnum has a shell offer the values of a flag.
func completeEnum[E ~string](cmd *cobra.Command, flag string, all []E) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(flagWords(all), cobra.ShellCompDirectiveNoFileComp))
}

// seconds turns a flag's duration into the API's whole seconds.
func seconds(flag string, d time.Duration) (int, error) {
	if d%time.Second != 0 {
		return 0, usagef("--%s: %s is not a whole number of seconds", flag, d)
	}
	return int(d / time.Second), nil
}

var idleUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// span writes seconds as "45s", "2m5s" or "24h".
func span(seconds int) string {
	return idleUnits.ReplaceAllString((time.Duration(seconds) * time.Second).String(), "$1")
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// when describes a time relative to now, or is otherwise for none.
func when(t *time.Time, otherwise string) string {
	if t == nil {
		return otherwise
	}
	return humanize.Time(*t)
}

// shorten returns the first line of s, cut to a number of characters.
func shorten(s string, most int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	if runes := []rune(line); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return strings.TrimSpace(line)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quoted makes s one word of a shell command that the user is to copy.
func quoted(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// count is such as "1 file" or "2 files".
func count(n int, noun string) string { return english.Plural(n, noun, noun+"s") }

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

var isNumber = regexp.MustCompile(`^[0-9]+$`).MatchString
