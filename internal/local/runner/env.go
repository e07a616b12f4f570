package runner

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// serverSettings are variables that give access to the server's data. So may any that starts with ERRAND_, and those would
// also change what an agent's own errand commands do.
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
