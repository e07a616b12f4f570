package sandbox

import (
	"errors"
	"fmt"
	"iter"
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// listenerChannel carries listening sockets from inside a network namespace to the runner.
type listenerChannel struct {
	ours   *net.UnixConn
	theirs *os.File
}

func newListenerChannel() (*listenerChannel, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "listeners"), os.NewFile(uintptr(pair[1]), "listeners")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	return &listenerChannel{ours: conn.(*net.UnixConn), theirs: theirs}, nil
}

func (c *listenerChannel) close() { _, _ = c.ours.Close(), c.theirs.Close() }

// listeners yields each socket that arrives, with its port, until the channel is closed.
func (c *listenerChannel) listeners() iter.Seq2[int, net.Listener] {
	return func(yield func(int, net.Listener) bool) {
		control := make([]byte, unix.CmsgSpace(4))
		for {
			_, n, _, _, err := c.ours.ReadMsgUnix(make([]byte, 1), control)
			if err != nil {
				return
			}
			if listener := listenerIn(control[:n]); listener != nil && !yield(listener.Addr().(*net.TCPAddr).Port, listener) {
				return
			}
		}
	}
}

func listenerIn(control []byte) net.Listener {
	messages, _ := unix.ParseSocketControlMessage(control)
	if len(messages) == 0 {
		return nil
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	if len(fds) == 0 {
		return nil
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	listener, _ := net.FileListener(file)
	return listener
}

// sendListeners opens each port on loopback, and sends its sockets down a channel. It runs inside the sandbox.
func sendListeners(channel int, ports []string) error {
	for _, port := range ports {
		n, _ := strconv.Atoi(port)
		if err := sendListener(channel, unix.AF_INET, &unix.SockaddrInet4{Port: n, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
			return fmt.Errorf("cannot forward port %s: %w", port, err)
		}
		_ = sendListener(channel, unix.AF_INET6, &unix.SockaddrInet6{Port: n, Addr: [16]byte{15: 1}}) // IPv6 may be off.
	}
	return nil
}

func sendListener(channel, family int, address unix.Sockaddr) error {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd) // The runner has its own copy by then.
	if err := unix.Bind(fd, address); err != nil {
		return err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return err
	}
	return unix.Sendmsg(channel, []byte{0}, unix.UnixRights(fd), nil, 0)
}
