package proctree

import (
	"os"

	"golang.org/x/sys/unix"
)

func ownExecutable() (string, error) { return os.Executable() }

// adoptOrphans does nothing on macOS, where orphans are found by their environment or process group.
func adoptOrphans() error { return nil }

func processes() ([]process, error) {
	const zombie = 5 // SZOMB in sys/proc.h
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	var all []process
	for i := range infos {
		info := &infos[i]
		if info.Proc.P_stat == zombie {
			continue
		}
		p := process{pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid)}
		p.environment, _ = unix.SysctlRaw("kern.procargs2", p.pid)
		all = append(all, p)
	}
	return all, nil
}
