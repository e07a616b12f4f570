package agent

import (
	"fmt"
	"strings"
)

// CutOff is what a retry sends to an agent that already has its prompt.
const CutOff = "You were cut off before you had finished. Continue from where you were. " +
	"An action that was under way may or may not have taken effect, so check before you repeat it."

// Opening returns the job's prompt for the start of a conversation: preceded by the standing instructions, unless it
// already includes them.
func (j Job) Opening() Prompt {
	prompt := j.Prompt
	if standing := strings.TrimSpace(j.Standing); !strings.HasPrefix(strings.TrimSpace(prompt.Text), standing) {
		prompt.Text = standing + "\n\n" + prompt.Text
	}
	return prompt
}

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
