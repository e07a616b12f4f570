package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/errand/errand/internal/local/agent/proctree"
)

// innerCommand is the first argument that makes this executable finish a sandbox from the inside, and then be the
// keeper of the program that follows.
const innerCommand = "errand-sandbox"

// The descriptors of a wrapper's files.
const (
	ownProgramFD = proctree.FirstWrapperFD + iota
	listenersFD
)

// ownProgram opens this executable. Through the descriptor it can be run even where its path is hidden, and after an
// upgrade has replaced the file.
var ownProgram = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/exe") })

// executableInSandbox returns the path by which a program in a box runs this executable.
func executableInSandbox() (string, error) { return "/proc/self/exe", nil }

// innerSetup describes the setup steps that must run inside the sandbox.
type innerSetup struct {
	Level Level
	// Ports are opened on the sandbox's own loopback, and served by the runner.
	Ports []string `json:",omitempty"`
	// ScopeSignals has Landlock refuse signals to the processes outside.
	ScopeSignals bool `json:",omitempty"`
	// ScopeSockets has Landlock refuse connections to the Unix sockets of the processes outside.
	ScopeSockets bool `json:",omitempty"`
	// Files, if set, has Landlock enforce a view.
	Files *landlockFiles `json:",omitempty"`
}

func (s innerSetup) commandLine() []string {
	encoded, _ := json.Marshal(s)
	return []string{"/proc/self/fd/" + strconv.Itoa(ownProgramFD), innerCommand, string(encoded)}
}

// During init, the goroutine stays on the main thread, so the program inherits what is set on that thread.
func init() {
	if len(os.Args) < 4 || os.Args[1] != innerCommand {
		return
	}
	var setup innerSetup
	err := json.Unmarshal([]byte(os.Args[2]), &setup)
	if err == nil {
		err = setup.apply()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	proctree.KeepWrapped(os.Args[3:])
}

func (s innerSetup) apply() error {
	_ = unix.Close(ownProgramFD)
	if s.Level == Full {
		if err := sendListeners(listenersFD, s.Ports); err != nil {
			return err
		}
		_ = unix.Close(listenersFD)
		_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // The user's keyring may hold Kerberos tickets.
		// Through /proc, programs could otherwise reach the keeper's pipes, and Errand's executable on a writable mount.
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
			return fmt.Errorf("cannot protect the keeper: %w", err)
		}
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("cannot drop capabilities: %w", err)
	}
	if s.ScopeSockets {
		if err := scopeSockets(); err != nil {
			return fmt.Errorf("cannot block the machine's sockets: %w", err)
		}
	}
	return restrict(s.Files, s.ScopeSignals)
}

// keptCapabilities let root work on files and start services as before. Without the others it cannot undo a mount,
// open a file by its handle, or look into another process.
var keptCapabilities = []int{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID,
	unix.CAP_SETFCAP, unix.CAP_NET_BIND_SERVICE, unix.CAP_NET_RAW, unix.CAP_SYS_CHROOT, unix.CAP_AUDIT_WRITE,
}

// dropCapabilities limits the capabilities of the programs that this thread starts.
func dropCapabilities() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var kept uint32
	for _, capability := range keptCapabilities {
		kept |= 1 << capability
	}
	for capability := range 64 {
		if !slices.Contains(keptCapabilities, capability) {
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, uintptr(capability), 0, 0, 0) // This fails for an ordinary user, who has no capabilities anyway.
		}
	}
	kept &= sets[0].Permitted
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

// readsEnvironment reports whether this process can read the environment of a process outside the sandbox.
func readsEnvironment(pid int) bool {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return len(content) > 0 && !hasOwnProcessIDs()
}
