package shadowgit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/shadowgit/gitpatch"
)

// Reason says why a snapshot does not hold a path, in words for a person.
type Reason string

// The reasons for an Omission.
const (
	TooLarge   Reason = "too large"
	Unreadable Reason = "unreadable"
	Special    Reason = "not a regular file"
	Reserved   Reason = "a name that git reserves"
	// Secrets is given for a file that snapshots do hold, so that undo covers it.
	Secrets Reason = gitpatch.ReasonSecrets
	// Ignored is given only for a path that one snapshot holds and the other ignores.
	Ignored Reason = "ignored"
)

// Omission is a file or folder that differs between two snapshots but is missing from their patch.
type Omission struct {
	Path   string // slash-separated, from the directory; any bytes but NUL
	Reason Reason
}

// leftOut is what a snapshot saw and does not hold, by path. It is kept as the snapshot's commit message, and is what
// tells a file that was deleted from one that grew too large or came to be ignored.
type leftOut map[string]gap

type gap struct {
	reason         Reason
	size, modified int64 // stand in for the content
}

const gapFormat = "%q %q %d %d\n"

func (l leftOut) add(path string, reason Reason, s stat) {
	if reason == Ignored || reason == Special {
		s = stat{} // what happens inside these is no change to the project
	}
	l[path] = gap{reason, s.Size, s.Modified}
}

// covering returns the path itself, or the folder above it, that is left out.
func (l leftOut) covering(path string) (string, bool) {
	for p := range lineage(path) {
		if _, ok := l[p]; ok {
			return p, true
		}
	}
	return "", false
}

func (l leftOut) String() string {
	var b strings.Builder
	for _, path := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintf(&b, gapFormat, path, l[path].reason, l[path].size, l[path].modified)
	}
	return b.String()
}

func parseLeftOut(message string) (leftOut, error) {
	l := leftOut{}
	for line := range strings.Lines(message) {
		var path string
		var g gap
		if _, err := fmt.Sscanf(line, gapFormat, &path, &g.reason, &g.size, &g.modified); err != nil {
			return nil, err
		}
		l[path] = g
	}
	return l, nil
}
