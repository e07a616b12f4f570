package transport

import (
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The media types of responses.
const (
	typeJSON     = "application/json"
	typeResponse = "application/graphql-response+json"
	typeStream   = "text/event-stream"
)

// preference is how much a request's Accept header prefers a media type.
type preference struct {
	quality float64
	// named is false if the type is accepted only through a wildcard.
	named bool
}

// preferenceFor returns the preference from the most specific Accept entry that covers a media type.
func preferenceFor(r *http.Request, mediaType string) (found preference) {
	kind, _, _ := strings.Cut(mediaType, "/")
	ranges, best := []string{"*/*", kind + "/*", mediaType}, -1
	for entry := range strings.SplitSeq(strings.Join(r.Header.Values("Accept"), ","), ",") {
		given, options, _ := mime.ParseMediaType(entry)
		if rank := slices.Index(ranges, given); rank > best {
			best, found = rank, preference{quality: 1, named: given == mediaType}
			if q, err := strconv.ParseFloat(options["q"], 64); err == nil {
				found.quality = q
			}
		}
	}
	return found
}

func (w preference) asked() bool { return w.named && w.quality > 0 }

func (w preference) beats(other preference) bool {
	return w.quality > other.quality || w.quality == other.quality && w.asked() && !other.named
}

// responseType returns the JSON media type that a client prefers, or application/json if it has no preference.
func responseType(r *http.Request) string {
	newer, older := preferenceFor(r, typeResponse), preferenceFor(r, typeJSON)
	if newer.beats(older) || newer.asked() && newer == older {
		return typeResponse
	}
	return typeJSON
}

// wantsStream reports whether a client asks for server-sent events, and either needs them or prefers them to JSON.
func wantsStream(r *http.Request, needed bool) bool {
	stream := preferenceFor(r, typeStream)
	return stream.asked() && (needed || stream.beats(preferenceFor(r, responseType(r))))
}
