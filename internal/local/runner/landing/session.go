// Package landing is what a runner does with a session's branch outside the sandbox: it finds the base, compares the two,
// pushes, opens the pull request and reads its feedback. Package branches does the work in git, and package forge on the forge.
//
// Each step is recorded in the session's folder before it acts, and looks first at what is there already, so all may be repeated.
// Only the holder of a session's lock may use its Session.
package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Sessions opens the sessions of one runner.
type Sessions struct {
	// Client has the bot's token.
	Client      *client.Client
	SessionDir  func(sessionID string) workdir.SessionDir
	WorktreeDir func(sessionID string) string
	Shadows     *workdir.Shadows
	Login       branches.Login

	forges forgeCache
}

// Session is one session's branch.
type Session struct {
	*client.LandingSession
	Repo branches.Repo
	// BaseOwner is set by FindBase, if the base is another session's branch.
	BaseOwner *Session

	all               *Sessions
	runnerID, project string
	record            record
	// inherited is what has landed of the sessions that it builds on.
	inherited []branches.Landed
	// builders are the sessions whose search for a base has led to this one.
	builders []string
}

// record is what the runner remembers of a session's landings. It is stored, so a JSON name never changes.
type record struct {
	// Landed has each commit that the base was about to be moved to, or was found to have the work at.
	Landed []branches.Landed `json:"landed,omitempty"`
	// MergedPrompts is how many prompts the session had at its last merge.
	MergedPrompts int `json:"mergedPrompts,omitempty"`
	// Remote and RemoteBranch are where the branch is pushed.
	Remote       string `json:"remote,omitempty"`
	RemoteBranch string `json:"remoteBranch,omitempty"`
	// Target is the branch that its pull request is for.
	Target branches.Branch `json:"target,omitzero"`
	// Pushes has each commit that was about to be pushed, and Pushed is the last that is known to have arrived.
	Pushes []string `json:"pushes,omitempty"`
	Pushed string   `json:"pushed,omitempty"`
	// Bodies has a digest of each description that was about to be written to the pull request.
	Bodies []string `json:"bodies,omitempty"`
	// Built is the branch that is made for a session without a worktree.
	Built builtBranch `json:"built,omitzero"`
}

// remembered is how many of the latest entries a record keeps in each list.
const remembered = 20

func remember[T comparable](list []T, entry T) []T {
	if list = append(slices.DeleteFunc(list, func(other T) bool { return other == entry }), entry); len(list) > remembered {
		return list[1:]
	}
	return list
}

var errUnknownSession = errors.New("the server does not have that session for this bot")

// Load reads a session from the server, and opens it.
func (all *Sessions) Load(ctx context.Context, runnerID, sessionID, project string) (*Session, error) {
	reply, err := client.GetLandingSession(ctx, all.Client, sessionID)
	if err != nil || reply.Session == nil {
		return nil, cmp.Or(err, errUnknownSession)
	}
	return all.Open(runnerID, reply.Session, project)
}

// Open opens a session that works on a project's folder.
func (all *Sessions) Open(runnerID string, known *client.LandingSession, project string) (*Session, error) {
	s := &Session{LandingSession: known, Repo: branches.Open(project, all.Login), all: all, runnerID: runnerID, project: project}
	return s, statefile.FolderError(statefile.Read(s.recordFile(), &s.record))
}

func (s *Session) recordFile() string {
	return filepath.Join(string(s.all.SessionDir(s.Id)), "landing.json")
}

func (s *Session) save() error {
	return statefile.FolderError(statefile.Write(s.recordFile(), s.record))
}

// Branch returns the session's own branch. Its name is empty if it has none yet.
func (s *Session) Branch(ctx context.Context) (shadowgit.SessionBranch, error) {
	dir := s.all.SessionDir(s.Id)
	if !s.Worktree {
		return shadowgit.SessionBranch{Name: s.record.Built.Name, Tip: s.record.Built.Commit, StartedFrom: cmp.Or(s.record.Built.Base, dir.LastBranch())}, nil
	}
	own, err := dir.Read()
	if err != nil || own.Branch == "" {
		return shadowgit.SessionBranch{}, err
	}
	return shadowgit.FindSessionBranch(ctx, s.project, s.all.WorktreeDir(s.Id), own.Branch)
}

// HasGivenBase reports whether a person named the session's base.
func (s *Session) HasGivenBase() bool { return s.Base != nil }

// FindBase returns the branch that the session lands on.
func (s *Session) FindBase(ctx context.Context) (base branches.Branch, err error) {
	name := text.Of(s.Base)
	s.BaseOwner = nil
	if id.ID(name).Kind() == id.Task {
		return s.baseFromTask(ctx, name)
	}
	if name == "" {
		own, err := s.Branch(ctx)
		if name = own.StartedFrom; err != nil || name == "" {
			return base, cmp.Or(err, baseNotFound("no branch was checked out when this session began; name its base with --base"))
		}
	}
	if base, err = s.Repo.Find(ctx, name); err != nil {
		return base, baseNotFound(err.Error() + "; name another base with --base")
	}
	return base, nil
}

