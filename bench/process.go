package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// process is a server that is being measured.
type process struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// start runs a program, and returns once ready succeeds. It inherits none of this machine's settings except the
// location of PostgreSQL.
func (l *lab) start(ctx context.Context, ready func(context.Context) error, env []string, program string, args ...string) (*process, error) {
	log, err := os.CreateTemp(l.dir, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...) //nolint:noctx // stop ends it
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.dir, "ERRAND_POSTGRES_BIN=" + os.Getenv("ERRAND_POSTGRES_BIN")}, l.env, env)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, endWithParent()
	p, started := &process{cmd: cmd, log: log.Name(), ended: make(chan struct{})}, make(chan error)
	go func() {
		// The kernel kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	if err := p.await(ctx, ready); err != nil {
		p.stop()
		output, _ := os.ReadFile(p.log)
		return nil, fmt.Errorf("%s did not start: %w\n%s", filepath.Base(program), err, output)
	}
	return p, nil
}

func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.ended:
			return errors.New(p.cmd.ProcessState.String())
		case <-ctx.Done():
			return err
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// stop kills the process, whose data is of no further use.
func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// shutDown shuts the process down cleanly.
func (p *process) shutDown(ctx context.Context) {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	defer context.AfterFunc(ctx, p.stop)()
	<-p.ended
}

// freeAddress returns a loopback address that nothing listens on.
func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
