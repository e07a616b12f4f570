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

// New looks up Claude Code, so that a missing program is reported at startup instead of failing a task. args come after
// the driver's own flags, and override them.
func New(program string, args ...string) (*Driver, error) {
	path, err := agent.FindProgram(program, installAdvice)
	if err != nil {
		return nil, err
	}
	return &Driver{path: path, args: args}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// ChoosesModel implements [agent.ModelChooser].
func (*Driver) ChoosesModel() {}

// Check implements [agent.Driver]. It detects a missing login. It does not call the model, so it cannot detect a revoked one.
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
		errorText := strings.TrimSpace(p.StderrTail.String() + " " + string(output))
		if errorText == "" && err != nil {
			errorText = err.Error()
		}
		return fmt.Errorf(`"%s auth status" did not answer as Claude Code does, but with %q; %s`,
			d.path, text.SanitizeLine(errorText), installAdvice)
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

// arguments returns Claude Code's flags in the form --flag=value, so that no value is read as a flag and no list flag
// consumes the next argument.
func (d *Driver) arguments(job agent.Job, conversationFlag string, rules []string) ([]string, error) {
	args := []string{
		"--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages",
		"--permission-prompt-tool=stdio", "--permission-mode=acceptEdits",
		// No process remains for a wake-up, and changes in another worktree would be in no diff.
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
	args = slices.Concat(args, project, toolArguments(job.Tools), d.args)
	if job.Model != "" { // It comes last, so that it overrides the operator's.
		args = append(args, "--model="+job.Model)
	}
	return args, err
}

func environment(job agent.Job) []string {
	env := slices.Concat(job.Env, toolEnvironment(job.Tools))
	if job.Sandbox.Level() == sandbox.Full {
		env = append(env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1") // Otherwise every prompt lists its telemetry hosts as blocked.
	}
	return append(env,
		"CLAUDE_CODE_ENABLE_TODO_TOOLS=1",        // Otherwise there is no plan to turn into steps.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // Otherwise files change after a prompt has ended.
		"CLAUDE_CODE_DISABLE_CRON=1",             // Otherwise it schedules work that never runs, or that runs inside a later prompt.
	)
}
