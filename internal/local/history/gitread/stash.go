package gitread

import (
	"context"
	"fmt"
	"strings"
)

// StashTree returns the tree of all the files that a stash holds: the tracked ones, and the untracked ones of its third
// parent. For any other commit it returns the commit's tree. The hash is good until [Repo.Close].
func (r *Repo) StashTree(ctx context.Context, c Commit) (string, error) {
	if len(c.Parents) != 3 {
		return c.Tree, nil
	}
	third, err := r.Commits(ctx, c.Parents[2])
	if err != nil {
		return "", err
	}
	untracked, ok := third[c.Parents[2]]
	if !ok {
		return "", fmt.Errorf("the untracked files of %s are missing from the repository", c.Hash)
	}
	if len(untracked.Parents) > 0 { // a merge of three branches
		return c.Tree, nil
	}
	files, err := r.output(ctx, "", "ls-tree", "-r", untracked.Hash)
	if err != nil {
		return "", err
	}

	// fast-import writes only the folders that gain a file, and reads paths as ls-tree quotes them. The final reset
	// leaves it no ref to write.
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/whole\ncommitter Errand <> 0 +0000\ndata 0\nfrom %s\n", c.Hash)
	for line := range strings.Lines(files) {
		entry, path, _ := strings.Cut(line, "\t")
		if f := strings.Fields(entry); len(f) == 3 { // MODE TYPE HASH
			fmt.Fprintf(&script, "M %s %s %s", f[0], f[2], path)
		}
	}
	script.WriteString("ls \"\"\n\nreset refs/whole\n")
	root, err := r.output(ctx, script.String(), "fast-import", "--quiet")
	if err != nil {
		return "", err
	}
	var tree string
	if _, err := fmt.Sscanf(root, "040000 tree %s", &tree); err != nil {
		return "", fmt.Errorf("git fast-import answered %q, which names no tree", root)
	}
	return tree, nil
}
