package agent

import (
	"fmt"
	"strings"
)

// WithPaths returns the prompt's text, followed by where its attachments are.
func (p Prompt) WithPaths() string {
	if len(p.Attachments) == 0 {
		return p.Text
	}
	var b strings.Builder
	b.WriteString(p.Text + "\n\nAttached files:\n")
	for _, a := range p.Attachments {
		fmt.Fprintf(&b, "- %q: %s\n", a.Name, a.Path) // Quoted, so that a name stays on its line.
	}
	return b.String()
}
