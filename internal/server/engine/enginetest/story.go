package enginetest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Story is a World for a test that follows one task, or one session that has no task yet. Its methods act on that
// task's latest session and execution, fail the test if they are refused, and then run the jobs that are due.
type Story struct {
	*World
	t testing.TB
	// BotID gets the story's tasks. It begins as a pull bot that runs one execution at a time.
	BotID id.ID
	// RunnerID, if set, claims for the bot, with a lease of a minute.
	RunnerID id.ID
	// TaskID and SessionID are what the story follows. They move to the task or session that was created last.
	TaskID, SessionID id.ID

	events []string
}

// NewStory returns a story with one person and one bot.
func NewStory(t testing.TB) *Story {
	t.Helper()
	s := &Story{World: NewWorld(1), t: t}
	s.BotID, s.OnCommit = s.AddBot(PullBot, 1), s.record
	return s
}

func (s *Story) record(effects *engine.Effects) {
	s.follow(effects.Writes)
	for _, event := range effects.Events {
		s.events = append(s.events, Describe(event))
	}
}

func (s *Story) follow(writes []engine.Write) {
	for _, write := range writes {
		if write.Before != nil {
			continue
		}
		switch created := write.After.(type) {
		case *engine.Task:
			s.TaskID = created.ID
		case *engine.Session:
			s.TaskID, s.SessionID = created.TaskID, created.ID
		}
	}
}

