package repos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

const (
	notesFile = "notes.txt"
	editEvery = 300 * time.Millisecond
)

// WorkAsPerson edits, stages and commits in the project's folder until ctx ends, and returns all that the person did.
func (p *Project) WorkAsPerson(ctx context.Context) (history.Person, error) {
	did := history.Person{Files: map[string]string{}}
	ticker := time.NewTicker(editEvery)
	defer ticker.Stop()
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			return did, nil
		case <-ticker.C:
		}
		// A command that is interrupted would leave its lock behind.
		if err := p.edit(context.WithoutCancel(ctx), n, &did); err != nil {
			return did, err
		}
	}
}

func (p *Project) edit(ctx context.Context, n int, did *history.Person) error {
	line := fmt.Sprintf("%s %d\n", history.Private, n)
	did.Files[notesFile] += line
	if err := p.appendTo(notesFile, line); err != nil || n%5 != 0 {
		return err
	}
	name, kind := fmt.Sprintf("mine-%d.txt", n), n/5%3
	isStaged, isCommitted := kind > 0, kind > 1
	if did.Files[name] = line; isCommitted {
		did.Files[name] = "Shared\n"
	}
	if err := p.write(name, did.Files[name]); err != nil || !isStaged {
		return err
	}
	// Git refuses these while a landing has the index, and the person then lets it be.
	if _, err := git(ctx, p.Dir, "add", name); err == nil {
		did.Staged = append(did.Staged, name)
	}
	if isCommitted {
		if _, err := git(ctx, p.Dir, "commit", "--message", name, "--", name); err == nil {
			did.Committed = append(did.Committed, name)
		}
	}
	return nil
}

func (p *Project) appendTo(name, text string) error {
	file, err := os.OpenFile(filepath.Join(p.Dir, name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// readFolder returns the files in the project's folder, and the paths in its index.
func (p *Project) readFolder(ctx context.Context) (files map[string]string, index []string, err error) {
	files = map[string]string{}
	for _, folder := range []string{".", "work"} {
		entries, err := os.ReadDir(filepath.Join(p.Dir, folder))
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			if name := filepath.Join(folder, entry.Name()); !entry.IsDir() {
				content, err := os.ReadFile(filepath.Join(p.Dir, name))
				if err != nil {
					return nil, nil, err
				}
				files[name] = string(content)
			}
		}
	}
	listed, err := git(ctx, p.Dir, "ls-files")
	return files, strings.Fields(listed), err
}
