package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/shadowgit"
)

const (
	// maxBodyBytes is a little under GitHub's limit.
	maxBodyBytes   = 60_000
	maxQuotedBytes = 3000
)

// prompts returns all the session's past prompts, by index.
func (s *Session) prompts(ctx context.Context) ([]client.LandedPrompt, error) {
	return client.Gather(client.NoLimit, func(first int, after *string) ([]client.LandedPrompt, client.Page, error) {
		reply, err := client.ListLandedPrompts(ctx, s.all.Client, s.Id, first, after)
		if err != nil || reply.Session == nil {
			return nil, client.Page{}, cmp.Or(err, errUnknownSession)
		}
		return reply.Session.Subtasks.Nodes, reply.Session.Subtasks.PageInfo, nil
	})
}

func hasChanges(p client.LandedPrompt) bool { return p.Diff != nil && p.Diff.Files.TotalCount > 0 }
func isUndo(p client.LandedPrompt) bool     { return p.Execution != nil && p.Execution.Reverts != nil }
func isFix(p client.LandedPrompt) bool      { return p.Execution != nil && p.Execution.FixAttempt > 0 }

func isFeedback(p client.LandedPrompt) bool {
	return p.Execution != nil && p.Execution.Pretask != nil && p.Execution.Pretask.IsFeedback
}

// ownWords returns a prompt without its secrets, and without the logs and reviews that a fix or feedback quotes.
func ownWords(p client.LandedPrompt, mask func(string) string) string {
	if isFix(p) || isFeedback(p) {
		return text.Headline(mask(p.Prompt), shadowgit.SubjectLength)
	}
	return strings.TrimSpace(mask(p.Prompt))
}

func (s *Session) title(mask func(string) string) string {
	return text.Headline(cmp.Or(mask(text.Of(s.Title)), "Changes from Errand"), shadowgit.SubjectLength)
}

// CommitMessage returns the message of the commit that lands the session on its base.
func (s *Session) CommitMessage(ctx context.Context, base branches.Branch, squash bool, mask func(string) string) (string, error) {
	own, err := s.Branch(ctx)
	if err != nil || !squash {
		return fmt.Sprintf("%s\n\nMerges %s into %s.", text.Headline("Merge: "+s.title(mask), shadowgit.SubjectLength), own.Name, base.Name), err
	}
	prompts, err := s.prompts(ctx)
	paragraphs := []string{s.title(mask)}
	for _, p := range withoutUndone(prompts[min(s.record.MergedPrompts, len(prompts)):]) {
		if prompt := ownWords(p, mask); hasChanges(p) && !isFix(p) && prompt != s.title(mask) {
			paragraphs = append(paragraphs, "* "+strings.ReplaceAll(text.Prefix(prompt, maxQuotedBytes), "\n", "\n  "))
		}
	}
	return strings.Join(paragraphs, "\n\n"), err
}

// RecordMergedPrompts keeps the prompts so far out of the next squash's message.
func (s *Session) RecordMergedPrompts() error {
	s.record.MergedPrompts = s.Subtasks.TotalCount
	return s.save()
}

// describe returns a pull request's description, in Markdown. What people and agents wrote is in code blocks, where it can
// neither mention a person nor close an issue.
func (s *Session) describe(prompts []client.LandedPrompt, mask func(string) string) string {
	var body strings.Builder
	body.WriteString("Errand opened this pull request. An agent wrote the changes, for the prompts below.\n\n**Checks:** " + s.describeChecks(prompts) + "\n")
	prompts = withoutUndone(prompts)
	for i, p := range prompts {
		if p.Execution != nil && p.Execution.IsChecksOnly {
			continue
		}
		section := fmt.Sprintf("\n### Prompt %d%s\n\n", p.Index+1, describeResult(p))
		section += fence(ownWords(p, mask))
		if p.Execution != nil && len(p.Execution.ChangedTests) > 0 {
			section += "\nIt edited or deleted these tests:\n\n" + fence(strings.Join(p.Execution.ChangedTests, "\n"))
		}
		if p.Reply != nil {
			section += "\nThe agent replied:\n\n" + fence(mask(*p.Reply))
		}
		if body.Len()+len(section) > maxBodyBytes {
			fmt.Fprintf(&body, "\nThe last %d prompts do not fit here.\n", len(prompts)-i)
			break
		}
		body.WriteString(section)
	}
	return body.String()
}

func describeResult(p client.LandedPrompt) string {
	switch {
	case !hasChanges(p):
		return " (changed nothing)"
	case p.Execution == nil:
		return ""
	}
	return " (" + strings.ReplaceAll(strings.ToLower(string(p.Execution.Result)), "_", " ") + ")"
}

const notChecked = "none has run on the latest changes."

// describeChecks claims nothing for a commit that the checks have not seen.
func (s *Session) describeChecks(prompts []client.LandedPrompt) string {
	results := latestChecks(prompts)
	if record, _ := s.all.SessionDir(s.Id).Read(); results == "" || s.Worktree && record.Checked != s.record.Pushed {
		return notChecked
	}
	if !s.Worktree {
		return results + ", in the folder in which the agent worked. None has run on this branch itself."
	}
	return results + "."
}

// latestChecks says how the checks ended after the last prompt that changed a file, or returns "".
func latestChecks(prompts []client.LandedPrompt) string {
	for _, p := range slices.Backward(prompts) {
		var results []string
		if e := p.Execution; e != nil {
			for _, check := range e.Checks {
				if check.Status == client.CheckStatusSkipped {
					continue
				}
				result := "`" + strings.ReplaceAll(check.Name, "`", "'") + "` " + strings.ToLower(string(check.Status))
				if check.IsFlaky {
					result += " on a second try"
				}
				results = append(results, result)
			}
		}
		if len(results) > 0 {
			return strings.Join(results, ", ")
		}
		if hasChanges(p) {
			break
		}
	}
	return ""
}

// fence returns a code block whose fence is longer than any run of backticks in it.
func fence(content string) string {
	if content = strings.TrimSpace(content); len(content) > maxQuotedBytes {
		content = text.Prefix(content, maxQuotedBytes) + "…"
	}
	mark := "```"
	for strings.Contains(content, mark) {
		mark += mark
	}
	return mark + "text\n" + content + "\n" + mark + "\n"
}
