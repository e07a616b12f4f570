package rule

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const localhost = "localhost"

var (
	// hostNames allows underscores and double hyphens, which real hosts have.
	hostNames = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostName  = regexp.MustCompile(`^([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z_][a-z0-9_-]{0,62}$`)
	webPorts  = map[string]int{"http": 80, "ws": 80, "https": 443, "wss": 443}
)

// address is a host pattern, or a host that an agent wants to reach.
type address struct {
	name       string // a lower-case ASCII name, an IPv4 address, or an IPv6 address in brackets
	subdomains bool   // it stands for the names under name, and not for name itself
	port       int    // 0 stands for 80 and 443
}

func (a address) String() string {
	s := a.name
	if a.subdomains {
		s = "*." + s
	}
	if a.port != 0 {
		s += ":" + strconv.Itoa(a.port)
	}
	return s
}

func (a address) onWebPort() bool { return a.port == 0 || a.port == 80 || a.port == 443 }

func normalizeHost(pattern string) (string, error) {
	a, err := parseAddress(pattern)
	if err != nil {
		return "", err
	}
	suffix, isPublic := publicsuffix.PublicSuffix(a.name)
	switch {
	case a.subdomains && isPublic && suffix == a.name:
		return "", fmt.Errorf("%q covers everybody's hosts; name a domain, such as *.example.%s", a, a.name)
	case a.name == localhost && a.port == 0:
		return "", fmt.Errorf("%q needs a port, such as localhost:5432, because each port of the machine is a different service", a)
	}
	return a.String(), nil
}

// parseAddress parses a host, with or without a port, or a URL. Its errors never quote a password, path or query.
func parseAddress(s string) (address, error) {
	if _, err := netip.ParsePrefix(s); err == nil {
		return address{}, fmt.Errorf("%q is a range of addresses; give one address for each rule", s)
	}
	scheme, rest, isURL := strings.Cut(s, "://")
	if !isURL {
		scheme, rest = "", s
	}
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	// A password may hold a slash, so a colon anywhere before an @ counts too.
	if before, _, found := strings.Cut(rest, "@"); found && (len(before) < len(authority) || hasBadPort(authority)) {
		return address{}, errors.New("the host comes with a user name or a password; give only the host and its port")
	}
	if ip, err := netip.ParseAddr(authority); err == nil && ip.Is6() {
		authority = "[" + authority + "]"
	}
	u := url.URL{Host: authority}
	a, err := parseName(u.Hostname())
	if hasBadPort(authority) {
		err = errors.New("has a bad port; give a number from 1 to 65535, or none for 80 and 443")
	}
	if err != nil {
		return a, fmt.Errorf("%q %w", authority, err)
	}
	a.port, _ = strconv.Atoi(u.Port())
	if schemePort := webPorts[strings.ToLower(scheme)]; isURL && a.port == 0 {
		if schemePort == 0 {
			return a, fmt.Errorf("%q needs its port, since it is not a web address; write it as %s:PORT", authority, a)
		}
		if a.name == localhost {
			a.port = schemePort
		}
	}
	return a, nil
}

func hasBadPort(authority string) bool {
	colon := strings.LastIndexByte(authority, ':')
	if colon <= strings.LastIndexByte(authority, ']') {
		return false
	}
	port, err := strconv.ParseUint(authority[colon+1:], 10, 16)
	return err != nil || port == 0
}

func parseName(name string) (address, error) {
	if ip, err := netip.ParseAddr(strings.TrimSuffix(name, ".")); err == nil && ip.Zone() == "" {
		switch ip = ip.Unmap(); {
		case ip == netip.IPv6Loopback() || ip == netip.AddrFrom4([4]byte{127, 0, 0, 1}):
			return address{name: localhost}, nil
		case ip.Is6():
			return address{name: "[" + ip.String() + "]"}, nil
		}
		return address{name: ip.String()}, nil
	}
	name, subdomains := strings.CutPrefix(name, "*.")
	ascii, err := hostNames.ToASCII(name)
	ascii = strings.TrimSuffix(ascii, ".")
	switch {
	case name == "*":
		return address{}, errors.New("covers every host; name a host, or a domain's hosts as in *.example.com")
	case strings.Contains(name, "*"):
		return address{}, errors.New("has a * in the wrong place; it can only start the name, as in *.example.com")
	case err != nil || len(ascii) > 253 || !hostName.MatchString(ascii):
		return address{}, errors.New("is not a host; give one, such as example.com, example.com:8443 or *.example.com")
	}
	return address{name: ascii, subdomains: subdomains}, nil
}

// MatchHost reports whether a host pattern covers "name:port".
func MatchHost(pattern, hostPort string) bool {
	p, patternErr := parseAddress(pattern)
	host, hostErr := parseHost(hostPort)
	if patternErr != nil || hostErr != nil {
		return false
	}
	if p.port != host.port && (p.port != 0 || !host.onWebPort()) {
		return false
	}
	if p.subdomains {
		return strings.HasSuffix(host.name, "."+p.name)
	}
	return p.name == host.name
}

// parseHost reads one host that an agent wants to reach. Without a port it means 443.
func parseHost(hostPort string) (address, error) {
	if len(hostPort) > MaxPattern || !utf8.ValidString(hostPort) {
		return address{}, fmt.Errorf("the host is not text of at most %d bytes", MaxPattern)
	}
	a, err := parseAddress(hostPort)
	if err == nil && a.subdomains {
		err = fmt.Errorf("%q is a pattern, not one host", a)
	}
	a.port = cmp.Or(a.port, 443)
	return a, err
}

// HostPattern returns the pattern that a person would write to allow "name:port": example.com for example.com:443.
func HostPattern(hostPort string) (string, error) {
	a, err := parseHost(hostPort)
	if err != nil {
		return "", err
	}
	if a.name != localhost && a.onWebPort() {
		a.port = 0
	}
	return a.String(), nil
}
