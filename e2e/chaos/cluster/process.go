//go:build linux

package cluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// startingFor is how long after its start a process may exit because a service is down, without that counting as a
// crash. Any supervisor would restart it.
const startingFor = 20 * time.Second

var (
	ownURL   = regexp.MustCompile(`url"?[=:]"?http://(127\.0\.0\.1:\d+)`)
	panicked = regexp.MustCompile(`(?m)^(panic|fatal error): `)
)

// Process is one errand command under a supervisor, which starts it again whenever it ends.
type Process struct {
	Name string

	command func(incarnation int) *exec.Cmd
	// ready matches the output of a process that has started.
	ready *regexp.Regexp
	log   *os.File
	// down is locked to keep the process from being restarted.
	down sync.Mutex

	mu          sync.Mutex // guards the rest, and a life's fields
	incarnation *incarnation
	crashes     []string
}

// incarnation is one run of a process, from its start to its exit.
type incarnation struct {
	process *os.Process
	ended   chan struct{}
	output  []byte // until it is ready
	isReady bool
	addr    string
	asked   bool // to end
	panic   bool
}

// supervise runs the process until ctx ends, and then kills it.
func (p *Process) supervise(ctx context.Context) {
	// The kernel kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for n := 1; ctx.Err() == nil; n++ {
		p.down.Lock()
		p.down.Unlock() //nolint:staticcheck // it only waits for the holder
		if err := p.runOnce(ctx, n); err != nil {
			p.mu.Lock()
			p.crashes = append(p.crashes, fmt.Sprintf("%s %v", p.Name, err))
			p.mu.Unlock()
		}
		Pause(ctx, 200*time.Millisecond)
	}
}

// runOnce runs the process until it exits, and returns an error if it crashed.
func (p *Process) runOnce(ctx context.Context, n int) error {
	cmd, l, began := p.command(n), &incarnation{ended: make(chan struct{})}, time.Now()
	fmt.Fprintf(p.log, "--- life %d, %s\n", n, began.UTC().Format(time.RFC3339Nano))
	out := &listener{p, l}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, 100*time.Millisecond
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	p.mu.Lock()
	l.process, p.incarnation = cmd.Process, l
	p.mu.Unlock()

	_ = cmd.Wait()
	fmt.Fprintf(p.log, "--- %s\n", cmd.ProcessState)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.incarnation = nil
	close(l.ended)
	if l.panic || !l.asked && ctx.Err() == nil && l.isReady && time.Since(began) > startingFor {
		return fmt.Errorf("ended by itself in life %d, with %s", n, cmd.ProcessState)
	}
	return nil
}

// listener logs an incarnation's output, and reads the process's state from it.
type listener struct {
	p *Process
	l *incarnation
}

func (w *listener) Write(data []byte) (int, error) {
	w.p.mu.Lock()
	defer w.p.mu.Unlock()
	l := w.l
	l.panic = l.panic || panicked.Match(data)
	if !l.isReady {
		l.output = append(l.output, data...)
		lines := l.output[:bytes.LastIndexByte(l.output, '\n')+1]
		if match := ownURL.FindSubmatch(lines); match != nil {
			l.addr = string(match[1])
		}
		l.isReady = w.p.ready.Match(lines)
	}
	return w.p.log.Write(data)
}

// running returns the current incarnation, or nil if the process is not ready.
func (p *Process) running() *incarnation {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.incarnation == nil || !p.incarnation.isReady {
		return nil
	}
	return p.incarnation
}

// Ready reports whether the process has finished starting. A frozen process counts as ready.
func (p *Process) Ready() bool { return p.running() != nil }

// Addr returns where the process listens, or "" while it does not.
func (p *Process) Addr() string {
	if l := p.running(); l != nil {
		return l.addr
	}
	return ""
}

// End sends a signal, waits for the process to exit, and delays its restart. It reports whether a process was
// running.
func (p *Process) End(ctx context.Context, signal syscall.Signal, down time.Duration) bool {
	p.down.Lock()
	defer p.down.Unlock()
	l := p.running()
	if l == nil {
		return false
	}
	p.mu.Lock()
	l.asked = true
	p.mu.Unlock()
	if l.process.Signal(signal) != nil {
		return false
	}
	select {
	case <-l.ended:
	case <-time.After(time.Minute):
		p.mu.Lock()
		p.crashes = append(p.crashes, fmt.Sprintf("%s did not end within a minute of signal %d", p.Name, signal))
		p.mu.Unlock()
		_ = l.process.Kill()
	}
	Pause(ctx, down)
	return true
}

// Freeze suspends the process for a while. It reports whether the kernel showed it as stopped.
func (p *Process) Freeze(ctx context.Context, d time.Duration) bool {
	l := p.running()
	if l == nil || l.process.Signal(syscall.SIGSTOP) != nil {
		return false
	}
	Pause(ctx, d)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", l.process.Pid))
	return l.process.Signal(syscall.SIGCONT) == nil && bytes.Contains(stat, []byte(") T "))
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
