package schedule

import "time"

// StartOfDay returns the first instant of a date in a zone. That is not midnight if a clock change skips midnight.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Hour() > 12 { // time.Date chose the evening before
		_, start = start.ZoneBounds()
	}
	return start
}
