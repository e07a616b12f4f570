package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/untrusted"
)

// loginInterval is how often a login is compared with its copy. Refreshing a token invalidates the old one, also for
// the user's own terminal, so copying it back at the end of the prompt would be too late.
const loginInterval = time.Second

// prepareHome puts the user's settings and the agent's login into the private folders.
func (b *Box) prepareHome(ctx context.Context, v *view, packages packageSettings) error {
	git := readGitSettings(ctx, b.launcher.env, b.spec.Root)
	v.add(visible, git.readable...)
	var logins []login
	for _, path := range b.spec.Needs.Logins {
		if dir, name, ok := v.privatePath(path); ok {
			logins = append(logins, login{
				path: path, dir: dir, name: name, record: filepath.Join(dir, "..", "..", "logins", digest(path)), tokenFields: b.spec.Needs.TokenFields,
			})
		} else {
			v.add(visible, path)
		}
	}
	// Logins come first: a token that was refreshed just before a crash must be saved before its copy is replaced.
	b.syncLogins(logins)
	return b.copySettings(v, git.config, packages)
}

func (b *Box) copySettings(v *view, gitConfig []byte, packages packageSettings) (err error) {
	b.launcher.state.Lock()
	defer b.launcher.state.Unlock()
	// A file that the user does not have is removed, so that what an agent has put there does not reach the next prompt.
	put := func(path string, content []byte, mode os.FileMode) bool {
		dir, name, ok := v.privatePath(path)
		if ok && content == nil {
			removeIn(dir, name)
		} else if ok {
			err = errors.Join(err, writeIn(dir, name, content, mode))
		}
		return ok
	}
	put(filepath.Join(b.launcher.env.home(), ".gitconfig"), gitConfig, 0o600)
	for path, content := range packages.copies {
		put(path, content, 0o600)
	}
	for _, path := range b.spec.Needs.Settings {
		info, missing := os.Stat(path)
		if missing != nil {
			put(path, nil, 0)
			continue
		}
		content, notFile := os.ReadFile(path)
		if notFile == nil && b.spec.Needs.Redact != nil {
			content = b.spec.Needs.Redact(path, content)
		}
		if notFile == nil && !put(path, content, info.Mode().Perm()) {
			v.add(visible, path)
		}
	}
	return err
}

// syncLogins copies changes to the logins in both directions: now, while the box is open, and when it is closed.
func (b *Box) syncLogins(logins []login) {
	if len(logins) == 0 {
		return
	}
	syncAll := func() {
		b.launcher.state.Lock()
		defer b.launcher.state.Unlock()
		for _, l := range logins {
			l.sync()
		}
	}
	syncAll()
	closed, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer syncAll()
		for ticks := time.Tick(loginInterval); ; {
			select {
			case <-closed:
				return
			case <-ticks:
				syncAll()
			}
		}
	}()
	b.atClose(func() {
		close(closed)
		<-done
	})
}

// login is a real file and its copy in a private folder. It cannot be mounted, because agents replace it by renaming.
type login struct {
	path      string
	dir, name string // of the copy
	// record holds the digest of the content that both last had.
	record string
	// tokenFields are the JSON fields that are copied back. If there are none, the whole file is.
	tokenFields []string
}

// sync copies the side that has changed to the other. If both have, the real file wins. A login is never created or
// deleted from inside the sandbox. What fails is tried again next time.
func (l login) sync() {
	outside, err := os.ReadFile(l.path)
	if err != nil {
		if errors.Is(err, os.ErrNotExist) {
			removeIn(l.dir, l.name)
		}
		return
	}
	inside, _ := untrusted.ReadFile(l.dir, l.name, maxSettingsFile)
	last, _ := os.ReadFile(l.record)
	agreed := outside
	switch {
	case digest(outside) != string(last), inside == nil:
		err = writeIn(l.dir, l.name, outside, atomicfile.Private)
	case digest(inside) == string(last), !json.Valid(inside): // It may be half written.
		return
	default:
		if agreed = inside; l.tokenFields != nil {
			agreed = mergeTokens(outside, inside, l.tokenFields)
		}
		if !bytes.Equal(agreed, outside) {
			err = atomicfile.Replace(realPath(l.path), agreed, atomicfile.Private)
		}
	}
	if err == nil && digest(agreed) != string(last) {
		_ = atomicfile.Write(l.record, []byte(digest(agreed)), atomicfile.Private)
	}
}
