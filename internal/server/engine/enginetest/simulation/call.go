package simulation

import (
	"reflect"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/record"
)

// call is a request to the API. It may arrive late, and more than once.
type call struct {
	subject id.ID
	// send returns the id of the result, if the call has one. Whatever it needs of the present state, it must read when it runs.
	send func() (id.ID, error)
	// promise, if set, tells the ledger what the first success means.
	promise func(result id.ID)
	// isIdempotent is whether a repeat must give the first result, and change nothing.
	isIdempotent bool
	// mayHalt is whether a repeat may still halt the agent, because others have reached a cap since.
	mayHalt bool

	name      string
	succeeded bool
	result    id.ID
}

// submit sends a call now or, sometimes, after later ones.
func (s *simulation) submit(c *call) {
	if c.name = s.current().name; !s.isDraining && s.oneIn(15) {
		s.delayed = append(s.delayed, c)
		return
	}
	s.deliver(c)
}

func (s *simulation) deliver(c *call) {
	step, before := s.current(), s.snapshot(c.subject)
	result, err := c.send()
	step.subject, step.refusal = c.subject, err
	switch {
	case err != nil:
		s.totals.Refusals++
		if fault.From(err).Code == fault.CodeInternal {
			violate("internal error: %v", err)
		}
		if len(step.commits) > 0 || !reflect.DeepEqual(before, s.snapshot(c.subject)) {
			violate("refusal: a refused call changed something")
		}
		if c.succeeded && !isGone(err) {
			violate("repeat: it was refused, though the first call succeeded: %v", err)
		}
	case c.succeeded:
		s.totals.Repeats++
		hasHalted := c.mayHalt && len(step.commits) == 1 && len(step.commits[0].Usage) == 0 && s.Execution(c.subject).HaltQuestionID != ""
		if result != c.result || len(step.commits) > 0 && !hasHalted {
			violate("repeat: it gave %q with %d commits, after %q the first time", result, len(step.commits), c.result)
		}
	default:
		if c.succeeded, c.result = true, result; c.promise != nil {
			c.promise(result)
		}
		if c.isIdempotent {
			s.repeatable = append(s.repeatable, c)
		}
	}
}

// isGone reports whether a refusal says that the call's target, result or secret no longer exists.
func isGone(err error) bool {
	code := fault.From(err).Code
	return code == fault.CodeNotFound || code == fault.CodeUnauthenticated || strings.Contains(err.Error(), "has since been deleted")
}

// snapshot holds copies of records, to show if a rule wrote to the stored ones.
type snapshot struct {
	task      engine.Task
	session   engine.Session
	execution engine.Execution
}

func (s *simulation) snapshot(subject id.ID) (copies snapshot) {
	if t := s.Task(subject); t != nil {
		copies.task = *t
	} else if session := s.Session(subject); session != nil {
		copies.session = *session
	} else if e := s.Execution(subject); e != nil {
		copies.execution = *e
	}
	return copies
}

// keyed makes a call idempotent. Its rule must use one key, however often it is sent.
func keyed(c *call) *call {
	c.isIdempotent = true
	return c
}

func (c *call) then(promise func(result id.ID)) *call {
	c.promise = promise
	return c
}

func (s *simulation) onTask(taskID id.ID, rule enginetest.Rule) *call {
	return &call{subject: taskID, send: func() (id.ID, error) { return "", s.OnTask(taskID, rule) }}
}

func (s *simulation) onSession(sessionID id.ID, rule enginetest.SessionRule) *call {
	return &call{subject: sessionID, send: func() (id.ID, error) { return "", s.OnSession(sessionID, rule) }}
}

func (s *simulation) report(executionID id.ID, rule enginetest.ExecutionRule) *call {
	return &call{subject: executionID, send: func() (id.ID, error) { return "", s.Report(executionID, rule) }}
}

// returning makes a call for a rule whose result is a record. apply is a method of the world, such as OnSession or Report.
func returning[S any, R record.Keyed](
	apply func(id.ID, func(*engine.Change, *S) error) error, subject id.ID, rule func(*engine.Change, *S) (*R, error),
) *call {
	return &call{subject: subject, send: func() (resultID id.ID, err error) {
		err = apply(subject, func(c *engine.Change, target *S) error {
			result, err := rule(c, target)
			if err == nil && result != nil {
				resultID = (*result).Key()
			}
			return err
		})
		return resultID, err
	}}
}
