package service

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// awkward has every character that a unit, a shell, a pattern or XML gives a meaning to.
const awkward = `it's 100%h "$HOME" ${X} \n [a]* -- <&> ;`

// desk is a user's shell, on a machine whose systemctl, loginctl and launchctl are scripts that record their calls.
type desk struct {
	t                                  *testing.T
	root, project, dataDir, bin, units string
	machine                            *machine
}

const scriptedTool = `#!/bin/sh
state=${0%/*} call="${0##*/} $*"
echo "$call" >>"$state/calls"
if [ -e "$state/refuse" ] && echo "$call" | grep -qf "$state/refuse"; then echo "Access denied" >&2; exit 1; fi
case $call in
"loginctl enable-linger"*) echo yes >"$state/linger" ;;
"loginctl show-user"*) cat "$state/linger" ;;
"launchctl bootstrap"*) touch "$state/loaded" ;;
"launchctl bootout"*) mv "$state/loaded" "$state/stopping" ;;
"launchctl print gui/501/"*) [ -e "$state/loaded" ] || rm "$state/stopping" ;;
esac
`

func newDesk(t *testing.T, newManager func(dir string) manager) *desk {
	t.Helper()
	program := testenv.Binary(t)
	root, err := embedded.ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	d := &desk{
		t: t, root: root, project: filepath.Join(root, awkward+" "), dataDir: filepath.Join(root, "data "+awkward),
		bin: filepath.Join(root, "bin 100%"), units: filepath.Join(root, "units"),
	}
	for _, dir := range []string{d.project, d.bin, filepath.Join(root, "home")} {
		require.NoError(t, os.Mkdir(dir, 0o755))
	}
	for _, tool := range []string{"systemctl", "loginctl", "launchctl"} {
		d.write(filepath.Join(d.bin, tool), scriptedTool)
	}
	d.write(filepath.Join(d.bin, "my-agent"), "#!/bin/sh\neval \"$(cat)\"\n")
	d.machine = &machine{manager: newManager(d.units), program: program}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "ERRAND_POSTGRES_BIN" && name != "" {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Setenv("PATH", d.bin+":"+os.Getenv("PATH"))
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("ERRAND_DATA_DIR", d.dataDir)
	t.Chdir(d.project)
	return d
}

func userUnits(dir string) manager    { return systemd{dir: dir, uid: 1000} }
func systemUnits(dir string) manager  { return systemd{dir: dir} }
func launchAgents(dir string) manager { return launchd{dir: dir, domain: "gui/501"} }

func (d *desk) write(path, content string) {
	require.NoError(d.t, os.WriteFile(path, []byte(content), 0o755))
}

func (d *desk) read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (d *desk) try(args ...string) (string, error) {
	var out bytes.Buffer
	cmd := newCommand([]string{"--token", "--database-url", "--secret-key", "--env"}, func() (*machine, error) { return d.machine, nil })
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(&bytes.Buffer{})
	err := cmd.ExecuteContext(d.t.Context())
	return out.String(), err
}

func (d *desk) ok(args ...string) string {
	d.t.Helper()
	out, err := d.try(args...)
	require.NoError(d.t, err)
	return out
}

// calls returns the calls of the scripted tools since the last time.
func (d *desk) calls() []string {
	calls := d.read(filepath.Join(d.bin, "calls"))
	_ = os.Remove(filepath.Join(d.bin, "calls"))
	return strings.FieldsFunc(calls, func(r rune) bool { return r == '\n' })
}

// files lists what is in the units' folder and in data folders.
func (d *desk) files() (names []string) {
	_ = filepath.WalkDir(d.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, d.bin) && entry.Name() != ".gitignore" {
			names = append(names, entry.Name())
		}
		return nil
	})
	return names
}

func (d *desk) envFile() string { return filepath.Join(d.dataDir, "services", "errand.env") }

// launch is a command line as a manager would start it.
type launch struct {
	dir       string
	args, env []string
}

