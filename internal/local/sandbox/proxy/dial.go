package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	socks "golang.org/x/net/proxy"
)

const dialTimeout = 30 * time.Second

// grantKey holds a request's [Grant] in its context.
type grantKey struct{}

func dialGranted(ctx context.Context, _, target string) (net.Conn, error) {
	grant, _ := ctx.Value(grantKey{}).(Grant)
	return dial(ctx, target, grant)
}

// dial connects to a target. It checks the resolved address, since the name's owner can point it anywhere.
func dial(ctx context.Context, target string, grant Grant) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if ip := resolved.Addr().Unmap(); err == nil && !grant.Local && !ip.IsGlobalUnicast() {
			return fmt.Errorf("its address, %s, is a local one; allow the host by its exact name", ip)
		}
		return err
	}}
	return dialer.DialContext(ctx, "tcp", target)
}

// dialTunnel connects to a target, through the company's proxy if it has one for that.
func (p *Proxy) dialTunnel(target string, grant Grant) (net.Conn, error) {
	via, err := p.upstream(&url.URL{Scheme: "https", Host: target})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the runner's HTTPS_PROXY is not a URL")
	case via == nil:
		return dial(p.ctx, target, grant)
	case strings.HasPrefix(via.Scheme, "socks"):
		dialer, err := socks.FromURL(via, &net.Dialer{Timeout: dialTimeout})
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", target)
	}
	conn, err := dial(p.ctx, hostPort(via), Grant{Local: true})
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), MinVersion: tls.VersionTLS12})
	}
	if err := requestTunnel(conn, via, target); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, via *url.URL, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if via.User != nil {
		password, _ := via.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	_ = conn.SetDeadline(time.Now().Add(dialTimeout))
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy %s answered %s", via.Host, response.Status)
	}
	return conn.SetDeadline(time.Time{})
}

// byteByByte keeps a buffered reader from consuming data that the server sends right after the proxy's answer.
type byteByByte struct{ net.Conn }

func (c byteByByte) Read(b []byte) (int, error) { return c.Conn.Read(b[:min(1, len(b))]) }