// Describe returns an event's type, followed by those of its prompt, status, error code, reason, check and next action that it has.
func Describe(event engine.Event) string {
	f := event.Facts
	words := []string{event.Type, f.Content, string(f.Status), "", f.Reason, string(f.HoldReason), f.CheckName, string(f.CheckStatus), string(f.Next), string(f.Review)}
	if f.Error != nil {
		words[3] = f.Error.Code
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// Must fails the test on an error, and runs the jobs that are due.
func (s *Story) Must(err error) {
	s.t.Helper()
	require.NoError(s.t, err)
	s.Pass(0)
}

// Pass lets time pass, and runs each job at its time.
func (s *Story) Pass(d time.Duration) {
	s.t.Helper()
	require.NoError(s.t, s.Advance(d))
}

// TheTask returns the story's task.
func (s *Story) TheTask() *engine.Task { return s.Task(s.TaskID) }

// TheSession returns the story's session.
func (s *Story) TheSession() *engine.Session { return s.Session(s.SessionID) }

// Latest returns the task's latest execution.
func (s *Story) Latest() *engine.Execution { return s.Execution(s.TheTask().CurrentExecutionID) }

// ToTask applies the person's rule to the task.
func (s *Story) ToTask(rule Rule) error { return s.OnTask(s.TaskID, rule) }

// ToSession applies the person's rule to the session.
func (s *Story) ToSession(rule SessionRule) error { return s.OnSession(s.SessionID, rule) }

// AsBot applies the bot's rule to the latest execution.
func (s *Story) AsBot(rule ExecutionRule) error { return s.Report(s.Latest().ID, rule) }

// NewTask describes a task that starts at once, with the first prompt as its instructions and the rest as its initial pretasks.
func (s *Story) NewTask(prompts ...string) engine.NewTask {
	return engine.NewTask{
		Settings:     engine.Settings{BotID: s.BotID, Title: "A task", TimeoutSeconds: 3600, MaxAttempts: 3, FixAttempts: 2, MaxRounds: 5},
		Instructions: prompts[0], InitialPretasks: prompts[1:], Start: true,
	}
}

// Create adds a task, and forgets the events so far.
func (s *Story) Create(in engine.NewTask) {
	s.t.Helper()
	s.Must(Error(s.CreateTask(in)))
	s.ForgetEvents()
}

// Start creates and starts the task that NewTask describes.
func (s *Story) Start(prompts ...string) {
	s.t.Helper()
	s.Create(s.NewTask(prompts...))
}

// TryClaim asks for work, and returns nil if there is none.
func (s *Story) TryClaim() *engine.Execution {
	s.t.Helper()
	in := engine.ClaimRequest{RunnerID: s.RunnerID}
	if s.RunnerID != "" {
		in.LeaseSeconds = new(60)
		s.Announce(s.RunnerID)
	}
	e, err := s.World.Claim(s.BotID, in)
	s.Must(err)
	return e
}

// Claim has the bot take the task's latest execution, which must be its oldest, and forgets the events so far.
func (s *Story) Claim() *engine.Execution {
	s.t.Helper()
	e := s.TryClaim()
	require.NotNil(s.t, e, "the bot got no work")
	require.Equal(s.t, s.Latest().ID, e.ID, "the bot got other work")
	s.ForgetEvents()
	return e
}

// Complete has the bot finish the latest execution well.
func (s *Story) Complete() {
	s.t.Helper()
	s.Must(s.Finish(s.Latest().ID, engine.Result{Outcome: engine.Outcome(engine.Completed)}))
}

// Fail has the bot fail the latest execution, with no retry.
func (s *Story) Fail() {
	s.t.Helper()
	s.FailWith(engine.Failure{})
}

// FailWith has the bot fail the latest execution.
func (s *Story) FailWith(failure engine.Failure) {
	s.t.Helper()
	s.Must(s.Finish(s.Latest().ID, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: &failure}))
}

// Pause has the person pause the task.
func (s *Story) Pause() {
	s.t.Helper()
	s.Must(s.ToTask(func(c *engine.Change) error { return c.Pause("") }))
}

// Resume has the person resume the task.
func (s *Story) Resume() {
	s.t.Helper()
	s.Must(s.ToTask((*engine.Change).Resume))
}

// Stop has the person stop the task and its schedule.
func (s *Story) Stop() {
	s.t.Helper()
	s.Must(s.ToTask(func(c *engine.Change) error { return c.Stop("", false) }))
}

// Enqueue has the person add a pretask, and returns its id.
func (s *Story) Enqueue(content string) id.ID {
	s.t.Helper()
	return Result(s, s.ToSession, func(c *engine.Change, session *engine.Session) (*engine.Pretask, error) {
		return c.AddPretask(session, engine.NewPretask{Content: content})
	}).ID
}

// Type has the person send a prompt ahead of the queue.
func (s *Story) Type(content string) *engine.SentPrompt {
	s.t.Helper()
	return Result(s, s.ToSession, func(c *engine.Change, session *engine.Session) (*engine.SentPrompt, error) {
		return c.SendPrompt(session, content, "")
	})
}

// Result applies a rule that must succeed, and returns its result. apply is Story.ToSession or Story.AsBot.
func Result[S, R any](s *Story, apply func(func(*engine.Change, S) error) error, rule func(*engine.Change, S) (R, error)) (result R) {
	s.t.Helper()
	s.Must(apply(func(c *engine.Change, subject S) (err error) {
		result, err = rule(c, subject)
		return err
	}))
	return result
}

// ForgetEvents makes the next ExpectEvents begin here.
func (s *Story) ForgetEvents() { s.events = nil }

// ExpectEvents checks all the events since they were last checked or forgotten, as Describe puts them.
func (s *Story) ExpectEvents(want ...string) {
	s.t.Helper()
	require.Equal(s.t, want, s.events)
	s.ForgetEvents()
}

// ExpectStatus checks the task's status.
func (s *Story) ExpectStatus(want engine.Status) {
	s.t.Helper()
	require.Equal(s.t, want, s.TheTask().Status)
}

// ExpectPrompt checks that the latest execution is unfinished, and exactly what its agent is given.
func (s *Story) ExpectPrompt(want string) {
	s.t.Helper()
	require.False(s.t, s.Latest().Finished(), "nothing is running")
	require.Equal(s.t, want, s.Prompt(s.Latest().ID))
}

// ExpectQueue checks the session's hold and its pretasks. A pretask is its content, followed by " (running)" or " (failed)" if it is either.
func (s *Story) ExpectQueue(hold engine.HoldReason, want ...string) {
	s.t.Helper()
	var got []string
	for _, p := range s.Queue(s.SessionID) {
		content := s.Text(p.ID)
		if p.Status == engine.PretaskRunning {
			content += " (running)"
		} else if p.Failed {
			content += " (failed)"
		}
		got = append(got, content)
	}
	require.Equal(s.t, want, got)
	require.Equal(s.t, hold, s.TheSession().HoldReason)
}

// ExpectRefusal checks an error's code, and a part of its message.
func (s *Story) ExpectRefusal(code fault.Code, contains string, err error) {
	s.t.Helper()
	require.ErrorContains(s.t, err, contains)
	require.Equal(s.t, code, fault.From(err).Code)
}
