package follow

import (
	"context"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// Questions asks the user a task's questions, one at a time. Without a terminal it prints the commands that answer
// them.
type Questions struct {
	api  *client.Client
	view *view.Execution
	hint func(command string) string
	// AutoAnswer answers each question that offers actions with the first of them.
	AutoAnswer bool

	keyboard io.Reader   // nil if there is no terminal
	lines    chan string // the lines typed, from the first prompt until the end of input

	pending       []*client.Question // the pending questions, oldest first
	shown, closed map[string]bool    // by id
}

func newQuestions(api *client.Client, v *view.Execution, stdin io.Reader, hint func(string) string) *Questions {
	i := &Questions{api: api, view: v, hint: hint, shown: map[string]bool{}, closed: map[string]bool{}}
	if term.IsTerminal(stdin) && term.IsTerminal(v.Out) {
		i.keyboard = stdin
	}
	return i
}

// add queues a pending question. It ignores one that is already closed, which resolvedElsewhere shows.
func (i *Questions) add(ctx context.Context, q *client.Question) {
	if q != nil && q.Status == client.InterventionStatusPending && !i.closed[q.Id] && !slices.ContainsFunc(i.pending, sameQuestion(q)) {
		i.pending = append(i.pending, q)
		i.present(ctx)
	}
}

// resolvedElsewhere handles a question that someone else answered, or that expired.
func (i *Questions) resolvedElsewhere(ctx context.Context, q *client.Question) {
	if q == nil {
		return
	}
	if lookup.IsAnsweredByRule(q) {
		i.view.RuleAnswer(q)
		return
	}
	by := "the default, as time ran out"
	if q.ResolvedBy != nil {
		by = "answered by " + q.ResolvedBy.Name
	} else if q.Response != nil && q.Response.Message != nil { // A default never has a message.
		by = "declined, as time ran out"
	}
	i.close(ctx, q, by)
}

func (i *Questions) close(ctx context.Context, q *client.Question, by string) {
	if i.closed[q.Id] {
		return
	}
	i.closed[q.Id] = true
	i.view.ClearPrompt()
	if !i.shown[q.Id] {
		i.view.Question(q)
	}
	i.view.Answer(q, by)
	i.pending = slices.DeleteFunc(i.pending, sameQuestion(q))
	i.present(ctx)
}

// present shows the questions that can be answered now: the oldest one on a terminal, and otherwise all of them.
func (i *Questions) present(ctx context.Context) {
	for _, q := range i.pending {
		fresh := !i.shown[q.Id]
		if i.shown[q.Id] = true; fresh {
			i.view.Question(q)
			// Input typed before a question was shown must not count as its answer.
			if f, ok := i.keyboard.(*os.File); ok {
				term.DiscardTyped(f)
			}
		}
		switch {
		case fresh && i.AutoAnswer && len(q.Actions) > 0:
			i.answer(ctx, q, parseChoice(q, "1"))
			return
		case i.keyboard != nil:
			if fresh && len(q.Actions) > 0 {
				i.view.Linef("  %s", i.view.Faint(`To send words along, write them after a colon, as in "`+strconv.Itoa(len(q.Actions))+`: because".`))
			}
			i.prompt(q)
			return
		case fresh:
			i.view.HowToAnswer(q, i.hint)
		}
	}
}

func (i *Questions) prompt(q *client.Question) {
	// Start reading only now, because reading from the terminal suspends a command that runs in the background.
	if i.lines == nil {
		i.lines = make(chan string)
		go term.ReadLines(i.keyboard, i.lines)
	}
	label := "  Your answer: "
	if len(q.Actions) > 0 {
		label = "  Choose 1-" + strconv.Itoa(len(q.Actions)) + ": "
	}
	i.view.ShowPrompt(i.view.Paint(label, color.FgYellow))
}

// handleLine handles a line typed by the user, or the end of input if open is false. It ignores a line that is typed
// while no question is pending.
func (i *Questions) handleLine(ctx context.Context, line string, open bool) {
	if !open {
		i.view.ClearPrompt()
		i.keyboard, i.lines = nil, nil
		clear(i.shown)
		i.present(ctx)
		return
	}
	i.view.PromptAnswered()
	if len(i.pending) == 0 {
		return
	}
	q := i.pending[0]
	if line = strings.TrimSpace(line); line == "" {
		i.prompt(q)
		return
	}
	i.answer(ctx, q, parseChoice(q, line))
}

// parseChoice is like lookup.ParseAnswer, but also accepts an action's number, and "2: WORDS" to add a message.
func parseChoice(q *client.Question, line string) client.ResolveInterventionInput {
	number, note, _ := strings.Cut(line, ":")
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(q.Actions) {
		return client.ResolveInterventionInput{Action: &q.Actions[n-1].Value, Message: text.OrNil(strings.TrimSpace(note))}
	}
	return lookup.ParseAnswer(q, line)
}

// answer sends an answer. If someone else was first, their answer comes as an event and ends the prompt.
func (i *Questions) answer(ctx context.Context, q *client.Question, input client.ResolveInterventionInput) {
	reply, err := client.AnswerQuestion(ctx, i.api, q.Id, input)
	if err == nil {
		i.close(ctx, &reply.ResolveIntervention.Intervention, "")
		return
	}
	i.view.Linef("  %s", i.view.Paint(cmdutil.ErrorMessage(err), color.FgRed))
	i.present(ctx)
}

func sameQuestion(q *client.Question) func(*client.Question) bool {
	return func(other *client.Question) bool { return other.Id == q.Id }
}
