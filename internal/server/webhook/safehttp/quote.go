package safehttp

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/text"
)

const (
	// maxQuoted is how much of an error response's body is quoted, in characters.
	maxQuoted = 200
	// maxRead is much larger, so that a secret which begins inside the quote is read in full and can be masked.
	maxRead = 64 << 10
	// A shorter secret is masked only where it cannot be an ordinary word of the response, because the gap would reveal
	// it.
	minSecret, minSecretSegment = 6, 16
)

// quote returns the start of an error response's body as one line, or "" if it is an HTML page. It masks the URL and
// the secrets, because a receiver may echo what it was sent, and more people can read the quote than know those.
func quote(body io.Reader, to *url.URL, secrets []string) string {
	read, _ := io.ReadAll(io.LimitReader(body, maxRead))
	said := strings.Join(strings.Fields(text.Sanitize(masker(to, secrets).Replace(string(read)))), " ")
	if strings.HasPrefix(said, "<") {
		return ""
	}
	return text.Prefix(said, maxQuoted)
}

func masker(to *url.URL, secrets []string) *strings.Replacer {
	var pairs [][2]string
	hide := func(secret, shown string, atLeast int) {
		if len(secret) >= atLeast {
			inJSON, _ := json.Marshal(secret) //nolint:errchkjson // a string always encodes
			pairs = append(pairs, [2]string{secret, shown}, [2]string{string(inJSON[1 : len(inJSON)-1]), shown})
		}
	}
	for _, path := range []string{to.RequestURI(), to.EscapedPath(), to.Path} {
		hide(path, "/…", len("/")+1)
	}
	for segment := range strings.SplitSeq(to.Path, "/") {
		hide(segment, "…", minSecretSegment)
	}
	hide(to.RawQuery, "…", minSecret)
	for _, values := range to.Query() {
		for _, value := range values {
			hide(value, "…", minSecret)
		}
	}
	for _, secret := range secrets {
		hide("Bearer "+secret, "Bearer …", len("Bearer ")+1)
		hide(secret, "…", minSecret)
	}
	// Longest first, because the first match wins and one secret may be a prefix of another.
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[:]...)
	}
	return strings.NewReplacer(flat...)
}
