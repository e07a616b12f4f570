package account

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"strings"

	"github.com/errand/errand/internal/base/id"
)

func randomSecret(kind tokenKind) string { return formatSecret(kind, rand.Text()) }

// secretFor returns the secret of the token that comes with a new record. With an idempotency key it is derived, so that
// a repeated call can return it again although only its hash is stored.
func (s *Service) secretFor(kind tokenKind, created id.ID, idempotencyKey string) string {
	if idempotencyKey == "" {
		return randomSecret(kind)
	}
	return formatSecret(kind, base32.StdEncoding.EncodeToString(s.secretKey.For(string(created) + " " + idempotencyKey))[:26])
}

func formatSecret(kind tokenKind, unguessable string) string {
	return secretPrefix + string(kind) + "_" + strings.ToLower(unguessable)
}

// HashSecret hashes a token's secret. It needs no salt or slow hash, because a secret has 130 bits that cannot be guessed.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
