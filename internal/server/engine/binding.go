package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// Binding ties work to one folder, so that it never runs in another that has the same name. The zero Binding ties it to none.
type Binding struct {
	FolderKey string `bun:",nullzero"`
	// FolderRunnerID has the folder. Another runner may do the work in its own checkout of FolderRepository.
	FolderRunnerID   id.ID  `bun:",nullzero"`
	FolderRepository string `bun:",nullzero"`
}

func bindingTo(r *Runner, project string) Binding {
	folder := r.Folders.Of(project)
	if folder.Key == "" {
		return Binding{}
	}
	return Binding{FolderKey: folder.Key, FolderRunnerID: r.ID, FolderRepository: folder.Repository}
}

// allows reports whether the work may run in a runner's folder. For a runner that reports no folders, the project's name is enough.
func (b Binding) allows(runnerID id.ID, folder Folder) bool {
	return b.FolderKey == "" || folder.Key == "" || b.FolderKey == folder.Key ||
		b.FolderRunnerID != runnerID && b.FolderRepository != "" && b.FolderRepository == folder.Repository
}

// findFolder returns the project and the folder that a name means on a bot's runners now. With no name, it takes the only
// project that they offer. It binds to no folder if several runners offer unrelated ones, as a pool of runners may.
func (c *Change) findFolder(botID id.ID, project string) (string, Binding) {
	runners := c.currentRunners(botID)
	if project == "" {
		var names []string
		for _, r := range runners {
			names = append(names, r.Projects...)
		}
		if slices.Sort(names); len(slices.Compact(names)) != 1 || len(runners[0].Folders) == 0 {
			return "", Binding{}
		}
		project = names[0]
	}
	runners = slices.DeleteFunc(runners, func(r *Runner) bool { return !slices.Contains(r.Projects, project) })
	if len(runners) == 0 {
		return project, Binding{}
	}
	binding := bindingTo(runners[0], project)
	if slices.ContainsFunc(runners, func(r *Runner) bool { return !binding.allows(r.ID, r.Folders.Of(project)) }) {
		return project, Binding{}
	}
	return project, binding
}

// currentRunners returns a bot's runners that are online or, if none is, the one that was seen last.
func (c *Change) currentRunners(botID id.ID) []*Runner {
	runners := read(c, BotRunners, botID)
	if online := slices.DeleteFunc(slices.Clone(runners), func(r *Runner) bool { return !r.IsOnline(c.Now) }); len(online) > 0 {
		return online
	}
	return slices.Clone(runners[:min(1, len(runners))])
}

// bindTask binds the task to its folder, unless it is bound already. It stays unbound until a runner offers its project.
func (c *Change) bindTask() {
	if t := c.task; t.FolderKey == "" {
		t.BoundProject, t.Binding = c.findFolder(t.BotID, t.WorkProject())
	}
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
