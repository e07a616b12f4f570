// Package access defines how far a personal API token reaches. It needs no database, so the engine can use it.
package access

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/id"
)

// Scope narrows what a person's token may do. The zero Scope narrows nothing.
// Its lists are sorted lines of text, so that scopes can be compared with ==.
type Scope struct {
	ReadOnly     bool
	BotLines     string `bun:"scope_bots"`
	ProjectLines string `bun:"scope_projects"`
}

// NewScope returns a scope. An empty list stands for all bots, or all projects. No name may hold a line break.
func NewScope(readOnly bool, botIDs []id.ID, projects []string) Scope {
	return Scope{ReadOnly: readOnly, BotLines: join(botIDs), ProjectLines: join(projects)}
}

// BotIDs returns the only bots whose work the token reaches, or nil for all.
func (s Scope) BotIDs() []id.ID { return split[id.ID](s.BotLines) }

// Projects returns the only projects whose work the token reaches, or nil for all.
func (s Scope) Projects() []string { return split[string](s.ProjectLines) }

// IsLimited reports whether the token reaches only some of its workspace's work.
func (s Scope) IsLimited() bool { return s.BotLines != "" || s.ProjectLines != "" }

// CoversBot reports whether the token reaches any of a bot's work.
func (s Scope) CoversBot(botID id.ID) bool {
	return s.BotLines == "" || slices.Contains(s.BotIDs(), botID)
}

// CoversProject reports whether the token reaches any work in a project.
func (s Scope) CoversProject(project string) bool {
	return s.ProjectLines == "" || slices.Contains(s.Projects(), project)
}

// Covers reports whether the token reaches a bot's work in a project. Work without one is in none of the named ones.
func (s Scope) Covers(botID id.ID, project string) bool {
	return s.CoversBot(botID) && s.CoversProject(project)
}

func join[S ~string](list []S) string {
	lines := make([]string, len(list))
	for i, entry := range list {
		lines[i] = string(entry)
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}

func split[S ~string](lines string) (list []S) {
	for line := range strings.Lines(lines) {
		list = append(list, S(strings.TrimSuffix(line, "\n")))
	}
	return list
}
