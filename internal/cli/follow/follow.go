// Package follow shows a running task live from its event stream, and asks the user its questions.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// Follower shows a task's progress live, and asks the user the task's questions.
type Follower struct {
	api       *client.Client
	taskID    string
	View      *view.Execution
	Questions *Questions

	outages  chan error
	replayed map[string]bool // messages that catchUp has shown, and that may come again as events
	waits    view.WaitReporter
	hint     cmdutil.Hinter

	started, ended    map[string]bool // executions whose start and whose result have been printed, by id
	hasHeading        map[string]bool // prompts and landings whose heading has been printed, by subtask id and by execution id
	hasSeveralPrompts bool            // whether the session has several prompts

	lastEnded       *client.Execution // the execution whose result was printed last
	endsWithLanding bool              // whether to stop when a landing ends, even if the task goes on
}

// New returns a Follower that prints to p, and retries through any server outage. hint builds the command lines to
// suggest.
func New(cmd *cobra.Command, api *client.Client, p *term.Printer, taskID string, hint func(string) string) *Follower {
	f := &Follower{taskID: taskID, View: view.NewExecution(p), outages: make(chan error, 1), replayed: map[string]bool{}}
	f.started, f.ended, f.View.Brief = map[string]bool{}, map[string]bool{}, true
	f.hasHeading, f.waits.View, f.hint = map[string]bool{}, f.View, cmdutil.HinterFor(taskID, hint)
	f.api = api.WithRetry(client.Forever, func(err error) {
		select {
		case f.outages <- err:
		default:
		}
	})
	f.Questions = newQuestions(f.api, f.View, cmd.InOrStdin(), hint)
	return f
}

// Run follows the task and returns it once it has finished, which is when its queue is empty or stops advancing. It
// shows the events after the given cursor. With an empty cursor, it first shows the task's current state.
func (f *Follower) Run(ctx context.Context, after string) (*client.Task, error) {
	defer f.View.ClearPrompt()
	for {
		if after == "" {
			task, cursor, err := f.catchUp(ctx)
			if err != nil {
				return nil, err
			}
			if task.Status.Finished() {
				return task, f.printResult(ctx, task.CurrentExecution.Id)
			}
			after = cursor
		}
		task, err := f.followEvents(ctx, after)
		if !client.Is(err, client.CursorExpired) {
			return task, err
		}
		after = ""
	}
}

// catchUp shows the task's current state, and returns the event cursor to continue from.
func (f *Follower) catchUp(ctx context.Context) (*client.Task, string, error) {
	reply, err := client.GetProgress(ctx, f.api, f.taskID)
	if err != nil {
		return nil, "", err
	}
	if reply.Task == nil {
		return nil, "", lookup.NoSuchTask(f.taskID)
	}
	task := &reply.Task.Task
	if task.CurrentExecution == nil || reply.Task.Latest == nil {
		view.ScheduleState(f.View.Printer, task, f.hint)
		if task.NextRunAt == nil {
			f.View.Notice("waiting for someone to start it: " + f.hint("task start"))
		}
		return task, reply.EventCursor, nil
	}
	if err := f.printStart(ctx, task.CurrentExecution.Id); err != nil {
		return nil, "", err
	}
	if task.CurrentExecution.StartedAt == nil {
		f.View.Origin(task.CurrentExecution, task.MaxAttempts)
	}
	f.View.Progress(task.CurrentExecution.Steps)
	messages := reply.Task.Latest.Messages
	if err := f.replay(ctx, task.CurrentExecution, messages.Nodes, messages.TotalCount); err != nil {
		return nil, "", err
	}
	files, err := f.api.Files(ctx, task.CurrentExecution.Id)
	if err != nil {
		return nil, "", err
	}
	f.View.Files(files...)
	if err := f.printChecks(ctx, task.CurrentExecution.Id, task.CurrentExecution.Checks); err != nil {
		return nil, "", err
	}
	questions, err := f.api.Questions(ctx, &f.taskID)
	for _, question := range questions {
		f.Questions.add(ctx, &question)
	}
	f.pauseChanged(client.TaskStatusInProgress, task.Status)
	f.waits.Observe(view.WaitFor(task.CurrentExecution, f.hint))
	return task, reply.EventCursor, err
}

