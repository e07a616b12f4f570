// Package loopback tells whether a URL leads to this machine.
package loopback

import (
	"net"
	"net/url"
)

// IsHostOf reports whether a URL's host is localhost or a loopback address.
func IsHostOf(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}
