package cmdutil

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/server/schedule"
)

// Timezone returns the zone that --timezone names. Without that flag it returns this machine's zone, or UTC, and prints
// which one it chose.
func Timezone(cmd *cobra.Command) (*time.Location, error) {
	if cmd.Flags().Changed("timezone") {
		if text.Blank(FlagValue(cmd, "timezone")) {
			return nil, UsageErrorf("--timezone is empty; name a zone such as Europe/Paris")
		}
		zone, err := schedule.LoadZone("--timezone", FlagValue(cmd, "timezone"))
		if err != nil {
			return nil, UsageError{err}
		}
		return zone, nil
	}
	zone, why := time.UTC, "as this machine's has no IANA name"
	if name := machineZone(); name != "" {
		if found, err := schedule.LoadZone("", name); err == nil {
			zone, why = found, "which is this machine's"
		}
	}
	p := term.Stderr(cmd)
	p.Linef("%s", p.Faint("Using the time zone "+zone.String()+", "+why+"; --timezone names another."))
	return zone, nil
}

// machineZone returns the name of this machine's time zone, or "". Go's time package only calls it "Local".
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
