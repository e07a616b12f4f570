package transport

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// These keep the stored queries within 16 MiB. A client sends a longer query whole each time.
const (
	maxPersistedQueries = 1024
	maxPersistedLength  = 16 << 10
)

// errPersistedQueryNotFound has the code and the message by which Apollo's clients know to send the query's text.
var errPersistedQueryNotFound = fault.WithStatus(http.StatusBadRequest, fault.New("PERSISTED_QUERY_NOT_FOUND", "", "PersistedQueryNotFound"))

// persistedQueries implements Apollo's automatic persisted queries. gqlgen's extension shares one store among all
// callers; here each has only their own queries, whose text may hold private values.
type persistedQueries struct {
	texts *lru.Cache[persistedKey, string]
}

type persistedKey struct {
	caller id.ID
	hash   string
}

func newPersistedQueries() persistedQueries {
	texts, _ := lru.New[persistedKey, string](maxPersistedQueries) // It fails only for a size below one.
	return persistedQueries{texts}
}

// resolve fills in the query of a request that has only its hash, and stores that of a request that has both.
func (p persistedQueries) resolve(ctx context.Context, params *graphql.RawParams) error {
	key := persistedKey{budgetOwner(ctx), persistedHash(params.Extensions)}
	switch {
	case key.hash == "":
	case params.Query == "":
		var found bool
		if params.Query, found = p.texts.Get(key); !found {
			return errPersistedQueryNotFound
		}
	case key.caller != "" && len(params.Query) <= maxPersistedLength:
		if sum := sha256.Sum256([]byte(params.Query)); hex.EncodeToString(sum[:]) == key.hash {
			p.texts.Add(key, params.Query)
		}
	}
	return nil
}

// persistedHash returns the hash by which a request names its query, or "".
func persistedHash(extensions any) string {
	all, _ := extensions.(map[string]any)
	persisted, _ := all["persistedQuery"].(map[string]any)
	hash, _ := persisted["sha256Hash"].(string)
	return hash
}
