package runner

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/workdir"
)

const (
	// verdictLifetime bounds the use of a verdict, which also depends on things that no snapshot holds, such as installed packages.
	verdictLifetime = 6 * time.Hour
	maxVerdicts     = 1000
)

// verdicts remembers how checks ended on the files that a session has had, so that one prompt's result also says what was
// failing before the next. Losing them only costs a run of the checks.
type verdicts struct{ session workdir.SessionDir }

type verdict struct {
	// Key is a digest of the files' tree and the command.
	Key    string    `json:"key"`
	Failed bool      `json:"failed"`
	At     time.Time `json:"at"`
}

func verdictKey(tree, command string) string { return digest(tree + " " + command) }

func (v verdicts) file() string { return filepath.Join(string(v.session), "verdicts.json") }

// read returns the latest verdict first.
func (v verdicts) read() (all []verdict) {
	_ = statefile.Read(v.file(), &all)
	return slices.DeleteFunc(all, func(known verdict) bool { return time.Since(known.At) > verdictLifetime })
}

func (v verdicts) lookUp(tree, command string) (failed, isKnown bool) {
	all := v.read()
	i := slices.IndexFunc(all, func(known verdict) bool { return known.Key == verdictKey(tree, command) })
	return i >= 0 && all[i].Failed, i >= 0
}

// remember stores whether each command failed, for each of the trees.
func (v verdicts) remember(failed map[string]bool, trees ...string) {
	var latest []verdict
	for _, tree := range slices.Compact(trees) {
		for command := range failed {
			if tree != "" {
				latest = append(latest, verdict{Key: verdictKey(tree, command), Failed: failed[command], At: time.Now()})
			}
		}
	}
	if all := slices.Concat(latest, v.read()); len(latest) > 0 {
		_ = statefile.Write(v.file(), all[:min(len(all), maxVerdicts)])
	}
}
