//go:build interop && (linux || darwin)

package openclaw_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/openclaw"
)

const gatewayToken = "the-gateway-s-token"

type object = map[string]any

// gateway is the pinned OpenClaw, with an empty environment and a scratch home.
type gateway struct {
	url, workspace string
	model          *model
}

// startGateway gives the agent the MCP server at mcpURL.
func startGateway(t *testing.T, mcpURL, botToken string) *gateway {
	t.Helper()
	here, err := os.Getwd()
	require.NoError(t, err)
	program := filepath.Join(here, "node_modules/openclaw/openclaw.mjs")
	require.FileExists(t, program, `the pinned OpenClaw is not installed; run "npm ci" in e2e/openclaw`)
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	port := freePort(t)
	g := &gateway{url: fmt.Sprintf("ws://127.0.0.1:%d", port), workspace: filepath.Join(home, "workspace"), model: newModel(t)}
	require.NoError(t, os.Mkdir(g.workspace, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, "openclaw.json"), agent.Encode(g.config(port, mcpURL, botToken)), 0o600))
	agentDir := filepath.Join(home, ".openclaw/agents/main/agent")
	require.NoError(t, os.MkdirAll(agentDir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(agentDir, "settings.json"), []byte(`{"retry":{"provider":{"maxRetries":0}}}`), 0o600))
	log, err := os.Create(filepath.Join(home, "output"))
	require.NoError(t, err)

	cmd := exec.Command(findNode(here), "--max-semi-space-size=64", program, "gateway", "run") //nolint:noctx // The cleanup ends it.
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = home, log, log, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + home, "OPENCLAW_CONFIG_PATH=" + filepath.Join(home, "openclaw.json"),
		fmt.Sprintf("NODE_OPTIONS=--require %q", filepath.Join(here, "loopback.cjs")),
		"NODE_DISABLE_COMPILE_CACHE=1", "OPENCLAW_EXEC_SHELL_SNAPSHOT=0",
	}
	for name := range strings.FieldsSeq(`DISABLE_BONJOUR DISABLE_BUNDLED_PLUGINS NO_AUTO_UPDATE NO_RESPAWN SKIP_BROWSER_CONTROL_SERVER
		SKIP_CANVAS_HOST SKIP_CHANNELS SKIP_CRON SKIP_GMAIL_WATCHER SKIP_STARTUP_MODEL_PREWARM`) {
		cmd.Env = append(cmd.Env, "OPENCLAW_"+name+"=1")
	}
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		<-exited
		t.Logf("the gateway took %s of CPU time", cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		refused, _ := os.ReadFile(filepath.Join(home, "refused"))
		assert.Empty(t, string(refused), "the gateway tried to leave loopback")
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the gateway said:\n%s", output[max(0, len(output)-8000):])
		}
		_ = log.Close()
	})

	driver := g.driver(t, openclaw.Config{})
	for deadline := time.After(4 * time.Minute); ; {
		if err = driver.Check(t.Context(), agent.Job{}); err == nil {
			g.warmUp(t, driver)
			return g
		}
		select {
		case <-exited:
			require.FailNow(t, "the gateway exited")
		case <-deadline:
			require.NoError(t, err)
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// warmUp has the gateway load what a turn needs, which on a busy machine takes longer than a test waits.
func (g *gateway) warmUp(t *testing.T, driver *openclaw.Driver) {
	t.Helper()
	run, err := driver.Start(t.Context(), newJob(t, g.model.prompt()), agenttest.NewHost(t))
	require.NoError(t, err)
	_, err = run.Wait()
	require.NoError(t, err)
}

func (g *gateway) config(port int, mcpURL, botToken string) object {
	return object{
		"gateway": object{
			"mode": "local", "bind": "loopback", "port": port, "auth": object{"mode": "token", "token": gatewayToken},
			"controlUi": object{"enabled": false}, "reload": object{"mode": "off"}, "trustedProxies": []string{"127.0.0.1"},
		},
		"update":  object{"checkOnStart": false},
		"plugins": object{"enabled": false},
		"logging": object{"file": g.workspace + ".log", "level": "warn", "consoleLevel": "warn"},
		"tools":   object{"allow": []string{"exec", "process", "errand__*"}},
		"mcp": object{"servers": object{"errand": object{
			"url": mcpURL, "transport": "streamable-http", "headers": object{"Authorization": "Bearer " + botToken},
			"toolFilter": object{"exclude": []string{"finish_task"}},
		}}},
		"models": object{"mode": "replace", "catalogRefresh": object{"enabled": false}, "providers": object{"scripted": object{
			"baseUrl": g.model.url, "apiKey": "scripted", "api": "openai-completions",
			"models": []object{{
				"id": "model", "name": "Scripted", "contextWindow": 100_000_000, "maxTokens": 8000, "compat": object{"supportsUsageInStreaming": true},
				"cost": object{"input": 1, "output": 1, "cacheRead": 1, "cacheWrite": 1},
			}},
		}}},
		"agents": object{"defaults": object{
			"model": "scripted/model", "workspace": g.workspace, "skipBootstrap": true, "skills": []string{},
			"heartbeat": object{"every": "0m"}, "maxConcurrent": 64,
		}},
	}
}

// driver returns a driver that is a new device of the gateway. cfg overrides the defaults.
func (g *gateway) driver(t *testing.T, cfg openclaw.Config) *openclaw.Driver {
	t.Helper()
	cfg.URL, cfg.Token = cmp.Or(cfg.URL, g.url), cmp.Or(cfg.Token, gatewayToken)
	cfg.KeyFile = cmp.Or(cfg.KeyFile, filepath.Join(t.TempDir(), "device"))
	driver, err := openclaw.New(cfg)
	require.NoError(t, err)
	return driver
}

// findNode prefers the Node.js that scripts/install-tools installs when the machine's own is too old.
func findNode(here string) string {
	for _, name := range []string{filepath.Join(here, "../../.tools/bin/node24"), "node24"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return "node"
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}
