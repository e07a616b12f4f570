package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/sandbox"
)

// guardInterval is how often the project's repositories are checked during a long tool call, or a script's whole run.
const guardInterval = 2 * time.Second

// runSandbox is the sandbox of one run, with the backups that protect the person's files from what runs in it.
type runSandbox struct {
	*scope
	recorder *workdir.Recorder
	// isCheck is whether the run is a check's. The agent's sandbox is the one that is reported, and that files are backed up for.
	isCheck    bool
	inWorktree bool
	// box is nil for an agent that runs on another machine. Its methods accept that.
	box *sandbox.Box
}

// open confines a job, and reports the level that the sandbox really has.
func (s *runSandbox) open(driver agent.Driver, job *agent.Job, network sandbox.HostPolicy) error {
	// The folder must exist now, or the sandbox would not show the attachments of later messages.
	if err := os.MkdirAll(s.session.AttachmentsDir(), 0o700); err != nil {
		return statefile.FolderError(err)
	}
	spec := sandbox.Spec{
		Project: s.claim.Project, Root: s.claim.Project, ServerURL: s.runner.bot.URL(), Hosts: network,
		// The claim's whole folder is readable, because the attempts file in it is replaced and not rewritten.
		Readable: []string{s.session.AttachmentsDir(), s.claim.path},
	}
	if s.isCheck {
		spec.Readable = nil // The claim has the execution's secret.
	}
	if s.inWorktree {
		spec.Root = s.runner.folder.worktreeDir(s.claim.SessionID)
	}
	if err := s.runner.confiner.confine(s.work, driver, job, spec); err != nil {
		return err
	}
	if s.box = job.Sandbox; s.isCheck {
		return nil
	}
	level := client.SandboxLevel(strings.ToUpper(string(s.box.Level())))
	s.claim.WithLock(func() { s.claim.Sandbox = level }) // The claim's next update saves it.
	s.reports.Post(outbox.Report{Sandbox: &client.ReportSandboxInput{Level: level}})
	s.backUpUnsavedFiles()
	return nil
}

// backUpUnsavedFiles copies the person's files that no snapshot holds. A worktree has only copies of such files, and an
// agent on another machine cannot reach them.
func (s *runSandbox) backUpUnsavedFiles() {
	if s.claim.InWorktree || s.box == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.work, s.runner.cfg.GitTimeout)
	defer cancel()
	var dataDirs []string
	for _, dir := range s.runner.shadows.Exclude {
		if dir, err := realDir(dir); err == nil {
			dataDirs = append(dataDirs, dir)
		}
	}
	notice, err := s.runner.folder.safeCopies().Save(ctx, s.claim.Dir, s.claim.ExecutionID, s.recorder.LeftOutAtStart(ctx), func(name string) bool {
		return isRebuildable(name) || slices.Contains(dataDirs, filepath.Join(s.claim.Dir, name))
	})
	s.reports.Notify(notice)
	if err != nil && s.work.Err() == nil {
		s.log.Error("cannot copy the files that no snapshot holds", "reason", err)
		s.reports.Notify("Errand could not copy all the files that git ignores, so it may be unable to restore those that this prompt changes: " + err.Error())
	}
}

// checkRepositories backs up new commits, the person's too, and disables any hook or setting that the agent has planted.
func (s *runSandbox) checkRepositories(ctx context.Context) {
	s.reports.Notify(s.box.Checkpoint(ctx)...)
}

// guardRepositories calls checkRepositories regularly until ctx ends.
func (s *runSandbox) guardRepositories(ctx context.Context) {
	for s.box.Level() == sandbox.Full {
		if wait.Sleep(ctx, guardInterval); ctx.Err() != nil {
			return
		}
		s.checkRepositories(ctx)
	}
}

// close must come after the job's processes have gone, and before the last snapshot.
func (s *runSandbox) close() { s.cleanUpSandbox(s.box.Close) }

// cleanUpSandbox closes a sandbox with the given function, and then reports which of the backed-up files were changed or
// deleted, and how to restore them. It also runs while the runner is stopping, since a repository may need repair.
func (s *scope) cleanUpSandbox(closeBox func(context.Context) (notices []string, err error)) {
	compareBackups := func(ctx context.Context) ([]string, error) {
		notice, err := s.runner.folder.safeCopies().Compare(ctx, s.claim.Dir, s.claim.ExecutionID)
		return []string{notice}, err
	}
	for _, step := range []func(context.Context) ([]string, error){closeBox, compareBackups} {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.work), s.runner.cfg.GitTimeout)
		notices, err := step(ctx)
		cancel()
		if err != nil {
			s.log.Error("cannot clean up after the sandbox", "reason", err)
			notices = append(notices, "Errand could not check everything that this prompt left in the project: "+err.Error())
		}
		s.reports.Notify(notices...)
	}
}
