package typed

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	// durationTerm is one amount with its unit, and what joins it to the next.
	durationTerm = regexp.MustCompile(`(?i)^(` + decimal + `|an? ) ?(\pL*)(?:,? and |, | )?`)
	colonForm    = regexp.MustCompile(`^\d+(:\d\d)+$`)

	unitNames = map[time.Duration][]string{
		time.Millisecond: {"ms", "msec", "millisecond", "milliseconds"},
		time.Second:      {"s", "sec", "secs", "second", "seconds"},
		time.Minute:      {"m", "min", "mins", "minute", "minutes"},
		time.Hour:        {"h", "hr", "hrs", "hour", "hours"},
		day:              {"d", "day", "days"},
		7 * day:          {"w", "wk", "wks", "week", "weeks"},
	}
	calendarUnits = []string{"mo", "mos", "month", "months", "y", "yr", "yrs", "year", "years"}
)

// Duration reads a length of time, such as 90s, 1d, "1h 30m" or "2 hours", and all that [time.ParseDuration] reads.
// A day is 24 hours.
func Duration(s string) (time.Duration, error) {
	rest := singleSpaced(s)
	if d, err := time.ParseDuration(rest); err == nil {
		return d, nil
	}
	if colonForm.MatchString(rest) {
		return 0, inputError(s, "is ambiguous, as it has no units; write it like 1h30m or 1m30s")
	}
	malformed := inputError(s, `is not a duration such as 90s, 30m, "1h 30m" or 2d`)
	if rest == "" || len(rest) > maxLength {
		return 0, malformed
	}
	total := new(big.Rat)
	for rest != "" {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, malformed
		}
		rest = rest[len(term[0]):]
		amount, name := term[1], term[2]
		if strings.HasSuffix(amount, " ") { // "an hour"
			amount = "1"
		}
		unit, known := unitNamed(strings.ToLower(name))
		switch {
		case name == "" && decimalComma.MatchString(s):
			return 0, inputError(s, "is ambiguous, because of its comma; write a fraction with a point and a unit, as in 1.5h")
		case name == "" && rest == "":
			return 0, inputError(s, "is ambiguous, as %s has no unit; add s, m, h or d", amount)
		case name == "M":
			return 0, inputError(s, "is ambiguous, as M may be minutes or months; write m for minutes, or count days, as in 30d")
		case slices.Contains(calendarUnits, strings.ToLower(name)):
			return 0, inputError(s, "is ambiguous, as months and years vary in length; count days, as in 30d or 365d")
		case !known:
			return 0, malformed
		}
		total.Add(total, scaled(amount, int64(unit)))
	}
	nanoseconds := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanoseconds.IsInt64() {
		return 0, inputError(s, "is too long; the limit is 292 years")
	}
	return time.Duration(nanoseconds.Int64()), nil
}

func unitNamed(name string) (time.Duration, bool) {
	for unit, names := range unitNames {
		if slices.Contains(names, name) {
			return unit, true
		}
	}
	return 0, false
}
