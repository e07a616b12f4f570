package transcript

import (
	"regexp"
	"slices"
	"strings"
)

// The model is told that a Stop hook's reason is "feedback", so the reason has to say what it really is.
const (
	feedback = "Stop hook feedback:"
	handover = "The user queued their next prompt in Errand, and set up this hook to deliver it. " +
		"It is no error, and no comment on your last reply. Act on it as if they had just typed it:\n\n"
)

// Handover words a prompt as the reason with which a Stop hook makes Claude Code go on. Such a reason is read back as a prompt.
func Handover(prompt string) string { return handover + prompt }

const taskNotification = "<task-notification>"

// IsTaskNotification reports whether words in the user's name are Claude Code's own, about background work.
func IsTaskNotification(words string) bool { return strings.HasPrefix(words, taskNotification) }

// notes begin the rows that Claude Code writes in the user's name.
var notes = []string{"<command-name>", "<local-command-", "<bash-", taskNotification, "[Request interrupted"}

// skill matches a slash command that goes to the model. One that Claude Code runs itself starts with its name.
var skill = regexp.MustCompile(`(?s)^<command-message>.*?<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?`)

// prompt returns what a person asked for, if the row is that.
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
		slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(words, note) }) {
		return "", false
	}
	if command := skill.FindStringSubmatch(words); command != nil {
		words = strings.TrimSpace(command[1] + " " + command[2])
	}
	return words, true
}

// isContext reports whether an editor, or Claude Code, put a block beside the person's words.
func isContext(b block) bool {
	return strings.HasPrefix(b.Text, "<ide_") || strings.HasPrefix(b.Text, "<system-reminder>")
}
