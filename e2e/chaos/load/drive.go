package load

import (
	"context"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// latestExecution is the state of a task's latest execution.
type latestExecution struct {
	ID, Status  string
	CompletedAt *time.Time
	Session     struct {
		ID, HoldReason   string
		Pretasks         []history.Ref
		CurrentExecution history.Ref
	}
}

func anyhow(latestExecution) bool { return true }

// await polls the task until done returns true. It returns false if ctx ended first.
func (s *story) await(ctx context.Context, done func(latestExecution) bool) (latestExecution, bool) {
	for wait := 200 * time.Millisecond; ; wait = min(wait*3/2, 1500*time.Millisecond) {
		var data struct {
			Task struct{ CurrentExecution latestExecution }
		}
		ok := s.read(ctx, s.config.Token, `query ($id: ID!) { task(id: $id) { currentExecution {
			id status completedAt session { id holdReason pretasks { id } currentExecution { id } } } } }`, object{"id": s.taskID}, &data)
		if now := data.Task.CurrentExecution; ok && done(now) {
			return now, true
		}
		if !pause(ctx, wait) {
			return latestExecution{}, false
		}
	}
}

// driveToEnd waits until the session's queue is empty. Meanwhile it does only what the docs leave to a person: it
// resumes a paused task and lifts a hold. It therefore cannot hide a queue that has stopped without a stated reason.
func (s *story) driveToEnd(ctx context.Context) bool {
	_, ok := s.await(ctx, func(now latestExecution) bool {
		idle := now.CompletedAt != nil && now.Session.CurrentExecution.ID == now.ID
		switch {
		case now.Status == "PAUSED":
			s.tryMutation(ctx, s.config.Token, `mutation ($id: ID!) { resumeTask(id: $id) { task { id } } }`, object{"id": s.taskID})
		case idle && len(now.Session.Pretasks) > 0 && now.Session.HoldReason != "":
			s.tryMutation(ctx, s.config.Token, `mutation ($id: ID!, $key: String) { runNextPretask(sessionId: $id, idempotencyKey: $key) { session { id } } }`,
				object{"id": now.Session.ID, "key": now.ID})
		}
		return idle && len(now.Session.Pretasks) == 0
	})
	return ok
}

// answerQuestions has two people race to answer each question in the inbox.
func (l *Load) answerQuestions(ctx context.Context) {
	seen := map[string]bool{}
	for pause(ctx, 300*time.Millisecond) {
		var data struct{ Interventions history.Nodes[history.Ref] }
		l.read(ctx, l.config.Token, `{ interventions(first: 200) { nodes { id } } }`, nil, &data)
		for _, q := range data.Interventions.Nodes {
			if seen[q.ID] {
				continue
			}
			seen[q.ID] = true
			for _, text := range []string{q.ID + "/first", q.ID + "/second"} {
				l.agents.start(func(ctx context.Context) {
					l.write(ctx, history.Write{Op: history.Answer, Key: text, Target: q.ID}, request{
						token: l.config.Token, variables: object{"id": q.ID, "text": text},
						query: `mutation ($id: ID!, $text: String!) { resolveIntervention(id: $id, input: {message: $text}) { intervention { made: id } } }`,
					})
				})
			}
		}
	}
}
