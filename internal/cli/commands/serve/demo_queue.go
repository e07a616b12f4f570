package serve

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/cli/commands/diffs"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/checks"
)

// demoProject is the folder, in the demo's data folder, of its scratch repository.
const demoProject = "scratch"

var demoFiles = map[string]string{
	"server.conf":   "host = localhost\nport = 8080\nworkers = 4\ntimeout = 30s\nlog_level = info\n",
	"notes.txt":     "Start the server, and open http://localhost:8080.\n",
	"check-port.sh": demoCheck,
	checks.FileName: string(checks.Format([]checks.Check{{Name: "port", Command: "sh check-port.sh"}})),
}

// demoCheck is the scratch repository's check. It fails if a document names another port than server.conf does.
const demoCheck = `port=$(sed -n 's/^port = //p' server.conf)
for file in *.txt *.md; do
	test -f "$file" || continue
	named=$(sed -n 's/.*localhost:\([0-9]*\).*/\1/p' "$file")
	if [ -n "$named" ] && [ "$named" != "$port" ]; then
		echo "$file names port $named, but the server listens on $port."
		exit 1
	fi
done
`

// The first prompt breaks the check, and needs a fix. The first two edit the same file, to show that undoing the first
// keeps the second's change.
var demoPrompts = []string{
	"Replace 8080 with 9090 in server.conf",
	"Add the line compression = on to server.conf",
	"Rename notes.txt to README.md",
}

// showQueue runs a queue of prompts in the scratch repository, and shows what each one changed, and the report.
func (d *demo) showQueue(ctx context.Context) error {
	if _, err := exec.LookPath("git"); err != nil {
		d.Linef("\nThe rest of the demo, a queue of prompts with a diff for each, needs git. Install it to see that too.")
		return nil
	}
	if err := initRepository(ctx, d.dir.Path(demoProject)); err != nil {
		return err
	}
	d.Linef("\n%s", d.Faint("Now a queue of three prompts, in a scratch git repository with one check."))
	d.Linef("%s", d.Faint("A script stands in for the coding agent."))
	task, err := d.runTask(ctx, client.CreateTaskInput{Title: "Tidy the server's settings", Instructions: &demoPrompts[0], InitialPretasks: demoPrompts[1:]})
	if err != nil {
		return err
	}
	s := &lookup.Selection{Cmd: d.cmd, API: d.admin}
	if s.Queue, err = lookup.ReadQueue(ctx, d.admin, task.CurrentExecution.Session.Id); err != nil {
		return err
	}
	d.Linef("\n%s %s\n", d.Faint("$"), d.Bold("errand diff --each"))
	d.queued = true
	if err := diffs.PrintEach(ctx, s, d.Printer); err != nil {
		return err
	}
	report, err := lookup.ReadReport(ctx, d.admin, nil)
	if err != nil {
		return err
	}
	d.Linef("\n%s %s\n", d.Faint("$"), d.Bold("errand report"))
	_, rows := d.Size(0, 24)
	view.Report(d.Printer, report, rows, func(command string) string { return "errand " + command })
	return d.Err
}

// initRepository creates a git repository with demoFiles, ignoring the user's git configuration.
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