// replay shows an execution's latest messages, out of total, along with the questions that rules answered and the hosts
// that the sandbox blocked.
func (f *Follower) replay(ctx context.Context, execution *client.Execution, latest []client.Message, total int) error {
	answers, err := lookup.RuleAnswers(ctx, f.api, execution.Id)
	if err != nil {
		return err
	}
	if earlier := total - len(latest); earlier > 0 && len(latest) > 0 {
		f.View.Notice(fmt.Sprintf(`"errand task log" has %d earlier messages`, earlier))
		_, answers = lookup.SplitAnswers(answers, latest[0].CreatedAt)
	}
	for _, message := range latest {
		before, rest := lookup.SplitAnswers(answers, message.CreatedAt)
		f.View.RuleAnswers(before)
		f.message(&message)
		f.replayed[message.Id], answers = true, rest
	}
	f.View.RuleAnswers(answers)
	f.View.BlockedHosts(f.Questions.hint, execution.BlockedHosts...)
	return nil
}

func (f *Follower) followEvents(ctx context.Context, after string) (*client.Task, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, failure := f.subscribe(ctx, after)
	unclaimed := time.NewTicker(view.ExplainAfter)
	defer unclaimed.Stop()
	for {
		select {
		case err := <-failure:
			return nil, err
		case <-f.outages:
			f.View.Notice("the server is away; waiting for it")
		case line, open := <-f.Questions.lines:
			f.Questions.handleLine(ctx, line, open)
		case <-unclaimed.C:
			if !f.explainWait(ctx, "") {
				unclaimed.Stop()
			}
		case event := <-events:
			if created, ok := event.(*client.EventExecutionCreated); ok {
				f.waits = view.WaitReporter{View: f.View}
				f.explainWait(ctx, text.Of(created.ExecutionId))
				unclaimed.Reset(view.ExplainAfter)
			}
			// A later event says why an execution is gone.
			if task, err := f.handle(ctx, event); (task != nil || err != nil) && !errors.Is(err, lookup.ErrNoExecution) {
				return task, err
			}
		}
	}
}

func (f *Follower) subscribe(ctx context.Context, after string) (<-chan client.Event, <-chan error) {
	events, failure := make(chan client.Event), make(chan error, 1)
	go func() {
		for event, err := range f.api.TaskEvents(ctx, f.taskID, after) {
			if err != nil {
				failure <- err
				return
			}
			select {
			case events <- event:
			case <-ctx.Done():
			}
		}
	}()
	return events, failure
}

// handle shows an event. It returns the task if that is now finished.
func (f *Follower) handle(ctx context.Context, event client.Event) (*client.Task, error) {
	switch e := event.(type) {
	case *client.EventExecutionClaimed:
		return nil, f.printStart(ctx, text.Of(e.ExecutionId))
	case *client.EventExecutionFinished:
		return f.executionFinished(ctx, text.Of(e.ExecutionId))
	case *client.EventCheckUpdated:
		return nil, f.checkUpdated(ctx, e)
	case *client.EventExecutionStalled:
		if e.Reason == "SILENCE" { // explainWait covers the other reasons.
			f.View.Notice(e.Description)
		}
	case *client.EventRunSkipped:
		f.View.Notice("skipped " + view.DescribeSkip(e.ScheduledFor, e.Reason))
	case *client.EventStepUpdated:
		f.View.Progress(e.Steps)
	case *client.EventMessageAdded:
		f.message(e.Message)
	case *client.EventDeliverableAdded:
		if e.Deliverable != nil {
			f.View.Files(*e.Deliverable)
		}
	case *client.EventHostBlocked:
		f.View.BlockedHosts(f.Questions.hint, e.Host)
	case *client.EventInterventionRequested:
		f.Questions.add(ctx, e.Intervention)
	case *client.EventInterventionResolved:
		f.Questions.resolvedElsewhere(ctx, e.Intervention)
	case *client.EventInterventionExpired:
		f.Questions.resolvedElsewhere(ctx, e.Intervention)
	case *client.EventTaskDeleted:
		return nil, errors.New("the task was deleted")
	case *client.EventTaskStatusChanged:
		if e.Status.Finished() {
			return f.finished(ctx, text.Of(e.ExecutionId))
		}
		f.pauseChanged(e.PreviousStatus, e.Status)
	}
	return nil, nil
}

