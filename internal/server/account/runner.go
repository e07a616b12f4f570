package account

import (
	"context"
	"fmt"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// Announcement is what a runner reports about itself. Its key identifies the runner.
type Announcement struct {
	Key, Name, Agent string
	Projects         []string
	Folders          []engine.Folder
	Variables        []string
	ChoosesModel     bool
}

// Announce records that a runner of the calling bot is online.
func (s *Service) Announce(ctx context.Context, in Announcement) (*engine.Runner, error) {
	caller, err := auth.WholeBot(ctx)
	err = fault.First(err, text.CheckName("key", in.Key), text.CheckName("name", in.Name),
		text.CheckName("agent", in.Agent), engine.CheckProjects(in.Projects), checkFolders(in.Folders, in.Projects), engine.CheckVariables(in.Variables))
	if err != nil {
		return nil, err
	}
	bots, err := s.Bots(ctx, []id.ID{caller.ActorID})
	if err != nil {
		return nil, err
	}
	if err := bots[caller.ActorID].RequirePull(); err != nil {
		return nil, err
	}
	r := &engine.Runner{
		Row: record.NewRow(id.Runner, caller.WorkspaceID), BotID: caller.ActorID,
		OwnKey: in.Key, Name: in.Name, Agent: in.Agent, Projects: in.Projects, Folders: in.Folders, LastSeenAt: s.db.Now(),
		Variables: in.Variables, ChoosesModel: in.ChoosesModel,
	}
	var folders *string
	if len(in.Folders) > 0 {
		folders = new(db.JSON(in.Folders))
	}
	err = s.db.Send(ctx, db.SQL(`INSERT INTO runners (id, workspace_id, bot_id, key, name, agent, projects, folders, last_seen_at, variables, chooses_model)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (bot_id, key) DO UPDATE
		SET name = EXCLUDED.name, agent = EXCLUDED.agent, projects = EXCLUDED.projects, folders = EXCLUDED.folders, last_seen_at = EXCLUDED.last_seen_at,
			variables = EXCLUDED.variables, chooses_model = EXCLUDED.chooses_model, has_left = false
		RETURNING id`, r.ID, r.WorkspaceID, r.BotID, r.OwnKey, r.Name, r.Agent, db.JSON(r.Projects), folders, r.LastSeenAt, db.JSON(r.Variables), r.ChoosesModel).Scan(&r.ID))
	return r, err
}

// SignOff records that a runner of the calling bot has exited. It is offline until it announces itself again.
func (s *Service) SignOff(ctx context.Context, runnerID id.ID) (*engine.Runner, error) {
	caller, err := auth.WholeBot(ctx)
	if err != nil {
		return nil, err
	}
	var left []*engine.Runner
	err = s.db.NewRaw("UPDATE runners SET has_left = true WHERE id = ? AND bot_id = ? RETURNING *", runnerID, caller.ActorID).Scan(ctx, &left)
	if len(left) == 0 {
		return nil, fault.First(err, fault.NotFound("id", id.Runner, runnerID))
	}
	return left[0], nil
}

// IsOnline reports whether a runner is online now.
func (s *Service) IsOnline(r *engine.Runner) bool { return r.IsOnline(s.db.Now()) }

func checkFolders(folders engine.Folders, projects []string) error {
	if len(folders) > 0 && (len(folders) != len(projects) || slices.ContainsFunc(projects, func(name string) bool { return folders.Of(name).Project == "" })) {
		return fault.Invalid("folders", "must have one entry for each of projects, or none")
	}
	for i, folder := range folders {
		field := fmt.Sprintf("folders[%d]", i)
		err := fault.First(text.CheckName(field+".key", folder.Key), text.CheckLine(field+".repository", folder.Repository), engine.CheckProjects(folder.Overlaps),
			engine.ValidateCheckNames(field+".checks", folder.Checks), engine.ValidateCheckNames(field+".conditions", folder.Conditions))
		if err != nil {
			return err
		}
	}
	return nil
}

// Runners returns runners by id. A calling bot sees only its own.
func (s *Service) Runners(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Runner, error) {
	runners, err := inWorkspace[engine.Runner](ctx, s, ids, visibleBots("bot_id"))
	caller, _ := auth.From(ctx) // without one there are no runners
	for _, r := range runners {
		hideOtherProjects(r, caller)
	}
	return runners, err
}

// hideOtherProjects leaves a runner only the projects that the caller's token reaches.
func hideOtherProjects(r *engine.Runner, caller auth.Caller) {
	r.Projects = slices.DeleteFunc(r.Projects, func(name string) bool { return !caller.Scope.CoversProject(name) })
	r.Folders = slices.DeleteFunc(r.Folders, func(f engine.Folder) bool { return !caller.Scope.CoversProject(f.Project) })
}

// RunnersOf returns each bot's runners, by name.
func (s *Service) RunnersOf(ctx context.Context, botIDs []id.ID) (map[id.ID][]*engine.Runner, error) {
	caller, err := auth.From(ctx)
	if err != nil {
		return nil, err
	}
	q := db.Select[engine.Runner](s.db, caller.WorkspaceID).Where("bot_id IN (?)", bun.List(botIDs)).Order("name", "id")
	visibleBots("bot_id")(q, caller)
	byBot, err := db.Grouped(ctx, q, func(r *engine.Runner) id.ID { return r.BotID })
	for _, runners := range byBot {
		for _, r := range runners {
			hideOtherProjects(r, caller)
		}
	}
	return byBot, err
}

// OnlineRunners returns each bot's recently seen runners.
func (s *Service) OnlineRunners(ctx context.Context, botIDs []id.ID) (map[id.ID][]*engine.Runner, error) {
	runners, err := s.RunnersOf(ctx, botIDs)
	for botID, all := range runners {
		runners[botID] = slices.DeleteFunc(all, func(r *engine.Runner) bool { return !r.IsOnline(s.db.Now()) })
	}
	return runners, err
}
