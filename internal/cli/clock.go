package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/schedule"
)

// moment writes a time on the clock of now's zone, and how far off it is: "14:05 CET (in 4 min)".
func moment(t, now time.Time) string {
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
	return t.Format(layout) + " (" + distance(t.Sub(now)) + ")"
}

// localMoment is moment on this machine's clock.
func localMoment(t time.Time) string { return moment(t, time.Now()) }

// distance is such as "in 4 min" or "2 h 5 min ago".
func distance(d time.Duration) string {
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
		amount = count(int(d.Abs().Round(day)/day), "day")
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

// zoneOf returns the zone that --timezone names, or else this machine's, and then says which that is.
func zoneOf(cmd *cobra.Command) (*time.Location, error) {
	if cmd.Flags().Changed("timezone") {
		if text.Blank(flagValue(cmd, "timezone")) {
			return nil, usagef("--timezone is empty; name a zone such as Europe/Paris")
		}
		zone, err := schedule.LoadZone("--timezone", flagValue(cmd, "timezone"))
		if err != nil {
			return nil, usageError{err}
		}
		return zone, nil
	}
	zone, why := time.UTC, "as this machine's has no IANA name"
	if name := machineZone(); name != "" {
		if found, err := schedule.LoadZone("", name); err == nil {
			zone, why = found, "which is this machine's"
		}
	}
	p := stderr(cmd)
	p.linef("%s", p.faint("Using the time zone "+zone.String()+", "+why+"; --timezone names another."))
	return zone, nil
}

// machineZone returns what this machine calls its zone, or nothing. Go itself only ever calls it "Local".
func machineZone() string {
	name, set := os.LookupEnv("TZ")
	if name = strings.TrimPrefix(name, ":"); !set {
		name = "/etc/localtime"
	}
	if strings.HasPrefix(name, "/") {
		if target, err := os.Readlink(name); err == nil {
			name = target
		} else if written, err := os.ReadFile("/etc/timezone"); err == nil && !set {
			name = strings.TrimSpace(string(written))
		}
	}
	if _, inside, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = inside
	}
	return strings.TrimPrefix(name, "posix/")
}
