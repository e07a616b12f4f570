package typed

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Time is one moment: either an Instant, or a Clock with at most one of Date and Weekday.
// A Clock without a Date means the next such time.
type Time struct {
	Instant *time.Time
	// Clock is a time of day. It is left for the schedule package to parse, which handles daylight saving changes.
	Clock   string
	Date    *time.Time
	Weekday *time.Weekday
}

const clock = `\d\d?(?: ?: ?\d\d(?::\d\d(?:\.\d+)?)?)? ?[ap]\.?m\.?|\d\d? ?: ?\d\d(?::\d\d(?:\.\d+)?)?|noon|midnight`

var (
	clockLast   = regexp.MustCompile(`^(?:(.*?)[ t])??(` + clock + `)$`)
	clockFirst  = regexp.MustCompile(`^(` + clock + `) (.*)$`)
	bareHour    = regexp.MustCompile(`^(?:\pL+ )?\d\d?$`)
	namedClocks = map[string]string{"noon": "12:00", "midnight": "00:00"}
)

// ParseTime reads a moment, such as 23:00, "fri 9:00", "9am tomorrow", "in 2 hours", "2030-01-31 9:00" or one in RFC 3339.
// Days count from now in now's zone.
func ParseTime(s string, now time.Time) (Time, error) {
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(strings.ReplaceAll(s, ", ", " "))), func(word string) bool {
		return word == "at" || word == "on" || word == "the"
	})
	plain := strings.Join(words, " ")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if exact, err := time.Parse(layout, strings.ToUpper(strings.Replace(plain, " ", "T", 1))); err == nil {
			return Time{Instant: &exact}, nil
		}
	}
	if wait, ok := cutWait(singleSpaced(s)); ok {
		d, err := Duration(wait)
		if err == nil && d <= 0 {
			err = inputError(s, `is not a wait such as "in 2h"`)
		}
		return Time{Instant: new(now.Add(d).UTC().Truncate(time.Second))}, err
	}

	var dayWords, clockWords string
	if parts := clockLast.FindStringSubmatch(plain); parts != nil {
		dayWords, clockWords = parts[1], parts[2]
	} else if parts := clockFirst.FindStringSubmatch(plain); parts != nil {
		dayWords, clockWords = parts[2], parts[1]
	} else if bareHour.MatchString(plain) {
		return Time{}, inputError(s, "is ambiguous, as the hour may be in the morning or the evening; write it like 9:00, 21:00 or 9pm")
	} else {
		return Time{}, inputError(s, `is not a time such as 23:00, "fri 9:00", "in 2 hours" or "2030-01-31 9:00"`)
	}

	t := Time{Clock: Clock(clockWords)}
	qualifier, rest, _ := strings.Cut(dayWords, " ")
	_, qualifiesWeekday := Weekday(rest)
	weekday, isWeekday := Weekday(strings.TrimPrefix(dayWords, "this "))
	switch {
	case dayWords == "":
	case clockWords == "midnight":
		return Time{}, inputError(s, "is ambiguous, as midnight both starts and ends a day; write 0:00 or 23:59")
	case qualifier == "every":
		return Time{}, inputError(s, "repeats, and this is one time; leave out \"every\", or use a daily or weekly schedule")
	case qualifier == "next" && qualifiesWeekday:
		return Time{}, inputError(s, "is ambiguous, as it may be the coming one or the one after; leave out \"next\" for the coming one, or write the date")
	case isWeekday:
		t.Weekday = &weekday
	default:
		date, err := Date(dayWords, now)
		if err != nil {
			return Time{}, err
		}
		t.Date = &date
	}
	return t, nil
}

// Clock replaces "noon" and "midnight" with digits, and returns any other time of day unchanged.
func Clock(s string) string {
	if digits, ok := namedClocks[strings.ToLower(s)]; ok {
		return digits
	}
	return s
}

// cutWait returns the duration in "in 2h" or "2h from now".
func cutWait(s string) (string, bool) {
	if first, rest, _ := strings.Cut(s, " "); strings.EqualFold(first, "in") {
		return rest, true
	}
	return strings.CutSuffix(s, " from now")
}
