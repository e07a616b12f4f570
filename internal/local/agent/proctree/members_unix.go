//go:build linux || darwin

package proctree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// treeVariable holds the tree's name in the environment of its processes.
	treeVariable = "ERRAND_PROCESS_TREE"

	// grace is the time from SIGTERM to SIGKILL, and from SIGKILL to giving up.
	grace        = 3 * time.Second
	pollInterval = 20 * time.Millisecond
)

// process is a live process. Zombies are left out.
type process struct {
	pid, parent, group int
	environment        []byte // entries that each end in NUL; empty if it cannot be read
}

// End ends whatever is left of the named tree, which another process may have started, and waits for that.
// Processes get SIGTERM, and SIGKILL if they are still there after a few seconds.
func End(tree string) error {
	pids, err := members(tree)
	_ = signalAll(pids, unix.SIGTERM) // A process that cannot be signalled is named in the error below, if it keeps running.
	_ = signalAll(pids, unix.SIGCONT)
	for began := time.Now(); err == nil && len(pids) > 0; pids, err = members(tree) {
		if time.Since(began) > grace {
			_ = signalAll(pids, unix.SIGKILL)
		}
		if time.Since(began) > 2*grace {
			return fmt.Errorf("the processes %v cannot be ended; they may belong to another user", pids)
		}
		time.Sleep(pollInterval)
	}
	return err
}

// members lists a tree's processes except this one, parents before children. They are the processes with the tree's
// name in their environment, their descendants, and the process groups that any of them lead. Stored process ids are
// never used, since ids are reused.
func members(tree string) ([]int, error) {
	all, err := processes()
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	mark := []byte("\x00" + treeVariable + "=" + tree + "\x00")
	marked, followers := map[int]bool{}, map[int][]int{}
	for _, p := range all {
		marked[p.pid] = bytes.Contains(append([]byte{0}, p.environment...), mark)
		if p.pid == os.Getpid() { // A keeper in a sandbox cannot read its own environment from the system.
			marked[p.pid] = os.Getenv(treeVariable) == tree
		}
		followers[p.parent] = append(followers[p.parent], p.pid)
		followers[p.group] = append(followers[p.group], p.pid)
	}
	var pids []int
	seen := map[int]bool{}
	var visit func(pid int)
	visit = func(pid int) {
		if seen[pid] {
			return
		}
		seen[pid] = true
		if pid != os.Getpid() {
			pids = append(pids, pid)
		}
		for _, follower := range followers[pid] {
			visit(follower)
		}
	}
	for _, p := range all {
		if marked[p.pid] && !marked[p.parent] {
			visit(p.pid)
		}
	}
	return pids, nil
}

// signalAll signals each process that still exists.
func signalAll(pids []int, sig unix.Signal) error {
	var failures []error
	for _, pid := range pids {
		if err := unix.Kill(pid, sig); err != nil && !errors.Is(err, unix.ESRCH) {
			failures = append(failures, fmt.Errorf("cannot signal process %d: %w", pid, err))
		}
	}
	return errors.Join(failures...)
}
