// Package safehttp makes the server's requests to URLs that an admin has set, with protection against server-side
// request forgery.
//
// An admin of one workspace is not the server's operator, so a URL must not lead into the operator's network. Each
// address is checked as it is dialled, so DNS rebinding cannot bypass the check.
package safehttp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// dialTimeout applies to each address, so that a dead one leaves time for the host's others.
const dialTimeout = 10 * time.Second

// Guard says where requests may go.
type Guard struct {
	// AllowPrivate lets them go to loopback and private addresses too.
	AllowPrivate bool
	// Resolve and Dial, if set, replace the system's resolver and dialer.
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

var (
	// forbidden ranges are never dialled. Clouds serve their machines' credentials on some, and the rest are not
	// addresses of hosts.
	forbidden = prefixes(
		"169.254.0.0/16", "fe80::/10", "fd00:ec2::/32", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.0/24",
		"0.0.0.0/8", "::/128", "224.0.0.0/3", "ff00::/8")
	private = prefixes(
		"127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "198.18.0.0/15",
		"::/96", "fc00::/7", "fec0::/10", "64:ff9b:1::/48", "2001::/32")

	// Addresses in these ranges embed an IPv4 address, to which a gateway forwards the request.
	nat64, sixToFour = netip.MustParsePrefix("64:ff9b::/96"), netip.MustParsePrefix("2002::/16")
)

func prefixes(written ...string) (parsed []netip.Prefix) {
	for _, s := range written {
		parsed = append(parsed, netip.MustParsePrefix(s))
	}
	return parsed
}

// blockedError means that the guard refused an address. Retrying cannot fix it.
type blockedError string

func (e blockedError) Error() string { return string(e) }

func (g Guard) check(given netip.Addr) error {
	addr := given.WithZone("").Unmap()
	if bytes := addr.As16(); nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	} else if sixToFour.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	holds := func(p netip.Prefix) bool { return p.Contains(addr) }
	switch {
	case slices.ContainsFunc(forbidden, holds):
		return blockedError(fmt.Sprintf("%s is a link-local or reserved address, which Errand never calls; use another", given))
	case slices.ContainsFunc(private, holds) && !g.AllowPrivate:
		return blockedError(fmt.Sprintf("%s is a private address; use a public one, or have the operator pass --allow-private-urls", given))
	}
	return nil
}

// dial connects to the first of a host's addresses that is allowed and answers.
func (g Guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.addressesOf(ctx, host)
	if err != nil {
		return nil, err
	}
	dial := g.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	var blocked, failed error
	for _, addr := range addrs {
		if err := g.check(addr); err != nil {
			blocked = err
			continue
		}
		conn, err := dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		failed = err
	}
	switch {
	case failed != nil:
		return nil, failed
	case blocked != nil:
		return nil, blocked
	}
	return nil, errors.New("the name has no address")
}

func (g Guard) addressesOf(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	if g.Resolve != nil {
		return g.Resolve(ctx, "ip", host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}
