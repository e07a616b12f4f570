package landing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/forge"
)

// forgeCache keeps each forge's client, since making one costs a request.
type forgeCache struct{ byRepositoryAndToken sync.Map }

// forge returns the forge of a remote, with the runner's token if that is for this forge, and otherwise with git's own password for it.
func (s *Session) forge(ctx context.Context, remote string) (forge.Forge, error) {
	address, err := s.Repo.RemoteURL(ctx, remote)
	if err != nil {
		return nil, err
	}
	repo, err := forge.ParseRemote(address, s.all.Login.URL)
	if err != nil {
		return nil, err
	}
	token := s.all.Login.Token
	if repo.URL != s.all.Login.URL || token == "" {
		if token = s.Repo.Password(ctx, address); token == "" {
			token = s.Repo.Password(ctx, repo.String())
		}
	}
	if token == "" {
		return nil, &forge.Error{Message: fmt.Sprintf("the runner has no token for %s; start it with --forge %[1]s and a token in ERRAND_FORGE_TOKEN, or store one in git's credential helper", repo.URL)}
	}
	key := [2]string{repo.String(), token}
	if known, ok := s.all.forges.byRepositoryAndToken.Load(key); ok {
		return known.(forge.Forge), nil
	}
	host, err := forge.New(ctx, repo, token)
	if err == nil {
		s.all.forges.byRepositoryAndToken.Store(key, host)
	}
	return host, err
}

func (s *Session) hasOpenPullRequest() bool {
	return s.PullRequest != nil && s.PullRequest.State == client.PullRequestStateOpen
}

// refreshPullRequest finds out whether the session's pull request has been merged or closed, and then says so for people.
func (s *Session) refreshPullRequest(ctx context.Context, host forge.Forge) (ended string, err error) {
	if s.hasOpenPullRequest() {
		pr, err := host.PullRequest(ctx, s.PullRequest.Number)
		if err == nil && pr.State != forge.Open {
			err = s.reportEnd(ctx, pr)
		}
		if err != nil {
			return "", err
		}
	}
	if s.PullRequest == nil || s.hasOpenPullRequest() {
		return "", nil
	}
	return fmt.Sprintf("Pull request #%d was %s", s.PullRequest.Number, strings.ToLower(string(s.PullRequest.State))), nil
}

// reportEnd records a merge, which may have been a squash or a rebase, before it tells the server.
func (s *Session) reportEnd(ctx context.Context, pr *forge.PullRequest) error {
	if pr.State == forge.Merged && isCommitID(pr.MergeCommit) {
		tip := s.record.Pushed // Somebody may have pushed more, which this repository lacks.
		if slices.Contains(s.record.Pushes, pr.Head) {
			tip = pr.Head
		}
		if err := s.RecordLanding(tip, pr.MergeCommit); err != nil {
			return err
		}
	}
	return s.reportPullRequest(ctx, pr, nil, "")
}

// isCommitID keeps what a forge says from reaching git as an option.
func isCommitID(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

// openPullRequest finds or creates the pull request from a pushed branch. It rewrites a description only if nobody has edited that.
func (s *Session) openPullRequest(ctx context.Context, host forge.Forge, p Push, from, into branches.Branch) (summary string, err error) {
	prompts, err := s.prompts(ctx)
	if err != nil {
		return "", err
	}
	body := s.describe(prompts, p.Mask)
	s.record.Target, s.record.Bodies = into, remember(s.record.Bodies, digest(body))
	if err := s.save(); err != nil {
		return "", err
	}
	pr, err := host.CreatePullRequest(ctx, forge.PullRequest{Title: s.title(p.Mask), Body: body, Branch: from.Name, Base: into.Name})
	if err != nil {
		return "", err
	}
	verb := "Opened"
	if s.PullRequest != nil && s.PullRequest.Number == pr.Number {
		verb = "Updated"
	}
	// A stop must not keep the server from learning of a pull request that exists.
	if err := s.reportPullRequest(context.WithoutCancel(ctx), pr, nil, ""); err != nil {
		return "", err
	}
	if current := digest(pr.Body); current != digest(body) && slices.Contains(s.record.Bodies, current) {
		err = host.SetBody(ctx, pr.Number, body)
	}
	return fmt.Sprintf("%s pull request #%d: %s", verb, pr.Number, pr.URL), err
}

// digest ignores the white space that forges change.
func digest(body string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(strings.Fields(body), " "))))
}

func (s *Session) reportPullRequest(ctx context.Context, pr *forge.PullRequest, feedback []client.FeedbackInput, stopReason string) error {
	state := client.PullRequestState(pr.State)
	_, err := client.ReportPullRequest(ctx, s.all.Client.WithRetry(reportPatience, nil), client.ReportPullRequestInput{
		SessionId: s.Id, RunnerId: s.runnerID, Number: pr.Number, Url: pr.URL, State: state, Feedback: feedback, StopReason: &stopReason,
	})
	if err == nil {
		s.PullRequest = cmp.Or(s.PullRequest, &client.KnownPullRequest{})
		s.PullRequest.Number, s.PullRequest.Url, s.PullRequest.State = pr.Number, pr.URL, state
	}
	return err
}

func (s *Session) stopFollowing(ctx context.Context, reason string) error {
	if !s.hasOpenPullRequest() {
		return nil
	}
	return s.reportPullRequest(ctx, &forge.PullRequest{Number: s.PullRequest.Number, URL: s.PullRequest.Url, State: forge.Open}, nil, reason)
}
