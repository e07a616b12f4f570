package typed

import (
	"regexp"
	"strings"
	"time"
)

var (
	ordinal = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	// yearLast matches dates such as 01/02/2030, in which either of the first two numbers may be the month.
	yearLast    = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$`)
	dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	nearbyDays  = map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}
)

// Date reads a day, such as 2030-01-31, "31 Jan 2030" or "yesterday", which counts from now in now's zone.
// It returns that day's midnight in UTC.
func Date(s string, now time.Time) (time.Time, error) {
	plain := strings.ToLower(singleSpaced(strings.ReplaceAll(s, ",", " ")))
	if days, ok := nearbyDays[plain]; ok {
		return time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, time.UTC), nil
	}
	if parts := yearLast.FindStringSubmatch(plain); parts != nil {
		dayFirst, dayFirstErr := time.Parse("2 1 2006", strings.Join(parts[1:], " "))
		monthFirst, monthFirstErr := time.Parse("1 2 2006", strings.Join(parts[1:], " "))
		switch {
		case dayFirstErr == nil && monthFirstErr == nil && !dayFirst.Equal(monthFirst):
			return time.Time{}, inputError(s, "is ambiguous; write %s or %s", dayFirst.Format(time.DateOnly), monthFirst.Format(time.DateOnly))
		case dayFirstErr == nil:
			return dayFirst, nil
		case monthFirstErr == nil:
			return monthFirst, nil
		}
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, ordinal.ReplaceAllString(plain, "$1")); err == nil {
			return date, nil
		}
	}
	return time.Time{}, inputError(s, `is not a date such as 2030-01-31, "31 Jan 2030" or today`)
}

// Weekday reads a day's name, also in the plural, or its first three letters or more.
func Weekday(s string) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(s) >= 3 && strings.HasPrefix(strings.ToLower(day.String())+"s", strings.ToLower(s)) {
			return day, true
		}
	}
	return 0, false
}
