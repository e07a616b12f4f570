package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// attentionStyle is how one kind of attention item is shown.
type attentionStyle struct {
	mark   string
	colour color.Attribute
	// one heads a single item, and many follows the count of a group.
	one, many string
	// command deals with any item of a group. ID stands for what each row starts with.
	command string
}

var attentionStyles = map[client.AttentionKind]attentionStyle{
	client.AttentionKindQuestion:       {"?", color.FgYellow, "Question", "questions wait for an answer", "inbox --task ID"},
	client.AttentionKindChecksFailed:   {"✗", color.FgRed, "Checks failed", "prompts fail their checks", "queue retry ID, or skip"},
	client.AttentionKindQueueHeld:      {"✗", color.FgRed, "Queue held", "queues are held", "queue ID"},
	client.AttentionKindNotLanded:      {"✗", color.FgRed, "Not landed", "could not land", "queue ID"},
	client.AttentionKindBlocked:        {"!", color.FgYellow, "Blocked", "tasks are blocked", "task show ID"},
	client.AttentionKindNobodyThere:    {"✗", color.FgRed, "Nobody there", "times, nobody is there to do the work", "task show ID"},
	client.AttentionKindQuota:          {"!", color.FgYellow, "Quota spent", "bots have spent their quota", "bot release ID"},
	client.AttentionKindDailyCap:       {"!", color.FgYellow, "Daily cap", "bots have reached a daily cap", "cap"},
	client.AttentionKindSilent:         {"!", color.FgYellow, "Silent", "agents have long been silent", "task follow ID"},
	client.AttentionKindAlreadyFailing: {"!", color.FgYellow, "Already failing", "sessions have a check that was already failing", "queue show ID"},
	client.AttentionKindTestsChanged:   {"!", color.FgYellow, "Tests edited", "fixes edited or deleted tests", "diff ID"},
	client.AttentionKindUndone:         {"↩", color.FgYellow, "Undone", "prompts failed their checks and were undone", "queue show ID"},
	client.AttentionKindRunSkipped:     {"!", color.FgYellow, "Run skipped", "scheduled runs were skipped", "task show ID"},
	client.AttentionKindReview:         {"✓", color.FgGreen, "Ready for review", "are ready for review", "diff ID, then land, accept or discard"},
}

// attentionItem is an attention item in words.
type attentionItem struct {
	attentionStyle
	// ref is the argument that names it in its group's command, and detail is what sets it apart from others of its kind.
	ref, subject, message, detail string
	// state is a line that goes below the message.
	state string
	// steps are pairs of a purpose and a command. The first is the one to show if there is room for only one.
	steps [][2]string
}

func newAttentionItem(a *client.Attention) *attentionItem {
	item := &attentionItem{attentionStyle: attentionStyles[a.Kind], message: a.Message}
	if item.mark == "" { // A newer server may know more kinds.
		name := term.EnumText(a.Kind)
		item.attentionStyle = attentionStyle{"!", color.FgYellow, term.Capitalize(name), "times: " + name, "task show ID"}
	}
	var task, session, prompt string
	if a.Session != nil {
		session, item.subject = a.Session.Id, cmp.Or(text.Of(a.Session.Title), "Untitled")
	}
	if task, prompt = session, session; a.Task != nil {
		task, item.subject = a.Task.Id, a.Task.Title
	}
	if a.Execution != nil && len(a.Execution.Subtasks.Nodes) > 0 {
		prompt += " " + strconv.Itoa(lookup.PromptNumber(a.Execution.Subtasks.Nodes[0].Index))
	}
	switch item.ref = task; a.Kind {
	case client.AttentionKindQuestion:
		item.setQuestion(a, task)
	case client.AttentionKindChecksFailed:
		item.ref, item.detail = session, a.Message
		item.steps = [][2]string{{"To retry", "queue retry " + session}, {"To keep it and go on", "queue skip " + session}, {"To see why", "queue show " + prompt}}
	case client.AttentionKindQueueHeld:
		item.ref, item.detail, item.steps = session, a.Message, [][2]string{{"To see how to go on", "queue " + session}}
		if a.Session != nil && a.Session.FailedPrompt != nil {
			item.steps = [][2]string{{"To retry", "queue retry " + session}, {"To skip it and go on", "queue skip " + session}}
		}
	case client.AttentionKindNobodyThere, client.AttentionKindQuota, client.AttentionKindDailyCap:
		item.setWait(a, session)
	case client.AttentionKindNotLanded, client.AttentionKindReview:
		item.setUnlanded(a)
	case client.AttentionKindBlocked:
		item.steps = [][2]string{{"To see it", "task show " + task}, {"To stop it", "task stop " + task}}
	case client.AttentionKindSilent:
		item.steps = [][2]string{{"To watch it", "task follow " + task}, {"To stop it", "task stop " + task}}
	case client.AttentionKindTestsChanged:
		if item.ref, item.steps = prompt, [][2]string{{"To read the fix", "diff " + prompt}}; a.Execution != nil {
			item.detail = strings.Join(a.Execution.ChangedTests, ", ")
		}
	case client.AttentionKindUndone, client.AttentionKindAlreadyFailing:
		item.ref, item.steps = prompt, [][2]string{{"To see why", "queue show " + prompt}}
	default:
		item.steps = [][2]string{{"To see why", "task show " + task}}
	}
	return item
}

