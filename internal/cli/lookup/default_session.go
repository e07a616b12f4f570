package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/shadowgit"
)

// maxChoices is how many sessions an error message lists.
const maxChoices = 5

// currentFolder describes the working directory and the project that it belongs to.
type currentFolder struct {
	dir string
	// project is the innermost project of a local runner that contains dir, or nil.
	project *runner.Identity
	// repository is the fingerprint of the git repository around dir. It is only set if project is nil.
	repository string
}

func inspectCurrentFolder(cmd *cobra.Command) (p currentFolder) {
	p.dir, _ = os.Getwd()
	if resolved, err := filepath.EvalSymlinks(p.dir); err == nil {
		p.dir = resolved
	}
	data, _ := cmdutil.DataDirOf(cmd)
	for _, folder := range data.RunnerFolders() {
		known, _ := runner.ReadIdentities(folder)
		for _, identity := range known {
			if fspath.Contains(identity.Dir, p.dir) && (p.project == nil || len(identity.Dir) > len(p.project.Dir)) {
				p.project = identity
			}
		}
	}
	if p.project == nil {
		p.repository = shadowgit.TopFingerprint(cmd.Context(), p.dir)
	}
	return p
}

// ownsSession reports whether a session works in this folder's project. A session with no project matches any folder.
func (p currentFolder) ownsSession(s client.OwnSession) bool {
	switch {
	case strings.Contains(p.dir, s.Id): // The folder is the session's worktree.
		return true
	case strings.Contains(p.dir, filepath.Join("worktrees", string(id.Session)+"_")):
		return false
	case s.Folder != nil && p.project != nil:
		return s.Folder.Key == p.project.Key
	case s.Folder != nil:
		return p.repository != "" && text.Of(s.Folder.Repository) == p.repository
	case s.Project == nil:
		return true
	}
	return slices.Contains(strings.Split(p.dir, string(filepath.Separator)), *s.Project) || (p.project != nil && p.project.Name == *s.Project)
}

// defaultSession returns the caller's own latest session in the current folder's project. Outside any project and any
// repository, it returns their latest session if all of theirs are in one project.
func defaultSession(cmd *cobra.Command, api *client.Client) (string, error) {
	ctx, here := cmd.Context(), inspectCurrentFolder(cmd)
	viewer, err := client.GetViewer(ctx, api)
	if err != nil {
		return "", err
	}
	var creator *string
	if IsID(viewer.Viewer.Actor.ID, id.User) {
		creator = &viewer.Viewer.Actor.ID
	}
	var first *client.OwnSession
	inOneProject := true
	for s, err := range workSessions(ctx, api, creator) {
		if err != nil || here.ownsSession(s) {
			return s.Id, err
		}
		first = cmp.Or(first, &s)
		inOneProject = inOneProject && projectOf(s) == projectOf(*first)
	}
	if first != nil && inOneProject && here.project == nil && here.repository == "" {
		return first.Id, nil
	}
	return "", noDefaultSession(ctx, api)
}

func projectOf(s client.OwnSession) string {
	if s.Folder != nil {
		return s.Folder.Key
	}
	return text.Of(s.Project)
}

// noDefaultSession returns the error for when there is no default session. It lists the latest sessions of all users.
func noDefaultSession(ctx context.Context, api *client.Client) error {
	var choices []string
	for s, err := range workSessions(ctx, api, nil) {
		if err != nil {
			return err
		}
		choice := fmt.Sprintf("%s (%q in %s)", s.Id, term.Shorten(cmp.Or(text.Of(s.Title), "Untitled"), 30), cmp.Or(text.Of(s.Project), "no project"))
		if choices = append(choices, choice); len(choices) == maxChoices {
			break
		}
	}
	if len(choices) > 0 {
		return fmt.Errorf("you have no session in this folder's project, so name one: %s", strings.Join(choices, ", "))
	}
	if reply, err := client.ListOwnSessions(ctx, api, nil, nil); err != nil {
		return err
	} else if len(reply.Sessions.Nodes) > 0 {
		return errors.New(`there are only imported sessions, so name one; "errand session list" shows their ids`)
	}
	return errors.New(`there is no session yet; "errand run PROMPT" starts one`)
}

// workSessions yields sessions, newest first. It skips conversations that were only imported, since those sort as new
// however old they are.
func workSessions(ctx context.Context, api *client.Client, creator *string) func(yield func(client.OwnSession, error) bool) {
	return func(yield func(client.OwnSession, error) bool) {
		for page := (client.Page{HasNextPage: true}); page.HasNextPage; {
			reply, err := client.ListOwnSessions(ctx, api, creator, page.EndCursor)
			if err != nil {
				yield(client.OwnSession{}, err)
				return
			}
			for _, s := range reply.Sessions.Nodes {
				imported := s.ImportFingerprint != nil || s.Source == client.SessionSourceCline
				if (!imported || s.Bot != nil || s.IsInTerminal) && !yield(s, nil) {
					return
				}
			}
			page = reply.Sessions.PageInfo
		}
	}
}
