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
	// maxQuoted is how much of a refusal's body is repeated, in characters.
	maxQuoted = 200
	// maxRead is far more, so that a secret which begins in the quote is found whole.
	maxRead = 64 << 10
	// Anything shorter is hidden only where it cannot be a word of the answer, since the gap would give it away.
	minSecret, minSecretSegment = 6, 16
)

// quote returns the start of a refusal's body as one line, or nothing if that is a page.
// A receiver may repeat what it was sent, and more people read the quote than know the URL and the secrets.
func quote(body io.Reader, to *url.URL, secrets []string) string {
	read, _ := io.ReadAll(io.LimitReader(body, maxRead))
	said := strings.Join(strings.Fields(text.Sanitize(hider(to, secrets).Replace(string(read)))), " ")
	if strings.HasPrefix(said, "<") {
		return ""
	}
	return text.Prefix(said, maxQuoted)
}

func hider(to *url.URL, secrets []string) *strings.Replacer {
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
	// The first that matches wins, and one may be the start of another.
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[:]...)
	}
	return strings.NewReplacer(flat...)
}
