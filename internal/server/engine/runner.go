package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

const (
	// onlineFor is how long after its last announcement or heartbeat a runner counts as online.
	onlineFor   = 90 * time.Second
	maxProjects = 200
)

// Runner is a process that runs one bot's work on some machine.
type Runner struct {
	record.Row
	BotID  id.ID
	OwnKey string `bun:"key"`
	Name   string
	Agent  string
	// Projects are the names of the folders that it offers.
	Projects []string
	Folders  Folders `bun:",nullzero"`
	// Variables are the names of those that a task can ask for.
	Variables    []string `bun:",nullzero"`
	ChoosesModel bool
	LastSeenAt   time.Time
	// HasLeft is whether it has signed off since then.
	HasLeft bool
}

// IsOnline reports whether the runner has announced itself lately, and has not signed off.
func (r *Runner) IsOnline(now time.Time) bool {
	return !r.HasLeft && !r.LastSeenAt.Before(now.Add(-onlineFor))
}

// Checks returns the names of a project's checks.
func (r *Runner) Checks(project string) []string { return r.Folders.Of(project).Checks }

// Conditions returns the names of a project's conditions.
func (r *Runner) Conditions(project string) []string { return r.Folders.Of(project).Conditions }

// Folder is the folder behind one of a runner's projects. It is stored, so a JSON name never changes.
type Folder struct {
	Project string `json:"project"`
	// Key identifies the folder, wherever it moves.
	Key string `json:"key"`
	// Repository is the same for every checkout of one repository. It is empty for a folder that is in none.
	Repository string `json:"repository,omitempty"`
	// Checks are the names of the project's checks.
	Checks []string `json:"checks,omitempty"`
	// Conditions are the names of the project's conditions, with the built-in one.
	Conditions []string `json:"conditions,omitempty"`
	// Overlaps names the runner's other projects that lie inside it or around it.
	Overlaps []string `json:"overlaps,omitempty"`
}

// Folders are those of one runner.
type Folders []Folder

// Of returns a project's folder, which is zero if the runner has named none.
func (f Folders) Of(project string) Folder {
	if i := slices.IndexFunc(f, func(folder Folder) bool { return folder.Project == project }); i >= 0 {
		return f[i]
	}
	return Folder{}
}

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

func checkOptionalProject(name string) error {
	if name == "" {
		return nil
	}
	return CheckProject("project", name)
}