// finished prints the result and returns the task. It returns nil if the task already has a newer execution, in which
// case following continues.
func (f *Follower) finished(ctx context.Context, executionID string) (*client.Task, error) {
	task, err := lookup.GetTask(ctx, f.api, f.taskID)
	if err != nil || task.CurrentExecution == nil || task.CurrentExecution.Id != executionID {
		return nil, err
	}
	return task, f.printResult(ctx, executionID)
}

func (f *Follower) message(m *client.Message) {
	if m != nil && !f.replayed[m.Id] {
		f.View.Message(m)
	}
}

func (f *Follower) pauseChanged(from, to client.TaskStatus) {
	if to == client.TaskStatusPaused {
		f.View.Notice("paused. To go on: " + f.hint("task resume"))
	} else if from == client.TaskStatusPaused {
		f.View.Notice("resumed")
	}
}

// explainWait prints why no agent is working on the task, unless it has already done so. It returns false once no
// execution is waiting to be claimed. If executionID is set it only explains that execution, since the events being
// shown may lag behind the task's state.
func (f *Follower) explainWait(ctx context.Context, executionID string) (unclaimed bool) {
	task, err := lookup.GetTask(ctx, f.api.WithRetry(0, nil), f.taskID)
	if err != nil {
		return true
	}
	current := task.CurrentExecution
	if current != nil && (executionID == "" || executionID == current.Id) {
		f.waits.Observe(view.WaitFor(current, f.hint))
	}
	return current != nil && current.StartedAt == nil
}

// ToEnd follows a task until it finishes, and fails unless all its prompts complete and pass their checks, and its landing succeeds
// if it has one. With --json, the live view goes to standard error.
func ToEnd(cmd *cobra.Command, api *client.Client, task *client.Task, after string) error {
	f := forCommand(cmd, api, task)
	finished, err := f.runUntilInterrupted(cmd, task, after)
	if err != nil {
		return err
	}
	outcome := f.printSummary(cmd.Context(), finished)
	return cmp.Or(cmdutil.Show(cmd, finished, func(*term.Printer) {}), outcome)
}

// forCommand returns a Follower that keeps out of the way of a command's JSON, and prints the task's heading.
func forCommand(cmd *cobra.Command, api *client.Client, task *client.Task) *Follower {
	p := term.Stdout(cmd)
	if cmdutil.WantsJSON(cmd) {
		p = term.Stderr(cmd)
	}
	f := New(cmd, api, p, task.Id, cmdutil.HintFunc(cmd))
	f.View.Heading(task)
	return f
}

// runUntilInterrupted is like Run, and says how to stop the task if the user stops following it.
func (f *Follower) runUntilInterrupted(cmd *cobra.Command, task *client.Task, after string) (*client.Task, error) {
	finished, err := f.Run(cmd.Context(), after)
	if err != nil && cmd.Context().Err() != nil {
		term.Stderr(cmd).Linef("\nThe task goes on. To stop it: %s", f.hint("task stop"))
		if task.NextRunAt != nil {
			term.Stderr(cmd).Linef("That turns its schedule off too, unless you add --keep-schedule.")
		}
		return nil, cmdutil.ErrReported
	}
	return finished, err
}
