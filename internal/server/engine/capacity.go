package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
)

// Capacity is the work that a claimant can run now.
type Capacity struct {
	// RunnerID is empty for a bot that claims without a runner.
	RunnerID id.ID
	Folders  Folders
	// InPlace is where it can start work in the project's own folder, and InWorktree where it can start work in a worktree.
	InPlace, InWorktree ProjectSet
	// Continuing is InPlace for a retry or a session's next prompt. It includes the folders that are reserved for those.
	Continuing ProjectSet
}

var unlimited = Capacity{InPlace: allProjects, InWorktree: allProjects, Continuing: allProjects}

// Fits reports whether the claimant can run an execution. The store's search for the oldest execution has the same condition in SQL.
func (c Capacity) Fits(e *Execution) bool {
	projects := c.InPlace
	if e.Worktree {
		projects = c.InWorktree
	} else if e.RetryOfID != "" || e.KeepsFolder {
		projects = c.Continuing
	}
	return (e.RunnerID == "" || e.RunnerID == c.RunnerID) && projects.has(e.Project) && e.allows(c.RunnerID, c.Folders.Of(e.Project))
}

// ProjectSet is a set of projects.
type ProjectSet struct {
	Names []string
	// Any includes every project, and None includes work that names no project.
	Any, None bool
}

var allProjects = ProjectSet{Any: true, None: true}

func (p ProjectSet) has(project string) bool {
	if project == "" {
		return p.None
	}
	return p.Any || slices.Contains(p.Names, project)
}

// within leaves only the wanted projects, unless those are nil.
func (p ProjectSet) within(wanted []string) ProjectSet {
	if wanted == nil {
		return p
	}
	return ProjectSet{None: p.None, Names: slices.DeleteFunc(slices.Clone(wanted), func(project string) bool { return !p.has(project) })}
}
