// Package proctree runs a program so that it and everything that it starts can be paused and ended as one.
//
// A process group is not enough, because a child can leave it. On Linux and macOS the program runs under a keeper:
// a second copy of this executable, which ends the tree when the program exits, when it is told to, and when its
// parent dies. On Linux the keeper adopts orphans, so no descendant can get out from under it. Each process also
// inherits the tree's name in its environment, by which [End] finds it if the keeper was killed too.
//
// On Windows the tree is a job object, which cannot be paused.
package proctree

import (
	"errors"
	"fmt"
	"os"
)

// Command is a program to run.
type Command struct {
	// Tree names the process tree. No other tree on this machine may have the name.
	Tree string
	// Path is the program's absolute path, and Args are its arguments, without its own name.
	Path string
	Args []string
	Dir  string
	// Env is the program's whole environment.
	Env []string
	// The caller closes its own copies of these once Start returns.
	Stdin, Stdout, Stderr *os.File
	// Wrapper, if set, starts the keeper inside a sandbox. It has no effect on Windows.
	Wrapper *Wrapper
}

// Wrapper is a command line that sets a sandbox up, and there runs a process that calls [KeepWrapped].
// The keeper is inside the sandbox so that it sees the program's own exit status, and can end it gracefully.
type Wrapper struct {
	// Args begin with the wrapper's path. The program and its arguments are appended.
	Args []string
	// Files get the descriptors from FirstWrapperFD on.
	Files []*os.File
	// Forks is whether the keeper is a child of the wrapper, and not the same process.
	Forks bool
}

// FirstWrapperFD is the descriptor of the first of a [Wrapper]'s files.
const FirstWrapperFD = 6

// ExitError is how a program ended, when that was not with status 0.
type ExitError struct {
	Status int    // -1 if a signal ended it
	Signal string // such as SIGKILL
}

func (e *ExitError) Error() string {
	if e.Signal != "" {
		return "was ended by " + e.Signal
	}
	return fmt.Sprintf("exited with status %d", e.Status)
}

// ExitDetails returns the signal or the exit status in an error from [Tree.Wait], for use as a failure's details.
func ExitDetails(err error) map[string]any {
	exit, ok := errors.AsType[*ExitError](err)
	switch {
	case !ok:
		return nil
	case exit.Signal != "":
		return map[string]any{"signal": exit.Signal}
	}
	return map[string]any{"exitStatus": exit.Status}
}
