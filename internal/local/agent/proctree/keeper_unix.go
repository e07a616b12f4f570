//go:build linux || darwin

package proctree

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keeperName is the argv[0] that makes this executable act as a keeper. The program and its arguments follow it.
const keeperName = "errand-keeper"

// The keeper's descriptors, after the three that it passes on to the program.
const (
	lifelineFD = 3
	newsFD     = 4
	// stderrFD is the program's standard error under a [Wrapper], which has one of its own.
	stderrFD = 5
)

// Doing this in init lets every executable that imports this package act as a keeper, including test binaries.
func init() {
	if len(os.Args) > 1 && os.Args[0] == keeperName {
		syscall.Exit(keep(os.Args[1:]))
	}
}

// KeepWrapped makes this process the keeper that a [Wrapper] was to start. It does not return.
// The program is forked from the calling thread, and so inherits what was set on it.
func KeepWrapped(argv []string) {
	if unix.Dup2(stderrFD, unix.Stderr) != nil || unix.Close(stderrFD) != nil {
		syscall.Exit(1)
	}
	syscall.Exit(keep(argv))
}

// keep runs the program, and returns the keeper's exit status: 0 if nothing is left of the tree.
func keep(argv []string) int {
	unix.CloseOnExec(lifelineFD)
	unix.CloseOnExec(newsFD)
	tell := json.NewEncoder(os.NewFile(newsFD, "news"))
	end := make(chan os.Signal, 1)
	signal.Notify(end, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)

	pid, err := launch(argv)
	if err != nil {
		_ = tell.Encode(err.Error())
		return 0
	}
	_ = tell.Encode("")
	childless := make(chan struct{})
	go func() {
		defer close(childless)
		reap(pid, func(exit ExitError) { _ = tell.Encode(exit) })
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		end <- unix.SIGHUP
	}()

	<-end
	// A process listing can miss a process that forks and exits during the listing. Only having no children left proves
	// that the tree is gone.
	for End(os.Getenv(treeVariable)) == nil {
		select {
		case <-childless:
			return 0
		case <-time.After(pollInterval):
		}
	}
	return 1
}

// launch starts the program in a process group of its own, so that its "kill 0" spares the keeper.
func launch(argv []string) (pid int, err error) {
	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	pid, err = syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	switch {
	case errors.Is(err, unix.ENOEXEC):
		return 0, errors.New("it is not a program for this machine; a script needs a #! line")
	case errors.Is(err, unix.ENOENT):
		return 0, errors.New("it is missing, or the interpreter on its #! line is")
	}
	return pid, err
}

// reap collects children until there is none, and reports the end of the one that is the program.
func reap(program int, ended func(ExitError)) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case pid == program && status.Signaled():
			ended(ExitError{Status: -1, Signal: unix.SignalName(status.Signal())})
		case pid == program:
			ended(ExitError{Status: status.ExitStatus()})
		}
	}
}
