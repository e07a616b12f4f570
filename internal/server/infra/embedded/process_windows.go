package embedded

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// detach gives cmd a hidden console of its own, so that Ctrl-C reaches Errand
// alone and the database outlasts the server's shutdown.
func (account) detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// interrupt asks the PostgreSQL server pid for a fast shutdown. Windows has no
// signals; pg_ctl speaks PostgreSQL's stand-in for them.
func (b binaries) interrupt(pid int) error {
	_, err := run(account{}.command(context.Background(), b.program("pg_ctl"), "kill", "INT", strconv.Itoa(pid)))
	return err
}

// commandLine returns the arguments of process pid joined by spaces, or ""
// when this user has no such process.
func commandLine(_ context.Context, pid int) (string, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) || errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer windows.CloseHandle(process)
	if state, err := windows.WaitForSingleObject(process, 0); err != nil || state == windows.WAIT_OBJECT_0 {
		return "", err
	}
	var line struct {
		windows.NTUnicodeString
		_ [1 << 15]uint16 // Room for the text, which follows its header.
	}
	if err := windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(&line), uint32(unsafe.Sizeof(line)), nil); err != nil {
		return "", err
	}
	args, err := windows.DecomposeCommandLine(line.String())
	return strings.Join(args, " "), err
}