// baseFromTask returns the branch of the session that this one builds on or, once that is merged, its base.
func (s *Session) baseFromTask(ctx context.Context, taskID string) (base branches.Branch, err error) {
	missing := baseNotFound("its base, " + taskID + ", has no branch in this project on this runner; let that task run first, or name another base with --base")
	if s.BaseSession == nil {
		return base, missing
	}
	other, err := s.all.Load(ctx, s.runnerID, s.BaseSession.Id, s.project)
	if errors.Is(err, errUnknownSession) {
		return base, missing
	} else if err != nil {
		return base, err
	}
	if other.builders = append(slices.Clone(s.builders), s.Id); slices.Contains(other.builders, other.Id) {
		return base, baseNotFound("its base, " + taskID + ", builds on this session in turn; name another base with --base")
	}
	if other.BranchState != nil && other.BranchState.IsMerged {
		base, err = other.CurrentBase(ctx)
		s.inherited = slices.Concat(other.record.Landed, other.inherited)
		return base, err
	}
	branch, err := other.Branch(ctx)
	if err == nil && branch.Tip == "" {
		err = missing
	}
	s.BaseOwner = other
	return branches.Branch{Name: branch.Name}, err
}

// CurrentBase is FindBase, except that for a session with a pull request it returns the remote's branch, into which that is merged.
func (s *Session) CurrentBase(ctx context.Context) (branches.Branch, error) {
	base, err := s.FindBase(ctx)
	if s.PullRequest != nil && s.PullRequest.State != client.PullRequestStateClosed && s.record.Target.Name != "" {
		return s.record.Target, nil // The local branch may be gone.
	}
	if err == nil && !s.Worktree && s.record.Pushed != "" { // Its branch was built on the remote's.
		return s.Repo.Upstream(ctx, base)
	}
	return base, err
}

// FetchBase returns a base's commit, after fetching it if it is a remote's.
func (s *Session) FetchBase(ctx context.Context, base branches.Branch) (string, error) {
	tip, err := s.Repo.Fetch(ctx, base)
	if err == nil && tip == "" {
		err = baseNotFound(fmt.Sprintf("there is no branch %s; push or create it, or name another base with --base", base))
	}
	return tip, err
}

func baseNotFound(message string) error {
	return &agent.Error{Code: "BASE_NOT_FOUND", Message: message}
}

// Compare combines a commit of the session's branch with one of its base, knowing what has been squashed into that.
func (s *Session) Compare(ctx context.Context, tip, baseTip string) (branches.Comparison, error) {
	return s.Repo.Compare(ctx, tip, baseTip, slices.Concat(s.record.Landed, s.inherited))
}

// RecordLanding notes that a commit has the work up to tip. It counts only once the base has that commit.
func (s *Session) RecordLanding(tip, commit string) error {
	s.record.Landed = remember(s.record.Landed, branches.Landed{Tip: tip, Commit: commit})
	return s.save()
}

// ReportBranch tells the server how the session's branch stands to a base, as that was last fetched, unless it knows.
func (s *Session) ReportBranch(ctx context.Context, base branches.Branch) error {
	return s.reportBranch(ctx, base, false)
}

// ReportNewWork tells the server that another session is about to land on this one's branch, which then needs landing in turn.
func (s *Session) ReportNewWork(ctx context.Context) error {
	base, err := s.CurrentBase(ctx)
	if err != nil {
		return err
	}
	return s.reportBranch(ctx, base, true)
}

func (s *Session) reportBranch(ctx context.Context, base branches.Branch, hasNewWork bool) error {
	own, err := s.Branch(ctx)
	if err != nil || own.Tip == "" {
		return err
	}
	baseTip, err := s.Repo.Tip(ctx, base)
	if err != nil || baseTip == "" {
		return err
	}
	c, err := s.Compare(ctx, own.Tip, baseTip)
	if err == nil && c.IsSquashed {
		c.Ahead, err = 0, s.RecordLanding(own.Tip, baseTip) // Later changes to the base must not hide that.
	}
	if err != nil {
		return err
	}
	state := client.KnownBranch{
		Branch: own.Name, Base: base.String(), Head: own.Tip, Ahead: c.Ahead, Behind: c.Behind, Conflicts: sanitizePaths(c.Conflicts),
		IsPushed: own.Tip == s.record.Pushed, IsMerged: c.Ahead == 0 && s.hasCommittedWork(own.Tip),
	}
	if known := s.BranchState; known != nil && !hasNewWork && fmt.Sprint(*known) == fmt.Sprint(state) && (!state.IsMerged || !s.isUnderReview()) {
		return nil
	}
	_, err = client.ReportBranch(ctx, s.all.Client, client.ReportBranchInput{
		SessionId: s.Id, RunnerId: s.runnerID, Branch: state.Branch, Base: state.Base, Head: state.Head, Ahead: state.Ahead, Behind: state.Behind,
		Conflicts: state.Conflicts, IsPushed: state.IsPushed, IsMerged: state.IsMerged, StartedFrom: &own.StartedFrom, HasNewWork: hasNewWork,
	})
	return err
}

func (s *Session) isUnderReview() bool {
	return s.Review != nil && *s.Review == client.ReviewStatusOpen
}

// hasCommittedWork reports whether the branch has commits of its own, and no work is left out of them.
func (s *Session) hasCommittedWork(tip string) bool {
	if !s.Worktree {
		return s.record.Pushed != ""
	}
	own, err := s.all.SessionDir(s.Id).Read()
	return err == nil && tip != cmp.Or(own.Start, own.Base) && !shadowgit.HoldsBranch(s.all.WorktreeDir(s.Id))
}

const maxReportedConflicts = 100

func sanitizePaths(paths []string) (clean []string) {
	for _, path := range paths[:min(len(paths), maxReportedConflicts)] {
		clean = append(clean, text.SanitizeLine(path))
	}
	return clean
}

// Short abbreviates a commit for people.
func Short(commit string) string { return text.Prefix(strings.TrimSpace(commit), 10) }