func (item *attentionItem) setQuestion(a *client.Attention, task string) {
	item.detail, item.steps = a.Message, [][2]string{{"To read and answer it", "inbox --task " + task}}
	// An approval needs the details that only the inbox shows.
	if q := a.Intervention; q != nil && q.Kind != client.InterventionKindPermission && q.Kind != client.InterventionKindPlan {
		item.steps = append(item.steps, [2]string{"To answer", "inbox answer " + q.Id + " ANSWER"})
		var choices []string
		for _, action := range q.Actions {
			choices = append(choices, action.Value)
		}
		if len(choices) > 0 {
			item.message += " (" + strings.Join(choices, ", ") + ")"
		}
	}
}

// setUnlanded describes finished work that waits to be landed, accepted or discarded.
func (item *attentionItem) setUnlanded(a *client.Attention) {
	s := a.Session
	if s == nil { // It has just been deleted.
		item.steps = [][2]string{{"To see what is left", "session list"}}
		return
	}
	hint := cmdutil.HinterFor(s.Id, func(command string) string { return command })
	if item.ref = s.Id; s.BranchState != nil {
		item.detail = describeBranch(s.BranchState)
		item.state = "Its branch is " + item.detail + "."
	}
	if a.Kind == client.AttentionKindNotLanded {
		isUnapproved := a.Execution != nil && a.Execution.Trigger == client.TriggerReview
		if isUnapproved {
			item.one = "Not approved"
		}
		item.detail, item.steps = a.Message, append([][2]string{{"To see why", hint("queue")}}, notLandedSteps(&s.ReviewState, isUnapproved, hint)...)
		return
	}
	if s.PullRequest.IsOpen() {
		item.detail = fmt.Sprintf("pull request #%d%s", s.PullRequest.Number, map[bool]string{false: ", not followed"}[s.PullRequest.IsFollowed])
	}
	item.steps = append([][2]string{{"To read it", hint("diff")}}, reviewSteps(&s.ReviewState, s.Worktree, hint)...)
}

// setWait describes an item that stands for all of a bot's work that waits for one reason.
func (item *attentionItem) setWait(a *client.Attention, session string) {
	if a.Bot == nil {
		item.steps = [][2]string{{"To see the bots", "bot list"}}
		return
	}
	bot := cmdutil.BotArgument(a.Bot.Id, a.Bot.Name)
	item.subject, item.detail = "bot "+a.Bot.Name, term.Plural(a.Count, "prompt")+" waiting"
	if a.Until != nil {
		item.detail += " until " + term.LocalTime(*a.Until)
	}
	item.message += " " + item.detail + "."
	switch a.Kind {
	case client.AttentionKindQuota:
		item.ref, item.steps = bot, [][2]string{{"To try now", "bot release " + bot}}
	case client.AttentionKindDailyCap:
		item.ref, item.steps = "", [][2]string{{"To see the caps, and how to raise one", "cap"}}
	default:
		item.steps = [][2]string{{"To see what it needs", "task show " + item.ref}}
		if a.Session != nil && a.Session.Runner != nil {
			item.steps = append(item.steps, [2]string{"If it is gone", "session release " + session})
		}
	}
}

func (item *attentionItem) heading(p *term.Printer, rest string) term.Styled {
	return p.Paint(item.mark+" "+item.one+":", item.colour, color.Bold) + " " + p.Paint(term.Fit(rest, p.Columns()-len(item.one)-4))
}

// lines returns the item in full, with all its commands.
func (item *attentionItem) lines(p *term.Printer, hint func(string) string) []term.Styled {
	const mostMessageLines = 4
	lines, message := []term.Styled{item.heading(p, item.subject)}, term.Wrap(item.message, p.Columns()-5)
	if len(message) > mostMessageLines {
		message = message[:mostMessageLines]
		message[mostMessageLines-1] += "…"
	}
	for _, line := range append(message, term.Wrap(item.state, p.Columns()-5)...) {
		lines = append(lines, p.Faint("  │ ")+p.Paint(line))
	}
	for _, step := range item.steps {
		lines = append(lines, "  "+p.Faint(step[0]+":")+" "+p.Paint(hint(step[1])))
	}
	return lines
}

