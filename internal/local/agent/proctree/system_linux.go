package proctree

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// ownExecutable returns a path to this executable that still works after an upgrade has replaced the file.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func processes() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, alive := readProcess(pid); alive {
			all = append(all, p)
		}
	}
	return all, nil
}

func readProcess(pid int) (p process, alive bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return p, false
	}
	// The line is "pid (name) state parent group …", and the name may hold anything.
	var state string
	if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group); err != nil {
		return p, false
	}
	if state == "Z" || state == "X" {
		// A process whose first thread has exited looks dead while its other threads run on.
		if threads, _ := os.ReadDir(dir + "/task"); len(threads) <= 1 {
			return p, false
		}
	}
	p.pid = pid
	p.environment, _ = os.ReadFile(dir + "/environ")
	return p, true
}
