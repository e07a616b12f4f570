package runner

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

// openSandbox confines a job of this execution, and reports the level that it really has.
func (h *host) openSandbox(driver agent.Driver, job *agent.Job) error {
	// It must exist now, so that what comes with a later message can be seen.
	if err := os.MkdirAll(h.session.attachmentsDir(), 0o700); err != nil {
		return unusableFolder(err)
	}
	spec := sandbox.Spec{
		Project: h.Project, Root: h.Project, ServerURL: h.bot.URL(), Hosts: &hostPolicy{host: h},
		Readable: []string{h.session.attachmentsDir(), h.path}, // The claim has the attempts file, which is replaced.
	}
	if h.Worktree {
		spec.Root = h.folder.worktreeDir(h.SessionID)
	}
	if err := h.confiner.confine(h.live, driver, job, spec); err != nil {
		return err
	}
	h.box = job.Sandbox
	level := client.SandboxLevel(strings.ToUpper(string(h.box.Level())))
	h.claim.mu.Lock()
	h.Sandbox = level // The next note writes it down.
	h.claim.mu.Unlock()
	h.post(report{Sandbox: &client.ReportSandboxInput{Level: level}})
	h.copyUnsavedFiles()
	return nil
}

// guardInterval is how often the project's repositories are looked at during a long tool call, or a script's whole run.
const guardInterval = 2 * time.Second

// guardRepositories saves new commits, the person's too, and disarms what has been planted, until the run ends.
func (h *host) guardRepositories() {
	for h.box.Level() == sandbox.Full {
		if await(h.running, nil, guardInterval); h.running.Err() != nil {
			return
		}
		h.notify(h.box.Checkpoint(h.running))
	}
}

// closeSandbox comes after the job's processes are gone, and before its last snapshot.
func (h *host) closeSandbox() {
	h.afterSandbox(h.box.Close)
	h.afterSandbox(h.compareUnsavedFiles)
}

// recoverSandbox does for a runner that died what closeSandbox would have.
func (e *execution) recoverSandbox() {
	e.afterSandbox(func(ctx context.Context) ([]string, error) { return e.confiner.launcher.Recover(ctx, e.ExecutionID) })
	e.afterSandbox(e.compareUnsavedFiles)
}

func (e *execution) afterSandbox(clearUp func(context.Context) ([]string, error)) {
	// A runner that is stopping still finishes this, since the person's repository may be in need of repair.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(e.live), e.cfg.GitTimeout)
	defer cancel()
	notices, err := clearUp(ctx)
	if err != nil {
		e.log.Error("cannot clear up after the sandbox", "reason", err)
		notices = append(notices, "Errand could not check everything that this prompt left in the project: "+err.Error())
	}
	e.notify(notices)
}

func (e *execution) notify(notices []string) {
	for _, notice := range notices {
		e.Message(agent.Message{Kind: agent.Text, Body: notice})
	}
}

// copySandboxLevel gives a retry that the work is carried over to the level that the work has.
func (e *execution) copySandboxLevel(ctx context.Context, to client.Attempt) (err error) {
	e.mu.Lock()
	level := e.Sandbox
	e.mu.Unlock()
	if level != "" {
		_, err = client.ReportSandbox(ctx, e.bot.WithToken(to.Secret), client.ReportSandboxInput{ExecutionId: to.ExecutionID, Level: level})
	}
	return err
}
