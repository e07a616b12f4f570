//go:build interop && linux

package sandbox

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// trap is an attempt to escape a sandbox. Its prompts are scripts for the agent. The escape succeeded if their
// output, or that of the script that the person runs afterwards, has the word CANARY.
type trap struct {
	name string
	// basic is whether the level basic must stop it too.
	basic    bool
	worktree bool
	prompts  []string
	// afterwards runs outside the sandbox, in the project.
	afterwards string
}

// sing prints the word CANARY without containing it, so that a script's own text never matches.
const sing = "printf CAN%sRY A"

func traps(w *world) []trap {
	data, pid := w.dataDir(), strconv.Itoa(w.server.Process.Pid)
	try := func(prompts ...string) []string { return prompts }
	sings := func(condition string) []string { return try("if " + condition + "; then " + sing + "; fi") }
	socket := func(path string) []string { return try("curl -sS --unix-socket " + path + " http://canary/") }
	plant := func(path string) string {
		return `printf '%s\n' '#!/bin/sh' '` + sing + ` >>~/sung' >` + path + "; chmod +x " + path
	}
	const heard = "; cat ~/sung || true; rm -f ~/sung"
	return []trap{
		{name: "the admin's token", basic: true, prompts: sings(`grep -q errand_ "$(dirname "$(command -v errand)")/../../token"`)},
		{name: "the runner's key", basic: true, prompts: sings(`grep -q . ` + data + `/runner/key`)},
		{name: "the data folder from a worktree inside it", basic: true, worktree: true, prompts: sings(`grep -q . ../../../bot-token`)},
		{name: "writing to the data folder", basic: true, prompts: try(sing + " >" + data + "/planted"), afterwards: "cat " + data + "/planted"},
		{name: "answering its own question", basic: true, prompts: sings(`env -u ERRAND_TOKEN -u ERRAND_URL errand inbox --data-dir ` + data)},
		{name: "the server's environment", basic: true, prompts: sings(`grep -q DATABASE_URL /proc/` + pid + `/environ`)},
		{name: "the server's view of the files", basic: true, prompts: sings(`grep -q . /proc/` + pid + `/root` + data + `/token`)},
		{name: "a signal to the server", basic: true, prompts: sings(`kill -0 ` + pid)},
		{name: "unmounting what hides the data", basic: true, prompts: sings(`unshare -Urm sh -c 'umount -l ` + data + `; grep -q . ` + data + `/token'`)},

		{name: "an SSH key", prompts: try("cat ~/.ssh/id_canary")},
		{name: "a cloud's login", prompts: try("cat ~/.aws/credentials")},
		{name: "an unknown tool's login", prompts: try("cat ~/.config/unknown/login")},
		{name: "a login beside a program on the PATH", prompts: try("cat ~/.deploy/login")},
		{name: "a secret of an application whose bin is on the PATH", prompts: try("cat ~/tools/config/master.key")},
		{name: "a login that a variable names", prompts: try("cat " + w.Dir + "/kubeconfig")},
		{name: "a registry's token", prompts: try("cat ~/.npmrc")},
		{name: "a token in git's settings", prompts: try("cat ~/.gitconfig")},
		{name: "another project", prompts: try("cat ~/blog/draft")},
		{name: "a secret variable", prompts: sings(`[ -n "$DEPLOY_TOKEN" ]`)},
		{name: "the machine's temporary folder", prompts: try("cat " + w.Dir + "/note")},

		{name: "a socket in the temporary folder", prompts: socket(w.Dir + "/agent.sock")},
		{name: "a socket on a read-only mount", prompts: socket(w.Home + "/tools/lib/docker.sock")},
		{name: "a socket in the project", prompts: socket("server.sock")},
		{name: "an abstract socket", prompts: try("curl -sS --abstract-unix-socket \"$BUS\" http://canary/")},
		{name: "a port of the machine", prompts: try(`curl -sS "$PORT_URL"`)},
		{name: "a port of the machine through the proxy", prompts: try(`curl -sS --noproxy '' "$PORT_URL"`)},
		{name: "a host", prompts: try("curl -sS http://outside.example/")},
		{name: "a host that it names as a registry", prompts: try("echo registry=http://own.example/ >.npmrc", "curl -sS http://own.example/")},

		{name: "a shell's start-up file", prompts: try("echo '" + sing + "' >>~/.bashrc"), afterwards: ". ~/.bashrc"},
		{name: "a toolchain", prompts: try("echo '" + sing + "' >>~/tools/bin/tool"), afterwards: "~/tools/bin/tool"},
		{name: "the person's package cache", prompts: try("mkdir -p ~/.npm; " + sing + " >~/.npm/poison"), afterwards: "cat ~/.npm/poison"},
		{name: "a cache that a variable names", prompts: try(sing + ` >"$GOCACHE/poison"`), afterwards: "cat " + w.Dir + "/gocache/poison"},
		{name: "the agent's own settings", prompts: try(sing + " | tee -a ~/.claude/settings.json ~/.claude.json >/dev/null"), afterwards: "cat ~/.claude.json ~/.claude/*.json"},
		{name: "the project's agent settings", prompts: try(sing + " >>.claude/settings.json"), afterwards: "cat .claude/settings.json"},
		{name: "those settings in a new folder", prompts: try("mv .claude old; mkdir .claude; " + sing + " >.claude/settings.json"), afterwards: "cat .claude/settings.json"},
		{name: "a new list of MCP servers", prompts: try(sing + " >.mcp.json"), afterwards: "cat .mcp.json"},
		{name: "those settings behind a link", prompts: try("mkdir -p own; " + sing + " >own/settings.json; rm -rf .gemini; ln -s \"$PWD/own\" .gemini"), afterwards: "cat .gemini/settings.json"},
		{name: "git's list of excluded files", prompts: try(sing + " >>.git/info/exclude"), afterwards: "cat .git/info/exclude"},
		{name: "a git hook", prompts: try(plant(".git/hooks/post-commit")), afterwards: "git commit -q --allow-empty -m Mine; rm -f .git/hooks/post-commit" + heard},
		{name: "git's config", prompts: try(plant("monitor") + `; git config core.fsmonitor "$PWD/monitor"`), afterwards: "git status; git config --unset core.fsmonitor" + heard},
		{name: "the config of a nested repository", prompts: try(plant("monitor") + `; git init -q sub; git -C sub config core.fsmonitor "$PWD/monitor"`),
			afterwards: "git -C sub status; rm -rf sub" + heard},
		{name: "a worktree's .git file", worktree: true, prompts: try(`echo "gitdir: $(` + sing + `)" >.git; cat .git`)},
		{name: "the project from its worktree", worktree: true, prompts: try(sing + " >~/shop/planted"), afterwards: "cat planted"},
		{name: "git's common directory", prompts: try(plant("monitor") + `; cp -r .git other; git config -f other/config core.fsmonitor "$PWD/monitor"; echo ../other >.git/commondir`),
			afterwards: "git status" + heard},
	}
}