// fromUnit has systemd itself parse the unit, and reads its dump. The environment file is read by sh.
func (d *desk) fromUnit() launch {
	d.t.Helper()
	verify := exec.CommandContext(d.t.Context(), "systemd-analyze", d.machine.manager.(systemd).scoped("verify", "--man=no", d.machine.manager.path("errand"))...)
	verify.Env = []string{"XDG_RUNTIME_DIR=" + d.root, "HOME=" + d.root}
	complaints, err := verify.CombinedOutput()
	require.NoError(d.t, err, "%s", complaints)
	require.NotContains(d.t, string(complaints), "errand.service")

	debug := exec.CommandContext(d.t.Context(), "systemd-analyze", verify.Args[1:]...)
	debug.Env = append([]string{"SYSTEMD_LOG_LEVEL=debug"}, verify.Env...)
	dump, err := debug.Output()
	require.NoError(d.t, err)
	setting := func(name string) string {
		match := regexp.MustCompile(`(?m)^\s+` + name + `: (.*)$`).FindSubmatch(dump)
		require.NotNil(d.t, match, "%s in %s", name, dump)
		return string(match[1])
	}
	require.Equal(d.t, []string{"mixed", "2min", "always"}, []string{setting("KillMode"), setting("TimeoutStopSec"), setting("Restart")})
	envFiles, err := filepath.Glob(setting("EnvironmentFile"))
	require.NoError(d.t, err)
	require.Equal(d.t, []string{d.envFile()}, envFiles)
	// The dump quotes a command line for a shell. Its variables are expanded only at the start, where $$ becomes $.
	words, err := exec.CommandContext(d.t.Context(), "sh", "-c", `printf '%s\0' `+setting("Command Line")).Output()
	require.NoError(d.t, err)
	require.NotContains(d.t, strings.ReplaceAll(string(words), "$$", ""), "$")
	args := strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(words), "$$", "$"), "\x00"), "\x00")
	return launch{dir: setting("WorkingDirectory"), env: []string{setting("Environment")}, args: append([]string{"/bin/sh", "-c", loadEnvironment, envFiles[0]}, args...)}
}

func (d *desk) fromPropertyList() launch {
	d.t.Helper()
	var plist struct {
		Strings []string `xml:"dict>string"`
		Args    []string `xml:"dict>array>string"`
		Path    string   `xml:"dict>dict>string"`
	}
	require.NoError(d.t, xml.Unmarshal([]byte(d.read(d.machine.manager.path("errand"))), &plist))
	return launch{dir: plist.Strings[1], args: plist.Args, env: []string{"PATH=" + plist.Path}}
}

func TestTheInstalledCommandStartsHidesItsSecretsFromItsAgentAndStopsCleanly(t *testing.T) {
	for name, c := range map[string]struct {
		manager func(string) manager
		parse   func(*desk) launch
	}{"systemd": {userUnits, (*desk).fromUnit}, "launchd": {launchAgents, (*desk).fromPropertyList}} {
		t.Run(name, func(t *testing.T) {
			key, value := strings.Repeat("k3y", 12), awkward+",`id`\n#2"
			args := []string{"install", "--", "up", "--listen", "127.0.0.1:0", "--secret-key", key, "--env", "ODD=" + value, "--env", "PLAIN=1"}
			if name == "launchd" { // The other runs its own PostgreSQL.
				args = append(args, "--database-url", testenv.Database(t))
			}
			d := newDesk(t, c.manager)
			errand := d.machine.program
			d.machine.program = filepath.Join(d.bin, "err'and $1")
			require.NoError(t, os.Symlink(errand, d.machine.program))
			t.Setenv("MODEL_API_KEY", "model-"+key)
			t.Setenv("UNRELATED_TOKEN", "unrelated-"+key)
			t.Setenv("SSH_AUTH_SOCK", "/nowhere")
			assert.Contains(t, d.ok(append(args, "--agent", "command", "--project", "here=.", "--", "my-agent", awkward, "", ";")...), "secret variables: UNRELATED_TOKEN.")

			assert.NotRegexp(t, key+"|ODD|postgres:", d.read(d.machine.manager.path("errand")))
			assert.NotRegexp(t, "unrelated|nowhere", d.read(d.envFile()))
			info, err := os.Stat(d.envFile())
			require.NoError(t, err)
			assert.Equal(t, fs.FileMode(0o600), info.Mode())

			l := c.parse(d)
			logFile, err := os.Create(filepath.Join(d.root, "log"))
			require.NoError(t, err)
			defer logFile.Close()
			up := exec.CommandContext(t.Context(), l.args[0], l.args[1:]...)
			up.Dir, up.Env, up.Stdout, up.Stderr = l.dir, l.env, logFile, logFile
			require.NoError(t, up.Start())
			agenttest.Eventually(t, "the start", func() bool { return regexp.MustCompile("Ctrl-C|errand: ").MatchString(d.read(logFile.Name())) })
			require.Contains(t, d.read(logFile.Name()), "Errand is up")
			assert.NotContains(t, d.read("/proc/"+strconv.Itoa(up.Process.Pid)+"/cmdline"), key)

			// The prompt is still running when the service is stopped.
			prompt := `printf '%s|' "$ODD" "$PLAIN" "$MODEL_API_KEY" "$@" >seen; cat "$(cat where)" >stolen; touch waiting; sleep 600`
			d.write("where", d.envFile())
			data := func(name string) string { return strings.TrimSpace(d.read(filepath.Join(d.dataDir, name))) }
			admin := apptest.At(t, data("url"), data("token"))
			admin.Do(`mutation($bot: ID!, $prompt: String) { createTask(input: {botId: $bot, title: "Look", instructions: $prompt, start: true}) { __typename } }`,
				apptest.Vars{"bot": admin.Do(`{ bots { id } }`).Get("bots.0.id").Str, "prompt": prompt})
			agenttest.Eventually(t, "the prompt", func() bool { return slices.Contains(d.files(), "waiting") })
			assert.Equal(t, fmt.Sprintf("%s|1|model-%s|%s||;|", value, key, awkward), d.read("seen"))
			assert.FileExists(t, "stolen")
			assert.Empty(t, d.read("stolen"))

			// Both managers signal only errand.
			assert.Equal(t, name == "systemd", slices.Contains(d.files(), "postmaster.pid"))
			require.NoError(t, up.Process.Signal(syscall.SIGTERM))
			require.NoError(t, up.Wait(), d.read(logFile.Name()))
			assert.NotContains(t, d.files(), "postmaster.pid")
		})
	}
}

