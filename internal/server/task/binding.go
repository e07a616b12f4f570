package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
)

// Binding ties work to one folder, so that it never runs in another that has the same name. The zero one ties to none.
type Binding struct {
	FolderKey string `bun:",nullzero"`
	// FolderRunnerID has the folder. Another runner may do the work in its own checkout of FolderRepository.
	FolderRunnerID   id.ID  `bun:",nullzero"`
	FolderRepository string `bun:",nullzero"`
}

func bindingTo(r *account.Runner, project string) Binding {
	folder := r.Folders.Of(project)
	if folder.Key == "" {
		return Binding{}
	}
	return Binding{FolderKey: folder.Key, FolderRunnerID: r.ID, FolderRepository: folder.Repository}
}

// allows reports whether the work may run in a runner's folder. One that names no folders is known by names alone.
func (b Binding) allows(runnerID id.ID, folder account.Folder) bool {
	return b.FolderKey == "" || folder.Key == "" || b.FolderKey == folder.Key ||
		b.FolderRunnerID != runnerID && b.FolderRepository != "" && b.FolderRepository == folder.Repository
}

// findFolder returns the project and the folder that a bot's runners mean by a name now. With no name, that is the only
// project that they offer. It binds to no folder if several runners offer unrelated ones, as a pool may.
func (c *change) findFolder(ctx context.Context, botID id.ID, project string) (string, Binding, error) {
	runners, err := account.CurrentRunners(ctx, c.Tx, botID)
	if project == "" {
		var names []string
		for _, r := range runners {
			names = append(names, r.Projects...)
		}
		if slices.Sort(names); len(slices.Compact(names)) != 1 || len(runners[0].Folders) == 0 {
			return "", Binding{}, err
		}
		project = names[0]
	}
	runners = slices.DeleteFunc(runners, func(r *account.Runner) bool { return !slices.Contains(r.Projects, project) })
	if len(runners) == 0 {
		return project, Binding{}, err
	}
	binding := bindingTo(runners[0], project)
	if slices.ContainsFunc(runners, func(r *account.Runner) bool { return !binding.allows(r.ID, r.Folders.Of(project)) }) {
		binding = Binding{}
	}
	return project, binding, err
}

// bindTask binds the task to its folder, unless it has one. It has none while no runner has offered its project.
func (c *change) bindTask(ctx context.Context) (err error) {
	if t := c.task; t.FolderKey == "" {
		t.BoundProject, t.Binding, err = c.findFolder(ctx, t.BotID, cmp.Or(t.Project, t.BoundProject))
	}
	return err
}

// SessionFolder is the folder that a session is bound to.
type SessionFolder struct {
	Key        string
	Repository *string
}

// Folder returns nil for a session that is bound to none.
func (s *Session) Folder() *SessionFolder {
	if s.FolderKey == "" {
		return nil
	}
	return &SessionFolder{Key: s.FolderKey, Repository: text.OrNil(s.FolderRepository)}
}
