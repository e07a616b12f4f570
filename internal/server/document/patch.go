package document

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Patch is the difference between two versions of a document.
type Patch struct {
	from, to *Version // nil where the document lacks that version
}

// Unified returns the patch as a unified diff, which is empty if the versions have the same lines.
func (p Patch) Unified() (string, error) {
	switch {
	case p.from == nil:
		return "", NoSuchVersion("from")
	case p.to == nil:
		return "", NoSuchVersion("to")
	}
	return udiff.Unified(p.from.label(), p.to.label(), p.from.lines(), p.to.lines()), nil
}

func (v *Version) label() string { return fmt.Sprintf("v%d.md", v.Version) }

// lines splits text into lines, and adds the final newline that a text box omits. Without it, the last line would count
// as changed whenever text is added after it.
func (v *Version) lines() string {
	if v.Content == "" || strings.HasSuffix(v.Content, "\n") {
		return v.Content
	}
	return v.Content + "\n"
}
