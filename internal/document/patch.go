package document

import (
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

// Patch is the difference between two versions of a document.
type Patch struct {
	from, to *Version // nil where the document lacks that version
}

// Unified returns the patch as a unified diff, which is empty if the versions are equal.
func (p Patch) Unified() (string, error) {
	switch {
	case p.from == nil:
		return "", NoSuchVersion("from")
	case p.to == nil:
		return "", NoSuchVersion("to")
	}
	return udiff.Unified(p.from.label(), p.to.label(), p.from.Content, p.to.Content), nil
}

func (v *Version) label() string { return fmt.Sprintf("v%d.md", v.Version) }
