package enginetest

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Epoch is where a World's clock starts.
var Epoch = time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)

// secretGrace is how long an execution's secret outlives the execution.
const secretGrace = 15 * time.Minute

// World is one workspace in memory. The records that it returns are the stored ones, and must not be modified.
type World struct {
	// Now is the clock. Setting it runs no job; Advance does.
	Now time.Time
	// OutageEnd is when the API's last outage ended, or zero during one.
	OutageEnd time.Time
	// Person is the member who makes every call that is not a bot's.
	Person engine.Actor
	// Rules are the workspace's permission rules.
	Rules []*engine.AppliedRule
	// EmptyDiffs are the diffs in which no file changed.
	EmptyDiffs map[id.ID]bool
	// OnCommit, if set, is given the effects of each rule that was not refused.
	OnCommit func(*engine.Effects)

	table
	random       *rand.Rand
	lastID       int
	documents    map[id.ID]engine.Instructions // by their task or bot
	keys         map[engine.IdempotencyKey]id.ID
	jobs         jobTable
	calls        map[id.ID][]*Call // by execution
	retiredDiffs []id.ID
	recentUsage  map[id.ID][]quarter // by bot, and by workspace
}

// NewWorld returns an empty World. The same seed and calls give the same ids and jitter.
func NewWorld(seed uint64) *World {
	w := &World{
		Now: Epoch, OutageEnd: Epoch, EmptyDiffs: map[id.ID]bool{}, recentUsage: map[id.ID][]quarter{},
		table:     table{rows: map[id.ID]*row{}, entries: map[entry][]*row{}},
		random:    rand.New(rand.NewPCG(seed, 0)), //nolint:gosec // it must repeat
		documents: map[id.ID]engine.Instructions{}, keys: map[engine.IdempotencyKey]id.ID{}, calls: map[id.ID][]*Call{},
	}
	w.Person = engine.Actor{WorkspaceID: w.NewID(id.Workspace), ID: w.NewID(id.User)}
	return w
}

// NewID returns the next id. It is well formed, and ends in a serial number.
func (w *World) NewID(kind id.Kind) id.ID {
	const zeros = "00000000000000000000000000"
	w.lastID++
	serial := strconv.Itoa(w.lastID)
	return id.ID(string(kind) + "_" + zeros[len(serial):] + serial)
}

// Rule is a rule about a task, or about nothing that exists yet. It may run several times.
type Rule = func(*engine.Change) error

// SessionRule is a rule about a session.
type SessionRule = func(*engine.Change, *engine.Session) error

// ExecutionRule is a rule about an execution.
type ExecutionRule = func(*engine.Change, *engine.Execution) error

// apply runs a rule for an actor with a task locked, or with none, and commits its effects.
// It loads the task, its latest execution and the given parts first. As in the store, that affects only speed.
func (w *World) apply(actor engine.Actor, taskID id.ID, rule Rule, preload ...engine.Key) error {
	state := &engine.State{TaskID: taskID}
	if t := w.Task(taskID); t != nil {
		engine.Tasks.Set(state, taskID, t)
		engine.Executions.Set(state, t.CurrentExecutionID, w.Execution(t.CurrentExecutionID))
	}
	w.load(state, preload)
	env := engine.Env{Now: w.Now, Actor: actor, NewID: w.NewID, Jitter: w.random.Float64()}
	effects, err := engine.Evaluate(state, env, rule, func(missing []engine.Key) error {
		w.load(state, missing)
		return nil
	})
	if err == nil {
		w.commit(effects)
	}
	return err
}

// OnTask applies the person's rule to a task.
func (w *World) OnTask(taskID id.ID, rule Rule) error {
	if w.Task(taskID) == nil {
		return fault.NotFound("id", id.Task, taskID)
	}
	return w.apply(w.Person, taskID, rule)
}

// AcceptDelivery hands a verified request to a task's trigger.
func (w *World) AcceptDelivery(taskID id.ID, in engine.NewDelivery) (receipt engine.Receipt, err error) {
	if w.Task(taskID) == nil {
		return receipt, fault.NotFound("", id.Task, taskID)
	}
	err = w.apply(server, taskID, func(c *engine.Change) (err error) {
		receipt, err = c.AcceptDelivery(in)
		return err
	})
	return receipt, err
}

// OnSession applies the person's rule to a session.
func (w *World) OnSession(sessionID id.ID, rule SessionRule) error {
	s := w.Session(sessionID)
	if s == nil {
		return fault.NotFound("id", id.Session, sessionID)
	}
	return w.apply(w.Person, s.TaskID, func(c *engine.Change) error { return rule(c, c.Session(sessionID)) },
		engine.Sessions.Key(sessionID), engine.Queues.Key(sessionID))
}

