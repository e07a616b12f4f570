package account

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

const (
	onlineFor   = 90 * time.Second
	maxProjects = 200
)

// Runner is a process that runs one bot's work on some machine.
type Runner struct {
	db.Row
	BotID      id.ID
	OwnKey     string `bun:"key"`
	Name       string
	Agent      string
	Projects   Projects
	Folders    Folders `bun:",nullzero"`
	LastSeenAt time.Time
}

// Announcement is what a runner says about itself. The same key is the same runner.
type Announcement struct {
	Key, Name, Agent string
	Projects         []string
	Folders          []Folder
}

// Projects are the names of the directories that a runner offers.
type Projects []string

// Value implements driver.Valuer.
func (p Projects) Value() (driver.Value, error) { return db.ValueJSON(append([]string{}, p...)) }

// Scan implements sql.Scanner.
func (p *Projects) Scan(src any) error { return db.ScanJSON(src, p) }

// CheckProject refuses what is not a project's name. The API never takes a path.
func CheckProject(field, name string) error {
	if strings.ContainsAny(name, `/\`) || name == "." || name == ".." {
		return fault.Invalid(field, "must be the name of a project that a runner offers, not a path; see the bot's runners")
	}
	return text.CheckName(field, name)
}

// CheckProjects is CheckProject for the list in a runner's or a claim's "projects".
func CheckProjects(names []string) error {
	if len(names) > maxProjects {
		return fault.Limit("projects", "may hold at most %d names", maxProjects)
	}
	for i, name := range names {
		if err := CheckProject(fmt.Sprintf("projects[%d]", i), name); err != nil {
			return err
		}
	}
	return nil
}

// Announce records that a runner of the calling bot is online.
func (s *Service) Announce(ctx context.Context, in Announcement) (*Runner, error) {
	caller, err := auth.WholeBot(ctx)
	err = fault.First(err, text.CheckName("key", in.Key), text.CheckName("name", in.Name),
		text.CheckName("agent", in.Agent), CheckProjects(in.Projects), Folders(in.Folders).check(in.Projects))
	if err != nil {
		return nil, err
	}
	bots, err := s.Bots(ctx, []id.ID{caller.ActorID})
	if err != nil {
		return nil, err
	}
	if err := bots[caller.ActorID].Pulls(); err != nil {
		return nil, err
	}
	r := &Runner{
		Row: db.NewRow(id.Runner, caller.WorkspaceID), BotID: caller.ActorID,
		OwnKey: in.Key, Name: in.Name, Agent: in.Agent, Projects: in.Projects, Folders: in.Folders, LastSeenAt: s.db.Now(),
	}
	_, err = s.db.NewInsert().Model(r).On("CONFLICT (bot_id, key) DO UPDATE").
		Set("name = EXCLUDED.name, agent = EXCLUDED.agent, projects = EXCLUDED.projects, folders = EXCLUDED.folders, last_seen_at = EXCLUDED.last_seen_at").
		Returning("id").Exec(ctx)
	return r, err
}

// Runners returns runners by id. A bot finds only its own.
func (s *Service) Runners(ctx context.Context, ids []id.ID) (map[id.ID]*Runner, error) {
	return inWorkspace[Runner](ctx, s, ids, ownBot("bot_id"))
}

// OnlineRunners returns each bot's runners that were seen lately.
// A bot whose runners are all offline has an empty list, and one that never had any has no entry.
func (s *Service) OnlineRunners(ctx context.Context, botIDs []id.ID) (map[id.ID][]*Runner, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	q := db.Select[Runner](s.db, caller.WorkspaceID).Where("bot_id IN (?)", bun.List(botIDs)).Order("name", "id")
	ownBot("bot_id")(q, caller)
	runners, err := db.Grouped(ctx, q, func(r *Runner) id.ID { return r.BotID })
	since := s.db.Now().Add(-onlineFor)
	for botID, all := range runners {
		runners[botID] = slices.DeleteFunc(all, func(r *Runner) bool { return r.LastSeenAt.Before(since) })
	}
	return runners, err
}
