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

// CheckTimeout limits how long checking a credential may take. Every call begins with such a check, so this also limits
// the wait for a database that hangs.
const CheckTimeout = 10 * time.Second

var (
	// ErrRefused is the error for every invalid token, whatever the reason.
	ErrRefused = fault.Unauthenticated("the token is wrong, expired or revoked; sign in again, or create a new one")
	// ErrRightsChanged ends a watch whose credential is still valid. The client should reconnect.
	ErrRightsChanged = errors.New("the caller's rights changed")
)

// Verifier checks one kind of credential.
type Verifier interface {
	// Authenticate returns the caller that a secret stands for, or ErrRefused.
	Authenticate(ctx context.Context, secret string) (Caller, error)
	// Callers returns the caller for each of the credentials that is still valid.
	Callers(ctx context.Context, credentialIDs []id.ID) (map[id.ID]Caller, error)
}

// Gate turns an Authorization header into a caller, and cancels long-running calls when their credential ends.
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

// Identify returns a context in which From returns the caller, or the reason that there is none. It counts one request
// against the credential's rate limit or, without a valid credential, against that of the client's network.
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
