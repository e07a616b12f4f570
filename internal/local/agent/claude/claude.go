// Package claude is the driver for Claude Code. It runs one process of the real program for each job, and speaks its
// stream-json protocol on standard input and output.
package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/sandbox"
)

// Kind is this driver's name.
const Kind = "claude"

const (
	installAdvice = `install Claude Code with "npm install -g @anthropic-ai/claude-code"`
	checkTimeout  = 30 * time.Second
)

// Driver runs Claude Code for every job.
type Driver struct {
	path string
	args []string
}

// New finds Claude Code now, so that a missing one fails no task. args come after the driver's own, and so win.
func New(program string, args ...string) (*Driver, error) {
	path, err := agent.FindProgram(program, installAdvice)
	if err != nil {
		return nil, err
	}
	return &Driver{path: path, args: args}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// Check implements [agent.Driver]. It finds a missing login without calling the model, so not a revoked one.
func (d *Driver) Check(ctx context.Context, job agent.Job) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	p, err := proctree.StartPiped(job.Sandbox.Confine(proctree.Command{
		Tree: job.ExecutionID, Path: d.path, Args: append(d.settingsArgs(), "auth", "status"), Dir: job.Dir, Env: environment(job),
	}))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	p.EndInput()
	var output []byte
	err = p.ReadLines(func(line []byte) { output = append(append(output, line...), '\n') })
	var status struct{ LoggedIn *bool }
	if json.Unmarshal(output, &status) != nil || status.LoggedIn == nil {
		said := strings.TrimSpace(p.Remarks.String() + " " + string(output))
		if said == "" && err != nil {
			said = err.Error()
		}
		return fmt.Errorf(`"%s auth status" did not answer as Claude Code does, but with %q; %s`,
			d.path, text.SanitizeLine(said), installAdvice)
	}
	if !*status.LoggedIn {
		return notLoggedIn("")
	}
	return nil
}

// settingsArgs returns the operator's --settings, which may say where the API key comes from.
func (d *Driver) settingsArgs() (args []string) {
	for i, arg := range d.args {
		if arg == "--settings" && i+1 < len(d.args) {
			args = append(args, arg+"="+d.args[i+1])
		} else if strings.HasPrefix(arg, "--settings=") {
			args = append(args, arg)
		}
	}
	return args
}

// arguments joins each value to its flag, so that none can be read as a flag, and no list swallows what follows it.
func (d *Driver) arguments(job agent.Job, conversationFlag string, rules []string) ([]string, error) {
	args := []string{
		"--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages",
		"--permission-prompt-tool=stdio", "--permission-mode=acceptEdits",
		// No process is left to be woken, and what is changed in another worktree is in no diff.
		"--disallowedTools=ScheduleWakeup,EnterWorktree",
		conversationFlag,
	}
	if briefing := job.Sandbox.Briefing(); briefing != "" && !d.hasFlag("--append-system-prompt-file") {
		args = append(args, "--append-system-prompt="+briefing)
	}
	for _, rule := range rules {
		args = append(args, "--allowedTools="+rule)
	}
	project, err := d.projectArguments(job)
	return slices.Concat(args, project, toolArguments(job.Tools), d.args), err
}

func environment(job agent.Job) []string {
	env := slices.Concat(job.Env, toolEnvironment(job.Tools))
	if job.Sandbox.Level() == sandbox.Full {
		env = append(env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1") // Else every prompt lists those hosts as blocked.
	}
	return append(env,
		"CLAUDE_CODE_ENABLE_TODO_TOOLS=1",        // Else there is no plan to turn into steps.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // Else files change after a prompt has ended.
		"CLAUDE_CODE_DISABLE_CRON=1",             // Else it promises work that never runs, or that runs inside a later prompt.
	)
}
