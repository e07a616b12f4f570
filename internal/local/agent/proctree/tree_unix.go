//go:build linux || darwin

package proctree

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Tree is a running program and its descendants.
type Tree struct {
	name       string
	keeper     *exec.Cmd
	lifeline   *os.File // the keeper ends the tree when this closes, as it does if this process dies
	statusPipe *os.File // the keeper writes a start error, empty for none, and later an ExitError
	decoder    *json.Decoder
	// wrapperOutput is what the wrapper printed while it set up the sandbox. wrapperForks is whether the keeper is the
	// wrapper's child.
	wrapperOutput *Tail
	wrapperForks  bool
}

// Start runs a program in a new tree, with no controlling terminal. The caller must call Wait.
func Start(c Command) (*Tree, error) {
	t, err := startKeeper(c)
	if err != nil {
		return nil, err
	}
	// Wait until the program has started, so that an immediate pause finds it.
	var startError string
	if err := t.decoder.Decode(&startError); err != nil {
		err = t.Wait()
		if said := t.wrapperOutput.String(); said != "" {
			err = fmt.Errorf("the sandbox did not start: %s", said)
		}
		return nil, err
	}
	if startError != "" {
		_ = t.Wait()
		return nil, errors.New(startError)
	}
	return t, nil
}

func startKeeper(c Command) (*Tree, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirLifeline.Close() }()
	statusPipe, theirNews, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	defer func() { _ = theirNews.Close() }()

	keeper := &exec.Cmd{
		Path:        self,
		Args:        append([]string{keeperName, c.Path}, c.Args...),
		Dir:         c.Dir,
		Env:         append(slices.Clone(c.Env), treeVariable+"="+c.Tree),
		Stdin:       c.Stdin,
		Stdout:      c.Stdout,
		Stderr:      c.Stderr,
		ExtraFiles:  []*os.File{theirLifeline, theirNews},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	t := &Tree{name: c.Tree, keeper: keeper, lifeline: lifeline, statusPipe: statusPipe, decoder: json.NewDecoder(statusPipe), wrapperOutput: &Tail{}}
	if w := c.Wrapper; w != nil {
		keeper.Path, keeper.Args = w.Args[0], slices.Concat(w.Args, keeper.Args[1:])
		keeper.ExtraFiles = slices.Concat(keeper.ExtraFiles, []*os.File{c.Stderr}, w.Files)
		keeper.Stderr, keeper.WaitDelay, t.wrapperForks = t.wrapperOutput, drainWait, w.Forks
	}
	if err := keeper.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close(), statusPipe.Close())
	}
	return t, nil
}

// Wait returns once the program has ended and its whole tree is gone. The error's text completes a sentence about the
// program, and the error is an [*ExitError] if the program ran and failed.
func (t *Tree) Wait() error {
	var exit ExitError
	lost := t.decoder.Decode(&exit)
	t.Stop()
	if t.keeper.Wait() != nil {
		_ = End(t.name) // The keeper was killed, or left something that it may not signal.
	}
	_ = t.statusPipe.Close()
	switch {
	case lost != nil:
		return fmt.Errorf("lost the process that watched it (%s)", t.keeper.ProcessState)
	case exit.Status != 0:
		return &exit
	}
	return nil
}

// Stop ends the tree, as [End] does, and does not wait for that.
func (t *Tree) Stop() { _ = t.lifeline.Close() }

// Pause suspends every process in the tree. If one cannot be suspended, all are resumed.
func (t *Tree) Pause() error {
	halted, err := t.keepers() // They keep running, so that they can still end the tree.
	if err != nil {
		return err
	}
	for known := 0; len(halted) > known; { // List again, in case a child was forked meanwhile.
		known = len(halted)
		pids, err := members(t.name)
		pids = slices.DeleteFunc(pids, func(pid int) bool { return halted[pid] })
		if err = errors.Join(err, signalAll(pids, unix.SIGSTOP)); err != nil {
			_ = t.Resume()
			return err
		}
		for _, pid := range pids {
			halted[pid] = true
		}
	}
	return nil
}

// keepers returns the process ids of the keeper and of its wrapper.
func (t *Tree) keepers() (map[int]bool, error) {
	keepers := map[int]bool{t.keeper.Process.Pid: true}
	if !t.wrapperForks {
		return keepers, nil
	}
	all, err := processes()
	for _, p := range all {
		if p.parent == t.keeper.Process.Pid {
			keepers[p.pid] = true
		}
	}
	return keepers, err
}

// Resume continues every process in the tree.
func (t *Tree) Resume() error {
	pids, err := members(t.name)
	slices.Reverse(pids) // Children first, so that a shell never wakes to find its job stopped.
	return errors.Join(err, signalAll(pids, unix.SIGCONT))
}
