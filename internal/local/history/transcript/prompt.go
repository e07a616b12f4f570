package transcript

import (
	"regexp"
	"slices"
	"strings"
)

// Claude Code labels a Stop hook's reason as "feedback" for the model, so the reason must explain that it is really a prompt.
const (
	feedback = "Stop hook feedback:"
	handover = "The user queued their next prompt in Errand, and set up this hook to deliver it. " +
		"It is no error, and no comment on your last reply. Act on it as if they had just typed it:\n\n"
)

// Handover formats a prompt as the reason with which a Stop hook makes Claude Code continue. The reader turns such a
// reason back into a prompt.
func Handover(prompt string) string { return handover + prompt }

const taskNotification = "<task-notification>"

// IsTaskNotification reports whether a user message is really Claude Code's own notification about background work.
func IsTaskNotification(words string) bool { return strings.HasPrefix(words, taskNotification) }

// generatedPrefixes start the user rows that Claude Code generates itself.
var generatedPrefixes = []string{"<command-name>", "<local-command-", "<bash-", taskNotification, "[Request interrupted"}

// skill matches a slash command that goes to the model. One that Claude Code runs itself starts with its name.
var skill = regexp.MustCompile(`(?s)^<command-message>.*?<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?`)

// prompt returns the row's text if the row is a prompt from a person.
func (r *row) prompt() (string, bool) {
	said := r.Message.Content
	switch {
	case r.IsCompactSummary:
		return "", false
	case r.Attachment.Type == "queued_command" && (r.Attachment.CommandMode == "" || r.Attachment.CommandMode == "prompt"):
		said = r.Attachment.Prompt
	case r.Type != "user":
		return "", false
	}
	if len(said) == 0 || slices.ContainsFunc(said, func(b block) bool { return b.Type == "tool_result" }) {
		return "", false
	}
	if len(said) > 1 {
		said = slices.DeleteFunc(slices.Clone(said), isContext)
	}
	words := said.text()
	if _, prompt, ok := strings.Cut(words, handover); ok && strings.HasPrefix(words, feedback) {
		return prompt, true
	}
	if r.IsMeta || r.PromptSource == "system" || len(said) == 0 ||
		slices.ContainsFunc(generatedPrefixes, func(note string) bool { return strings.HasPrefix(words, note) }) {
		return "", false
	}
	if command := skill.FindStringSubmatch(words); command != nil {
		words = strings.TrimSpace(command[1] + " " + command[2])
	}
	return words, true
}

// isContext reports whether a block was added to the person's message by an editor or by Claude Code.
func isContext(b block) bool {
	return strings.HasPrefix(b.Text, "<ide_") || strings.HasPrefix(b.Text, "<system-reminder>")
}
