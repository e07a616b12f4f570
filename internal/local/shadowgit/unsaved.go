package shadowgit

import (
	"context"
	"slices"
)

// LeftOut returns the files and folders that a snapshot saw and does not hold, but for sockets and the like.
func (r *Repo) LeftOut(ctx context.Context, ref string) ([]string, error) {
	snapshots, err := r.read(ctx, ref)
	if err != nil {
		return nil, err
	}
	var paths []string
	for path, gap := range snapshots[0].leftOut {
		if gap.reason != Special {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, nil
}
