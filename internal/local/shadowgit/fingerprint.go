package shadowgit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Fingerprint is the same for one folder in every checkout of a repository: it hashes the first commit, and the folder's
// path in the repository. It is empty for a folder that is in no repository, or has nothing committed.
func Fingerprint(ctx context.Context, dir string) string {
	g := readingGit(dir)
	prefix, err := startingFolder(ctx, g)
	if err != nil {
		return ""
	}
	first, err := g.text(ctx, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(first+"\n"+prefix)))
}

// TopFingerprint is the [Fingerprint] of the top of the checkout that holds dir.
func TopFingerprint(ctx context.Context, dir string) string {
	top, err := userGit(dir).text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return ""
	}
	return Fingerprint(ctx, top)
}

// CheckoutFingerprint differs between the clones of a repository, and survives a move to another disk: it hashes the
// oldest entry in HEAD's reflog, with its time. It is empty if there is none.
func CheckoutFingerprint(ctx context.Context, dir string) string {
	log, err := readingGit(dir).text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=raw", "--format=%H %gd %gs", "HEAD", "--")
	if err != nil || log == "" {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(log[strings.LastIndexByte(log, '\n')+1:])))
}
