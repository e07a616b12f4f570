package proctree

import (
	"errors"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Tree is a running program and its descendants.
type Tree struct {
	program  *exec.Cmd
	closeJob func()
}

// Start runs a program in a new tree. The caller must call Wait.
func Start(c Command) (*Tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &Tree{
		closeJob: sync.OnceFunc(func() { _ = windows.CloseHandle(job) }),
		program: &exec.Cmd{
			Path: c.Path, Args: append([]string{c.Path}, c.Args...), Dir: c.Dir, Env: c.Env,
			Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
			SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP},
		},
	}
	if err := t.startIn(job); err != nil {
		t.closeJob()
		return nil, err
	}
	return t, nil
}

func (t *Tree) startIn(job windows.Handle) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := t.program.Start(); err != nil {
		return err
	}
	var assigned error
	err = t.program.Process.WithHandle(func(process uintptr) {
		assigned = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	if err = errors.Join(err, assigned); err != nil {
		_ = t.program.Process.Kill()
		_ = t.program.Wait()
	}
	return err
}

// Wait returns once the program has ended, and ends the rest of its tree. The error's text completes a sentence about
// the program, and the error is an [*ExitError] if the program ran and failed.
func (t *Tree) Wait() error {
	defer t.closeJob()
	err := t.program.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Status: exit.ExitCode()}
	}
	return err
}

// Stop ends the tree, and does not wait for that.
func (t *Tree) Stop() { t.closeJob() }

// Pause always fails.
func (*Tree) Pause() error { return errors.New("a program cannot be paused on Windows") }

// Resume has nothing to do.
func (*Tree) Resume() error { return nil }

// End has nothing to do: the system ends a tree together with the process that started it.
func End(string) error { return nil }
