package runner

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

// serverSettings lead to the server's data. So may any variable that starts with ERRAND_, and those would also change
// what an agent's own errand commands do.
var serverSettings = []string{
	"DATABASE_URL", "REDIS_URL",
	"PGDATABASE", "PGHOST", "PGHOSTADDR", "PGPASSFILE", "PGPASSWORD", "PGPORT", "PGSERVICE", "PGSERVICEFILE",
	"PGSSLCERT", "PGSSLKEY", "PGSSLPASSWORD", "PGUSER",
}

// IsServerSetting reports whether a variable is one of those that agents do not inherit.
func IsServerSetting(name string) bool {
	return strings.HasPrefix(name, "ERRAND_") || slices.Contains(serverSettings, name)
}

// inheritedEnv is the part of an agent's environment that is the same for every execution.
func inheritedEnv(own []string, bin string) []string {
	var env []string
	path := []string{bin}
	for _, entry := range own {
		name, value, _ := strings.Cut(entry, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		switch {
		case name == "PATH" && value != "":
			path = append(path, value)
		case !IsServerSetting(name):
			env = append(env, entry)
		}
	}
	return append(env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
}

// agentEnv is the part of the agent's environment that is particular to the execution.
func (e *execution) agentEnv() []string {
	return append(e.reportingEnv(), "PWD="+e.Dir)
}

// reportingEnv is what lets the errand commands of an agent report on its execution.
func (e *execution) reportingEnv() []string {
	at := e.current.Load()
	return []string{
		"ERRAND_URL=" + e.bot.URL(),
		"ERRAND_TOKEN=" + at.Secret,
		"ERRAND_EXECUTION_ID=" + at.ExecutionID,
		"ERRAND_ATTEMPTS_FILE=" + e.attemptsFile(),
		"ERRAND_WORK_DIR=" + e.Dir,
	}
}

// toolServer is "errand mcp" for the execution's agent.
func (e *execution) toolServer() *agent.ToolServer {
	return &agent.ToolServer{
		Name: "errand", Command: e.cfg.Errand, Args: []string{"mcp"}, Env: append(e.reportingEnv(), "ERRAND_MCP_DIR="+e.Dir),
	}
}
