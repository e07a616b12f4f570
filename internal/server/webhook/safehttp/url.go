package safehttp

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

const maxURL = 2048

// CheckURL rejects a URL that no request could go to. It does no DNS lookup; that is done for each connection.
func (g Guard) CheckURL(field, written string) error {
	u, err := url.Parse(written)
	switch {
	case len(written) > maxURL:
		return fault.Limit(field, "may be at most %d bytes long", maxURL)
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(written, " #"):
		return fault.Invalid(field, "is not a web address; write it as https://example.com/path")
	case strings.Contains(written, "…"):
		return fault.Invalid(field, "is the masked form that Errand shows; give the whole URL")
	case u.User != nil:
		return fault.Invalid(field, "must not hold a user name or a password; the receiver can check the secret instead")
	}
	addr, err := netip.ParseAddr(u.Hostname())
	if err != nil {
		return nil //nolint:nilerr // it is a name
	}
	if err := g.check(addr); err != nil {
		return fault.Invalid(field, "%s", err)
	}
	return nil
}

// HideQuery returns a checked URL without its query, where a key may be.
func HideQuery(checked string) string {
	if rest, _, found := strings.Cut(checked, "?"); found {
		return rest + "?…"
	}
	return checked
}

// Mask returns a checked URL without its query and its path, which is the only secret of a Slack webhook. It keeps the
// end of a long path, to distinguish URLs on one host.
func Mask(checked string) string {
	const long, kept = 24, 4
	u, err := url.Parse(checked)
	if err != nil {
		return "…"
	}
	origin := u.Scheme + "://" + u.Host
	switch rest := []rune(u.RequestURI()); {
	case len(rest) == 1:
		return origin
	case len(rest) >= long:
		return origin + "/…" + string(rest[len(rest)-kept:])
	}
	return origin + "/…"
}
