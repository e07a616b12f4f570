package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ownCPU returns the processor time of a process's threads. Its CPU clock is exact, where /proc counts in hundredths of a second.
func ownCPU(pid int) (time.Duration, error) {
	var spent unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|2), &spent); err != nil { //nolint:gosec // as clock_getcpuclockid(3) does
		return 0, fmt.Errorf("read the CPU clock of process %d: %w", pid, err)
	}
	return time.Duration(spent.Nano()), nil
}

// treeCPU returns the processor time of a process and its descendants, with those that have ended.
func treeCPU(root int) (time.Duration, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return 0, err
	}
	children, reaped := map[int][]int{}, map[int]time.Duration{}
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			continue // it is no process, or no longer one
		}
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		field := func(n int) int { // numbered as in proc_pid_stat(5)
			value, _ := strconv.Atoi(fields[n-3])
			return value
		}
		children[field(4)] = append(children[field(4)], pid)
		reaped[pid] = time.Duration(field(16)+field(17)) * 10 * time.Millisecond
	}
	var total time.Duration
	for tree := []int{root}; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
		own, err := ownCPU(tree[0])
		if err != nil && tree[0] == root {
			return 0, err
		}
		total += own + reaped[tree[0]]
	}
	return total, nil
}

// kilobytes reads a line such as "VmRSS: 1024 kB" from a file in /proc.
func kilobytes(path, name string) (float64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), name+":")
	value, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	return strconv.ParseFloat(value, 64)
}
