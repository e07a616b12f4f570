package main

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

var (
	newSessionOp = prepare(`mutation($bot: ID!, $project: String!, $prompt: String!) {
		createTask(input: {botId: $bot, project: $project, title: "Edit", instructions: $prompt, start: true}) { task { currentExecution { session { id } } } } }`,
		"bot", "project", "prompt")
	promptOp = prepare(`mutation($session: ID!, $prompt: String!) { sendPrompt(sessionId: $session, content: $prompt) { session { id } } }`, "session", "prompt")
	statusOp = prepare(`subscription { events(filter: {types: ["TaskStatusChanged"]}) { ... on TaskStatusChanged { status } } }`)
)

// prompter gives work to a bot that has a real runner, and waits for it.
type prompter struct {
	*errand
	botID    string
	statuses arrivals
}

func (e *errand) newPrompter(ctx context.Context, botID string) (*prompter, error) {
	s, err := e.subscribe(ctx, e.admin, statusOp)
	if err != nil {
		return nil, err
	}
	e.stops = append(e.stops, s.close)
	return &prompter{e, botID, s.listen("events.status")}, nil
}

// awaitCompletion returns how long after sent a task that has just been started was completed.
func (p *prompter) awaitCompletion(ctx context.Context, sent time.Time) (time.Duration, error) {
	if _, err := p.statuses.expect(ctx, "IN_PROGRESS", sent); err != nil {
		return 0, err
	}
	return p.statuses.expect(ctx, "COMPLETED", sent)
}

// inNewSession runs a prompt as the first of a new task.
func (p *prompter) inNewSession(ctx context.Context, project, prompt string) (sessionID string, took time.Duration, _ error) {
	sent := time.Now()
	data, err := p.call(ctx, p.admin, newSessionOp, p.botID, project, prompt)
	if err == nil {
		took, err = p.awaitCompletion(ctx, sent)
	}
	return data.Get("createTask.task.currentExecution.session.id").Str, took, err
}

func (p *prompter) inSession(ctx context.Context, sessionID, prompt string) (time.Duration, error) {
	sent := time.Now()
	if _, err := p.call(ctx, p.admin, promptOp, sessionID, prompt); err != nil {
		return 0, err
	}
	return p.awaitCompletion(ctx, sent)
}

// newProject returns a git repository with one commit.
func (l *lab) newProject(ctx context.Context) (dir string, err error) {
	dir = filepath.Join(l.dir, "projects", newName())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	_, err = output(ctx, dir, []string{"PATH=" + os.Getenv("PATH")}, "sh", "-c",
		"git init -q && echo Notes >notes && git add notes && git -c user.name=Bench -c user.email=bench@example.com commit -qm Start")
	return dir, err
}
