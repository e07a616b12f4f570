package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// claudeQueue is some prompts for the pinned Claude Code. A scripted model answers each with two replies: it writes a file, and says so.
type claudeQueue struct {
	program, project string
	model            *claudetest.Model
	prompts          []string
}

// measureClaude times a queue on Errand, with its sandbox and diffs, beside a shell loop that resumes one conversation.
// A model that answers at once shows Errand's own cost. Real ones take longer than a second.
func measureClaude(ctx context.Context, l *lab) ([]row, error) {
	name := fmt.Sprintf("%d queued prompts on Claude Code, whose model replies ", queueLength(l))
	atOnce, err := compareQueues(ctx, l, name+"at once", (*claudeQueue).onErrand, 0)
	if err != nil {
		return nil, err
	}
	slower, err := compareQueues(ctx, l, name+"in 1 s", (*claudeQueue).onErrand, size(l, time.Second, 0))
	atOnce.goal, slower.goal = ratioAtMost(1.25), ratioAtMost(1.25)
	return []row{atOnce, slower}, err
}

// measureClaudeFloor adds to the shell loop only a bare sandbox, and a snapshot and a patch for each prompt.
func measureClaudeFloor(ctx context.Context, l *lab) ([]row, error) {
	r, err := compareQueues(ctx, l, "That queue with only bubblewrap and git, replies at once", (*claudeQueue).inSandboxedLoop, 0)
	return []row{r}, err
}

func queueLength(l *lab) int { return size(l, 20, 2) }

// queueRunner runs all of a queue's prompts, and returns how long that took.
type queueRunner func(*claudeQueue, context.Context, *lab) (time.Duration, error)

func compareQueues(ctx context.Context, l *lab, measure string, run queueRunner, delay time.Duration) (row, error) {
	count := queueLength(l)
	running := func(name string, run queueRunner) side {
		return side{name, func(ctx context.Context, l *lab) (samples, error) {
			q, err := l.newClaudeQueue(ctx, count)
			if err != nil {
				return nil, err
			}
			defer q.model.Close()
			q.model.Delay(delay)
			took, err := run(q, ctx, l)
			if written, _ := filepath.Glob(filepath.Join(q.project, "*.txt")); err == nil && len(written) != count {
				err = fmt.Errorf("%d prompts wrote %d files", count, len(written))
			}
			return samples{took.Seconds()}, err
		}}
	}
	taken, err := alternate(ctx, l, "claude", 1, running("measured", run), running("loop", (*claudeQueue).inLoop))
	if err != nil {
		return row{}, err
	}
	return row{measure, "s", taken[0].median(), "a shell loop", taken[1].median(), goal{}}, nil
}

func (l *lab) newClaudeQueue(ctx context.Context, count int) (*claudeQueue, error) {
	programs, _ := filepath.Glob(filepath.Join(l.source, "e2e/agents/node_modules/@anthropic-ai/claude-code-linux-*/claude"))
	if len(programs) == 0 {
		return nil, errors.New(`the pinned Claude Code is not installed; run "npm ci" in e2e/agents`)
	}
	home := filepath.Join(l.dir, newName())
	project, err := l.newProject(ctx)
	if err = errors.Join(err, os.Mkdir(home, 0o700)); err != nil {
		return nil, err
	}
	q := &claudeQueue{program: programs[0], project: project, model: claudetest.StartModel(home)}
	for i := range count {
		q.prompts = append(q.prompts, fmt.Sprintf("Write file number %d.", i))
		q.model.On(q.prompts[i], claudetest.Write(filepath.Join(project, fmt.Sprintf("%d.txt", i)), "A line\n"))
	}
	return q, nil
}

func (q *claudeQueue) inLoop(ctx context.Context, _ *lab) (time.Duration, error) {
	return q.loop(ctx, "", "true")
}

func (q *claudeQueue) inSandboxedLoop(ctx context.Context, _ *lab) (time.Duration, error) {
	const snapshot = `git -c core.fsync=committed add -A && now=$(git -c core.fsync=committed write-tree) &&
		git diff --binary ${last:-HEAD} $now >.git/patch && sync .git/patch && last=$now`
	return q.loop(ctx, "bwrap --dev-bind / / --unshare-pid --proc /proc", snapshot)
}

// loop runs each prompt with some shell words before the program, and a command after it.
func (q *claudeQueue) loop(ctx context.Context, before, after string) (time.Duration, error) {
	script := `how=--session-id; for prompt; do
		` + before + ` "$0" -p --permission-mode acceptEdits $how 7a1e2f0c-3b4d-4e5f-8a6b-9c0d1e2f3a4b "$prompt" && ` + after + ` || exit
		how=--resume; done`
	began := time.Now()
	_, err := output(ctx, q.project, append(q.model.Env(), "PATH="+os.Getenv("PATH")), "sh", append([]string{"-c", script, q.program}, q.prompts...)...)
	return time.Since(began), err
}

var (
	runnersOp = prepare(`{ bots { id runners { id } } }`)
	diffsOp   = prepare(`{ executions(first: 200) { nodes { sandbox subtasks { nodes { diff { additions } } } } } }`)
)

func (q *claudeQueue) onErrand(ctx context.Context, l *lab) (time.Duration, error) {
	withModel := *l
	withModel.env = append(q.model.Env(), "PATH="+os.Getenv("PATH"))
	e, err := withModel.startErrand(ctx, "--agent", "claude", "--project", "app="+q.project, "--", q.program)
	if err != nil {
		return 0, err
	}
	defer e.close()
	var botID string
	err = e.await(ctx, func(ctx context.Context) error {
		data, err := e.call(ctx, e.admin, runnersOp)
		if botID = data.Get("bots.0.id").Str; err == nil && !data.Get("bots.0.runners.0").Exists() {
			err = errors.New("the runner is not online")
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	p, err := e.newPrompter(ctx, botID)
	if err = errors.Join(err, pause(ctx, 2*time.Second)); err != nil { // for the runner's test of the agent
		return 0, err
	}
	var queued []string
	for _, prompt := range q.prompts[1:] {
		queued = append(queued, strconv.Quote(prompt))
	}
	queueOp := prepare(`mutation($bot: ID!, $prompt: String!) { createTask(input: {botId: $bot, title: "Write", instructions: $prompt, start: true,
		initialPretasks: [`+strings.Join(queued, ", ")+`]}) { task { id } } }`, "bot", "prompt")
	sent := time.Now()
	if _, err := e.call(ctx, e.admin, queueOp, botID, q.prompts[0]); err != nil {
		return 0, err
	}
	took, err := p.awaitCompletion(ctx, sent)
	if err != nil {
		return 0, err
	}
	data, err := e.call(ctx, e.admin, diffsOp)
	if done := data.Get(`executions.nodes.#(sandbox=="FULL")#|#(subtasks.nodes.0.diff.additions==1)#`).Array(); err == nil && len(done) != len(q.prompts) {
		err = fmt.Errorf("not every prompt ran in the full sandbox and has its diff: %s", data.Raw)
	}
	return took, err
}
