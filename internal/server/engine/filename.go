package engine

import (
	"mime"
	"path"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/base/text"
)

const (
	maxFileName  = 255 // bytes, as on most file systems
	maxExtension = 16
)

// SafeFileName returns a name that is safe to save under: no directory, and no character that is invisible or reverses the direction of text.
func SafeFileName(given string) string {
	name := text.Sanitize(given[strings.LastIndexAny(given, `/\`)+1:])
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '_'
		}
		return r
	}, name))
	if strings.Trim(name, ".") == "" {
		return "file"
	}
	if len(name) > maxFileName {
		extension := text.Prefix(path.Ext(name), maxExtension)
		name = text.Prefix(name, maxFileName-len(extension)) + extension
	}
	return name
}

// textTypes are the kinds of text that only a name tells apart. The
// system's own table is not used, so that every server gives the same answer.
var textTypes = map[string]string{
	".md": "text/markdown", ".markdown": "text/markdown", ".txt": "text/plain", ".log": "text/plain",
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".json": "application/json",
	".yaml": "application/yaml", ".yml": "application/yaml", ".xml": "application/xml",
	".html": "text/html", ".htm": "text/html", ".svg": "image/svg+xml", ".css": "text/css", ".js": "text/javascript",
	".diff": "text/x-diff", ".patch": "text/x-diff",
}

// mimeType uses the extension for text, and the type detected from the content for all else. It ignores the type that the sender claims.
func mimeType(name, sniffed string) string {
	if byName, ok := textTypes[strings.ToLower(path.Ext(name))]; ok {
		return byName
	}
	bare, _, _ := mime.ParseMediaType(sniffed)
	return bare
}
