package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/client"
)

// demoProject is the folder, in the demo's data folder, of its scratch repository.
const demoProject = "scratch"

var demoFiles = map[string]string{
	"server.conf": "host = localhost\nport = 8080\nworkers = 4\ntimeout = 30s\nlog_level = info\n",
	"notes.txt":   "Start the server, and open http://localhost:8080.\n",
}

// The first two edit one file, so that undoing the first shows the second being kept.
var demoPrompts = []string{
	"Replace 8080 with 9090 in server.conf",
	"Add the line compression = on to server.conf",
	"Rename notes.txt to README.md",
}

// showQueue runs a queue of prompts in the scratch repository, and shows what each one changed.
func (d *demo) showQueue(ctx context.Context) error {
	if _, err := exec.LookPath("git"); err != nil {
		d.linef("\nThe rest of the demo, a queue of prompts with a diff for each, needs git. Install it to see that too.")
		return nil
	}
	if err := initRepository(ctx, d.dir.path(demoProject)); err != nil {
		return err
	}
	d.linef("\n%s", d.faint("Now a queue of three prompts, in a scratch git repository. A script stands in for the coding agent."))
	task, err := d.runTask(ctx, client.CreateTaskInput{Title: "Tidy the server's settings", Instructions: &demoPrompts[0], InitialPretasks: demoPrompts[1:]})
	if err != nil {
		return err
	}
	s := &chosen{cmd: d.cmd, api: d.admin}
	if s.queue, err = readQueue(ctx, d.admin, task.CurrentExecution.Session.Id); err != nil {
		return err
	}
	d.linef("\n%s %s\n", d.faint("$"), d.bold("errand diff --each"))
	d.queued = true
	return (&diffReport{chosen: s, out: d.printer, each: true}).print(ctx, s.eachChange())
}

// initRepository makes a repository of demoFiles, whatever the user's settings for git are.
func initRepository(ctx context.Context, dir string) error {
	for name, content := range demoFiles {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	env = append(env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "HOME="+dir, "XDG_CONFIG_HOME="+dir)
	for _, args := range [][]string{
		{"init", "--quiet"}, {"add", "."},
		{"-c", "user.name=Errand", "-c", "user.email=demo@example.com", "commit", "--quiet", "--message=Start"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir, git.Env = dir, env
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git cannot make the demo's scratch repository: %w: %s", err, strings.TrimSpace(string(output)))
		}
	}
	return nil
}
