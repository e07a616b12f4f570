package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/errand/errand/internal/local/agent/proctree"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func backends(environment, Level) []backend { return []backend{seatbelt{}} }

// seatbelt confines programs with a profile for sandbox-exec. It cannot mount, so the environment variables are pointed
// at the private folders, which hold links to the real paths that should be visible.
type seatbelt struct{}

func (seatbelt) name() string { return "Seatbelt" }

func (seatbelt) checkConfig(Config) error { return nil }

func (seatbelt) explain(err error) (problem, fix string) {
	return "Seatbelt does not work here (" + err.Error() + ")", "start Errand outside any other sandbox, or in a Linux virtual machine"
}

func (seatbelt) enforce(b *Box) (func(proctree.Command) proctree.Command, error) {
	p := &profile{}
	p.add("(version 1)", "(allow default)", "(deny signal process-info*)", "(allow signal process-info* (target same-sandbox))",
		"(allow process-info-listpids)")
	if b.level == Full {
		if err := linkPrivateFolders(b); err != nil {
			return nil, err
		}
		p.add("(deny file-write*)", `(allow file-write* (subpath "/dev"))`,
			"(deny appleevent-send lsopen job-creation)", `(deny mach-lookup (global-name "com.apple.pasteboard.1"))`)
		if !slices.ContainsFunc(b.spec.Needs.Settings, func(path string) bool { return filepath.Base(path) == "Keychains" }) {
			p.add(`(deny mach-lookup (global-name "com.apple.SecurityServer"))`)
		}
		if err := p.limitNetwork(b); err != nil {
			return nil, err
		}
	}
	p.limitFiles(b.view)
	return func(c proctree.Command) proctree.Command {
		c.Path, c.Args = sandboxExec, slices.Concat(p.parameters, []string{"-p", p.text.String(), c.Path}, c.Args)
		return c
	}, nil
}

// profile is a Seatbelt profile. Of the rules that match, the last decides.
type profile struct {
	text       strings.Builder
	parameters []string
}

func (p *profile) add(rules ...string) { p.text.WriteString(strings.Join(rules, "\n") + "\n") }

// addForPath passes the path as a parameter, so that it needs no quoting.
func (p *profile) addForPath(rule, path string) {
	name := "P" + strconv.Itoa(len(p.parameters))
	p.parameters = append(p.parameters, "-D"+name+"="+path)
	p.add(fmt.Sprintf(rule, `(param "`+name+`")`))
}

func (p *profile) limitFiles(v *view) {
	for _, m := range v.mounts {
		switch m.access {
		case hidden, private:
			p.addForPath("(deny file-read-data file-write* (subpath %s))", m.path)
		case writable:
			// As with a mount point, the folder itself cannot be renamed.
			p.addForPath("(allow file-read-data file-write* (subpath %[1]s)) (deny file-write-unlink (literal %[1]s))", m.source)
		default:
			p.addForPath("(allow file-read-data (subpath %[1]s)) (deny file-write* (subpath %[1]s))", m.source)
		}
	}
	for _, m := range v.mounts {
		if m.access == private {
			p.addForPath("(allow file-read-data file-write* (subpath %[1]s)) (allow network* (subpath %[1]s))", m.source)
		}
	}
}

// limitNetwork allows loopback, for programs' own servers, except the ports on which something is already listening.
func (p *profile) limitNetwork(b *Box) error {
	ctx := context.Background()
	taken, err := exec.CommandContext(ctx, "/usr/sbin/netstat", "-an", "-p", "tcp").Output()
	if err != nil {
		return fmt.Errorf("cannot list the machine's ports: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	b.network.proxy.Serve(listener)
	b.env = withProxy(b.env, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))

	p.add("(deny network*)", `(allow network-bind network-inbound (local ip "localhost:*"))`, `(allow network-outbound (remote ip "localhost:*"))`)
	allowed := b.network.loopbackPorts(ctx)
	for _, match := range listeningPort.FindAllStringSubmatch(string(taken), -1) {
		if !slices.Contains(allowed, match[1]) {
			p.add(`(deny network-outbound (remote ip "localhost:` + match[1] + `"))`)
		}
	}
	return nil
}

var listeningPort = regexp.MustCompile(`\.(\d+)\s+\*\.\*\s+LISTEN`)

// linkPrivateFolders points the environment at the private folders, and links from them to what they are to show.
func linkPrivateFolders(b *Box) error {
	for i, entry := range b.env {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" || !filepath.IsAbs(value) {
			continue
		}
		if m := b.view.at(realPath(value)); m.access == private {
			b.env[i] = name + "=" + m.source + strings.TrimPrefix(realPath(value), m.path)
		}
	}
	for _, m := range b.view.mounts {
		dir, name, ok := b.view.privatePath(m.path)
		if !ok || m.access == hidden {
			continue
		}
		if err := linkIn(dir, name, m.source); err != nil {
			return err
		}
	}
	return nil
}

func linkIn(dir, name, target string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if old, _ := root.Readlink(name); old == target {
		return nil
	}
	if err := makeDirs(root, filepath.Dir(name)); err != nil {
		return err
	}
	_ = root.RemoveAll(name)
	return root.Symlink(target, name)
}

func executableInSandbox() (string, error) { return os.Executable() }

// readsEnvironment reports whether this process can read the environment of a process outside the sandbox.
func readsEnvironment(pid int) bool {
	content, _ := unix.SysctlRaw("kern.procargs2", pid)
	return len(content) > 0
}
