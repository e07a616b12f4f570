package branches

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/local/shadowgit"
)

// Apply returns a commit that has a patch applied to parent, or parent itself if that changes nothing. The patch's paths
// start at the folder that the repository was opened with. It uses an index of its own, and touches no file.
func (r Repo) Apply(ctx context.Context, parent string, patch io.Reader, message string) (string, error) {
	scratch, err := os.MkdirTemp("", "errand-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	top, err := r.git.Text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	prefix, err := r.git.Text(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return "", err
	}
	g := shadowgit.NewUserGit(top).WithEnv("GIT_INDEX_FILE="+filepath.Join(scratch, "index")).
		WithConfig("core.splitIndex=false", "core.sparseCheckout=false", "rerere.enabled=false")
	if _, err := g.Text(ctx, "read-tree", "--no-recurse-submodules", parent); err != nil {
		return "", err
	}
	if err := g.Run(ctx, patch, nil, "apply", "--cached", "--3way", "--allow-empty", "--whitespace=nowarn", "--directory="+prefix); err != nil {
		return "", err
	}
	tree, err := g.Text(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if before, err := r.TreeOf(ctx, parent); err != nil || before == tree {
		return parent, err
	}
	return r.Commit(ctx, tree, message, parent)
}
