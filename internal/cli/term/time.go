package term

import (
	"fmt"
	"time"
)

// formatTime formats t in now's time zone, along with its distance from now: "14:05 CET (in 4 min)".
func formatTime(t, now time.Time) string {
	t = t.In(now.Location())
	layout := "15:04 MST"
	if t.Second() != 0 && t.Sub(now).Abs() < time.Hour {
		layout = "15:04:05 MST"
	}
	if t.Year() != now.Year() {
		layout = "Mon 2 Jan 2006 " + layout
	} else if t.YearDay() != now.YearDay() {
		layout = "Mon 2 Jan " + layout
	}
	return t.Format(layout) + " (" + RelativeDuration(t.Sub(now)) + ")"
}

// LocalTime formats t in this machine's time zone, along with its distance from now.
func LocalTime(t time.Time) string { return formatTime(t, time.Now()) }

// RelativeDuration formats an offset from now, such as "in 4 min" or "2 h 5 min ago".
func RelativeDuration(d time.Duration) string {
	const day = 24 * time.Hour
	var amount string
	seconds, minutes := int(d.Abs().Round(time.Second).Seconds()), int(d.Abs().Round(time.Minute).Minutes())
	switch {
	case seconds == 0:
		return "now"
	case seconds < 60:
		amount = fmt.Sprintf("%d s", seconds)
	case minutes < 60:
		amount = fmt.Sprintf("%d min", minutes)
	case d.Abs() >= 2*day:
		amount = Plural(int(d.Abs().Round(day)/day), "day")
	case minutes%60 == 0:
		amount = fmt.Sprintf("%d h", minutes/60)
	default:
		amount = fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
	if d < 0 {
		return amount + " ago"
	}
	return "in " + amount
}
