package request

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"

	"github.com/realclientip/realclientip-go"
)

// Proxies are the proxies that are trusted to report a client's address. The zero value trusts none.
type Proxies struct {
	ranges    []net.IPNet
	forwarded realclientip.Strategy
}

// TrustProxies takes addresses and CIDR ranges.
func TrustProxies(given []string) (p Proxies, err error) {
	for _, one := range given {
		parsed, err := realclientip.AddressesAndRangesToIPNets(one)
		if err != nil {
			return p, fmt.Errorf("the trusted proxy %q is not an address or a range; write it as 127.0.0.1 or 10.0.0.0/8", one)
		}
		p.ranges = append(p.ranges, parsed...)
	}
	p.forwarded, err = realclientip.NewRightmostTrustedRangeStrategy("X-Forwarded-For", p.ranges)
	return p, err
}

// Client returns the nearest address in a request's forwarding chain that is not a trusted proxy's. Any address beyond
// it could be forged.
func (p Proxies) Client(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	client := peer.Addr()
	if slices.ContainsFunc(p.ranges, func(trusted net.IPNet) bool { return trusted.Contains(client.AsSlice()) }) {
		if forwarded, err := netip.ParseAddr(p.forwarded.ClientIP(r.Header, r.RemoteAddr)); err == nil {
			client = forwarded
		}
	}
	return client.Unmap().WithZone("")
}
