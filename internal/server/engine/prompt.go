package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// headlineLength is how many characters of a prompt stand for it in a title.
const headlineLength = 80

// Prompt is an execution's prompt.
type Prompt struct {
	// Full is exactly what the agent is given.
	Full string
	// Own is what the person wrote. It is nil unless the server added to that.
	Own *string
}

func (p Prompt) ownText() string {
	if p.Own == nil {
		return p.Full
	}
	return *p.Own
}

func (c *Change) promptOf(e *Execution) Prompt {
	if e.NewPrompt != nil {
		return *e.NewPrompt
	}
	return read(c, ExecutionPrompts, e.ID)
}

func checkPrompt(field, prompt string) error {
	if text.Blank(prompt) {
		return fault.Invalid(field, "must not be empty")
	}
	return text.CheckBody(field, prompt)
}

// buildPrompt adds to a person's prompt what the agent has not been told yet: the bot's instructions or which work was undone, and any deliveries
// or output of a condition.
func (c *Change) buildPrompt(s *Session, e *Execution, own string) Prompt {
	full := own
	if e.ChecksOnly || e.IsLanding() || e.kind() == reviewKind {
		return Prompt{Full: own}
	}
	if s.InstructionsSentBy == "" {
		if instructions := read(c, BotInstructions, s.BotID).Content; !text.Blank(instructions) {
			full = joinParagraphs(instructions, own)
		}
	} else if e.kind().hasAgent && s.ExternalID != "" { // without a conversation, the agent remembers no earlier work
		// The note comes last, so that a prompt which is a slash command stays one.
		undone := c.recentUndos(s)
		needEach(c, SubtaskPrompts, undone)
		for _, subtaskID := range undone {
			full = joinParagraphs(full, fmt.Sprintf(
				"(Since your last turn, the user has reverted the file changes made for the prompt %q. Read those files again before you rely on them.)",
				text.Headline(read(c, SubtaskPrompts, subtaskID), 2*headlineLength)))
		}
	}
	if s.HasDeliveries && c.runsFirstPrompt(e) {
		full = joinParagraphs(full, c.quoteDeliveries(s))
	}
	if s.ConditionNote != "" && c.runsFirstPrompt(e) {
		full = joinParagraphs(full, s.ConditionNote)
	}
	if full == own {
		return Prompt{Full: full}
	}
	return Prompt{Full: full, Own: &own}
}

// runsFirstPrompt reports whether an execution runs the prompt that its session's deliveries or condition came with, for the first time or again.
func (c *Change) runsFirstPrompt(e *Execution) bool {
	p := get(c, Pretasks, e.PretaskID)
	return e.kind() == promptKind && (e.Trigger == TriggerDelivery || p != nil && p.HasRunData)
}

// promptParts names what buildPrompt will read, so that it can be loaded with other parts.
func promptParts(s *Session) Key {
	if s.InstructionsSentBy == "" {
		return BotInstructions.Key(s.BotID)
	}
	return RecentUndos.Key(s.ID)
}

func joinParagraphs(first, second string) string {
	return strings.TrimRight(first, "\r\n") + "\n\n" + second
}

// recentUndos is the part RecentUndos, brought up to date with an execution that this change has finished.
func (c *Change) recentUndos(s *Session) []id.ID {
	undone := slices.Clone(read(c, RecentUndos, s.ID))
	versions(c, func(before, e *Execution) {
		switch {
		case e.SessionID != s.ID || before.Finished() || !e.Finished():
		case e.RevertsID != "" && e.Status == Completed:
			undone = append(undone, e.RevertsID)
		case e.kind().hasAgent && e.Claimed() && e.Status != Failed:
			undone = nil
		}
	})
	return undone
}

// resendInstructionsIfUnseen makes the next prompt include the bot's instructions again, if the
// prompt that had them ended before the agent opened a conversation, as it does when the agent cannot start.
func resendInstructionsIfUnseen(s *Session, ended *Execution) {
	if !ended.ranToEnd() && !ended.Error.IsFromChecks() && s.InstructionsSentBy == ended.FirstAttemptID && s.ExternalID == "" {
		s.InstructionsSentBy = ""
	}
}
