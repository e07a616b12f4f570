package tasks

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/typed"
)

// withoutFillerWords removes "every", "on", "the", "at" and commas, as in "every Monday, at 9:00".
func withoutFillerWords(typed string) string {
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(typed, ", ", " ")), func(word string) bool {
		return slices.Contains([]string{"every", "on", "the", "at"}, strings.ToLower(word))
	})
	return cmp.Or(strings.Join(words, " "), typed)
}

// weekday parses a day's name or number. It returns nil for anything else.
func weekday(word string) *int {
	if day, ok := typed.Weekday(word); ok {
		return new(int(day))
	}
	return dayNumber(word)
}

// dayOfMonth parses "1", "1st" or "last". It returns nil for anything else.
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
