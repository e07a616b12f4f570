package schedule

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// timePattern captures the hour, the minutes, the seconds, and the a or p of am or pm.
var timePattern = regexp.MustCompile(`^(\d\d?)(?: ?: ?([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)?$`)

// parseTime reads a time of day on the 24-hour or the 12-hour clock.
func parseTime(typed string) (hour, minute int, err error) {
	const example = `write it as "09:00", "21:30" or "9:30 pm"`
	normalized := normalizeText(typed)
	if normalized == "" {
		return 0, 0, fault.Invalid(fieldTime, "is needed with a frequency; %s", example)
	}
	malformed := func() (int, int, error) {
		return 0, 0, fault.Invalid(fieldTime, "%.64q is not a time of day; %s", typed, example)
	}
	parts := timePattern.FindStringSubmatch(normalized)
	if parts == nil {
		return malformed()
	}
	minutes, seconds, half := parts[2], parts[3], parts[4]
	hour, _ = strconv.Atoi(parts[1])
	minute, _ = strconv.Atoi("0" + minutes)
	switch {
	case half == "" && (minutes == "" || hour > 23): // A bare "9" may be morning or evening.
		return malformed()
	case half != "" && (hour < 1 || hour > 12):
		return malformed()
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	if strings.Trim(seconds, "0.") != "" {
		return 0, 0, fault.Invalid(fieldTime, "%.64q has seconds, but schedules run on the minute; write %q", typed, formatTime(hour, minute))
	}
	return hour, minute, nil
}

func formatTime(hour, minute int) string { return fmt.Sprintf("%02d:%02d", hour, minute) }

// normalizeText lowercases typed text, and leaves one space between its words and none around them.
func normalizeText(typed string) string {
	return strings.ToLower(strings.Join(strings.Fields(typed), " "))
}
