package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/schedule"
)

// withoutFillers drops what only makes a sentence of a day and a time, as in "every Monday, at 9:00".
func withoutFillers(typed string) string {
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(typed, ", ", " ")), func(word string) bool {
		return slices.Contains([]string{"every", "on", "the", "at"}, strings.ToLower(word))
	})
	return cmp.Or(strings.Join(words, " "), typed)
}

// weekday reads a day's name, also in the plural, its first three letters or more, or its number. Anything else is nil.
func weekday(typed string) *int {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(typed) >= 3 && strings.HasPrefix(strings.ToLower(day.String())+"s", typed) {
			return new(int(day))
		}
	}
	return dayNumber(typed)
}

// dayOfMonth reads "1", "1st" or "last". Anything else is nil.
func dayOfMonth(typed string) *int {
	if typed == "last" {
		return new(31)
	}
	for _, suffix := range []string{"st", "nd", "rd", "th"} {
		if number, ok := strings.CutSuffix(typed, suffix); ok {
			return dayNumber(number)
		}
	}
	return dayNumber(typed)
}

func dayNumber(typed string) *int {
	if n, err := strconv.ParseUint(typed, 10, 16); err == nil {
		return new(int(n))
	}
	return nil
}

// absolute puts a date in the place of "today" or "tomorrow", and an instant in that of "in 2h". It leaves the rest.
func absolute(typed, timezone string, now time.Time) (string, error) {
	word, rest, _ := strings.Cut(strings.ToLower(typed), " ")
	if word == "in" {
		wait, err := time.ParseDuration(strings.ReplaceAll(rest, " ", ""))
		if err != nil || wait <= 0 {
			return "", usagef(`--at: %q is not a wait such as "in 2h" or "in 1h30m"`, typed)
		}
		return now.Add(wait).UTC().Format(time.RFC3339), nil
	}
	days, relative := map[string]int{"today": 0, "tomorrow": 1}[word]
	if !relative {
		return typed, nil
	}
	if rest == "" {
		return "", usagef(`--at: %q needs a time, as in "%s 9:00"`, typed, word)
	}
	zone, err := schedule.LoadZone("--timezone", timezone)
	if err != nil {
		return "", err
	}
	year, month, day := now.In(zone).Date()
	return time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + " " + rest, nil
}