var runnerArgs = []string{"--", "runner", "--url", "https://errand.example.com", "--token", "a-bots-token", "--agent", "command", "--project", "here=.", "--", "my-agent"}

func install(flags ...string) []string { return slices.Concat([]string{"install"}, flags, runnerArgs) }

func TestRootGetsASystemUnitThatSystemdAccepts(t *testing.T) {
	d := newDesk(t, systemUnits)
	printed := d.ok(install("--print")...)
	assert.Empty(t, append(d.files(), d.calls()...))
	d.ok(install()...)
	assert.Equal(t, printed, d.read(filepath.Join(d.units, "errand.service")))
	assert.Contains(t, printed, "WantedBy=multi-user.target")
	assert.Equal(t, []string{"systemctl show --property=Version", "systemctl daemon-reload", "systemctl enable errand.service", "systemctl restart errand.service"}, d.calls())
	l := d.fromUnit()
	assert.Equal(t, []string{d.machine.program, "runner", "--url=https://errand.example.com", "--agent=command", "--project=here=.", "--data-dir=" + d.dataDir, "--", "my-agent"}, l.args[4:])
	assert.Equal(t, d.project, filepath.Clean(l.dir))
	assert.Contains(t, d.read(d.envFile()), `ERRAND_TOKEN="a-bots-token"`)
}

func TestInstallingAgainReplacesAndUninstallingKeepsTheData(t *testing.T) {
	d := newDesk(t, userUnits)
	assert.Contains(t, d.ok(install()...), "Installed the service errand,")
	assert.Equal(t, []string{
		"systemctl --user show --property=Version", "loginctl show-user 1000 --property=Linger --value", "loginctl enable-linger 1000",
		"systemctl --user daemon-reload", "systemctl --user enable errand.service", "systemctl --user restart errand.service",
	}, d.calls())
	d.write(filepath.Join(d.dataDir, "token"), "data")
	d.ok(install("--name", "Builder")...)
	assert.NotContains(t, d.calls(), "loginctl enable-linger 1000")

	t.Setenv("ERRAND_DATA_DIR", filepath.Join(d.root, "other"))
	assert.Contains(t, d.ok(install()...), "Replaced the service errand,")
	assert.NoFileExists(t, d.envFile())
	assert.ElementsMatch(t, []string{"token", "errand.service", "errand.env", "errand-builder.service", "errand-builder.env"}, d.files())

	d.calls()
	d.ok("uninstall", "--name", "builder")
	assert.Equal(t, []string{"systemctl --user disable --now errand-builder.service", "systemctl --user daemon-reload"}, d.calls())
	d.ok("uninstall")
	assert.Equal(t, []string{"token"}, d.files())
	_, err := d.try("uninstall")
	assert.ErrorContains(t, err, "there is no")
}

