// Package proxy is a TCP proxy on loopback that can be cut, slowed, or made to fail at an exact point in a protocol.
package proxy

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy passes connections on to a target. It is safe for concurrent use.
type Proxy struct {
	listener net.Listener
	target   func() string
	protocol Protocol

	delay   atomic.Int64
	delayed atomic.Int64
	traps   [moments]trap

	mu    sync.Mutex // guards cut and links
	cut   bool
	links map[*link]bool
}

// link is one connection: near is the caller's side, and far the target's.
type link struct{ near, far net.Conn }

func (l *link) close() {
	_ = l.near.Close()
	_ = l.far.Close()
}

// Listen opens a proxy. It calls target for an address at each connection, and "" means that the target is down.
func Listen(target func() string, protocol Protocol) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: target, protocol: protocol, links: map[*link]bool{}}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(near)
		}
	}()
	return p, nil
}

// Addr returns the address to connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// URL returns Addr as the URL of a web server.
func (p *Proxy) URL() string { return "http://" + p.Addr() }

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut()
}

// Cut closes every connection, and each new one until Reconnect. It returns how many were open.
func (p *Proxy) Cut() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = true
	for l := range p.links {
		l.close()
	}
	return len(p.links)
}

// Reconnect lets new connections through again.
func (p *Proxy) Reconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = false
}

// Delay delays every read by d, in both directions, until end is called. end returns how many reads were delayed.
func (p *Proxy) Delay(d time.Duration) (end func() int) {
	p.delayed.Store(0)
	p.delay.Store(int64(d))
	return func() int {
		p.delay.Store(0)
		return int(p.delayed.Load())
	}
}

func (p *Proxy) serve(near net.Conn) {
	defer near.Close()
	target := p.target()
	if target == "" {
		return
	}
	far, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		return
	}
	l := &link{near, far}
	defer l.close()
	if !p.admit(l) {
		return
	}
	defer p.forget(l)

	w := p.protocol()
	var both sync.WaitGroup
	both.Go(func() { p.pass(l, near, far, w.request, &p.traps[BeforeCommit]) })
	p.pass(l, far, near, w.reply, &p.traps[AfterCommit])
	both.Wait()
}

func (p *Proxy) admit(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.cut {
		p.links[l] = true
	}
	return !p.cut
}

func (p *Proxy) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// pass copies one direction, until the link closes or a read triggers the trap.
func (p *Proxy) pass(l *link, from, to net.Conn, critical func([]byte) bool, t *trap) {
	defer l.close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || critical(buffer[:n]) && t.spring() {
			return
		}
		if d := p.delay.Load(); d > 0 {
			p.delayed.Add(1)
			time.Sleep(time.Duration(d))
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
