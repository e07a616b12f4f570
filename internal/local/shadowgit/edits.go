package shadowgit

import "context"

// Tree returns the ID of a snapshot's files. Unlike its ref, that does not depend on which ignored files exist.
func (r *Repo) Tree(ctx context.Context, ref string) (string, error) {
	read, err := r.read(ctx, ref)
	if err != nil {
		return "", err
	}
	return read[0].tree, nil
}

// Edits says what some spans did to the files.
type Edits struct {
	// Any is whether they changed anything, which may be a file that is too large for a snapshot.
	Any bool
	// Existing has the files that were there before the first span, and that one of them edited or deleted.
	Existing []string
}

// Edits compares the ends of each span. The spans are given oldest first.
func (r *Repo) Edits(ctx context.Context, spans []Span) (edits Edits, err error) {
	seen := map[string]bool{}
	for _, s := range spans {
		c, err := r.compare(ctx, s.From, s.To)
		if err != nil {
			return Edits{}, err
		}
		edits.Any = edits.Any || len(c.changes) > 0 || len(c.hidden) > 0 || len(c.omitted) > 0
		for _, file := range c.changes {
			if !seen[file.Path] && !file.Old.absent() {
				edits.Existing = append(edits.Existing, file.Path)
			}
			seen[file.Path] = true
		}
	}
	return edits, nil
}