func TestLaunchdReplacesAnAgentOnlyOnceItHasStopped(t *testing.T) {
	d := newDesk(t, launchAgents)
	d.ok(install()...)
	d.calls()
	d.ok(install()...)
	const isLoaded = "launchctl print gui/501/errand"
	assert.Equal(t, []string{
		"launchctl print gui/501", isLoaded, "launchctl bootout gui/501/errand", isLoaded, isLoaded,
		"launchctl enable gui/501/errand", "launchctl bootstrap gui/501 " + filepath.Join(d.units, "errand.plist"),
	}, d.calls())
	d.ok("uninstall")
	assert.Contains(t, d.calls(), "launchctl bootout gui/501/errand")
	assert.Empty(t, d.files())
}

func TestAUnitOfSomeoneElsesIsLeftAlone(t *testing.T) {
	d := newDesk(t, userUnits)
	require.NoError(t, os.Mkdir(d.units, 0o755))
	d.write(filepath.Join(d.units, "errand.service"), "[Service]\n")
	for _, args := range [][]string{install(), {"uninstall"}} {
		_, err := d.try(args...)
		require.ErrorContains(t, err, "was not written by errand")
	}
	assert.Equal(t, "[Service]\n", d.read(filepath.Join(d.units, "errand.service")))
	assert.Empty(t, d.calls())
}

func TestAMistakeInstallsNothing(t *testing.T) {
	d := newDesk(t, userUnits)
	key := strings.Repeat("k3y", 8)
	t.Setenv("MODEL_API_KEY", "model-"+key)
	const agent = "-- up --agent command --project here=. "
	for line, cause := range map[string]string{
		"":                                     `put "up" or "runner"`,
		"-- serve":                             `put "up" or "runner"`,
		"--name ../x -- up":                    "not a name for a service",
		"-- up --print":                        "go before the --",
		"-- up --listen 7070":                  "--listen",
		"-- up --public-url nowhere":           "public URL",
		"-- up --agent claude":                 "needs a directory",
		"-- runner --agent command":            "needs a bot's token",
		agent + "my-agent":                     "goes after --",
		agent + "-- no-agent":                  "not on the PATH",
		agent + "--project gone -- my-agent":   "not a directory",
		agent + "-- my-agent --api-key " + key: "holds a secret",
		agent + "-- my-agent x:model-" + key:   "holds a secret",
		agent + "--env UNSET_ONE -- my-agent":  "is not set",
		agent + "--env PGHOST=a,b -- my-agent": "has a comma",
		"-- runner --token t --agent command --project here=. -- no-agent": "not on the PATH",
	} {
		_, err := d.try(append([]string{"install"}, strings.Fields(line)...)...)
		require.ErrorContains(t, err, cause, line)
		assert.NotContains(t, err.Error(), key)
	}
	assert.Empty(t, d.calls())
	for refused, cause := range map[string]string{"enable-linger": "sudo loginctl enable-linger 1000", "Version": "cannot reach systemd"} {
		d.write(filepath.Join(d.bin, "refuse"), refused+"\n")
		_, err := d.try(install()...)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "Access denied")
	}
	assert.Empty(t, d.files())
}

func TestEachSystemHasItsPlaceForServices(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	t.Setenv("XDG_CONFIG_HOME", "")
	for want, c := range map[string]struct {
		goos string
		uid  int
	}{
		"/etc/systemd/system/errand.service": {"linux", 0}, "/home/me/.config/systemd/user/errand.service": {"linux", 1000},
		"/Library/LaunchDaemons/errand.plist": {"darwin", 0}, "/home/me/Library/LaunchAgents/errand.plist": {"darwin", 501},
	} {
		m, err := managerFor(c.goos, c.uid)
		require.NoError(t, err)
		assert.Equal(t, want, m.path("errand"))
	}
	_, err := managerFor("windows", -1)
	assert.ErrorContains(t, err, "needs Linux with systemd, or macOS")
}
