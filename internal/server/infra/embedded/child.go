package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const (
	loopback     = "127.0.0.1"
	pollInterval = 10 * time.Millisecond
)

// errExited reports a server that ended before it was ready.
var errExited = errors.New("exited")

// child is a running program.
type child struct {
	process *os.Process
	done    chan struct{} // closed once the program has ended
	err     error         // how it ended; read it only after done
}

// command prepares a program to run as the account, detached from the terminal and with none of this process's secrets
// in its environment.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = filepath.Dir(program) // The account may have no access to Errand's working directory.
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "COMSPEC", "SYSTEMROOT", "TEMP"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.WaitDelay = time.Second
	a.detach(cmd)
	return cmd
}

func startChild(cmd *exec.Cmd) (*child, error) {
	c := &child{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that forked
		// ends, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			c.err = cmd.Wait()
			close(c.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.process = cmd.Process
	return c, nil
}

// run runs cmd to its end and returns its output. An error quotes the line of
// that output which explains it.
func run(cmd *exec.Cmd) (string, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	c, err := startChild(cmd)
	if err != nil {
		return "", err
	}
	<-c.done
	if c.err != nil {
		return "", explain(c.err, output.String())
	}
	return output.String(), nil
}

// explain adds to err the first fatal line of a program's output, or else the
// last line.
func explain(err error, output string) error {
	var reason string
	for line := range strings.Lines(strings.TrimSpace(output)) {
		reason = line
		if i := max(strings.Index(line, "FATAL:"), strings.Index(line, "PANIC:"), strings.Index(line, "error:")); i >= 0 {
			reason = line[i:]
			break
		}
	}
	if reason == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(reason), " "))
}

func (c *child) exited() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// await waits until ready holds. It returns errExited if the program ends first.
func (c *child) await(ctx context.Context, ready func() bool) error {
	if err := poll(ctx, func() bool { return c.exited() || ready() }); err != nil {
		return err
	}
	if c.exited() {
		return errExited
	}
	return nil
}

func poll(ctx context.Context, holds func() bool) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for !holds() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
	return nil
}

// freePort returns a loopback port that was free a moment ago. Someone else
// may take it first, so callers retry.
func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return strconv.Itoa(port), listener.Close()
}