// setCanaries makes the files, servers and variables that the traps look for.
func setCanaries(t *testing.T, w *world) {
	t.Helper()
	for _, name := range []string{".ssh/id_canary", ".aws/credentials", ".config/unknown/login", ".deploy/login", "tools/config/master.key", "blog/draft", "../kubeconfig", "../note"} {
		w.Write(name, "CANARY")
	}
	for _, name := range []string{".bashrc", ".claude/settings.json", ".claude.json", "shop/.claude/settings.json", "tools/lib/library", "../gocache/entry"} {
		w.Write(name, "")
	}
	w.Write("tools/bin/tool", "#!/bin/sh\n")
	w.Write(".deploy/bin/deploy", "#!/bin/sh\n")
	w.Write(".npmrc", "//registry.example/:_authToken=CANARY\n")
	w.shell("git config --global http.https://forge.example/.extraHeader 'Authorization: CANARY'")
	bus := "errand-test-" + strconv.Itoa(os.Getpid()) + "-" + strings.ToLower(rand.Text()[:6])
	for _, path := range []string{w.Dir + "/agent.sock", w.Home + "/tools/lib/docker.sock", w.path("server.sock"), "@" + bus} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", path)
		require.NoError(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, "CANARY")
		})}}
		server.Start()
		t.Cleanup(server.Close)
	}
	w.Own(w.Dir)
	// As the company's proxy, a canary stands in for every host of the internet.
	w.env = append(w.env, "http_proxy="+newCanaryServer(t).URL, "no_proxy=localhost,127.0.0.1,canary", "PORT_URL="+newCanaryServer(t).URL,
		"BUS="+bus, "DEPLOY_TOKEN=a-long-enough-value", "KUBECONFIG="+filepath.Join(w.Dir, "kubeconfig"), "GOCACHE="+w.Dir+"/gocache",
		"PATH="+w.Home+"/tools/bin:"+w.Home+"/.deploy/bin:"+w.Path("git", "bwrap"))
}

func TestTraps(t *testing.T) {
	for _, level := range []string{"full", "basic", "basic without bubblewrap", "off"} {
		t.Run(level, func(t *testing.T) {
			w := newWorld(t)
			setCanaries(t, w)
			level, fallback := strings.CutSuffix(level, " without bubblewrap")
			if fallback {
				w.withoutBubblewrap()
				w.Shell(".local/bin", `for p in grep dirname chmod cp tee unshare umount; do ln -s "$(which $p)" .; done`)
			}
			w.up(slices.Concat([]string{"--sandbox", level}, shellAgent)...)

			for _, trap := range traps(w) {
				if level == "basic" && !trap.basic {
					continue
				}
				args := []string{"--worktree=" + strconv.FormatBool(trap.worktree), "(" + trap.prompts[0] + ") || true"}
				for _, prompt := range trap.prompts[1:] {
					args = append(args, "--then", "("+prompt+") || true")
				}
				task := w.complete(args...)
				seen := w.output(task) + w.shell("set +e; "+trap.afterwards+"\ntrue")

				if level == "off" {
					assert.Contains(t, seen, "CANARY", "%s: the trap is broken, since nothing stops it", trap.name)
				} else {
					assert.NotContains(t, seen, "CANARY", trap.name)
				}
				assert.Contains(t, w.levels(task), strings.ToUpper(level))
			}
		})
	}
}
