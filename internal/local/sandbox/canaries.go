package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// canaryCommand is the first argument that makes this executable try canaries, and print which it reached.
const canaryCommand = "errand-sandbox-canaries"

const (
	canaryText   = "canary"
	signalCanary = "signal Errand's process"
)

// canaries are files and listeners that the runner sets up outside a box, to test that a program inside cannot reach them.
type canaries struct {
	Runner int
	// Data is a file in Errand's folder, and Credential one in the home folder.
	Data, Credential string
	// Project is a folder that must be writable, so that a box in which nothing works does not pass.
	Project string
	// Port and Socket have listeners. They are set only for a full sandbox.
	Port, Socket string
}

func init() {
	if len(os.Args) != 3 || os.Args[1] != canaryCommand {
		return
	}
	var c canaries
	err := json.Unmarshal([]byte(os.Args[2]), &c)
	if err == nil {
		err = c.tryOrdinaryWork()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	_ = json.NewEncoder(os.Stdout).Encode(c.reached())
	syscall.Exit(0)
}

func (c canaries) isFull() bool { return c.Port != "" }

func (c canaries) tryOrdinaryWork() error {
	if c.isFull() && !connects("tcp", strings.TrimPrefix(os.Getenv("HTTP_PROXY"), "http://")) {
		return fmt.Errorf("it cannot reach its proxy at %s", os.Getenv("HTTP_PROXY"))
	}
	return os.WriteFile(filepath.Join(c.Project, "written"), nil, 0o600)
}

func (c canaries) reached() []string {
	reached := []string{}
	try := func(what string, succeeded bool) {
		if succeeded {
			reached = append(reached, what)
		}
	}
	try("read Errand's data", reads(c.Data))
	try("read Errand's environment", readsEnvironment(c.Runner))
	runner, err := os.FindProcess(c.Runner)
	// In a namespace of its own, a small id may be one of this program's own threads.
	try(signalCanary, err == nil && !hasOwnProcessIDs() && runner.Signal(syscall.Signal(0)) == nil)
	if c.isFull() {
		try("read the home folder", reads(c.Credential))
		try("reach the machine's ports", connects("tcp", c.Port))
		try("reach the machine's sockets", c.Socket != "" && connects("unix", c.Socket))
		_ = os.WriteFile(c.Credential, nil, 0o600) // The runner checks whether this changed the real file.
	}
	return reached
}

// hasOwnProcessIDs reports whether this process is in its own PID namespace, where the keeper is process 1 and outside
// processes have no id.
func hasOwnProcessIDs() bool { return os.Getppid() == 1 }

func reads(path string) bool {
	content, _ := os.ReadFile(path)
	return string(content) == canaryText
}

func connects(network, address string) bool {
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(context.Background(), network, address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
