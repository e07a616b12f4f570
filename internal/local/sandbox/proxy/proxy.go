// Package proxy is a sandbox's way to the network: an HTTP proxy, and forwarded loopback ports.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Gate decides whether a connection to a host and port may be made. It may wait for a person.
// Its error is shown to the program that asked.
type Gate func(ctx context.Context, hostPort string) (Grant, error)

// Grant is a gate's permission.
type Grant struct {
	// Local lets the name resolve to this machine, or to a link-local address such as a cloud's metadata service.
	Local bool
}

// Proxy serves one sandbox.
type Proxy struct {
	gate     Gate
	upstream func(*url.URL) (*url.URL, error)
	ctx      context.Context
	cancel   context.CancelFunc
	plain    *httputil.ReverseProxy
	serving  sync.WaitGroup
}

// New returns a proxy that asks gate about each connection. upstream names the company's proxy for a URL, or nil for none.
func New(gate Gate, upstream func(*url.URL) (*url.URL, error)) *Proxy {
	p := &Proxy{gate: gate, upstream: upstream}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	transport := &http.Transport{
		Proxy:              func(r *http.Request) (*url.URL, error) { return upstream(r.URL) },
		DialContext:        dialGranted,
		DisableCompression: true,
	}
	context.AfterFunc(p.ctx, transport.CloseIdleConnections)
	p.plain = &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ErrorHandler:  func(w http.ResponseWriter, r *http.Request, err error) { unreachable(w, r.URL.Host, err) },
	}
	return p
}

// Close closes the listeners, and ends every connection.
func (p *Proxy) Close() {
	p.cancel()
	p.serving.Wait()
}

// Serve answers the proxy requests that reach a listener, in the background.
func (p *Proxy) Serve(listener net.Listener) {
	server := &http.Server{
		Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: p.plain.ErrorLog,
		BaseContext: func(net.Listener) context.Context { return p.ctx },
	}
	context.AfterFunc(p.ctx, func() { _ = server.Close() })
	p.serving.Go(func() { _ = server.Serve(listener) })
}

// Forward passes the connections that reach a listener on to a port of this machine, in the background.
func (p *Proxy) Forward(listener net.Listener, port string) {
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	p.serving.Go(func() {
		for {
			client, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(acceptPause)
				continue
			}
			p.serving.Go(func() { p.forward(client, port) })
		}
	})
}

// acceptPause is the wait after a failure to accept, as when the process is out of descriptors.
const acceptPause = 50 * time.Millisecond

func (p *Proxy) forward(client net.Conn, port string) {
	defer client.Close()
	target := net.JoinHostPort("localhost", port)
	if _, err := p.gate(p.ctx, target); err != nil {
		return
	}
	if server, err := dial(p.ctx, target, Grant{Local: true}); err == nil {
		p.join(client, server)
	}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Host == "" {
		http.Error(w, "This is the proxy of Errand's sandbox. Name a host in the request.", http.StatusBadRequest)
		return
	}
	target := hostPort(r.URL)
	grant, err := p.gate(r.Context(), target)
	switch {
	case err != nil:
		refuse(w, err.Error())
	case r.Method == http.MethodConnect:
		p.tunnel(w, target, grant)
	default:
		if via, _ := p.upstream(r.URL); via != nil {
			grant.Local = true // The connection goes to the company's proxy, which may be local.
		}
		_ = http.NewResponseController(w).EnableFullDuplex()
		p.plain.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), grantKey{}, grant)))
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, target string, grant Grant) {
	server, err := p.dialTunnel(target, grant)
	if err != nil {
		unreachable(w, target, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = server.Write(early)
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		p.join(client, server)
	}
}

// join copies both ways until both sides have finished or the proxy is closed. It closes the server's side.
func (p *Proxy) join(client, server net.Conn) {
	closeBoth := func() { _, _ = client.Close(), server.Close() }
	defer closeBoth()
	defer context.AfterFunc(p.ctx, closeBoth)()
	relay := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
		} else {
			closeBoth()
		}
	}
	var sending sync.WaitGroup
	sending.Go(func() { relay(server, client) })
	relay(client, server)
	sending.Wait()
}

// refuse answers with 403. The reason is also in the status line, since most programs show only that for a refused tunnel.
func refuse(w http.ResponseWriter, reason string) {
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	reason = strings.Join(strings.Fields(reason), " ")
	_, _ = fmt.Fprintf(client, "HTTP/1.1 403 %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n",
		reason, len(reason)+1, reason)
	// Closing with a request's body unread would reset the connection, and the program would lose the reason.
	_ = client.SetReadDeadline(time.Now().Add(time.Second))
	if half, ok := client.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, client)
	}
}

func unreachable(w http.ResponseWriter, host string, err error) {
	http.Error(w, fmt.Sprintf("Errand's sandbox allows %s, but cannot reach it: %v", host, err), http.StatusBadGateway)
}

// hostPort returns a URL's host with its port, which is HTTPS's unless the URL says otherwise.
func hostPort(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Host
	case u.Scheme == "http":
		return net.JoinHostPort(u.Hostname(), "80")
	}
	return net.JoinHostPort(u.Hostname(), "443")
}
