package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/gitguard"
)

// projectGuard keeps a prompt from leaving anything in a project that acts outside the sandbox later.
type projectGuard struct {
	launcher *Launcher
	git      *gitguard.Guard // nil only after a crash that came before it began
	projectRecord
	// registries are the host patterns of the project's own registries, except those that an agent added.
	registries []string
}

// projectRecord is the part of a guard that is saved to disk, to survive a crash.
type projectRecord struct {
	Project  string        `json:"project"`
	Root     string        `json:"root"`
	Settings agentSettings `json:"settings"`
}

func (l *Launcher) projectRecordFile(name string) string {
	return filepath.Join(l.runDir(name), "project.json")
}

func (l *Launcher) beginProjectGuard(ctx context.Context, spec Spec) (*projectGuard, error) {
	g := &projectGuard{launcher: l, projectRecord: projectRecord{Project: spec.Project, Root: spec.Root}}
	g.Settings = readAgentSettings(ctx, g.Root, slices.Compact([]string{".", g.projectInRoot()}))
	record, err := json.Marshal(g.projectRecord)
	if err == nil {
		err = atomicfile.Replace(l.projectRecordFile(spec.Name), record, atomicfile.Private)
	}
	if err == nil {
		g.registries, err = g.reviewRegistries(true)
	}
	if err == nil {
		g.git, err = gitguard.Begin(ctx, l.gitStore(), spec.Name, spec.Root)
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// projectInRoot returns the project's path within a worktree, which is "." unless it is a subfolder of its repository.
func (g *projectGuard) projectInRoot() string {
	if path, err := filepath.Rel(repositoryTop(g.Project), g.Project); err == nil && g.Root != g.Project {
		return path
	}
	return "."
}

// resumeProjectGuard returns nil if the box of this name had no guard, or has ended it.
func (l *Launcher) resumeProjectGuard(name string) (*projectGuard, error) {
	g := &projectGuard{launcher: l}
	record, err := os.ReadFile(l.projectRecordFile(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err = errors.Join(err, json.Unmarshal(record, &g.projectRecord)); err != nil {
		return nil, err
	}
	g.git, err = gitguard.Resume(l.gitStore(), name)
	return g, err
}

func (g *projectGuard) end(ctx context.Context) (notices []string, err error) {
	if g.git != nil {
		notices, err = g.git.End(ctx)
	}
	_, registriesErr := g.reviewRegistries(false)
	renamed, renameErr := g.Settings.disableChanged(ctx)
	return append(notices, renamed...), errors.Join(err, registriesErr, renameErr)
}

// registryRecord distinguishes the registries that a person configured in a project from those that an agent added.
// Without it, an agent could reach any host in its next prompt by writing that host into .npmrc.
type registryRecord struct {
	// Open is whether an agent can write to the project's own folder now. Before lists the trusted registries from
	// before it could.
	Open   bool     `json:"open"`
	Before []string `json:"before"`
	// AddedByAgent are not allowed, even though the project's settings name them.
	AddedByAgent []string `json:"addedByAgent"`
}

// reviewRegistries returns the project's registries that can be trusted. working is whether the agent is about to start.
func (g *projectGuard) reviewRegistries(working bool) ([]string, error) {
	g.launcher.state.Lock()
	defer g.launcher.state.Unlock()
	path := filepath.Join(g.launcher.projectDir(g.Project), "registries.json")
	var record registryRecord
	stored, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(stored, &record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var trusted []string
	for _, host := range projectRegistries(g.Project) {
		switch {
		case slices.Contains(record.AddedByAgent, host):
		case record.Open && !slices.Contains(record.Before, host):
			record.AddedByAgent = append(record.AddedByAgent, host)
		default:
			trusted = append(trusted, host)
		}
	}
	if g.Root == g.Project {
		record.Open, record.Before = working, trusted
	}
	updated, err := json.Marshal(record)
	if err == nil && !bytes.Equal(updated, stored) {
		err = atomicfile.Write(path, updated, atomicfile.Private)
	}
	return trusted, err
}
