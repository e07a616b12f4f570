package runner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/agent"
)

// Project is a directory that a runner offers. Only its name reaches the server.
type Project struct {
	Name string
	Dir  string
}

// projects knows which directories have an unfinished execution, under however many names they are offered.
type projects struct {
	dirs map[string]string // real paths, by name

	mu   sync.Mutex
	busy map[string]int // unfinished executions, by real path
}

func newProjects(offered []Project) (*projects, error) {
	if len(offered) == 0 {
		return nil, errors.New("a runner needs a directory to work in; pass --project NAME=DIR")
	}
	p := &projects{dirs: map[string]string{}, busy: map[string]int{}}
	for _, project := range offered {
		if _, taken := p.dirs[project.Name]; taken {
			return nil, fmt.Errorf("two projects are named %q; name them apart with --project NAME=DIR", project.Name)
		}
		dir, err := realDir(project.Dir)
		if err != nil {
			return nil, fmt.Errorf("cannot offer the project %q: %w; check its --project", project.Name, err)
		}
		p.dirs[project.Name] = dir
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

// free returns the names of the projects that can take an execution now.
func (p *projects) free() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(p.names(), func(name string) bool { return p.busy[p.dirs[name]] > 0 })
}

// dirOf returns the directory of a claimed execution's project, which is nil if its task names none.
// The error is what the execution fails with.
func (p *projects) dirOf(project *string) (dir string, err error) {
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
