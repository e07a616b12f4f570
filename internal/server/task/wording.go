package task

import (
	"context"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
)

// wording is an execution's prompt as it is stored: what the agent is given and, if that differs, what the person wrote.
type wording struct {
	whole string
	own   *string
}

func (w wording) ownText() string {
	if w.own == nil {
		return w.whole
	}
	return *w.own
}

// word adds to a prompt what its agent has not been told: the bot's standing instructions, and which work was undone.
func (c *change) word(ctx context.Context, bot *account.Bot, run *Execution, own string) (wording, error) {
	whole := own
	if c.session.BriefedBy == "" {
		standing, err := document.Current(ctx, c, bot.DocumentID)
		if err != nil {
			return wording{}, err
		}
		if !text.Blank(standing.Content) {
			whole = paragraphs(standing.Content, own)
		}
	} else if run.RevertsID == "" && c.session.ExternalID != "" { // without a conversation, it remembers no earlier work
		undone, err := c.untoldReverts(ctx)
		if err != nil {
			return wording{}, err
		}
		// After the prompt, so that one which is a slash command stays one.
		for _, prompt := range undone {
			whole = paragraphs(whole, fmt.Sprintf(
				"(Since your last turn, the user has reverted the file changes made for the prompt %q. Read those files again before you rely on them.)",
				text.Headline(prompt, 2*headlineLength)))
		}
	}
	if whole == own {
		return wording{whole: whole}, nil
	}
	return wording{whole: whole, own: &own}, nil
}

// doubtBriefing takes a session's first prompt for unheard if it did not complete and there is no conversation, as it does when the agent cannot start.
func (c *change) doubtBriefing() {
	if !c.run.ranToEnd() && c.session.BriefedBy == c.run.FirstAttemptID && c.session.ExternalID == "" {
		c.session.BriefedBy = ""
	}
}

func paragraphs(first, second string) string {
	return strings.TrimRight(first, "\r\n") + "\n\n" + second
}

// untoldReverts returns the starts of the session's prompts that were undone since its agent last got one and did not fail.
func (c *change) untoldReverts(ctx context.Context) (undone []string, err error) {
	err = c.NewRaw(`
		SELECT left(subtasks.prompt, 4096) FROM executions JOIN subtasks ON subtasks.id = executions.reverts_id
		WHERE executions.session_id = ?0 AND executions.status = ?1 AND executions.position > (
			SELECT coalesce(max(position), 0) FROM executions WHERE session_id = ?0 AND reverts_id IS NULL AND started_at IS NOT NULL AND status <> ?2)
		ORDER BY executions.position`, c.session.ID, Completed, Failed).Scan(ctx, &undone)
	return undone, err
}

// wordingOfRun returns the execution's prompt as it is stored.
func (c *change) wordingOfRun(ctx context.Context) (w wording, err error) {
	err = c.QueryRowContext(ctx, "SELECT prompt, own_prompt FROM executions WHERE id = ?", c.run.ID).Scan(&w.whole, &w.own)
	return w, err
}

// rewordPrompt words an unclaimed execution's prompt again, for a conversation that has changed.
func (c *change) rewordPrompt(ctx context.Context) error {
	bot, err := account.KeepBot(ctx, c.Tx, c.run.WorkspaceID, "", c.run.BotID)
	if err != nil {
		return err
	}
	stored, err := c.wordingOfRun(ctx)
	if err != nil {
		return err
	}
	words, err := c.word(ctx, bot, c.run, stored.ownText())
	if err != nil {
		return err
	}
	_, err = c.ExecContext(ctx, "UPDATE executions SET prompt = ?, own_prompt = ? WHERE id = ?", words.whole, words.own, c.run.ID)
	return err
}
