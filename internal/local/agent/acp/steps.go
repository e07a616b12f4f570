package acp

import (
	"cmp"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

var stepStatuses = map[sdk.PlanEntryStatus]agent.StepStatus{
	sdk.PlanEntryStatusInProgress: agent.StepInProgress, sdk.PlanEntryStatusCompleted: agent.StepCompleted,
}

// steps reports the agent's plan as steps. Until there is a plan it reports tool calls instead, since many agents never plan.
type steps struct {
	host    agent.Host
	resumed bool
	count   int
	planned map[entryKey]*agent.Step
}

// entryKey identifies a plan entry, which has no id, by its text and its position among entries with the same text.
type entryKey struct {
	content string
	nth     int
}

func (s *steps) add(title string) *agent.Step {
	s.count++
	if text.Blank(title) {
		title = "Step " + strconv.Itoa(s.count)
	}
	return &agent.Step{Index: s.count - 1, Title: text.SanitizeLine(title)}
}

func (s *steps) set(step *agent.Step, status agent.StepStatus) {
	if step != nil && step.Status != status {
		step.Status = status
		s.host.Steps([]agent.Step{*step})
	}
}

func (s *steps) beginCall(c *toolCall) *agent.Step {
	if len(s.planned) > 0 || c.Kind == sdk.ToolKindThink || c.todos() != nil {
		return nil
	}
	step := s.add(c.oneLine())
	s.set(step, agent.StepInProgress)
	return step
}

func (s *steps) endCall(c *toolCall, failed bool) {
	if failed {
		s.set(c.step, agent.StepFailed)
	} else {
		s.set(c.step, agent.StepCompleted)
	}
}

// plan replaces the previous plan with a complete new one.
func (s *steps) plan(entries []sdk.PlanEntry) {
	if s.planned == nil {
		s.planned = map[entryKey]*agent.Step{}
	}
	seen := map[string]int{}
	for _, entry := range entries {
		seen[entry.Content]++
		key := entryKey{entry.Content, seen[entry.Content]}
		if s.planned[key] == nil {
			if s.resumed && entry.Status == sdk.PlanEntryStatusCompleted {
				continue // An earlier run completed it.
			}
			s.planned[key] = s.add(entry.Content)
		}
		s.set(s.planned[key], cmp.Or(stepStatuses[entry.Status], agent.StepPending))
	}
	for key, step := range s.planned {
		if key.nth > seen[key.content] && step.Status != agent.StepCompleted { // A step cannot be removed.
			s.set(step, agent.StepFailed)
		}
	}
}
