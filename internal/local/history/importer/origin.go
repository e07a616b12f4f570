package importer

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// maxSingleLookups is the largest number of entries whose sessions are looked up one by one, instead of by listing all sessions.
const maxSingleLookups = 4

// key names a conversation, wherever its files are.
type key struct {
	source history.Source
	id     string
}

func keyOf(entry history.Entry) key { return key{entry.Source, entry.ID} }

// lastImports returns the sessions that the entries already have.
func lastImports(ctx context.Context, api graphql.Client, entries []history.Entry) (map[key]*client.LastImport, error) {
	wanted := map[key]bool{}
	for _, entry := range entries {
		k := keyOf(entry)
		if len(entries) > maxSingleLookups || text.CheckName("", k.id) != nil {
			k.id = ""
		}
		wanted[k] = true
	}
	known := map[key]*client.LastImport{}
	for k := range wanted {
		filter := client.SessionFilter{Source: new(client.SessionSource(k.source)), ExternalId: text.OrNil(k.id)}
		sessions, err := client.Gather(client.NoLimit, func(_ int, after *string) ([]client.LastImport, client.Page, error) {
			reply, err := client.ListImports(ctx, api, filter, after)
			if err != nil {
				return nil, client.Page{}, err
			}
			return reply.Sessions.Nodes, reply.Sessions.PageInfo, nil
		})
		if err != nil {
			return nil, err
		}
		for _, s := range sessions {
			known[key{k.source, text.Of(s.ExternalId)}] = &s
		}
	}
	return known, nil
}

// origin is a session's fingerprint: which files it was imported from, and their state at that time.
type origin struct {
	path, files string // digests
	modified    int64
	// length is the largest size that the entry at this path has had.
	length int64
	// restored is the modification time of the files whose import last removed something from the session, or 0.
	restored int64
}

const originFormat = "1 %s %s %d %d %d"

func originOf(entry history.Entry) origin {
	return origin{path: digest(entry.Path), files: digest(entry.Fingerprint), modified: entry.Modified.UnixMilli(), length: entry.Length}
}

// lastOrigin returns the zero origin unless an import has finished. The fields after modified may be absent.
func lastOrigin(last *client.LastImport) (o origin) {
	if last == nil {
		return origin{}
	}
	if n, _ := fmt.Sscanf(text.Of(last.ImportFingerprint), originFormat, &o.path, &o.files, &o.modified, &o.length, &o.restored); n < 3 {
		return origin{}
	}
	return o
}

func (o origin) String() string {
	return fmt.Sprintf(originFormat, o.path, o.files, o.modified, o.length, o.restored)
}

// imported reports whether the last import read these files as they are.
func (o origin) imported(last *client.LastImport) bool { return o.files == lastOrigin(last).files }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}
