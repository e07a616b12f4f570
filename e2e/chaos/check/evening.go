package check

import (
	"slices"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

// expectedCodes are the failures that the evening's stories and the faults can cause.
var expectedCodes = []string{"", "RUNNER_LOST", "RUNNER_STOPPED", "CHECKS_FAILED", "BASE_NOT_FOUND", "LANDING_FAILED", "PUSH_FAILED", "FORGE_FAILED"}

// checkEvening compares the tasks in the repository's workspace with their plans and with the agent's ledger.
func (c *checker) checkEvening() {
	for _, plan := range c.Evening.Plans {
		c.checkPlan(plan)
	}
	for _, t := range c.Evening.Tasks {
		for _, e := range t.Executions {
			c.checkResult(e)
		}
	}
	c.checkDeeds()
	c.checkDeliveries()
}

func (c *checker) eveningTasks(matches func(*history.CheckedTask) bool) []*history.CheckedTask {
	return slices.DeleteFunc(slices.Clone(c.Evening.Tasks), func(t *history.CheckedTask) bool { return !matches(t) })
}

func (c *checker) countDeeds(verb, name string) (n int) {
	for _, d := range c.Evening.Ledger {
		n += one(d.Verb == verb && d.Name == name)
	}
	return n
}

func (c *checker) checkPlan(plan *history.Plan) {
	tasks := c.eveningTasks(func(t *history.CheckedTask) bool { return t.Title == plan.Title })
	if len(tasks) != 1 || len(tasks[0].Executions) == 0 {
		c.fail(lostOrDoubled(len(tasks), LostWrite, DoubledWrite), "the task %s is there %d times", plan.Title, len(tasks))
		return
	}
	t := tasks[0]
	last := t.Executions[len(t.Executions)-1]
	waitsForOthers := last.Trigger == "CHILDREN" || strings.Contains(last.Prompt, "@"+history.Need)
	switch hasBegun := slices.ContainsFunc(c.Evening.Ledger, func(d history.Deed) bool { return d.Execution == last.ID }); {
	case plan.IsDone:
	case waitsForOthers && !hasBegun && last.Status == "IN_PROGRESS":
		c.fail(LostWakeUp, "%s still waits, as %s", t.Title, last.ID)
	default:
		c.fail(Stuck, "%s did not come to its end: its %s %s is %s %s", t.Title, last.Trigger, last.ID, last.Status, last.Error.Message)
	}
	if plan.IsRuined && (t.Status == history.Completed || c.countDeeds(history.Add, plan.Files[1]) > 0) {
		c.fail(FalsePass, "%s went on although its checks fail", t.Title)
	}
	if plan.HasChildren && plan.IsDone {
		c.checkFamily(t)
	}
}

func lostOrDoubled(count int, lost, doubled Kind) Kind {
	if count > 1 {
		return doubled
	}
	return lost
}

// checkFamily requires two children, and that their parent was woken once with both replies.
func (c *checker) checkFamily(parent *history.CheckedTask) {
	children := c.eveningTasks(func(t *history.CheckedTask) bool { return t.Parent.ID == parent.ID })
	if len(children) != 2 {
		c.fail(lostOrDoubled(len(children)-1, LostWrite, DoubledWrite), "%s has %d children, and asked for 2", parent.Title, len(children))
	}
	wakeUps := 0
	for _, e := range parent.Executions {
		wakeUps += one(e.Trigger == "CHILDREN" && e.RetryOf.ID == "")
	}
	if wakeUps != 1 {
		c.fail(lostOrDoubled(wakeUps, LostWakeUp, DoubledPrompt), "%s was woken %d times", parent.Title, wakeUps)
	}
	for _, child := range children {
		if c.countDeeds(history.Need, child.Title) == 0 {
			c.fail(LostWakeUp, "the agent of %s never got the reply of %s", parent.Title, child.Title)
		}
	}
}

// checkResult requires that an execution's result is true.
func (c *checker) checkResult(e *history.CheckedExecution) {
	has := func(verb string) bool { return strings.HasPrefix(e.Prompt, "@"+verb+":") }
	passed := len(e.Checks) == 1 && e.Checks[0].Status == "PASSED"
	switch {
	case !slices.Contains(expectedCodes, e.Error.Code):
		c.fail(Surprise, "%s failed with %s: %s", e.ID, e.Error.Code, e.Error.Message)
	case e.Landing.Mode == "MERGE" && e.Status == history.Completed && !mergedAs.MatchString(e.Summary) && !strings.Contains(e.Summary, "nothing was merged"):
		c.fail(Surprise, "the summary of %s names no commit: %s", e.ID, e.Summary)
	case e.Trigger == "FIX" && e.Status == history.Completed && (!passed || strings.Contains(e.Prompt, "@"+history.Ruin)):
		c.fail(FalsePass, "the fix %s completed with the checks %v", e.ID, e.Checks)
	case (has(history.Break) || has(history.Ruin)) && (e.Status == history.Completed || passed), has(history.Ruin) && e.Result == "FIXED":
		c.fail(FalsePass, "%s, which runs %q, is %s and %s", e.ID, e.Prompt, e.Status, e.Result)
	case has(history.Add) && e.Status == history.Completed && !passed:
		c.fail(FalsePass, "%s changed a file, and completed with the checks %v", e.ID, e.Checks)
	}
}

// checkDeeds requires that no execution started two agents, that an order was followed again only if it had not completed
// and its runner was started again, and that each agent found the files of the tasks that it waited for.
func (c *checker) checkDeeds() {
	seen, completed := map[history.Deed]bool{}, map[string]bool{}
	for _, t := range c.Evening.Tasks {
		for _, e := range t.Executions {
			completed[e.ID] = e.Status == history.Completed
		}
	}
	for _, d := range c.Evening.Ledger {
		key := history.Deed{Runner: d.Runner, Verb: d.Verb, Name: d.Name}
		switch d.Verb {
		case history.Missed:
			c.fail(EarlyStart, "%s ran before %s had landed", d.Execution, d.Name)
			continue
		case history.Start:
			key = history.Deed{Execution: d.Execution}
		case history.Add, history.Break, history.Ruin, history.Hear:
		default:
			continue
		}
		onAnyRunner := history.Deed{Execution: key.Execution, Verb: key.Verb, Name: key.Name}
		if seen[key] || seen[onAnyRunner] {
			c.fail(DoubledPrompt, "%s did %q again, under %s", d.Runner, d.Verb+" "+d.Name, d.Execution)
		}
		seen[onAnyRunner] = completed[d.Execution]
		seen[key] = true
	}
}

// checkDeliveries requires that each delivery is in one run's prompt, and reached the agent.
func (c *checker) checkDeliveries() {
	var prompts strings.Builder
	for _, t := range c.Evening.Tasks {
		for _, e := range t.Executions {
			if e.Trigger == "DELIVERY" && e.RetryOf.ID == "" {
				prompts.WriteString(e.Prompt)
			}
		}
	}
	for _, name := range c.Evening.Deliveries {
		if runs := strings.Count(prompts.String(), `"@`+history.Hear+":"+name+`"`); runs != 1 || c.countDeeds(history.Hear, name) == 0 {
			c.fail(lostOrDoubled(runs, LostPrompt, DoubledPrompt), "the delivery %s is in %d runs, and reached the agent %d times", name, runs, c.countDeeds(history.Hear, name))
		}
	}
}
