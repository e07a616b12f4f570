package webui

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"
)

// contentTypes replaces package mime, whose answers depend on the host. A browser rejects a script that has the wrong
// type.
var contentTypes = map[string]string{
	".css":   "text/css; charset=utf-8",
	".html":  "text/html; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".svg":   "image/svg+xml",
	".woff2": "font/woff2",
	".txt":   "text/plain; charset=utf-8",
}

// file is one file of the build, ready to send.
type file struct {
	contentType  string
	cacheControl string
	plain        []byte
	gzipped      []byte
	etag         string
}

func newFile(name string, content []byte) *file {
	// An asset's name includes a hash of its content, so it can be cached forever. The page, which names the assets, is
	// revalidated on every visit.
	cacheControl := "no-cache"
	if path.Dir(name) == "assets" {
		cacheControl = "public, max-age=31536000, immutable"
	}

	var gzipped bytes.Buffer
	zw := gzip.NewWriter(&gzipped)
	_, _ = zw.Write(content) // Writing to a bytes.Buffer cannot fail.
	_ = zw.Close()

	return &file{
		contentType:  contentTypes[path.Ext(name)],
		cacheControl: cacheControl,
		plain:        content,
		gzipped:      gzipped.Bytes(),
		// The ETag is weak, because both encodings share it.
		etag: fmt.Sprintf(`W/"%.16x"`, sha256.Sum256(content)),
	}
}

func (f *file) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", f.contentType)
	header.Set("Cache-Control", f.cacheControl)
	header.Set("ETag", f.etag)
	header.Add("Vary", "Accept-Encoding")

	body := f.plain
	if acceptsGzip(r) {
		header.Set("Content-Encoding", "gzip")
		body = f.gzipped
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// acceptsGzip reports whether Accept-Encoding names gzip with a weight above zero.
func acceptsGzip(r *http.Request) bool {
	accepted := strings.ToLower(strings.Join(r.Header.Values("Accept-Encoding"), ","))
	for entry := range strings.SplitSeq(accepted, ",") {
		coding, params, _ := strings.Cut(entry, ";")
		if strings.TrimSpace(coding) != "gzip" {
			continue
		}
		weight, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(params), "q="), 64)
		return err != nil || weight > 0
	}
	return false
}
