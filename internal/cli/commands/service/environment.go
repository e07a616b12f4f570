package service

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/local/runner"
)

// sessionVariables describe one login, terminal or shell, and would be wrong in a service.
var sessionVariables = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "SHELLOPTS", "BASHOPTS", "UID", "EUID", "PPID", "PS[1-4]", "LS_COLORS", "TMPDIR", "TMP", "TEMP", "SUDO_*",
	"TERM", "TERM_*", "COLORTERM", "COLUMNS", "LINES", "TMUX*", "STY", "WINDOWID", "ITERM_*", "KITTY_*", "VSCODE_*", "GIT_ASKPASS",
	"SSH_*", "GPG_TTY", "GPG_AGENT_INFO", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_*",
	"XDG_RUNTIME_DIR", "XDG_SESSION_*", "XDG_SEAT*", "XDG_VTNR", "XPC_*", "__CF*", "SECURITYSESSIONID",
	"INVOCATION_ID", "JOURNAL_STREAM", "MANAGERPID", "NOTIFY_SOCKET", "LISTEN_*", "SYSTEMD_*",
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "ERRAND_SERVICE_*",
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// inheritEnvironment returns the variables that a service keeps of the present ones, and the names of the secrets that
// it does not. It keeps only the secrets that the command or its agent needs, since the file lasts.
func inheritEnvironment(cmd *cobra.Command, agentVariables []string) (env map[string]string, leftOut []string) {
	needed := append([]string{"*_API_KEY", "*_PROXY", "*_proxy"}, agentVariables...)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { needed = append(needed, flag.Annotations[cmdutil.VariablesKey]...) })
	if bucket := cmd.Flag("files-url"); bucket != nil && bucket.Changed {
		needed = append(needed, "AWS_*")
	}
	passed := passedVariables(cmd)
	env = map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		isServers := cmd.Name() == "up" && runner.IsServerSetting(name) && !strings.HasPrefix(name, "ERRAND_")
		switch {
		case slices.Contains(passed, name):
			env[name] = value
		case name == "PATH", !variableName.MatchString(name), matches(sessionVariables, name): // PATH is in the definition
		case isServers, matches(needed, name), !secret.IsVariable(name, value):
			env[name] = value
		default:
			leftOut = append(leftOut, name)
		}
	}
	slices.Sort(leftOut)
	return env, leftOut
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// passedVariables returns the values of --env, each NAME or NAME=VALUE.
func passedVariables(cmd *cobra.Command) []string {
	return cmd.Flag("env").Value.(pflag.SliceValue).GetSlice()
}

// moveToEnvironment gives the service its secret flags through their variables.
func (s *service) moveToEnvironment(cmd *cobra.Command, secretFlags []string) error {
	for _, name := range secretFlags {
		if flag := cmd.Flag(strings.TrimPrefix(name, "--")); flag != nil && cmdutil.OnCommandLine(cmd, flag.Name) {
			for _, overridden := range flag.Annotations[cmdutil.VariablesKey] {
				delete(s.env, overridden)
			}
			s.env[flag.Annotations[cmdutil.VariablesKey][0]] = flag.Value.String()
		}
	}
	if !cmdutil.OnCommandLine(cmd, "env") {
		return nil
	}
	// The variable of --env is a list with commas, so a value that has one needs a variable of its own.
	var list []string
	for _, entry := range passedVariables(cmd) {
		if name, value, _ := strings.Cut(entry, "="); strings.Contains(value, ",") {
			if runner.IsServerSetting(name) {
				return cmdutil.UsageErrorf("--env: a service cannot pass on a %s that has a comma; in a URL, write it as %%2C", name)
			}
			s.env[name], entry = value, name
		}
		list = append(list, entry)
	}
	s.env[cmd.Flag("env").Annotations[cmdutil.VariablesKey][0]] = strings.Join(list, ",")
	return nil
}

// lastingPath returns the PATH, with the real folders in place of the links that last for one login. Some version
// managers make those for each shell.
func lastingPath() string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for i, folder := range folders {
		if temporary := os.Getenv("XDG_RUNTIME_DIR"); temporary != "" && fspath.Contains(temporary, folder) {
			if target, err := filepath.EvalSymlinks(folder); err == nil {
				folders[i] = target
			}
		}
	}
	return strings.Join(folders, string(os.PathListSeparator))
}

// Within double quotes, sh and systemd's EnvironmentFile give a meaning to the same four characters.
var valueEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// renderEnvironment returns the environment file, which both systemd and sh can read.
func renderEnvironment(env map[string]string) string {
	var file strings.Builder
	file.WriteString("# Written by errand service install. It holds secrets.\n")
	for _, name := range slices.Sorted(maps.Keys(env)) {
		file.WriteString(name + `="` + valueEscapes.Replace(env[name]) + "\"\n")
	}
	return file.String()
}
