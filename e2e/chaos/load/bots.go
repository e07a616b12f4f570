package load

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

const leaseSeconds = 5

// pull simulates one process of a bot that claims its work. It claims with a lease unless the lease is 0.
func (l *Load) pull(ctx context.Context, b bot, lease int) {
	input := object{"idempotencyKey": rand.Text()}
	if lease > 0 {
		input["leaseSeconds"] = lease
	}
	for ctx.Err() == nil {
		var data struct {
			ClaimExecution struct {
				Secret    string
				Execution struct {
					ID, Prompt  string
					Attempt     int
					CompletedAt *time.Time
				}
			}
		}
		tries, _ := l.call(ctx, request{
			token: b.token, variables: object{"input": input}, into: &data,
			query: `mutation ($input: ClaimExecutionInput!) { claimExecution(input: $input) { secret execution { id prompt attempt completedAt } } }`,
		})
		e := data.ClaimExecution.Execution
		if e.ID == "" {
			pause(ctx, 200*time.Millisecond)
			continue
		}
		input["idempotencyKey"] = rand.Text()
		l.recorder.With(func(h *history.History) {
			h.Writes = append(h.Writes, history.Write{Op: history.Claim, Key: e.ID, Outcome: history.Acknowledged, Tries: tries, Ended: time.Now()})
		})
		if e.CompletedAt != nil {
			continue
		}
		j := &job{Load: l, agent: b.name, id: e.ID, secret: data.ClaimExecution.Secret, prompt: e.Prompt, isRetry: e.Attempt > 1, listens: true}
		l.agents.start(func(ctx context.Context) {
			working, done := context.WithCancel(ctx)
			defer done()
			if lease > 0 {
				l.agents.start(func(context.Context) { j.renew(working) })
			}
			j.work(ctx)
		})
	}
}

func (j *job) renew(ctx context.Context) {
	for renewed := true; renewed && pause(ctx, leaseSeconds*time.Second/4); {
		renewed = j.tryMutation(ctx, j.secret, `mutation ($id: ID!) { renewLease(executionId: $id) { execution { id } } }`, object{"id": j.id})
	}
}

// webhookBot is the endpoint of a bot that has its work posted to it. As the docs require, it does nothing for a key
// that it has seen, and acts on a message only once it has acknowledged it. It reads the rest from the API.
func (l *Load) webhookBot() http.HandlerFunc {
	var answers, jobs sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		var call struct{ IdempotencyKey, ExecutionID, Token, Message, MessageID, RetryOf string }
		if json.NewDecoder(r.Body).Decode(&call) != nil {
			w.WriteHeader(http.StatusServiceUnavailable) // its sender died
			return
		}
		answer, _ := answers.LoadOrStore(call.IdempotencyKey, sync.OnceValue(func() int {
			switch r.URL.Path {
			case "/execute":
				j := &job{Load: l, agent: "pushed", id: call.ExecutionID, secret: call.Token, prompt: call.Message, isRetry: call.RetryOf != ""}
				jobs.Store(j.id, j)
				l.agents.start(j.work)
			case "/message":
				if j, ok := jobs.Load(call.ExecutionID); !ok || !j.(*job).hear(l.agents.ctx, call.MessageID, call.Message) {
					return http.StatusConflict
				}
			}
			return http.StatusOK
		}))
		w.WriteHeader(answer.(func() int)())
	}
}
