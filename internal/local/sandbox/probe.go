package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/agent/proctree"
)

// probeTimeout limits one run of the canaries.
const probeTimeout = 30 * time.Second

// probe tests a backend. It runs this executable in a box, where it tries to reach canaries that must be blocked, and
// does ordinary work that must succeed. weakness describes a flaw that still leaves the level usable.
func (l *Launcher) probe(ctx context.Context, enforcer backend, level Level) (weakness, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	outside, err := os.MkdirTemp("", "errand-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(outside) }()
	outside = realPath(outside)
	c := canaries{
		Runner: os.Getpid(), Data: filepath.Join(l.cfg.Dir, "canary-"+rand.Text()), Project: filepath.Join(outside, "project"),
		Credential: filepath.Join(outside, "home", "canary"),
	}
	defer func() { _ = os.Remove(c.Data) }()
	err = errors.Join(os.Mkdir(c.Project, 0o700), os.Mkdir(filepath.Dir(c.Credential), 0o700),
		os.WriteFile(c.Data, []byte(canaryText), 0o600), os.WriteFile(c.Credential, []byte(canaryText), 0o600))
	if err != nil {
		return nil, err
	}
	if level == Full {
		port, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer port.Close()
		c.Port = port.Addr().String()
		// A very long TMPDIR leaves no room for a socket's name. Then no other program can have a socket there either.
		if socket, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(outside, "s")); err == nil {
			defer socket.Close()
			c.Socket = socket.Addr().String()
		}
	}

	// The box gets a home folder of canaries, and none of the toolchains, which may hold the temporary folder.
	trial := &Launcher{cfg: Config{Dir: l.cfg.Dir, Options: Options{Hidden: l.cfg.Hidden}}, env: environment{"HOME=" + filepath.Dir(c.Credential), "TMPDIR=" + outside}}
	reached, err := trial.tryCanaries(ctx, enforcer, level, c)
	if err != nil {
		return nil, err
	}
	if after, _ := os.ReadFile(c.Credential); level == Full && string(after) != canaryText {
		reached = append(reached, "write to the home folder")
	}
	if level == Basic && slices.Equal(reached, []string{signalCanary}) {
		return errors.New("a program in it can " + signalCanary), nil
	}
	if len(reached) > 0 {
		return nil, errors.New("a program in it can " + strings.Join(reached, ", "))
	}
	return nil, nil
}

// tryCanaries returns the forbidden actions that succeeded in a box.
func (l *Launcher) tryCanaries(ctx context.Context, enforcer backend, level Level, c canaries) (reached []string, err error) {
	self, err := executableInSandbox()
	if err != nil {
		return nil, err
	}
	name := "proof-" + rand.Text()
	spec := Spec{Name: name, Root: c.Project, Env: []string{"GORACE=atexit_sleep_ms=0"}}
	if !fspath.Contains("/proc", self) {
		spec.Readable = []string{self}
	}
	box, err := l.open(ctx, spec, enforcer, level)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = box.Close(ctx) }()
	encoded, _ := json.Marshal(c)
	program, err := proctree.StartPiped(box.Confine(proctree.Command{
		Tree: name, Path: self, Args: []string{canaryCommand, string(encoded)}, Dir: c.Project, Env: box.Env(),
	}))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer context.AfterFunc(ctx, program.Stop)()
	resultErr := io.ErrUnexpectedEOF
	exit := program.ReadLines(func(line []byte) { resultErr = json.Unmarshal(line, &reached) })
	if resultErr != nil {
		return nil, fmt.Errorf("a test program in it failed: %s %v", program.StderrTail.String(), exit) //nolint:errorlint // It may be nil.
	}
	return reached, nil
}
