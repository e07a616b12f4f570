package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/local/agent/proctree"
)

// backends returns the ways to get a level on Linux, the best first.
func backends(env environment, level Level) []backend {
	if level == Full {
		return []backend{findBubblewrap(env)}
	}
	return []backend{findBubblewrap(env), landlockOnly{}}
}

var errNoBubblewrap = errors.New("bubblewrap is not installed")

// bubblewrap confines programs in namespaces. Its path is empty if it is not installed.
type bubblewrap struct{ path string }

func findBubblewrap(env environment) bubblewrap {
	for _, dir := range filepath.SplitList(env.get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "bwrap")); err == nil && filepath.IsAbs(dir) {
			return bubblewrap{path}
		}
	}
	return bubblewrap{}
}

func (bubblewrap) name() string { return "bubblewrap" }

func (bubblewrap) checkConfig(Config) error { return nil }

func (bubblewrap) explain(err error) (problem, fix string) {
	if errors.Is(err, errNoBubblewrap) {
		return err.Error(), `install it, as with "sudo apt install bubblewrap"`
	}
	problem = "bubblewrap does not work here (" + strings.Join(strings.Fields(err.Error()), " ") + ")"
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	if strings.TrimSpace(string(restricted)) == "1" {
		return problem, "give it an AppArmor profile, as docs/reference/sandbox.md shows"
	}
	return problem, "let this user or container create namespaces, as docs/reference/sandbox.md shows"
}

func (w bubblewrap) enforce(b *Box) (func(proctree.Command) proctree.Command, error) {
	if w.path == "" {
		return nil, errNoBubblewrap
	}
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	args, files, setup := []string{w.path}, []*os.File{self}, innerSetup{Level: b.level}
	switch {
	case b.level == Full:
		hideSockets(b)
		setup.ScopeSockets = canScopeSockets() && !b.spec.Needs.NestedSandbox
		listeners, err := receiveListeners(b, &setup)
		if err != nil {
			return nil, err
		}
		files = append(files, listeners)
		args = append(args, "--unshare-pid", "--as-pid-1", "--unshare-net", "--unshare-ipc",
			"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
		if os.Getuid() != 0 && slices.ContainsFunc(setup.Ports, isPrivilegedPort) {
			args = append(args, "--cap-add", "CAP_NET_BIND_SERVICE")
		}
	case canScopeSignals():
		// Programs keep their real process ids, which scripts use to name temporary files.
		args, setup.ScopeSignals = append(args, "--dev-bind", "/", "/"), true
	default:
		args = append(args, "--unshare-pid", "--as-pid-1", "--dev-bind", "/", "/", "--proc", "/proc")
	}
	mounts, err := mountArguments(b.view)
	if err != nil {
		return nil, err
	}
	return func(c proctree.Command) proctree.Command {
		c.Wrapper = &proctree.Wrapper{Args: slices.Concat(args, mounts, []string{"--chdir", c.Dir, "--"}, setup.commandLine()), Files: files, Forks: true}
		return c
	}, nil
}

func isPrivilegedPort(port string) bool {
	n, _ := strconv.Atoi(port)
	return n < 1024
}

// mountArguments returns bubblewrap's arguments for a view. It creates the mount points in private folders itself,
// because bubblewrap would follow links that a program left there.
func mountArguments(v *view) (args []string, err error) {
	var seal []string
	for _, m := range v.mounts {
		if above := v.at(filepath.Dir(m.path)); above.access == private {
			name, _ := filepath.Rel(above.path, m.path)
			if err := makeMountPoint(above.source, name, m.isDir); err != nil {
				return nil, fmt.Errorf("cannot make a place for %s: %w", m.path, err)
			}
		}
		switch {
		case m.access == hidden && m.isDir:
			args = append(args, "--tmpfs", m.path)
			seal = append(seal, "--remount-ro", m.path) // Otherwise a write there would seem to succeed.
		case m.access == hidden:
			args = append(args, "--ro-bind", os.DevNull, m.path)
		case m.access == readOnly:
			args = append(args, "--ro-bind", m.source, m.path)
		default:
			args = append(args, "--bind", m.source, m.path)
		}
	}
	return append(args, seal...), nil
}

// hideSockets hides the machine's Unix sockets that the view exposes, since a read-only mount does not prevent connecting.
func hideSockets(b *Box) {
	const pathColumn = 7
	table, _ := os.ReadFile("/proc/net/unix")
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		columns := strings.Fields(line)
		if len(columns) <= pathColumn {
			continue
		}
		path := strings.Join(columns[pathColumn:], " ")
		if seen[path] || path[0] == '@' {
			continue
		}
		if seen[path] = true; !filepath.IsAbs(path) {
			path = filepath.Join(b.spec.Root, path) // Its server may have been started in the project.
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 && b.view.at(realPath(path)).showsRealFiles() {
			b.view.add(hidden, path)
		}
	}
}

// receiveListeners serves the proxy and the forwarded ports. The keeper opens their sockets inside the network
// namespace and passes them out to the runner, so no relay runs in the sandbox. It returns the keeper's end of the
// channel.
func receiveListeners(b *Box, setup *innerSetup) (*os.File, error) {
	ports := b.network.loopbackPorts(context.Background())
	proxyPort := firstProxyPort
	for slices.Contains(ports, strconv.Itoa(proxyPort)) {
		proxyPort++
	}
	setup.Ports = slices.Concat(ports, []string{strconv.Itoa(proxyPort)})
	b.env = withProxy(b.env, strconv.Itoa(proxyPort))

	channel, err := newListenerChannel()
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for port, listener := range channel.listeners() {
			if port == proxyPort {
				b.network.proxy.Serve(listener)
			} else {
				b.network.proxy.Forward(listener, strconv.Itoa(port))
			}
		}
	}()
	b.atClose(func() {
		channel.close()
		<-done
	})
	return channel.theirs, nil
}

// firstProxyPort is below the ephemeral range, and is not a port that development servers use.
const firstProxyPort = 31280
