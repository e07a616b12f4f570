package shadowgit

import (
	"context"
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
	Path   string `json:"path"` // slash-separated, from the directory; any bytes but NUL
	Reason Reason `json:"reason"`
}

// leftOut has the paths that existed at a snapshot and are not in it. It is stored in the snapshot's commit message, and
// distinguishes a deleted file from one that grew too large or became ignored.
type leftOut map[string]leftOutEntry

type leftOutEntry struct {
	reason         Reason
	size, modified int64 // used instead of the content to detect a change
}

const leftOutFormat = "%q %q %d %d\n"

func (l leftOut) add(path string, reason Reason, s stat) {
	if reason == Ignored || reason == Special {
		s = stat{} // A change inside these is not a change to the project.
	}
	l[path] = leftOutEntry{reason, s.Size, s.Modified}
}

// covering returns the path itself, or the folder above it, that is left out.
func (l leftOut) covering(path string) (string, bool) {
	for p := range pathAndParents(path) {
		if _, ok := l[p]; ok {
			return p, true
		}
	}
	return "", false
}

func (l leftOut) String() string {
	var b strings.Builder
	for _, path := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintf(&b, leftOutFormat, path, l[path].reason, l[path].size, l[path].modified)
	}
	return b.String()
}

func parseLeftOut(message string) (leftOut, error) {
	l := leftOut{}
	for line := range strings.Lines(message) {
		var path string
		var g leftOutEntry
		if _, err := fmt.Sscanf(line, leftOutFormat, &path, &g.reason, &g.size, &g.modified); err != nil {
			return nil, err
		}
		l[path] = g
	}
	return l, nil
}

// LeftOut returns the files and folders that existed at a snapshot and are not in it, except special files such as sockets.
func (r *Repo) LeftOut(ctx context.Context, ref string) ([]string, error) {
	snapshots, err := r.read(ctx, ref)
	if err != nil {
		return nil, err
	}
	var paths []string
	for path, entry := range snapshots[0].leftOut {
		if entry.reason != Special {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, nil
}
