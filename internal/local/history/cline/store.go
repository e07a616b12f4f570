package cline

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history/gitread"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

const (
	titleLength = 100
	// maxSmallFile bounds what is read of a task's index item or a repository's settings.
	maxSmallFile = 4 << 20
)

var (
	worktreeSetting = regexp.MustCompile(`(?im)^\s*worktree\s*=\s*(.*?)\s*$`)
	// commitMessage names the task in Cline's form, or the task and the millisecond in Roo's.
	commitMessage = regexp.MustCompile(`^(?:checkpoint-[^-]+-(.+)|Task: (.+), Time: (\d+))$`)
)

// store holds what the tasks of one folder share. Each part is read once, when a task first needs it.
type store struct {
	dir         string   // "" for a loose file
	shared      []string // the git directories of the workspaces' shadow repositories
	sharedStamp string
	hasGit      bool
	index       func() map[string]item

	mu   sync.Mutex
	logs map[string]map[string][]gitread.Commit // by git directory and task; guarded by mu
}

// item is a task's entry in the store's index.
type item struct{ title, cwd string }

func newStore(dir string) *store {
	_, err := exec.LookPath("git")
	s := &store{dir: dir, hasGit: err == nil, logs: map[string]map[string][]gitread.Commit{}}
	s.index = sync.OnceValue(s.readIndex)
	var facts []any
	workspaces, _ := os.ReadDir(joinIfKnown(dir, "checkpoints")) // Having no checkpoints is normal.
	for _, w := range workspaces {
		if repo := s.repo(w.Name()); isDir(filepath.Join(repo, "objects")) {
			packs, _ := os.Stat(filepath.Join(repo, "objects", "pack"))
			s.shared, facts = append(s.shared, repo), append(facts, w.Name(), stamp(packs))
		}
	}
	s.sharedStamp = digest(facts...)
	return s
}

func (s *store) repo(workspace string) string {
	return joinIfKnown(s.dir, filepath.Join("checkpoints", workspace, ".git"))
}

// readIndex returns as much of the index as can be read. The index is often missing or damaged, and is optional.
func (s *store) readIndex() map[string]item {
	items := map[string]item{}
	for entry, err := range jsonfile.Array(joinIfKnown(s.dir, "state/taskHistory.json")) {
		if err == nil {
			m := gjson.ParseBytes(entry)
			items[strings.Clone(m.Get("id").String())] = itemOf(m)
		}
	}
	return items
}

func itemOf(m gjson.Result) item {
	return item{
		title: text.Headline(cmp.Or(m.Get("title").Str, m.Get("task").Str), titleLength),
		cwd: strings.Clone(cmp.Or(
			m.Get("cwdOnTaskInitialization").Str, m.Get("workspace").Str, m.Get("shadowGitConfigWorkTree").Str)),
	}
}

// item looks in Cline's index, and then in the item that Roo keeps beside the task.
func (t *task) item() item {
	if found, ok := t.store.index()[t.name]; ok {
		return found
	}
	return itemOf(gjson.Parse(readSmall(joinIfKnown(t.dir, itemName))))
}

// commitsOf returns one task's commits in a shared repository, oldest first.
func (s *store) commitsOf(ctx context.Context, gitDir, name string) ([]gitread.Commit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.logs[gitDir] == nil {
		log, err := logOf(ctx, gitDir)
		if err != nil {
			return nil, err
		}
		byTask := map[string][]gitread.Commit{}
		for _, c := range log {
			if m := commitMessage.FindStringSubmatch(c.Message); m != nil {
				byTask[m[1]+m[2]] = append(byTask[m[1]+m[2]], c)
			}
		}
		s.logs[gitDir] = byTask
	}
	return s.logs[gitDir][name], nil
}

// workspaceID is the name that Cline gives to a workspace's shadow repository.
func workspaceID(cwd string) string {
	var h uint32
	for _, unit := range utf16.Encode([]rune(cwd)) {
		h = h*31 + uint32(unit)
	}
	return strconv.FormatUint(uint64(h), 10)
}

// worktreeOf returns the work tree of a shadow repository, or "".
func worktreeOf(gitDir string) string {
	m := worktreeSetting.FindStringSubmatch(readSmall(joinIfKnown(gitDir, "config")))
	if m == nil {
		return ""
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `"`, "").Replace(m[1])
}

// readSmall returns the text of an optional file, or "" if it cannot be read.
func readSmall(path string) string {
	f, err := jsonfile.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, maxSmallFile))
	return string(content)
}
