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

// startingFor is how long a process may still give up on a service that is away, as it would under any supervisor.
const startingFor = 20 * time.Second

var (
	ownURL   = regexp.MustCompile(`url"?[=:]"?http://(127\.0\.0\.1:\d+)`)
	panicked = regexp.MustCompile(`(?m)^(panic|fatal error): `)
)

// Process is one errand command under a supervisor, which starts it again whenever it ends.
type Process struct {
	Name string

	command func(life int) *exec.Cmd
	// ready matches the output of a process that has started.
	ready *regexp.Regexp
	log   *os.File
	// down is held to keep the process from being started again.
	down sync.Mutex

	mu      sync.Mutex // guards the rest, and a life's fields
	life    *life
	crashes []string
}

// life is one run of a process.
type life struct {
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
		if err := p.live(ctx, n); err != nil {
			p.mu.Lock()
			p.crashes = append(p.crashes, fmt.Sprintf("%s %v", p.Name, err))
			p.mu.Unlock()
		}
		Pause(ctx, 200*time.Millisecond)
	}
}

// live runs the process once, and fails if it crashed.
func (p *Process) live(ctx context.Context, n int) error {
	cmd, l, began := p.command(n), &life{ended: make(chan struct{})}, time.Now()
	fmt.Fprintf(p.log, "--- life %d, %s\n", n, began.UTC().Format(time.RFC3339Nano))
	out := &listener{p, l}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, 100*time.Millisecond
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	p.mu.Lock()
	l.process, p.life = cmd.Process, l
	p.mu.Unlock()

	_ = cmd.Wait()
	fmt.Fprintf(p.log, "--- %s\n", cmd.ProcessState)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.life = nil
	close(l.ended)
	if l.panic || !l.asked && ctx.Err() == nil && l.isReady && time.Since(began) > startingFor {
		return fmt.Errorf("ended by itself in life %d, with %s", n, cmd.ProcessState)
	}
	return nil
}

// listener logs a life's output, and learns from it how the process stands.
type listener struct {
	p *Process
	l *life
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

// running returns the present life, or nil unless it is ready.
func (p *Process) running() *life {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life == nil || !p.life.isReady {
		return nil
	}
	return p.life
}

// Ready reports whether the process has started. One that is frozen has.
func (p *Process) Ready() bool { return p.running() != nil }

// Addr returns where the process listens, or "" while it does not.
func (p *Process) Addr() string {
	if l := p.running(); l != nil {
		return l.addr
	}
	return ""
}

// End sends a signal, waits for the process to end, and keeps it down for a while. It reports whether it ended one.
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

// Freeze halts the process for a while. It reports whether the kernel showed it as halted.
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
