package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/local/sandbox/proxy"
)

// maxBlockedHosts bounds how many blocked hosts one box remembers and reports.
const maxBlockedHosts = 100

// HostPolicy connects a box to the workspace's rules and people. It must be safe for concurrent use.
type HostPolicy interface {
	// Rules returns the rules that apply now.
	Rules(ctx context.Context) []rule.Rule
	// Ask asks a person about a host for which a rule says so, and reports whether they allow it.
	Ask(ctx context.Context, hostPort string) bool
	// Blocked is called once for each host that is refused.
	Blocked(hostPort string)
}

// network decides which hosts the programs of a full sandbox reach.
type network struct {
	proxy *proxy.Proxy
	// server and allowed are host patterns. No rule can deny those in server.
	server, allowed []string
	// unreported are the hosts that are blocked silently.
	unreported []string
	policy     HostPolicy // may be nil

	mu             sync.Mutex // guards the rest
	blocked        map[string]bool
	pendingNotices []string // the refusals that the model has not been told of
}

func newNetwork(env environment, serverURL string, allowed []string, policy HostPolicy) *network {
	n := &network{server: hostPatterns([]string{serverURL}), allowed: allowed, policy: policy, blocked: map[string]bool{}}
	either := func(name string) string { return cmp.Or(env.get(name), env.get(strings.ToLower(name))) }
	company := httpproxy.Config{
		HTTPProxy:  cmp.Or(either("HTTP_PROXY"), either("ALL_PROXY")),
		HTTPSProxy: cmp.Or(either("HTTPS_PROXY"), either("ALL_PROXY")),
		NoProxy:    either("NO_PROXY"),
	}
	n.proxy = proxy.New(n.checkHost, company.ProxyFunc())
	return n
}

// hostPatterns turns URLs and host patterns into the patterns of rules, and leaves out what is neither.
func hostPatterns(hosts []string) (patterns []string) {
	for _, host := range hosts {
		var pattern string
		u, err := url.Parse(urlUser.ReplaceAllString(host, "://"))
		if err == nil && u.Host != "" {
			port := cmp.Or(u.Port(), map[string]string{"http": "80", "ws": "80"}[u.Scheme], "443")
			pattern, err = rule.HostPattern(net.JoinHostPort(u.Hostname(), port))
		} else {
			pattern, err = rule.Normalize(rule.Host, host)
		}
		if err == nil && !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (n *network) rules(ctx context.Context) []rule.Rule {
	if n.policy == nil {
		return nil
	}
	return n.policy.Rules(ctx)
}

// loopbackPorts returns the ports of this machine that programs may reach, or may ask for.
func (n *network) loopbackPorts(ctx context.Context) (ports []string) {
	patterns := slices.Concat(n.server, n.allowed)
	for _, r := range n.rules(ctx) {
		if r.Kind == rule.Host && r.Effect != rule.Deny {
			patterns = append(patterns, r.Pattern)
		}
	}
	for _, pattern := range patterns {
		if port, ok := strings.CutPrefix(pattern, "localhost:"); ok && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// checkHost is the [proxy.Gate]: it decides whether a program may connect to a host.
func (n *network) checkHost(ctx context.Context, hostPort string) (proxy.Grant, error) {
	pattern, err := rule.HostPattern(hostPort)
	if err != nil {
		return proxy.Grant{}, errors.New("Errand's sandbox blocked this request, because it names no valid host.") //nolint:revive,staticcheck // A model reads it.
	}
	matches := func(allowed string) bool { return rule.MatchHost(allowed, hostPort) }
	if slices.ContainsFunc(n.server, matches) {
		return proxy.Grant{Local: true}, nil
	}
	allowing := slices.DeleteFunc(slices.Clone(n.allowed), func(allowed string) bool { return !matches(allowed) })
	switch decision := rule.Decide(n.rules(ctx), rule.Subject{Host: hostPort}); decision.Effect {
	case rule.Deny:
		return proxy.Grant{}, n.block(hostPort, pattern, fmt.Sprintf("The rule %s forbids it. Do the work without it.", decision.Rule))
	case rule.Ask:
		if !n.policy.Ask(ctx, hostPort) {
			return proxy.Grant{}, n.block(hostPort, pattern, "A person was asked, and did not allow it. Do the work without it.")
		}
		allowing = append(allowing, decision.Rule.Pattern)
	case rule.Allow:
		allowing = append(allowing, decision.Rule.Pattern)
	}
	if len(allowing) == 0 {
		return proxy.Grant{}, n.block(hostPort, pattern, "Trying again will not help. Do the work without it, or say in your reply that you need it. "+
			"An admin can allow it with: errand rule add allow host "+pattern)
	}
	// A name under a wildcard may belong to anybody, who could point it at this machine.
	return proxy.Grant{Local: slices.ContainsFunc(allowing, func(allowed string) bool { return !strings.HasPrefix(allowed, "*") })}, nil
}

// block records a blocked host, and returns an error that explains it to the model.
func (n *network) block(hostPort, pattern, advice string) error {
	refusal := "Errand's sandbox blocked the host " + pattern + ". " + advice
	n.mu.Lock()
	isNew := !n.blocked[pattern] && !slices.Contains(n.unreported, pattern) && len(n.blocked) < maxBlockedHosts
	if isNew {
		n.blocked[pattern] = true
	}
	if n.blocked[pattern] && !slices.Contains(n.pendingNotices, refusal) {
		n.pendingNotices = append(n.pendingNotices, refusal)
	}
	n.mu.Unlock()
	if isNew && n.policy != nil {
		n.policy.Blocked(hostPort)
	}
	return errors.New(refusal)
}

func (n *network) takeNotice() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	notice := strings.Join(n.pendingNotices, "\n")
	n.pendingNotices = nil
	return notice
}

// withProxy points programs at the proxy on a loopback port. Loopback itself stays direct, for their own servers.
func withProxy(env environment, port string) environment {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0,.localhost"
	address := "http://127.0.0.1:" + port
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%[1]s -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]s", port)
	return env.with(
		"HTTP_PROXY="+address, "http_proxy="+address, "HTTPS_PROXY="+address, "https_proxy="+address,
		"NO_PROXY="+direct, "no_proxy="+direct,
		"NODE_USE_ENV_PROXY=1", "YARN_HTTP_PROXY="+address, "YARN_HTTPS_PROXY="+address,
		"GRADLE_OPTS="+env.get("GRADLE_OPTS")+" "+java,
		"MAVEN_OPTS="+env.get("MAVEN_OPTS")+" "+java+" -Daether.connector.http.useSystemProperties=true",
	)
}
