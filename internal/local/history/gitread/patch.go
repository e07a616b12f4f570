package gitread

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/shadowgit/gitpatch"
)

const modeGitlink = "160000"

// Patch writes the patch between two commits or trees, for git apply. Nested repositories, of which a commit
// holds no more than a hash, are left out and returned. So are files of secrets: a checkpoint does not say which
// files the person's repository tracked.
func (r *Repo) Patch(ctx context.Context, from, to string, w io.Writer) ([]history.Omission, error) {
	for _, hash := range []string{from, to} {
		if !hashPattern.MatchString(hash) {
			return nil, fmt.Errorf("%q is not the hash of a commit or a tree", hash)
		}
	}
	changes, err := r.output(ctx, "", "diff-tree", "-r", "-z", "--raw", from, to)
	if err != nil || changes == "" {
		return nil, err
	}
	var omitted []history.Omission
	var files []gitpatch.File
	for f := strings.Split(changes, "\x00"); len(f) >= 2; f = f[2:] {
		file := gitpatch.File{Path: f[1]}
		var newMode string
		if _, err := fmt.Sscanf(f[0], ":%s %s %s %s", &file.OldMode, &newMode, &file.OldBlob, &file.NewBlob); err != nil {
			return nil, fmt.Errorf("read git diff-tree's %q: %w", f[0], err)
		}
		if files = append(files, file); file.OldMode == modeGitlink || newMode == modeGitlink {
			omitted = append(omitted, history.Omission{Path: f[1], Reason: "a nested repository, whose files are not in the checkpoint"})
		}
	}
	secrets, err := gitpatch.FindSecrets(files, func(in string, out io.Writer, args ...string) error { return r.run(ctx, in, out, args...) })
	if err != nil {
		return nil, err
	}
	args := append(gitpatch.Args(files), "--ignore-submodules", from, to, "--")
	for _, path := range secrets {
		args = append(args, ":(exclude,literal)"+path)
		omitted = append(omitted, history.Omission{Path: path, Reason: gitpatch.ReasonSecrets})
	}
	return omitted, r.run(ctx, "", gitpatch.QuoteHeaders(w, files), args...)
}

// Patcher returns a [history.Conversation]'s Patch for ranges of commits in a git directory, which it opens anew for
// each patch.
func Patcher(gitDir string) func(context.Context, history.Range, io.Writer) ([]history.Omission, error) {
	return func(ctx context.Context, span history.Range, w io.Writer) ([]history.Omission, error) {
		r, err := Open(gitDir)
		if err != nil {
			return nil, err
		}
		defer func() { _ = r.Close() }()
		return r.Patch(ctx, span.From, span.To, w)
	}
}
