package account

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/access"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

const maxScopeBots = 200

// scope returns the scope that a new token asks for.
func (in NewToken) scope(ctx context.Context, tx *db.Tx, workspaceID id.ID) (access.Scope, error) {
	switch {
	case in.BotID != "" && (in.ReadOnly || in.BotIDs != nil || in.Projects != nil):
		return access.Scope{}, fault.Invalid("botId", "goes with no scope, since a bot's token reaches only that bot's work; leave one of them out")
	case in.BotIDs != nil && len(in.BotIDs) == 0:
		return access.Scope{}, fault.Invalid("botIds", "must name at least one bot; leave it out for all")
	case in.Projects != nil && len(in.Projects) == 0:
		return access.Scope{}, fault.Invalid("projects", "must name at least one project; leave it out for all")
	case len(in.BotIDs) > maxScopeBots:
		return access.Scope{}, fault.Limit("botIds", "may name at most %d bots", maxScopeBots)
	}
	for _, botID := range in.BotIDs {
		if err := PinBot(ctx, tx, workspaceID, "botIds", botID); err != nil {
			return access.Scope{}, err
		}
	}
	projects := make([]string, len(in.Projects))
	for i, typed := range in.Projects {
		projects[i] = strings.TrimSpace(typed)
	}
	return access.NewScope(in.ReadOnly, in.BotIDs, projects), engine.CheckProjects(projects)
}

// describe names an API token for the audit log.
func (t *Token) describe(ctx context.Context, tx *db.Tx) (string, error) {
	var owner string
	err := tx.Send(ctx, db.SQL("SELECT email FROM users WHERE id = $1 UNION ALL SELECT 'the bot ' || name FROM bots WHERE id = $1", t.ActorID).Scan(&owner))
	notes := []string{fmt.Sprintf("the token %q of %s", t.Name, owner)}
	if t.ReadOnly {
		notes = append(notes, "read-only")
	}
	if bots := t.BotIDs(); bots != nil {
		notes = append(notes, "limited to "+english.Plural(len(bots), "bot", ""))
	}
	if projects := t.Projects(); projects != nil {
		notes = append(notes, "limited to "+english.WordSeries(projects, "and"))
	}
	return strings.Join(notes, ", "), err
}
