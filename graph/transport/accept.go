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

// wish is how much a request's Accept header wants a media type.
type wish struct {
	quality float64
	// named is false for what only a wildcard lets through.
	named bool
}

// wishFor takes the most specific entry that covers a media type.
func wishFor(r *http.Request, mediaType string) (found wish) {
	kind, _, _ := strings.Cut(mediaType, "/")
	ranges, best := []string{"*/*", kind + "/*", mediaType}, -1
	for entry := range strings.SplitSeq(strings.Join(r.Header.Values("Accept"), ","), ",") {
		given, options, _ := mime.ParseMediaType(entry)
		if rank := slices.Index(ranges, given); rank > best {
			best, found = rank, wish{quality: 1, named: given == mediaType}
			if q, err := strconv.ParseFloat(options["q"], 64); err == nil {
				found.quality = q
			}
		}
	}
	return found
}

func (w wish) asked() bool { return w.named && w.quality > 0 }

func (w wish) beats(other wish) bool {
	return w.quality > other.quality || w.quality == other.quality && w.asked() && !other.named
}

// responseType returns the JSON media type that a client prefers, or the older one if it does not say.
func responseType(r *http.Request) string {
	newer, older := wishFor(r, typeResponse), wishFor(r, typeJSON)
	if newer.beats(older) || newer.asked() && newer == older {
		return typeResponse
	}
	return typeJSON
}

// wantsStream reports whether a client asks for server-sent events, and either needs them or prefers them to JSON.
func wantsStream(r *http.Request, needed bool) bool {
	stream := wishFor(r, typeStream)
	return stream.asked() && (needed || stream.beats(wishFor(r, responseType(r))))
}
