package forge

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

const gitHubURL = "https://github.com"

// Repository is where a repository is found.
type Repository struct {
	// URL is the forge's web root without a trailing slash, such as https://github.com or http://127.0.0.1:3000/sub.
	URL         string
	Owner, Name string
}

// String returns the address of the repository's web page.
func (r Repository) String() string { return r.URL + "/" + r.Owner + "/" + r.Name }

var (
	// scpRemote matches [user@]host:path. A host of one letter would be a Windows drive.
	scpRemote = regexp.MustCompile(`^(?:[^/]*@)?(\[[0-9a-fA-F:.]+\]|[\w.-]{2,}):([^:@]*)$`)
	// ownerAndName matches the end of a remote's path, and only the characters that forges allow in these names.
	ownerAndName = regexp.MustCompile(`^(.*)/(\.*[\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)
)

// ParseRemote returns the repository that a git remote's URL names.
//
// forgeURL is the runner's --forge setting, and may be empty. If the remote is under it, or is an SSH remote
// on the same host, the result's URL is NormalizeURL(forgeURL). Errors never hold the remote's credentials.
func ParseRemote(remoteURL, forgeURL string) (Repository, error) {
	remote, err := parseRemoteURL(strings.TrimSpace(remoteURL))
	if err != nil {
		return Repository{}, err
	}
	parts := ownerAndName.FindStringSubmatch(strings.TrimSuffix(strings.TrimRight(remote.Path, "/"), ".git"))
	if parts == nil {
		return Repository{}, errorf("the remote's URL does not end in OWNER/NAME; correct it with `git remote set-url`")
	}
	root := webRoot(remote.Scheme, remote.Host, parts[1])
	if remote.Scheme == "ssh" {
		root = webRoot("https", strings.TrimSuffix(remote.Host, ":"+remote.Port()), "")
	}
	repo := Repository{URL: root.String(), Owner: parts[2], Name: parts[3]}
	if strings.TrimSpace(forgeURL) == "" {
		return repo, nil
	}
	configured, err := parseForgeURL(forgeURL)
	if err != nil {
		return Repository{}, err
	}
	if strings.HasPrefix(repo.URL+"/", configured.String()+"/") || remote.Scheme == "ssh" && root.Hostname() == configured.Hostname() {
		repo.URL = configured.String()
	}
	return repo, nil
}

// NormalizeURL returns a --forge setting in the form that Repository.URL has, so that the two can be compared.
func NormalizeURL(forgeURL string) (string, error) {
	root, err := parseForgeURL(forgeURL)
	if err != nil {
		return "", err
	}
	return root.String(), nil
}

// parseRemoteURL returns a URL whose scheme is http, https or ssh.
func parseRemoteURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, errorf("the remote has no URL; set one with `git remote set-url`")
	}
	if parts := scpRemote.FindStringSubmatch(text); parts != nil && !strings.Contains(text, "://") {
		return &url.URL{Scheme: "ssh", Host: parts[1], Path: "/" + strings.TrimLeft(parts[2], "/")}, nil
	}
	if !strings.Contains(text, "://") || strings.HasPrefix(strings.ToLower(text), "file://") {
		return nil, errorf("the remote is a local path, which has no pull requests; use a remote on GitHub, Gitea or Forgejo")
	}
	remote, err := url.Parse(text) // Its error would quote the password.
	if err != nil || remote.Hostname() == "" || endsHostEarly(remote) {
		return nil, errorf("the remote's URL is not valid; correct it with `git remote set-url`, and percent-encode any password in it")
	}
	switch remote.Scheme {
	case "http", "https":
	case "ssh", "git+ssh", "ssh+git":
		remote.Scheme = "ssh"
	default:
		return nil, errorf("the remote uses %s://; give it an https or ssh URL with `git remote set-url`", remote.Scheme)
	}
	return remote, nil
}

func parseForgeURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || endsHostEarly(parsed) {
		return nil, errorf("--forge must be the forge's web address, such as %s", gitHubURL)
	}
	return webRoot(parsed.Scheme, parsed.Host, parsed.Path), nil
}

// endsHostEarly is whether a URL has an @ after its host, which means that a password holds an unescaped character.
func endsHostEarly(u *url.URL) bool { return strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") }

// webRoot returns one spelling for all the ways to write a forge's address.
func webRoot(scheme, host, path string) *url.URL {
	host = canonicalHost(scheme, host)
	if host == "github.com" || host == "www.github.com" || host == "ssh.github.com" {
		scheme, host = "https", "github.com"
	}
	return &url.URL{Scheme: scheme, Host: host, Path: strings.TrimRight(path, "/")}
}

// canonicalHost returns host in lower case, without the scheme's default port.
func canonicalHost(scheme, host string) string {
	defaultPort := ":443"
	if scheme == "http" {
		defaultPort = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(host), defaultPort)
}

// origin returns the scheme, host and port of a URL.
func origin(u *url.URL) string {
	return fmt.Sprintf("%s://%s", u.Scheme, canonicalHost(u.Scheme, u.Host))
}
