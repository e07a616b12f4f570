package auth

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
)

// recheckEvery bounds how long a revoked token's subscriptions stay open, on any server.
const recheckEvery = time.Second

type watch struct {
	caller Caller
	end    context.CancelCauseFunc
}

// Watch returns a context that ends when its caller's credential does, with the
// cause ErrRefused, or when the caller's role changes, with ErrRightsChanged.
func (g *Gate) Watch(ctx context.Context) (watched context.Context, stop func()) {
	watched, end := context.WithCancelCause(ctx)
	caller, err := From(ctx)
	w := &watch{caller: caller, end: end}
	if err == nil {
		g.mu.Lock()
		g.watches[w] = struct{}{}
		g.mu.Unlock()
	}
	return watched, func() {
		g.mu.Lock()
		delete(g.watches, w)
		g.mu.Unlock()
		end(nil)
	}
}

// Run rechecks the watched credentials, all at once, until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	ticker := time.NewTicker(recheckEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := g.recheck(ctx); err != nil && ctx.Err() == nil {
				g.log.WarnContext(ctx, "cannot recheck subscribers' tokens", "error", err)
			}
		}
	}
}

func (g *Gate) recheck(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CheckTimeout)
	defer cancel()
	g.mu.Lock()
	watches := slices.AppendSeq(make([]*watch, 0, len(g.watches)), maps.Keys(g.watches))
	g.mu.Unlock()

	current := map[id.ID]Caller{}
	asked := map[Verifier][]id.ID{}
	for _, w := range watches {
		verifier := g.tokens
		if w.caller.ExecutionID != "" {
			verifier = g.secrets
		}
		if _, seen := current[w.caller.CredentialID]; !seen {
			current[w.caller.CredentialID] = Caller{}
			asked[verifier] = append(asked[verifier], w.caller.CredentialID)
		}
	}
	for verifier, credentialIDs := range asked {
		callers, err := verifier.Callers(ctx, credentialIDs)
		if err != nil {
			return err
		}
		maps.Copy(current, callers)
	}
	for _, w := range watches {
		switch current[w.caller.CredentialID] {
		case w.caller:
		case Caller{}:
			w.end(ErrRefused)
		default:
			w.end(ErrRightsChanged)
		}
	}
	return nil
}
