//go:build linux

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/errand/errand/e2e/chaos/proxy"
)

// RunnerConfig says what a runner runs.
type RunnerConfig struct {
	// Token is the token of the runner's bot.
	Token    string
	Lease    time.Duration
	Projects []string
	// Repository, if set, is a folder that the runner offers in place of Projects. ForgeToken is for its remote.
	Repository, ForgeToken string
	// Agent is the command agent's program and arguments. $RUNNER gives it the runner's name and incarnation, as in
	// runner-1#2.
	Agent []string
}

// Runner is an "errand runner", with a load balancer of its own.
type Runner struct {
	*Process
	ToServers *proxy.Proxy
	Lease     time.Duration
	// Lands is whether it works in a repository.
	Lands bool

	claims string
}

var runnerReady = regexp.MustCompile(`runner online`)

// AddRunner starts a runner, with empty folders for its projects.
func (c *Cluster) AddRunner(config RunnerConfig) (err error) {
	name := fmt.Sprintf("runner-%d", len(c.Runners)+1)
	dir := filepath.Join(c.config.Dir, name)
	r := &Runner{Lease: config.Lease, Lands: config.Repository != "", claims: filepath.Join(dir, "data", "runner", "claims")}
	if r.ToServers, err = c.listen(c.anyServer(), proxy.GraphQL); err != nil {
		return err
	}
	args := []string{
		"runner", "--agent", "command", "--runner-name", name, "--lease", config.Lease.String(), "--data-dir", filepath.Join(dir, "data"),
	}
	for _, project := range config.Projects {
		if err := os.MkdirAll(filepath.Join(dir, project), 0o750); err != nil {
			return err
		}
		args = append(args, "--project", filepath.Join(dir, project))
	}
	if r.Lands {
		args = append(args, "--project", config.Repository, "--forge", c.ToForge.URL(), "--poll-interval", "2s")
	}
	env := func(incarnation int) []string {
		return c.env("ERRAND_URL="+r.ToServers.URL(), "ERRAND_TOKEN="+config.Token, "ERRAND_FORGE_TOKEN="+config.ForgeToken,
			fmt.Sprintf("RUNNER=%s#%d", name, incarnation))
	}
	if r.Process, err = c.run(name, runnerReady, env, append(append(args, "--"), config.Agent...)...); err != nil {
		return err
	}
	c.Runners = append(c.Runners, r)
	return nil
}

// Busy reports whether the runner holds an execution.
func (r *Runner) Busy() bool {
	claims, _ := filepath.Glob(filepath.Join(r.claims, "*", "execution.json"))
	return len(claims) > 0
}
