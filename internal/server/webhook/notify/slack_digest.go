package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/summary"
)

const (
	// maxListBlock leaves room for a list's last line within the 3,000 characters that Slack allows a block.
	maxListBlock  = 2900
	maxListBlocks = 2
)

// slackDigest returns a digest's headline and its further blocks.
func slackDigest(r *summary.Report) (headline string, blocks []slackBlock) {
	var attention, wentWrong, others []string
	for _, a := range r.Attention {
		attention = append(attention, attentionLine(a))
	}
	for _, p := range r.Prompts {
		if slices.Contains([]engine.PromptResult{engine.ResultPassed, engine.ResultFixed, engine.ResultUnchecked, engine.ResultRunning}, p.Result) {
			others = append(others, promptLine(p))
		} else {
			wentWrong = append(wentWrong, promptLine(p))
		}
	}
	return digestHeadline(r), slices.Concat(
		listBlocks(attention, r.AttentionCount), []slackBlock{plainBlock(totalsLine(r.Totals))},
		listBlocks(slices.Concat(wentWrong, others), r.Totals.Prompts))
}

// digestHeadline counts the problems apart from the work that is ready for review.
func digestHeadline(r *summary.Report) string {
	var parts []string
	if problems := r.AttentionCount - r.ReviewCount; problems > 0 {
		parts = append(parts, english.Plural(problems, "thing needs", "things need")+" you")
	}
	if r.ReviewCount > 0 {
		parts = append(parts, english.Plural(r.ReviewCount, "session is", "sessions are")+" ready for review")
	}
	return "Daily report: " + cmp.Or(strings.Join(parts, ", and "), "nothing needs you")
}

func attentionLine(a summary.Attention) string {
	subject := text.Headline(cmp.Or(a.Title, "A session"), 60)
	if a.Count > 1 {
		subject += fmt.Sprintf(" and %d more", a.Count-1)
	}
	subject += map[query.AttentionKind]string{"QUESTION": " asks", "NOT_LANDED": " was not landed", "REVIEW": " is ready for review"}[a.Kind]
	return "• " + subject + ": " + text.Headline(a.Message, 160)
}

func promptLine(p summary.ReportedPrompt) string {
	result := map[engine.PromptResult]string{
		engine.ResultRunning: "… Running", engine.ResultPassed: "✓ Passed", engine.ResultFixed: "✓ Fixed", engine.ResultUnchecked: "Done, unchecked",
		engine.ResultAlreadyFailing: "! Checks were already failing", engine.ResultUndone: "✗ Undone", engine.ResultChecksFailed: "✗ Checks failed",
		engine.ResultCheckError: "✗ A check could not run", engine.ResultFailed: "✗ Failed", engine.ResultStopped: "Stopped",
	}[p.Result]
	if p.Underway != "" {
		result = "… Checks failed, " + strings.ToLower(string(p.Underway)) + " under way"
	}
	return strings.TrimSuffix(result+" · "+text.Headline(p.Title, 40)+": "+text.Headline(p.Start, 80), ": ")
}

func totalsLine(t summary.Totals) string {
	var results []string
	for _, part := range []struct {
		count int
		label string
	}{
		{t.Passed, "passed"}, {t.Fixed, "fixed"}, {t.Unchecked, "unchecked"}, {t.AlreadyFailing, "already failing"},
		{t.Undone, "undone"}, {t.Failed, "failed"}, {t.Stopped, "stopped"}, {t.Running, "running"},
	} {
		if part.count > 0 {
			results = append(results, fmt.Sprintf("%d %s", part.count, part.label))
		}
	}
	line := "No prompts ran."
	if t.Prompts > 0 {
		line = english.Plural(t.Prompts, "prompt", "") + ": " + strings.Join(results, ", ") + "."
	}
	if t.TokenUsage > 0 {
		line += " " + humanize.Comma(t.TokenUsage) + " tokens."
	}
	switch {
	case t.CostUSD != nil && t.UnpricedExecutions > 0:
		line += fmt.Sprintf(" %s, without %s that reported no cost.", engine.Dollars(*t.CostUSD), english.Plural(t.UnpricedExecutions, "execution", ""))
	case t.CostUSD != nil:
		line += " " + engine.Dollars(*t.CostUSD) + "."
	case t.Prompts > 0:
		line += " No cost was reported."
	}
	return line
}

// listBlocks packs as many lines as fit into a few plain text blocks, and ends by counting the rest of the total.
func listBlocks(lines []string, total int) (blocks []slackBlock) {
	shown := 0
	for _, line := range lines {
		next := plainBlock(line)
		if last := len(blocks) - 1; last >= 0 && len(blocks[last].Text.Text)+len(next.Text.Text) < maxListBlock {
			blocks[last].Text.Text += "\n" + next.Text.Text
		} else if len(blocks) < maxListBlocks {
			blocks = append(blocks, next)
		} else {
			break
		}
		shown++
	}
	if shown < total && shown > 0 {
		blocks[len(blocks)-1].Text.Text += fmt.Sprintf("\n… and %d more in the report", total-shown)
	}
	return blocks
}
