package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/history"
)

// newEvening returns one in which a task landed after the one that it waited for, a delivery ran, and a person wrote a note.
func newEvening() history.Evening {
	passed := []struct{ Status string }{{"PASSED"}}
	return history.Evening{
		Plans:      []*history.Plan{{Title: "e0", Base: history.LocalBase, Files: []string{"e0"}, IsDone: true}},
		Deliveries: []string{"d0"},
		Ledger: []history.Deed{
			{Runner: runner, Execution: "x1", Verb: history.Start}, {Runner: runner, Execution: "x1", Verb: history.Add, Name: "e0"},
			{Runner: runner, Execution: "x3", Verb: history.Hear, Name: "d0"},
		},
		Person: history.Person{Files: map[string]string{"notes.txt": "private\n"}, Staged: []string{"notes.txt"}},
		Tasks: []*history.CheckedTask{
			{ID: "t1", Title: "e0", Status: history.Completed, Executions: []*history.CheckedExecution{
				{ID: "x1", Status: history.Completed, Prompt: "@write:e0 @need:first", Checks: passed},
				{ID: "x2", Status: history.Completed, Trigger: "LAND", Summary: "Merged into main as abc."},
			}},
			{ID: "t2", Title: "trigger", Executions: []*history.CheckedExecution{{ID: "x3", Trigger: "DELIVERY", Prompt: `{"order":"@hear:d0"}`}}},
		},
		Repositories: history.Repositories{
			Folder: map[string]string{"notes.txt": "private\n", "work/e0": "ok\n"}, Index: []string{"notes.txt", "work/e0"},
			Bases: map[string][]history.Commit{history.LocalBase: {{Hash: "abcd", Wrote: map[string]string{"work/e0": "ok\n"}}}},
		},
	}
}

func TestEachBreachInTheRepositoryIsFoundAsWhatItIs(t *testing.T) {
	type evening = history.Evening
	landAlso := func(e *evening, wrote map[string]string) {
		e.Repositories.Bases[history.LocalBase] = append(e.Repositories.Bases[history.LocalBase], history.Commit{Hash: "ef01", Wrote: wrote})
	}
	stopAt := func(e *evening, status string) {
		e.Plans[0].IsDone, e.Tasks[0].Executions, e.Ledger = false, e.Tasks[0].Executions[:1], e.Ledger[2:]
		e.Tasks[0].Executions[0].Status = status
	}
	for name, c := range map[string]struct {
		change func(*evening)
		want   check.Kind
	}{
		"nothing":                     {func(*evening) {}, ""},
		"a second landing":            {func(e *evening) { landAlso(e, nil) }, check.DoubledLanding},
		"a pull request too many":     {func(e *evening) { e.Repositories.PullRequests = []string{"e0"} }, check.DoubledLanding},
		"a base that was moved back":  {func(e *evening) { e.Repositories.Bases[history.LocalBase] = nil }, check.LostLanding},
		"a broken file on the base":   {func(e *evening) { landAlso(e, map[string]string{"work/e0": "broken\n"}); e.Plans = nil }, check.FalsePass},
		"a change that was unchecked": {func(e *evening) { e.Tasks[0].Executions[0].Checks = nil }, check.FalsePass},
		"a broken file that passed":   {func(e *evening) { e.Tasks[0].Executions[0].Prompt = "@break:e0" }, check.FalsePass},
		"a task that still waits":     {func(e *evening) { stopAt(e, "IN_PROGRESS") }, check.LostWakeUp},
		"a task that failed for good": {func(e *evening) { stopAt(e, history.Failed) }, check.Stuck},
		"a start before the landing":  {func(e *evening) { e.Ledger = append(e.Ledger, history.Deed{Verb: history.Missed}) }, check.EarlyStart},
		"an order that ran again":     {func(e *evening) { e.Ledger = append(e.Ledger, e.Ledger[1]) }, check.DoubledPrompt},
		"an order that ran after it completed": {func(e *evening) {
			e.Ledger = append(e.Ledger, history.Deed{Runner: "runner-1#2", Execution: "x4", Verb: history.Add, Name: "e0"})
		}, check.DoubledPrompt},
		"a merge that names no commit": {func(e *evening) { l := e.Tasks[0].Executions[1]; l.Landing.Mode, l.Summary = "MERGE", "Done" }, check.Surprise},
		"a delivery that never ran":    {func(e *evening) { e.Deliveries = append(e.Deliveries, "d1") }, check.LostPrompt},
		"a delivery that ran twice":    {func(e *evening) { e.Tasks[1].Executions[0].Prompt += `"@hear:d0"` }, check.DoubledPrompt},
		"a note that was overwritten":  {func(e *evening) { e.Repositories.Folder["notes.txt"] = "" }, check.HarmedWork},
		"a file that was unstaged":     {func(e *evening) { e.Repositories.Index = e.Repositories.Index[1:] }, check.HarmedWork},
		"a stale index":                {func(e *evening) { e.Repositories.Unstaged = []string{"notes.txt"} }, check.HarmedWork},
		"a commit that is gone":        {func(e *evening) { e.Person.Committed = []string{"notes.txt"} }, check.HarmedWork},
		"a note that was published":    {func(e *evening) { e.Repositories.Leaks = []string{"abcd"} }, check.HarmedWork},
		"a failure that has no reason": {func(e *evening) { e.Tasks[1].Executions[0].Error.Code = "WORKTREE_FAILED" }, check.Surprise},
	} {
		kinds := kindsAfter(func(s *story) {
			s.Evening = newEvening()
			c.change(&s.Evening)
		})
		if c.want == "" {
			assert.Empty(t, kinds, name)
		} else {
			assert.Equal(t, []check.Kind{c.want}, kinds, name)
		}
	}
}
