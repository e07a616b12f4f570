package serve

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// sandboxFlags say how a runner confines its programs.
type sandboxFlags struct {
	level                                         string
	env, offeredEnv, hosts, readPaths, writePaths []string
}

func (f *sandboxFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.level, "sandbox", "", "the sandbox's `level`: full, basic or off (default: full for claude and acp, basic for command)")
	cmdutil.CompleteEnum(cmd, "sandbox", []string{string(sandbox.Full), string(sandbox.Basic), string(sandbox.Off)})
	flags.StringArrayVar(&f.hosts, "allow-host", nil, "a further `host` that the full sandbox may reach, such as github.com or localhost:5432; repeatable")
	flags.StringArrayVar(&f.readPaths, "allow-read", nil, "a further `path` that the full sandbox may read; repeatable")
	flags.StringArrayVar(&f.writePaths, "allow-write", nil, "a further `path` that the full sandbox may write to; repeatable")
	flags.StringArrayVar(&f.env, "env", nil, "a variable to give the agent even if it is secret, as `NAME` or NAME=VALUE; repeatable")
	flags.StringArrayVar(&f.offeredEnv, "offer-env", nil, "a variable for only the tasks that name it with --env, as `NAME` or NAME=VALUE; repeatable")
	cmdutil.ScopeVariables(flags, "runner", "env") // Many people already use ERRAND_ENV for settings of their own.
}

// apply copies the flags into cfg, whose Driver must already be set.
func (f *sandboxFlags) apply(cfg *runner.Config) (err error) {
	if f.level != "" {
		if cfg.Sandbox.Level, err = sandbox.ParseLevel(f.level); err != nil {
			return cmdutil.UsageErrorf("--sandbox: %w", err)
		}
		if _, local := cfg.Driver.(agent.Local); !local && cfg.Sandbox.Level != sandbox.Off {
			return cmdutil.UsageErrorf("--sandbox: the %s agent runs outside the runner, which cannot confine it; leave the flag out", cfg.Driver.Kind())
		}
	}
	for _, list := range f.hosts {
		for typed := range strings.SplitSeq(list, ",") {
			pattern, err := rule.Normalize(rule.Host, typed)
			if err != nil {
				return cmdutil.UsageErrorf("--allow-host: %w", err)
			}
			cfg.Sandbox.AllowHosts = append(cfg.Sandbox.AllowHosts, pattern)
		}
	}
	if cfg.Sandbox.AllowRead, err = absolutePaths("--allow-read", f.readPaths); err != nil {
		return err
	}
	if cfg.Sandbox.AllowWrite, err = absolutePaths("--allow-write", f.writePaths); err != nil {
		return err
	}
	if cfg.PassEnv, err = passedVariables("--env", f.env); err != nil {
		return err
	}
	cfg.OfferEnv, err = passedVariables("--offer-env", f.offeredEnv)
	return err
}

func passedVariables(flag string, typed []string) (entries []string, err error) {
	for _, one := range typed {
		entry, err := passedVariable(flag, one)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func absolutePaths(flag string, typed []string) (paths []string, err error) {
	for _, path := range typed {
		if strings.TrimSpace(path) == "" {
			return nil, cmdutil.UsageErrorf("%s: the path is empty", flag)
		}
		path, _ = cmdutil.ExpandHome(path) // Without a home folder it is an ordinary path.
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// passedVariable turns a value of --env into NAME=VALUE. Its errors never quote the value, which may be secret.
func passedVariable(flag, typed string) (string, error) {
	name, _, hasValue := strings.Cut(typed, "=")
	value, isSet := os.LookupEnv(name)
	switch {
	case !variableName.MatchString(name):
		return "", cmdutil.UsageErrorf("%[1]s: give one variable's name, as in %[1]s NPM_TOKEN or %[1]s NAME=VALUE", flag)
	case strings.HasPrefix(name, "ERRAND_"), name == "PATH", name == "HOME":
		return "", cmdutil.UsageErrorf("%s: the runner sets %s itself", flag, name)
	case hasValue:
		return typed, nil
	case runner.IsServerSetting(name):
		return "", cmdutil.UsageErrorf("%[1]s: the runner's %[2]s may lead to Errand's own data; give the agent its own, as in %[1]s %[2]s=VALUE", flag, name)
	case !isSet:
		return "", cmdutil.UsageErrorf("%[1]s: %[2]s is not set; export it first, or pass %[1]s NAME=VALUE", flag, name)
	}
	return name + "=" + value, nil
}

// errandDataPaths returns the paths to hide from agents because they give access to Errand's data: this data folder,
// the default data folder (another Errand may be using it), their backups, and the files and sockets in the server's configuration.
func errandDataPaths(dir cmdutil.DataDir, server app.Config) []string {
	usual, _ := embedded.DefaultDir()
	paths := []string{string(dir), dir.BackupsFolder(), usual, cmdutil.DataDir(usual).BackupsFolder(), server.FilesDir}
	if database, err := pgconn.ParseConfig(server.DatabaseURL); err == nil && server.DatabaseURL != "" {
		if network, socket := pgconn.NetworkAddress(database.Host, database.Port); network == "unix" {
			paths = append(paths, socket)
		}
		if home, _ := os.UserHomeDir(); database.Password != "" && !strings.Contains(server.DatabaseURL, database.Password) {
			paths = append(paths, cmp.Or(os.Getenv("PGPASSFILE"), filepath.Join(home, ".pgpass")))
		}
	}
	if socket, ok := strings.CutPrefix(server.RedisURL, "unix://"); ok {
		socket, _, _ = strings.Cut(socket[strings.LastIndexByte(socket, '@')+1:], "?")
		paths = append(paths, socket)
	}
	var absolute []string
	for _, path := range paths {
		if whole, err := filepath.Abs(path); err == nil && path != "" {
			absolute = append(absolute, whole)
		}
	}
	return absolute
}

// prepareBackupsFolder creates the default data folder's, since a sandbox can hide only what exists when its prompt starts.
// Beside any other data folder it would be clutter, so there the first backup creates it.
func prepareBackupsFolder(dir cmdutil.DataDir) {
	if usual, _ := embedded.DefaultDir(); string(dir) == usual {
		_ = os.MkdirAll(dir.BackupsFolder(), 0o700) // "errand backup" reports why it cannot.
	}
}