// OnPretask applies the person's rule to the session that has a pretask.
func (w *World) OnPretask(pretaskID id.ID, rule SessionRule) error {
	p := Get[engine.Pretask](w, pretaskID)
	if p == nil {
		return fault.NotFound("id", id.Pretask, pretaskID)
	}
	return w.OnSession(p.SessionID, rule)
}

// OnConversation applies the person's rule to the session of a conversation that ran outside Errand. The rule gets nil if there is none.
func (w *World) OnConversation(externalID string, rule SessionRule) error {
	found := slices.Concat(w.entries[entry{index: sessionsByImportedID, text: externalID}], w.entries[entry{index: sessionsByExternalID, text: externalID}])
	if len(found) == 0 {
		return w.apply(w.Person, "", func(c *engine.Change) error { return rule(c, nil) })
	}
	return w.OnSession(slices.MinFunc(found, byPosition).id, rule)
}

// OnExecution applies the person's rule to an execution.
func (w *World) OnExecution(executionID id.ID, rule ExecutionRule) error {
	return w.onExecution(w.Person, executionID, rule)
}

func (w *World) onExecution(actor engine.Actor, executionID id.ID, rule ExecutionRule, preload ...engine.Key) error {
	e := w.Execution(executionID)
	if e == nil {
		return fault.NotFound("executionId", id.Execution, executionID)
	}
	return w.apply(actor, e.TaskID, func(c *engine.Change) error { return rule(c, c.Execution(executionID)) }, preload...)
}

// ifUnfinished applies a job's rule to an execution, unless that has finished or been deleted.
func (w *World) ifUnfinished(actor engine.Actor, executionID id.ID, rule ExecutionRule) error {
	e := w.Execution(executionID)
	if e == nil || e.Finished() {
		return nil
	}
	return w.onExecution(actor, executionID, rule, engine.Bots.Key(e.BotID), engine.BotCaps.Key(e.BotID))
}

// Report applies a bot's rule to its execution. The bot shows the execution's secret if it has claimed it, and otherwise its token.
func (w *World) Report(executionID id.ID, rule ExecutionRule) error {
	e := w.Execution(executionID)
	if e == nil || e.Finished() && !w.Now.Before(e.CompletedAt.Add(secretGrace)) {
		return fault.Unauthenticated("the execution's secret no longer works")
	}
	bot := w.BotActor(e.BotID)
	if e.Claimed() {
		bot.ExecutionID = e.ID
	}
	return w.ReportAs(bot, executionID, rule)
}

// ReportAs is Report with a given credential.
func (w *World) ReportAs(bot engine.Actor, executionID id.ID, rule ExecutionRule) error {
	e := w.Execution(executionID)
	if e == nil || e.BotID != bot.ID {
		return fault.NotFound("executionId", id.Execution, executionID)
	}
	return w.apply(bot, e.TaskID, func(c *engine.Change) error {
		e, err := c.BeginReport(executionID)
		if err != nil {
			return err
		}
		return rule(c, e)
	}, engine.Steps.Key(e.ID), engine.UnreadMessages.Key(e.ID), engine.Sessions.Key(e.SessionID), engine.Queues.Key(e.SessionID))
}

// Finish ends an execution as its bot says, without waiting for a webhook bot's answer to a message.
func (w *World) Finish(executionID id.ID, result engine.Result) error {
	return w.Report(executionID, func(c *engine.Change, e *engine.Execution) error { return c.Finish(e, result, false) })
}

// CreateTask adds a task for the person.
func (w *World) CreateTask(in engine.NewTask) (t *engine.Task, err error) {
	err = w.apply(w.Person, "", func(c *engine.Change) (err error) {
		t, err = c.CreateTask(in)
		return err
	})
	return t, err
}

// OpenSession returns the session of a conversation, and creates it or gives it a bot if need be.
func (w *World) OpenSession(in engine.NewSession) (s *engine.Session, err error) {
	err = w.apply(w.Person, "", func(c *engine.Change) (err error) {
		s, err = c.OpenSession(in)
		return err
	})
	if err != nil || s.BotID != "" {
		return s, err
	}
	err = w.OnSession(s.ID, func(c *engine.Change, s *engine.Session) error {
		c.AssignBot(s, in)
		return nil
	})
	return w.Session(s.ID), err
}

// Error drops a rule's result, for a caller that wants only its error.
func Error[T any](_ T, err error) error { return err }
