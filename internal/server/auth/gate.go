package auth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/ratelimit"
	"github.com/errand/errand/internal/server/infra/request"
)

// SecretPrefix starts every execution's secret.
const SecretPrefix = "errand_exec_"

// CheckTimeout is how long a credential's check may take. Every call begins with one, so it bounds the wait for a database that hangs.
const CheckTimeout = 10 * time.Second

var (
	// ErrRefused is the answer to every token that does not work, whatever the reason.
	ErrRefused = fault.Unauthenticated("the token is wrong, expired or revoked; sign in again, or create a new one")
	// ErrRightsChanged ends a watch whose caller is still known, and should connect again.
	ErrRightsChanged = errors.New("the caller's rights changed")
)

// Verifier knows one family of credentials.
type Verifier interface {
	// Authenticate returns the caller that a secret stands for, or ErrRefused.
	Authenticate(ctx context.Context, secret string) (Caller, error)
	// Callers returns those of the credentials that still work.
	Callers(ctx context.Context, credentialIDs []id.ID) (map[id.ID]Caller, error)
}

// Gate turns an Authorization header into a caller, and ends what outlasts its credential.
type Gate struct {
	tokens, secrets Verifier
	rate            *ratelimit.Limiter
	log             *slog.Logger

	mu      sync.Mutex // guards watches
	watches map[*watch]struct{}
}

// NewGate returns a gate for people's and bots' tokens and for executions' secrets.
func NewGate(tokens, secrets Verifier, rate *ratelimit.Limiter, log *slog.Logger) *Gate {
	return &Gate{tokens: tokens, secrets: secrets, rate: rate, log: log, watches: map[*watch]struct{}{}}
}

// Identify returns a context in which From gives the caller, or the reason that there is none.
// It counts one request against the credential's rate, or without one that works, against its network's.
func (g *Gate) Identify(ctx context.Context, authorization string) context.Context {
	caller, err := g.authenticate(ctx, authorization)
	request.Note(ctx, "actor", string(caller.ActorID))
	if err = fault.First(g.rate.Allow(cmp.Or(string(caller.CredentialID), request.Network(ctx))), err); err != nil {
		return withFailure(ctx, err)
	}
	return With(ctx, caller)
}

func (g *Gate) authenticate(ctx context.Context, authorization string) (Caller, error) {
	words := strings.Fields(authorization)
	if len(words) == 0 {
		return Caller{}, errNoToken
	}
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return Caller{}, fault.Unauthenticated(`Authorization must be "Bearer <token>"`)
	}
	verifier := g.tokens
	if strings.HasPrefix(words[1], SecretPrefix) {
		verifier = g.secrets
	}
	ctx, cancel := context.WithTimeout(ctx, CheckTimeout)
	defer cancel()
	return verifier.Authenticate(ctx, words[1])
}
