// Package auth identifies the caller. Each service decides what that caller may do.
package auth

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/access"
)

// Role is what a person may do in their workspace.
type Role string

// The roles, in rising order. Each includes the rights of the one before it.
const (
	Viewer Role = "VIEWER"
	Member Role = "MEMBER"
	Admin  Role = "ADMIN"
)

var ranks = map[Role]int{Viewer: 1, Member: 2, Admin: 3}

// Caller is a person, a bot, or a bot that is confined to one execution.
type Caller struct {
	WorkspaceID id.ID
	// ActorID is the user or the bot.
	ActorID id.ID
	// Role is empty for a bot.
	Role Role
	// Scope is that of a person's API token. Role is already lowered to what it allows.
	Scope access.Scope
	// CredentialID is the token that the caller sent, or the execution whose secret they sent. It is empty for the
	// server's operator.
	CredentialID id.ID
	// These are set for an execution's secret.
	ExecutionID, TaskID, SessionID id.ID
}

// IsBot reports whether the caller is a bot, by its token or by an execution's secret.
func (c Caller) IsBot() bool { return c.Role == "" }

// IsConfined reports whether the caller sees only some of its workspace's work: it is a bot, or its token is limited.
func (c Caller) IsConfined() bool { return c.IsBot() || c.Scope.IsLimited() }

// Within returns a person as they act through a token with a scope. Such a token never has an admin's rights, which
// would let it reach past its scope.
func (c Caller) Within(scope access.Scope) Caller {
	switch c.Scope = scope; {
	case scope.ReadOnly:
		c.Role = Viewer
	case scope.IsLimited() && c.Role == Admin:
		c.Role = Member
	}
	return c
}

// Rights returns a caller with the same read access but no identity: any person with the same role, or the same bot
// with any of its tokens.
func (c Caller) Rights() Caller {
	if c.CredentialID = ""; !c.IsBot() {
		c.ActorID = ""
	}
	return c
}

// Has reports whether the caller is a person with at least the given role.
func (c Caller) Has(role Role) bool { return ranks[c.Role] >= ranks[role] }

var (
	errNoToken = fault.Unauthenticated(`this needs a token; send the header "Authorization: Bearer <token>"`)
	errScoped  = fault.Forbidden("a token that is read-only, or limited to some bots or projects, may not do this; use another")
)

type (
	callerKey struct{}
	identity  struct {
		caller Caller
		err    error
	}
)

// With returns a context that acts as the caller.
func With(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, &identity{caller: caller})
}

// withFailure returns a context whose token was rejected. The error is returned only by a call that needs a caller, so
// that a stale token never prevents signing in.
func withFailure(ctx context.Context, err error) context.Context {
	return context.WithValue(ctx, callerKey{}, &identity{err: err})
}

// Fork returns a context with the same caller, in which Become may be called.
func Fork(ctx context.Context) context.Context {
	caller, err := From(ctx)
	return context.WithValue(ctx, callerKey{}, &identity{caller: caller, err: err})
}

// Become changes the caller of a forked context, so that what follows a sign-in is read as that person.
func Become(ctx context.Context, caller Caller) {
	if who, ok := ctx.Value(callerKey{}).(*identity); ok {
		*who = identity{caller: caller}
	}
}

// From returns the caller, whoever it is.
func From(ctx context.Context) (Caller, error) {
	who, ok := ctx.Value(callerKey{}).(*identity)
	if !ok {
		return Caller{}, errNoToken
	}
	return who.caller, who.err
}

// Throttled returns the error of a request that exceeded its rate limit. Unlike a wrong token, this also blocks calls
// that need no token.
func Throttled(ctx context.Context) error {
	if _, err := From(ctx); fault.Is(err, fault.CodeRateLimited) {
		return err
	}
	return nil
}

// Person returns the caller if it is a person with at least the given role.
func Person(ctx context.Context, role Role) (Caller, error) {
	caller, err := From(ctx)
	switch {
	case err != nil:
		return Caller{}, err
	case caller.IsBot():
		return Caller{}, fault.Forbidden("a bot may not do this; use a person's token")
	case !caller.Has(role) && caller.Scope.ReadOnly:
		return Caller{}, fault.Forbidden("this token is read-only; use another")
	case role == Admin && caller.Scope.IsLimited():
		return Caller{}, errScoped
	case !caller.Has(role):
		return Caller{}, fault.Forbidden("this needs the role %s, and yours is %s; ask an admin", role, caller.Role)
	}
	return caller, nil
}

// Self returns the caller if it is a person who may manage their own account. A token with a scope may not, or it could
// obtain a credential that has none.
func Self(ctx context.Context) (Caller, error) {
	caller, err := Person(ctx, Viewer)
	if err == nil && caller.Scope != (access.Scope{}) {
		return Caller{}, errScoped
	}
	return caller, err
}

// Bot returns the caller if it has a bot's token or an execution's secret.
func Bot(ctx context.Context) (Caller, error) {
	caller, err := From(ctx)
	if err == nil && !caller.IsBot() {
		return Caller{}, fault.Forbidden("only a bot may do this; use the token that createBot or createToken gave it")
	}
	return caller, err
}

// WholeBot returns the caller if it has a bot's own token, and not an execution's secret.
func WholeBot(ctx context.Context) (Caller, error) {
	caller, err := Bot(ctx)
	if err == nil && caller.ExecutionID != "" {
		return Caller{}, fault.Forbidden("an execution's secret opens that execution alone; use the bot's token")
	}
	return caller, err
}
