package branches

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/errand/errand/internal/local/shadowgit"
)

// Login is a token for one forge. Git gets it for that forge's addresses only, and uses the person's own credentials for all others.
type Login struct {
	// URL is the forge's web root. It is empty if there is no token.
	URL, Token string
}

// RemoteError is a failure to fetch or to push. Its message says what to change.
type RemoteError struct {
	Message string
	// IsTemporary is whether the same call may succeed later.
	IsTemporary bool
}

func (e *RemoteError) Error() string { return e.Message }

// transportVariables say how git reaches a remote. UserGit leaves them out.
var transportVariables = regexp.MustCompile(`^GIT_(ASKPASS|SSL_\w+|PROXY_\w+|HTTP_\w+)=`)

// online returns the git for talking to remotes. It never asks for a password, since nobody may be there.
func (r Repo) online() shadowgit.UserGit {
	g := r.git.WithEnv("SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force", "GCM_INTERACTIVE=never")
	for _, variable := range os.Environ() {
		if transportVariables.MatchString(variable) {
			g = g.WithEnv(variable)
		}
	}
	if r.login.Token == "" {
		return g
	}
	// The empty helper removes the person's own for this forge, which would otherwise store the token.
	helper := "credential." + r.login.URL + ".helper="
	return g.WithEnv("ERRAND_FORGE_TOKEN="+r.login.Token).
		WithConfig(helper, helper+`!f() { test "$1" = get && printf 'username=x-access-token\npassword=%s\n' "$ERRAND_FORGE_TOKEN"; }; f`)
}

// fetching has a lock for each ref that is fetched, since two fetches into one ref can fail or leave the older commit.
var fetching sync.Map

// Fetch returns a branch's commit, or "" if there is no such branch. It first asks the remote, if the branch is a remote's.
func (r Repo) Fetch(ctx context.Context, b Branch) (string, error) {
	if b.Remote == "" {
		return r.Tip(ctx, b)
	}
	identity, err := r.Identity(ctx, b)
	if err != nil {
		return "", err
	}
	found, _ := fetching.LoadOrStore(identity, make(chan struct{}, 1))
	lock := found.(chan struct{})
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	_, err = r.online().Text(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=",
		b.Remote, "+"+localPrefix+b.Name+":"+b.Ref())
	switch {
	case err == nil:
		return r.Tip(ctx, b)
	case strings.Contains(err.Error(), "couldn't find remote ref"):
		_, err = r.git.Text(ctx, "update-ref", "-d", b.Ref())
		return "", err
	}
	return "", explain("fetch "+b.String(), err)
}

// push never forces, so git refuses it if the remote's branch has a commit that would be lost.
func (r Repo) push(ctx context.Context, b Branch, commit string) error {
	g := r.online()
	// Git LFS uploads from a hook, and hooks do not run.
	if _, err := g.Text(ctx, "grep", "--quiet", "--fixed-strings", "filter=lfs", commit, "--", ":(top,glob)**/.gitattributes"); err == nil {
		if _, err := g.Text(ctx, "lfs", "push", b.Remote, commit); err != nil && !strings.Contains(err.Error(), "not a git command") {
			return explain("upload the files in Git LFS", err)
		}
	}
	if _, err := g.Text(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", b.Remote, commit+":"+localPrefix+b.Name); err != nil {
		return explain("push to "+b.String(), err)
	}
	return nil
}

// causes recognizes git's and the forges' messages. Any other failure may be the network's.
var causes = []struct {
	message *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?i)protected|GH006|GH013`), "the branch is protected; land with a pull request instead"},
	{
		regexp.MustCompile(`(?i)authentication failed|could not read (username|password)|permission denied|permission to .* denied|returned error: 40[13]|not allowed to push|host key verification`),
		"the remote refused the runner's credentials; make git push work for the runner's user without a prompt, or give the runner --forge and a token that may write in ERRAND_FORGE_TOKEN",
	},
	{regexp.MustCompile(`(?i)not found|does not appear to be a git repository`), "the remote is not there, or hidden from the runner's credentials; check git remote -v"},
	{regexp.MustCompile(`\[remote rejected\]`), "the remote declined it; see its reason below"},
}

func explain(action string, err error) error {
	for _, cause := range causes {
		if cause.message.MatchString(err.Error()) {
			return &RemoteError{Message: fmt.Sprintf("cannot %s: %s\n%v", action, cause.advice, err)}
		}
	}
	return &RemoteError{Message: fmt.Sprintf("cannot %s: check the network and the remote\n%v", action, err), IsTemporary: true}
}

// RemoteURL returns the address from which a remote is fetched. It may hold a password.
func (r Repo) RemoteURL(ctx context.Context, remote string) (string, error) {
	return r.git.Text(ctx, "remote", "get-url", "--", remote)
}

// Password returns the password or the token that git would use for a web address, or "".
func (r Repo) Password(ctx context.Context, address string) string {
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return ""
	}
	var out strings.Builder
	_ = r.online().Run(ctx, strings.NewReader("url="+address+"\n\n"), &out, "credential", "fill") // It fails if there is none.
	_, password, _ := strings.Cut(out.String(), "\npassword=")
	password, _, _ = strings.Cut(password, "\n")
	return password
}
