package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
)

const (
	// stopTimeout is how long errand may take to stop before it is killed. Its runner, its server and its PostgreSQL stop
	// in turn, and together allow themselves about 80 seconds.
	stopTimeout = 2 * time.Minute
	// restartDelay is the pause before errand is started again.
	restartDelay = 10 * time.Second
)

// manager is systemd or launchd.
type manager interface {
	// path returns where a service's definition goes.
	path(name string) string
	// render returns a service's definition, which has its marker in a comment.
	render(s *service) string
	// prepare makes sure that the manager can run a service. It is called before any file is written.
	prepare(ctx context.Context) error
	// start starts a service from its definition, in place of any that is running, and at each boot.
	start(ctx context.Context, name string) error
	// remove stops a service for good, and deletes its definition.
	remove(ctx context.Context, name string) error
	statusCommand(name string) string
}

// machine is where services are installed.
type machine struct {
	manager manager
	// program is errand's absolute path.
	program string
}

func thisMachine() (*machine, error) {
	program, err := ownPath()
	if err != nil {
		return nil, err
	}
	m, err := managerFor(runtime.GOOS, os.Getuid())
	return &machine{manager: m, program: program}, err
}

func managerFor(goos string, uid int) (manager, error) {
	switch {
	case goos == "linux" && uid == 0:
		return systemd{dir: "/etc/systemd/system"}, nil
	case goos == "linux":
		config, err := os.UserConfigDir()
		return systemd{dir: filepath.Join(config, "systemd", "user"), uid: uid}, err
	case goos == "darwin" && uid == 0:
		return launchd{dir: "/Library/LaunchDaemons", domain: "system"}, nil
	case goos == "darwin":
		home, err := os.UserHomeDir()
		return launchd{dir: filepath.Join(home, "Library", "LaunchAgents"), domain: fmt.Sprintf("gui/%d", uid)}, err
	}
	return nil, errors.New("a service needs Linux with systemd, or macOS; here, start errand from the system's own scheduler")
}

// ownPath returns the path by which errand was started. A package manager keeps that link across upgrades, unlike its target.
func ownPath() (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find the errand program: %w", err)
	}
	if strings.HasPrefix(running, filepath.Join(os.TempDir(), "go-build")) {
		return "", errors.New(`"go run" deletes its program afterwards; install errand, and run that`)
	}
	if typed, err := exec.LookPath(os.Args[0]); err == nil {
		a, _ := os.Stat(typed)
		if b, _ := os.Stat(running); os.SameFile(a, b) {
			return filepath.Abs(typed)
		}
	}
	return running, nil
}

const markerText = "Written by errand service install, with the environment file "

var markerPattern = regexp.MustCompile(markerText + `(\S+)`)

// marker proves that a definition is Errand's, and names its environment file. XML allows no "--" in a comment.
func marker(s *service) string {
	return markerText + strings.ReplaceAll((&url.URL{Path: s.envFile()}).EscapedPath(), "--", "%2D%2D")
}

// installedEnvFile returns the environment file of an installed service, or "" if there is no such service.
// It refuses a definition that Errand did not write.
func (m *machine) installedEnvFile(name string) (string, error) {
	definition, err := os.ReadFile(m.manager.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if match := markerPattern.FindSubmatch(definition); match != nil {
		if envFile, err := url.PathUnescape(string(match[1])); err == nil && filepath.Base(envFile) == name+".env" {
			return envFile, nil
		}
	}
	return "", fmt.Errorf("%s was not written by errand service install, so it is left alone; remove it yourself, or pass another --name", m.manager.path(name))
}

func (m *machine) install(ctx context.Context, s *service) (replaced bool, err error) {
	oldEnvFile, err := m.installedEnvFile(s.name)
	if err != nil {
		return false, err
	}
	if err := m.manager.prepare(ctx); err != nil {
		return false, err
	}
	if err := s.dataDir.HideFromGit(ctx); err != nil {
		return false, err
	}
	if err := atomicfile.Write(s.envFile(), []byte(renderEnvironment(s.env)), atomicfile.Private); err != nil {
		return false, fmt.Errorf("cannot write the service's environment file: %w", err)
	}
	if err := atomicfile.Write(m.manager.path(s.name), []byte(m.manager.render(s)), 0o644); err != nil {
		if oldEnvFile != s.envFile() {
			_ = os.Remove(s.envFile()) // Nothing else would ever remove it.
		}
		return false, fmt.Errorf("cannot write the service's definition: %w", err)
	}
	// Two paths can lead to one file, so the files are compared.
	current, _ := os.Stat(s.envFile())
	if old, err := os.Stat(oldEnvFile); err == nil && !os.SameFile(old, current) {
		if err := os.Remove(oldEnvFile); err != nil {
			return false, err
		}
	}
	if err := m.manager.start(ctx, s.name); err != nil {
		return false, fmt.Errorf("the service is installed, but has not started: %w; see %s", err, m.manager.statusCommand(s.name))
	}
	return oldEnvFile != "", nil
}

func (m *machine) uninstall(ctx context.Context, name string) error {
	envFile, err := m.installedEnvFile(name)
	if err != nil {
		return err
	}
	if envFile == "" {
		return fmt.Errorf("there is no %s; pass the --name that the service was installed with, as the same user", m.manager.path(name))
	}
	if err := m.manager.remove(ctx, name); err != nil {
		return err
	}
	if err := os.Remove(envFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// run runs one of the system's programs, and returns its output. An error quotes what the program said.
func run(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	said := string(bytes.TrimSpace(output))
	if err != nil {
		return "", fmt.Errorf("%s %s: %s", program, strings.Join(args, " "), cmp.Or(said, err.Error()))
	}
	return said, nil
}
