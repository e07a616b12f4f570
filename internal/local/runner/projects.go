package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/checks"
)

// Project is a directory that a runner offers. Only its name reaches the server.
type Project struct {
	Name string
	Dir  string
	// NamedAfterDir is whether Name is only a default. A folder that was renamed then keeps the name that it had.
	NamedAfterDir bool
}

// projects has the offered directories, and tracks which have an unfinished execution. One directory may have several names.
type projects struct {
	dirs          map[string]string    // real paths, by name
	namedAfterDir map[string]bool      // by name
	identities    map[string]*Identity // by real path

	mu   sync.Mutex
	busy map[string]int // unfinished executions, by real path
}

func newProjects(offered []Project) (*projects, error) {
	if len(offered) == 0 {
		return nil, errors.New("a runner needs a directory to work in; pass --project NAME=DIR")
	}
	p := &projects{dirs: map[string]string{}, namedAfterDir: map[string]bool{}, identities: map[string]*Identity{}, busy: map[string]int{}}
	for _, project := range offered {
		if _, taken := p.dirs[project.Name]; taken {
			return nil, fmt.Errorf("two projects are named %q; name them apart with --project NAME=DIR", project.Name)
		}
		dir, err := realDir(project.Dir)
		if err != nil {
			return nil, fmt.Errorf("cannot offer the project %q: %w; check its --project", project.Name, err)
		}
		p.dirs[project.Name], p.namedAfterDir[project.Name] = dir, project.NamedAfterDir
	}
	return p, nil
}

func realDir(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("%q: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return "", fmt.Errorf("%q is not a directory", dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (p *projects) names() []string { return slices.Sorted(maps.Keys(p.dirs)) }

// folders returns the real paths, each once.
func (p *projects) folders() []string { return slices.Compact(slices.Sorted(maps.Values(p.dirs))) }

// identify records an offered folder's identity. If its name is only a default, it keeps the name that it had before.
func (p *projects) identify(identity *Identity) {
	p.identities[identity.Dir] = identity
	names := slices.DeleteFunc(p.names(), func(name string) bool { return p.dirs[name] != identity.Dir })
	if _, taken := p.dirs[identity.Name]; identity.Name != "" && !taken && p.namedAfterDir[names[0]] {
		delete(p.dirs, names[0])
		p.dirs[identity.Name] = identity.Dir
	} else if !slices.Contains(names, identity.Name) {
		identity.Name = names[0]
	}
}

// describe returns the folders for the runner's announcement.
func (p *projects) describe(definitions *checkDefinitions) (folders []client.ProjectFolderInput) {
	for _, name := range p.names() {
		identity := p.identities[p.dirs[name]]
		folders = append(folders, client.ProjectFolderInput{
			Project: name, Key: identity.Key, Repository: text.OrNil(identity.Repository),
			Checks:     checks.Names(definitions.of(identity.Dir).Checks),
			Conditions: definitions.conditionNames(identity.Dir),
			Overlaps:   slices.DeleteFunc(p.names(), func(other string) bool { return other == name || !overlap(p.dirs[other], identity.Dir) }),
		})
	}
	return folders
}

// overlap reports whether two real paths are the same, or one lies inside the other.
func overlap(a, b string) bool { return contains(a, b) || contains(b, a) }

func contains(outer, inner string) bool {
	relative, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(relative)
}

// outermost returns the outermost offered folder that contains dir. Executions in overlapping folders share that folder's
// lock.
func (p *projects) outermost(dir string) string {
	for _, other := range p.folders() { // A folder sorts before those inside it.
		if contains(other, dir) {
			return other
		}
	}
	return dir
}

// free returns the names of the projects that can take an execution now.
func (p *projects) free() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(p.names(), func(name string) bool {
		return slices.ContainsFunc(p.folders(), func(dir string) bool { return p.busy[dir] > 0 && overlap(dir, p.dirs[name]) })
	})
}

// dirOf returns the directory of a claimed execution's project. project is nil if the task names none. An error is the
// failure to report for the execution.
func (p *projects) dirOf(ctx context.Context, project *string) (dir string, err error) {
	names := p.names()
	if project == nil && len(names) > 1 {
		return "", &agent.Error{
			Code:    "PROJECT_REQUIRED",
			Message: "the task names no project, and the runner offers several; name one of: " + strings.Join(names, ", "),
		}
	}
	name := names[0]
	if project != nil {
		name = *project
	}
	dir, offered := p.dirs[name]
	if !offered {
		return "", &agent.Error{Code: "PROJECT_UNAVAILABLE", Message: fmt.Sprintf("the runner no longer offers the project %q", name)}
	}
	if _, err := realDir(dir); err != nil {
		return "", &agent.Error{Code: "PROJECT_UNAVAILABLE", Message: fmt.Sprintf("cannot work in the project %q: %v", name, err)}
	}
	if !p.identities[dir].isStillAt(ctx) {
		return "", &agent.Error{Code: "PROJECT_UNAVAILABLE", Message: fmt.Sprintf("another folder has taken the place of the project %q; start the runner again", name)}
	}
	return dir, nil
}

// occupy keeps a directory from being offered until release is called.
func (p *projects) occupy(dir string) (release func()) {
	count := func(n int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.busy[dir] += n
	}
	count(1)
	return func() { count(-1) }
}
