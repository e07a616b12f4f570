// Package connlimit bounds how many connections an HTTP server holds.
package connlimit

import (
	"container/list"
	"io"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const (
	mostByDefault = 20_000
	noFileLimit   = 1 << 20
	// memoryPerConnection is about three times what a subscriber takes, which leaves room for requests.
	memoryPerConnection = 128 << 10

	// A refused connection stays open for a moment, or its unread request could reset it before the client has read the answer.
	lingerFor     = time.Second
	mostLingering = 256

	refusal = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 5\r\nConnection: close\r\nContent-Type: application/json\r\n\r\n" +
		`{"errors":[{"message":"the server has as many connections as --max-connections allows; try again shortly","extensions":{"code":"UNAVAILABLE"}}]}`
)

// Default returns a limit that suits the process's memory limit, and leaves a quarter of its open files for other uses.
func Default() int {
	return int(min(mostByDefault, debug.SetMemoryLimit(-1)/memoryPerConnection, openFileLimit()*3/4))
}

// Listener accepts up to a number of connections. When it is full, it closes the one that has been idle longest.
// If none is idle, it refuses the new one with a 503.
type Listener struct {
	net.Listener
	most      int
	lingering atomic.Int64

	mu   sync.Mutex // guards the rest, and each conn's fields
	open int
	idle list.List // of *conn, oldest first
}

// New limits a TCP listener. Give the result's ConnState to the http.Server.
func New(listener net.Listener, most int) *Listener { return &Listener{Listener: listener, most: most} }

// conn keeps the methods of a TCP connection that net/http looks for, such as ReadFrom.
type conn struct {
	*net.TCPConn
	listener *Listener
	isClosed bool
	// place is its element in the listener's idle list, if it is there.
	place *list.Element
}

// Accept returns the next connection that there is room for.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		tcp, isTCP := accepted.(*net.TCPConn)
		if !isTCP {
			return accepted, err
		}
		if l.makeRoom() {
			return &conn{TCPConn: tcp, listener: l}, nil
		}
		l.refuse(tcp)
	}
}

func (l *Listener) makeRoom() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if oldest := l.idle.Front(); l.open >= l.most && oldest != nil {
		c := oldest.Value.(*conn)
		c.release()
		_ = c.TCPConn.Close()
	}
	if l.open >= l.most {
		return false
	}
	l.open++
	return true
}

func (l *Listener) refuse(c *net.TCPConn) {
	_, _ = io.WriteString(c, refusal) // It fits the empty buffer, so this does not block.
	_ = c.CloseWrite()
	end := func() {
		_ = c.Close()
		l.lingering.Add(-1)
	}
	if l.lingering.Add(1) > mostLingering {
		end()
		return
	}
	time.AfterFunc(lingerFor, end)
}

// ConnState keeps track of the connections that have no request.
func (l *Listener) ConnState(accepted net.Conn, state http.ConnState) {
	c, isLimited := accepted.(*conn)
	if !isLimited {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.leaveIdle(); !c.isClosed && (state == http.StateNew || state == http.StateIdle) {
		c.place = l.idle.PushBack(c)
	}
}

func (c *conn) Close() error {
	c.listener.mu.Lock()
	c.release()
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}

func (c *conn) release() {
	if c.leaveIdle(); !c.isClosed {
		c.isClosed = true
		c.listener.open--
	}
}

func (c *conn) leaveIdle() {
	if c.place != nil {
		c.listener.idle.Remove(c.place)
		c.place = nil
	}
}
