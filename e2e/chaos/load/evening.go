package load

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
	"github.com/errand/errand/e2e/chaos/repos"
)

//go:embed evening.sh
var eveningScript []byte

// Evening is a load on a git repository, in a workspace of its own. People queue work that is checked and landed, a
// trigger gets deliveries, and somebody works in the project's folder meanwhile.
type Evening struct {
	// clients is used for its calls, its crews and its paths. None of its own stories are played.
	clients *Load
	project *repos.Project
	bot     bot
	trigger struct{ taskID, secret string }
}

// StartEvening creates the bot and the trigger. It needs a cluster with no fault, an empty workspace and a Dir of its own.
func StartEvening(ctx context.Context, config Config, project *repos.Project, recorder *history.Recorder) (e *Evening, err error) {
	l := newLoad(ctx, config, recorder)
	e = &Evening{clients: l, project: project}
	if e.bot, err = l.createBot(ctx, object{"name": "coder"}); err == nil {
		err = errors.Join(l.writeScript(eveningScript), e.createTrigger(ctx))
	}
	return e, err
}

// Agent returns the program and arguments of the runner's agent.
func (e *Evening) Agent() []string { return e.clients.Agent() }

// RunnerToken is the token of the bot that the runner works for.
func (e *Evening) RunnerToken() string { return e.bot.token }

// Close stops whatever still runs.
func (e *Evening) Close() { e.clients.Close() }

func (e *Evening) record(f func(*history.Evening)) {
	e.clients.recorder.With(func(h *history.History) { f(&h.Evening) })
}

// Play starts stories until stop is closed and each kind has been started once.
func (e *Evening) Play(ctx context.Context, stop <-chan struct{}) {
	const atOnce = 4
	l := e.clients
	defer l.agents.stop() // The person's commits cause events, which would pass for progress.
	l.agents.start(func(ctx context.Context) {
		did, err := e.project.WorkAsPerson(ctx)
		if e.record(func(h *history.Evening) { h.Person = did }); err != nil {
			l.surprise("the person could not work in the folder: %v", err)
		}
	})
	l.people.start(func(ctx context.Context) { e.deliver(ctx, stop) })

	random := rand.New(rand.NewPCG(l.config.Seed, 0)) //nolint:gosec // it must repeat
	order := random.Perm(len(eveningStories))
	var playing atomic.Int64
	for n, waitingSince := 0, time.Now(); pause(ctx, l.config.Pace); {
		if !isClosed(stop) {
			waitingSince = time.Now() // Until then, the faults may be what keeps the stories from ending.
		} else if n >= len(order) || time.Since(waitingSince) > l.config.Patience {
			return
		}
		if playing.Load() >= atOnce {
			continue
		}
		story := &eveningStory{Evening: e, title: fmt.Sprintf("e%d", n), squashes: random.IntN(3) > 0, base: bases[random.IntN(len(bases))]}
		play := eveningStories[order[n%len(order)]]
		playing.Add(1)
		l.people.start(func(ctx context.Context) {
			defer playing.Add(-1)
			play(story, ctx)
		})
		n, waitingSince = n+1, time.Now()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (e *Evening) createTrigger(ctx context.Context) error {
	var data struct {
		CreateTask struct{ Task history.Ref }
		SetTrigger struct{ Secret string }
	}
	input := object{"botId": e.bot.id, "title": "trigger", "checks": []string{}, "maxAttempts": eveningAttempts}
	if err := e.clients.setUpWith(ctx, createTask, input, &data); err != nil {
		return err
	}
	e.trigger.taskID = data.CreateTask.Task.ID
	err := e.clients.setUpWith(ctx, `mutation ($input: SetTriggerInput!) { setTrigger(input: $input) { secret } }`, object{"taskId": e.trigger.taskID}, &data)
	e.trigger.secret = data.SetTrigger.Secret
	return err
}

// deliver posts to the trigger until stop is closed. It sends each delivery until one is acknowledged, and then once more.
func (e *Evening) deliver(ctx context.Context, stop <-chan struct{}) {
	const every = 3 * time.Second
	for n := 0; !isClosed(stop) && pause(ctx, every); n++ {
		name := fmt.Sprintf("d%d", n)
		for tries := 0; !e.post(ctx, tries, name); tries++ {
			if !pause(ctx, 200*time.Millisecond) {
				return
			}
		}
		e.record(func(h *history.Evening) { h.Deliveries = append(h.Deliveries, name) })
		e.post(ctx, n, name)
	}
}

func (e *Evening) post(ctx context.Context, turn int, name string) (isAcknowledged bool) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	urls := e.clients.config.URLs
	payload := strings.NewReader(fmt.Sprintf(`{"order": %q}`, order(history.Hear, name)))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, urls[turn%len(urls)]+"/triggers/"+e.trigger.taskID, payload)
	if err != nil {
		return false
	}
	req.Header = http.Header{"Authorization": {"Bearer " + e.trigger.secret}, "Idempotency-Key": {name}}
	res, err := e.clients.http.Do(req)
	if err != nil {
		return false
	}
	defer res.Body.Close()
	isAcknowledged = res.StatusCode == http.StatusOK || res.StatusCode == http.StatusAccepted
	if !isAcknowledged && res.StatusCode != http.StatusServiceUnavailable && res.StatusCode != http.StatusTooManyRequests {
		e.clients.surprise("the trigger answered %s", res.Status)
	}
	return isAcknowledged
}

// Finish waits for the work to end, and reads the tasks, the ledger and the repositories. Call it once the faults have ended.
func (e *Evening) Finish(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, finishWithin)
	defer cancel()
	l := e.clients
	l.awaitWork(ctx)
	l.Close()

	tasks, err := e.readTasks(ctx)
	if err != nil {
		return err
	}
	ledger, err := e.readLedger()
	if err != nil {
		return err
	}
	repositories, err := e.project.Read(ctx)
	e.record(func(h *history.Evening) { h.Tasks, h.Ledger, h.Repositories = tasks, ledger, repositories })
	return err
}

func (e *Evening) readTasks(ctx context.Context) ([]*history.CheckedTask, error) {
	tasks, err := readAll[*history.CheckedTask](ctx, e.clients,
		`query ($after: Cursor) { list: tasks(first: 200, after: $after) { nodes { id title status parent { id } } `+pageInfo+` } }`, object{})
	for _, t := range tasks {
		if err == nil {
			t.Executions, err = readAll[*history.CheckedExecution](ctx, e.clients, `query ($id: ID!, $after: Cursor) { task(id: $id) {
				list: executions(first: 50, after: $after) { nodes {
				id status trigger prompt summary result landing { mode } retryOf { id } error { code message } checks { status } } `+pageInfo+` } } }`, object{"id": t.ID})
			slices.Reverse(t.Executions)
		}
	}
	return tasks, err
}

func (e *Evening) readLedger() (ledger []history.Deed, err error) {
	raw, err := os.ReadFile(e.clients.ledgerPath())
	for line := range strings.Lines(string(raw)) {
		var d history.Deed
		if _, err := fmt.Sscan(line, &d.Runner, &d.Execution, &d.Verb, &d.Name); err != nil {
			return nil, fmt.Errorf("the ledger has the line %q", line)
		}
		ledger = append(ledger, d)
	}
	return ledger, err
}
