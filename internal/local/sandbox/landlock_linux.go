package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/agent/proctree"
)

// The versions of Landlock that Errand needs.
const (
	landlockWithRenames = 2 // Linux 5.19. Before it, no file could be moved to another folder.
	landlockWithSignals = 6 // Linux 6.12
	landlockWithSockets = 9 // Linux 7.1
)

func landlockVersion() int {
	version, _ := ll.LandlockGetABIVersion()
	return version
}

func canScopeSignals() bool { return landlockVersion() >= landlockWithSignals }

func canScopeSockets() bool { return landlockVersion() >= landlockWithSockets }

// scopeSockets lets this process and its children connect only to the Unix sockets that one of them has created.
func scopeSockets() error {
	// Any ruleset about files forbids moving one to another folder, unless it grants that.
	config := landlock.Config{HandledAccessFS: ll.AccessFSResolveUnix | ll.AccessFSRefer}
	return config.Restrict(landlock.PathAccess(ll.AccessFSRefer, "/"))
}

// landlockOnly provides the level Basic with nothing to install and no privileges. Landlock can only grant access, so
// it hides a folder by granting its siblings and the siblings of each folder above it. No new entry can be created
// directly in those parent folders.
type landlockOnly struct{}

// landlockFiles is a view in Landlock's terms.
type landlockFiles struct {
	Hidden, Readable, Writable []string
}

func (landlockOnly) name() string { return "Landlock" }

func (landlockOnly) explain(err error) (problem, fix string) {
	return "Landlock does not work here (" + err.Error() + ")", "install bubblewrap"
}

func (landlockOnly) checkConfig(cfg Config) error {
	for _, project := range cfg.Projects {
		for _, path := range cfg.Hidden {
			if exists(path) && fspath.Contains(project, realPath(path)) {
				return fmt.Errorf("without bubblewrap, %q cannot be hidden from an agent that works in %q; "+
					"install bubblewrap, or pass a --data-dir outside the project", path, project)
			}
		}
	}
	return nil
}

func (landlockOnly) enforce(b *Box) (func(proctree.Command) proctree.Command, error) {
	if landlockVersion() < landlockWithRenames {
		return nil, errors.New("it needs Linux 5.19 or later, with Landlock enabled")
	}
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	files := &landlockFiles{Writable: []string{b.tempDir()}}
	for _, m := range b.view.mounts {
		switch m.access {
		case hidden:
			files.Hidden = append(files.Hidden, m.path)
		case writable:
			files.Writable = append(files.Writable, m.source)
		default:
			files.Readable = append(files.Readable, m.source)
		}
	}
	if files.isAboveHidden(realPath(cmp.Or(b.env.get("TMPDIR"), "/tmp"))) {
		b.env = b.env.with("TMPDIR=" + b.tempDir())
	}
	if home := b.env.home(); files.isAboveHidden(home) {
		for _, folder := range append(fspath.JoinEach(home, ".cache", ".config", ".npm"), b.spec.Needs.Folders...) {
			_ = os.MkdirAll(folder, 0o700) // The program could not make it.
		}
	}
	setup := innerSetup{Level: Basic, Files: files, ScopeSignals: canScopeSignals()}
	return func(c proctree.Command) proctree.Command {
		c.Wrapper = &proctree.Wrapper{Args: setup.commandLine(), Files: []*os.File{self}}
		return c
	}, nil
}

func (f *landlockFiles) isAboveHidden(dir string) bool {
	return slices.ContainsFunc(f.Hidden, func(path string) bool { return fspath.Contains(dir, path) })
}

// restrict confines this process and its children.
func restrict(files *landlockFiles, scopeSignals bool) error {
	var config landlock.Config
	var rules []landlock.Rule
	if files != nil {
		config.HandledAccessFS = landlock.V2.HandledAccessFS
		if landlockVersion() > landlockWithRenames {
			config.HandledAccessFS = landlock.V3.HandledAccessFS
		}
		rules = files.rules(config.HandledAccessFS)
	}
	if scopeSignals {
		config.Scoped = ll.ScopeSignal
	}
	if files == nil && !scopeSignals {
		return nil
	}
	return config.Restrict(rules...)
}

func (f *landlockFiles) rules(all landlock.AccessFSSet) []landlock.Rule {
	const (
		read    = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
		onFiles = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	)
	// Listing cannot be granted for a folder without all under it, so the names of the hidden files show.
	rules := []landlock.Rule{landlock.PathAccess(ll.AccessFSReadDir, "/")}
	grant := func(path string, rights landlock.AccessFSSet) {
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&os.ModeSymlink != 0 { // Access to a link's target depends on where the target is.
			return
		}
		if !info.IsDir() {
			rights &= onFiles
		}
		rules = append(rules, landlock.PathAccess(rights, path).IgnoreIfMissing())
	}
	var grantAround func(path string)
	grantAround = func(path string) {
		if !f.isAboveHidden(path) {
			grant(path, all)
		} else if !slices.Contains(f.Hidden, path) {
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				grantAround(filepath.Join(path, entry.Name()))
			}
		}
	}
	grantAround("/")
	for _, path := range f.Readable {
		grant(path, read)
	}
	for _, path := range f.Writable {
		grant(path, all)
	}
	return rules
}