// summary returns the subject and the detail, giving the subject no more than half of the columns if both are long.
func (item *attentionItem) summary(columns int) string {
	if item.detail == "" {
		return item.subject
	}
	return term.Fit(item.subject, max(columns/2, columns-2-term.Width(item.detail))) + ": " + item.detail
}

// splitReviews separates the work that is ready for review from the items that are problems.
func splitReviews(items []client.Attention) (problems, reviews []client.Attention) {
	for _, a := range items {
		if a.Kind == client.AttentionKindReview {
			reviews = append(reviews, a)
		} else {
			problems = append(problems, a)
		}
	}
	return problems, reviews
}

// Inbox prints each item in full, with the commands that deal with it. If much work is ready for review, that gets a row each, so
// that it does not push the problems off the screen. hint builds the command lines.
func Inbox(p *term.Printer, items []client.Attention, hint func(string) string) {
	const mostReviewsInFull = 3
	problems, reviews := splitReviews(items)
	if len(reviews) <= mostReviewsInFull {
		attentionInFull(p, items, hint)
		return
	}
	if attentionInFull(p, problems, hint); len(problems) > 0 {
		p.Linef("")
	}
	attentionWithin(p, reviews, len(reviews)+1, hint)
}

func attentionInFull(p *term.Printer, items []client.Attention, hint func(string) string) {
	for i, a := range items {
		if i > 0 {
			p.Linef("")
		}
		for _, line := range newAttentionItem(&a).lines(p, hint) {
			p.Linef("%s", line)
		}
	}
}

// attentionWithin prints the items in full if they fit in that many lines. Otherwise it groups them by kind, and shares
// the lines among the groups. Every kind gets at least its heading. It returns how many lines it printed.
func attentionWithin(p *term.Printer, items []client.Attention, room int, hint func(string) string) (used int) {
	var full []term.Styled
	var groups [][]*attentionItem
	for _, kind := range kindsOf(items) {
		var group []*attentionItem
		for _, a := range items {
			if a.Kind == kind {
				group = append(group, newAttentionItem(&a))
				full = append(full, group[len(group)-1].lines(p, hint)...)
			}
		}
		groups = append(groups, group)
	}
	if len(full) <= room {
		for _, line := range full {
			p.Linef("%s", line)
		}
		return len(full)
	}
	rows := make([]int, len(groups))
	for left, before := room-len(groups), -1; left > 0 && left != before; {
		before = left
		for i, group := range groups {
			if left > 0 && rows[i] < len(group) {
				rows[i], left = rows[i]+1, left-1
			}
		}
	}
	for i, group := range groups {
		printAttentionGroup(p, group, rows[i], hint)
		used += 1 + rows[i]
	}
	return used
}

// kindsOf returns the kinds among the items, the most urgent first, which is the schema's order.
func kindsOf(items []client.Attention) (kinds []client.AttentionKind) {
	for _, a := range items {
		if !slices.Contains(kinds, a.Kind) {
			kinds = append(kinds, a.Kind)
		}
	}
	rank := func(kind client.AttentionKind) int { return slices.Index(client.AllAttentionKind, kind) }
	slices.SortStableFunc(kinds, func(a, b client.AttentionKind) int { return rank(a) - rank(b) })
	return kinds
}

// printAttentionGroup prints a heading and that many rows for items of one kind.
func printAttentionGroup(p *term.Printer, group []*attentionItem, rows int, hint func(string) string) {
	first := group[0]
	if len(group) == 1 {
		p.Linef("%s", first.heading(p, first.summary(p.Columns()-len(first.one)-4)))
		if rows > 0 {
			p.Linef("  %s %s", p.Faint(first.steps[0][0]+":"), hint(first.steps[0][1]))
		}
		return
	}
	command, alternative, _ := strings.Cut(first.command, ", ")
	if alternative != "" {
		alternative = " (" + alternative + ")"
	}
	heading := p.Paint(fmt.Sprintf("%s %d %s:", first.mark, len(group), first.many), first.colour, color.Bold)
	if rows == 0 {
		p.Linef("%s %s", heading, hint("inbox"))
		return
	}
	p.Linef("%s %s%s", heading, hint(command), p.Faint(alternative))
	shown := group
	if len(group) > rows {
		shown = group[:rows-1]
	}
	for _, item := range shown {
		ref := strings.TrimRight("  "+item.ref, " ") + "  "
		columns := max(p.Columns()-term.Width(ref), 20)
		p.Linef("%s%s", p.Faint(ref), term.Fit(item.summary(columns), columns))
	}
	if more := len(group) - len(shown); len(shown) > 0 && more > 0 {
		p.Linef("  %s %s", p.Faint("and "+strconv.Itoa(more)+" more:"), hint("inbox"))
	} else if more > 0 {
		p.Linef("  %s %s", p.Faint("To list them:"), hint("inbox"))
	}
}
