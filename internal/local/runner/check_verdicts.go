package runner

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/workdir"
)

const (
	// A verdict also depends on things that no snapshot holds, such as installed packages, so it expires. A stale failure
	// would excuse a prompt that breaks the check, so that serves only a prompt which follows at once.
	passLifetime    = 6 * time.Hour
	failureLifetime = time.Minute
	maxVerdicts     = 1000
)

// verdicts remembers how checks ended on the files that a session has had, so that one prompt's result also says what was
// failing before the next. Losing them only costs a run of the checks.
type verdicts struct{ session workdir.SessionDir }

type verdict struct {
	// Key is a digest of the snapshot's ref and the command.
	Key    string    `json:"key"`
	Failed bool      `json:"failed"`
	At     time.Time `json:"at"`
}

func verdictKey(ref, command string) string { return digest(ref + " " + command) }

func (v verdicts) file() string { return filepath.Join(string(v.session), "verdicts.json") }

// read returns the latest verdict first.
func (v verdicts) read() (all []verdict) {
	_ = statefile.Read(v.file(), &all)
	return slices.DeleteFunc(all, func(known verdict) bool {
		return time.Since(known.At) > passLifetime || known.Failed && time.Since(known.At) > failureLifetime
	})
}

// forget is for when the files go back to an earlier state, and what git ignores does not.
func (v verdicts) forget() { _ = os.Remove(v.file()) }

func (v verdicts) lookUp(ref, command string) (failed, isKnown bool) {
	all := v.read()
	i := slices.IndexFunc(all, func(known verdict) bool { return known.Key == verdictKey(ref, command) })
	return i >= 0 && all[i].Failed, i >= 0
}

// remember stores whether each command failed, for each of the refs.
func (v verdicts) remember(failed map[string]bool, refs ...string) {
	var latest []verdict
	for _, ref := range slices.Compact(refs) {
		for command := range failed {
			if ref != "" {
				latest = append(latest, verdict{Key: verdictKey(ref, command), Failed: failed[command], At: time.Now()})
			}
		}
	}
	if all := slices.Concat(latest, v.read()); len(latest) > 0 {
		_ = statefile.Write(v.file(), all[:min(len(all), maxVerdicts)])
	}
}
