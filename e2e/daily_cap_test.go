package e2e

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	setDailyCap = `mutation($input: SetDailyCapInput!) { setDailyCap(input: $input) { dailyCap { resetsAt } } }`
	reportCost  = `mutation($id: ID!, $usd: Float) { reportUsage(executionId: $id, usage: {outputTokens: 10, costUsd: $usd}) { execution { isHalted } } }`
)

// setCap sets the workspace's cap, or with a botId a bot's, and returns when its day ends.
func (w *world) setCap(input vars) time.Time {
	w.t.Helper()
	return w.admin.Do(setDailyCap, vars{"input": input}).Get("setDailyCap.dailyCap.resetsAt").Time()
}

// expectInAnyOrder is expect for the events of several tasks at once.
func (w *world) expectInAnyOrder(want ...[]string) {
	w.t.Helper()
	require.ElementsMatch(w.t, slices.Concat(want...), labels(w.take(len(slices.Concat(want...)))))
}

// reportAtOnce has all the runs report a cost at the same time, and returns how many of them were told to halt.
func reportAtOnce(t *testing.T, runs []*run, usd float64) (halted int) {
	t.Helper()
	var agents sync.WaitGroup
	replies := make([]*apptest.Reply, len(runs))
	for i, r := range runs {
		agents.Go(func() { replies[i] = r.agent.Try(reportCost, vars{"id": r.execution, "usd": usd}) })
	}
	agents.Wait()
	for _, reply := range replies {
		if reply.OK().Get("reportUsage.execution.isHalted").Bool() {
			halted++
		}
	}
	return halted
}

func TestTwentyRunsUnderOneCapAreAllHaltedAndNoneStarts(t *testing.T) {
	t.Parallel()
	for name, lift := range map[string]func(w *world, midnight time.Time){
		"at midnight":       func(w *world, midnight time.Time) { w.Clock.Advance(midnight.Sub(w.Clock.Now())) },
		"when it is raised": func(w *world, _ time.Time) { w.setCap(vars{"maxCostUsd": 100, "timezone": "Asia/Kathmandu"}) },
	} {
		t.Run(name, func(t *testing.T) {
			const n = 20
			w := newWorld(t)
			w.admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 30}) { bot { id } } }`, vars{"id": w.bot.ID})
			midnight := w.setCap(vars{"maxCostUsd": 5, "timezone": "Asia/Kathmandu"})
			require.Equal(t, "18:15:00", midnight.UTC().Format(time.TimeOnly))
			runs := make([]*run, n)
			for i := range runs {
				runs[i] = w.running()
			}
			require.Zero(t, reportAtOnce(t, runs, 0.2))
			reportAtOnce(t, runs, 0.3) // Which of these see the cap passed is chance.
			require.Equal(t, n, reportAtOnce(t, runs, 0.3))
			w.expectInAnyOrder(slices.Repeat([]string{"TokenUsageUpdated"}, n), slices.Repeat(budgetAsked, n))
			require.JSONEq(t, `{"spentCostUsd": 6, "spentTokens": 200, "isReached": true}`,
				w.admin.Do(`{ viewer { workspace { dailyCap { spentCostUsd spentTokens isReached } } } }`).Get("viewer.workspace.dailyCap").Raw)

			waiting := runOf(w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Later", "start": true}}).Get("createTask.task"))
			w.expect("TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS", "ExecutionStalled")
			w.requireNoWork(waiting)
			wait := w.bot.Do(`query($id: ID!) { execution(id: $id) { waitingFor waitingUntil } }`, vars{"id": waiting.execution}).Get("execution")
			require.Equal(t, []any{"DAILY_CAP", midnight}, []any{wait.Get("waitingFor").Str, wait.Get("waitingUntil").Time()})

			lift(w, midnight)
			w.expectInAnyOrder(slices.Repeat([]string{"InterventionExpired", "TaskStatusChanged:IN_PROGRESS"}, n), []string{"ExecutionDispatched"})
			require.Zero(t, reportAtOnce(t, runs, 0.3))
			w.claim(w.bot, waiting)
		})
	}
}

func TestAnAdminsContinueResumesAllThatABotsCapHalted(t *testing.T) {
	w := newWorld(t)
	w.setCap(vars{"botId": w.bot.ID, "maxTokens": 1000})
	first, second := w.running(), w.running()
	question := w.spend(first, 1000, budgetAsked...)
	w.spend(second, 1, budgetAsked...)
	other := w.admin.NewBot("other")
	w.spend(w.claim(other, w.dispatched(vars{"botId": other.ID})), 5000)

	goOn := vars{"id": question, "input": vars{"action": "continue"}}
	w.admin.NewMember("member@example.com", "MEMBER").Try(answer, goOn).Refused("FORBIDDEN", "")
	w.admin.Do(answer, goOn)
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS", "InterventionExpired", "TaskStatusChanged:IN_PROGRESS")
	w.spend(second, 1000)
	w.spend(second, 1001, budgetAsked...)
}

func TestABotReadsOnlyItsOwnCapAndASecretNone(t *testing.T) {
	w := newWorld(t)
	w.setCap(vars{"maxCostUsd": 50})
	w.setCap(vars{"botId": w.bot.ID, "maxCostUsd": 5})
	w.complete(w.running())
	const caps = `query($id: ID!) { viewer { workspace { dailyCap { maxCostUsd } } } bot(id: $id) { dailyCap { maxCostUsd unpricedExecutions } } }`
	const own = `{"maxCostUsd": 5, "unpricedExecutions": 1}`
	for caller, want := range map[*apptest.Client][2]string{w.admin: {`{"maxCostUsd": 50}`, own}, w.bot: {"null", own}, w.running().agent: {"null", "null"}} {
		got := caller.Do(caps, vars{"id": w.bot.ID})
		assert.JSONEq(t, want[0], got.Get("viewer.workspace.dailyCap").Raw)
		assert.JSONEq(t, want[1], got.Get("bot.dailyCap").Raw)
	}
	require.Zero(t, w.setCap(vars{"botId": w.bot.ID}))
}
