package forge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseRemote(t *testing.T) {
	for _, test := range []struct{ remote, forge, wantURL string }{
		{"https://github.com/acme/app.js", "", "https://github.com"},
		{" https://github.com/acme/app.js.git/\n", "", "https://github.com"},
		{"http://WWW.GitHub.com/acme/app.js.git", "", "https://github.com"},
		{"https://me:secret@github.com:443/acme/app.js.git", "", "https://github.com"},
		{"git@github.com:acme/app.js.git", "", "https://github.com"},
		{"github.com:/acme/app.js", "", "https://github.com"},
		{"ssh://git@ssh.github.com:443/acme/app.js.git", "", "https://github.com"},
		{"git+ssh://git@git.example:2222/acme/app.js.git", "", "https://git.example"},
		{"git@[::1]:acme/app.js.git", "", "https://[::1]"},
		{"ssh://git@[::1]:2222/acme/app.js.git", "", "https://[::1]"},
		{"http://127.0.0.1:3000/sub/acme/app.js.git", "", "http://127.0.0.1:3000/sub"},
		{"https://git.example/sub/acme/app.js.git", "GIT.example/sub/", "https://git.example/sub"},
		{"git@git.example:acme/app.js.git", "http://git.example:3000/sub", "http://git.example:3000/sub"},
		// --forge applies only to remotes that are on it.
		{"git@github.com:acme/app.js.git", "https://git.example", "https://github.com"},
		{"https://git.example.org/acme/app.js", "https://git.example", "https://git.example.org"},
		{"https://git.example:8443/acme/app.js", "https://git.example", "https://git.example:8443"},
		{"http://git.example/acme/app.js", "https://git.example", "http://git.example"},
		{"https://git.example/subway/acme/app.js", "https://git.example/sub", "https://git.example/subway"},
	} {
		repo, err := ParseRemote(test.remote, test.forge)
		assert.NoError(t, err, "%+v", test)
		assert.Equal(t, Repository{URL: test.wantURL, Owner: "acme", Name: "app.js"}, repo, "%+v", test)
	}
}

func TestParseRemoteSaysWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ remote, forge, want string }{
		{"", "", "has no URL"},
		{"/srv/git/app.git", "", "local path"},
		{"../acme/app", "", "local path"},
		{`C:\acme\app`, "", "local path"},
		{"file:///srv/acme/app.git", "", "local path"},
		{"git://git.example/acme/app.git", "", "uses git://"},
		{"https://me:secret@git.example/app.git", "", "OWNER/NAME"},
		{"https://git.example/acme/..", "", "OWNER/NAME"},
		{"https://git.example/acme/a%3Fb", "", "OWNER/NAME"},
		{"git@git.example:app.git", "", "OWNER/NAME"},
		{"https:///acme/app", "", "not valid"},
		{"https://me:secret%@git.example/acme/app", "", "percent-encode"},
		{"https://me:12/secret@git.example/acme/app", "", "percent-encode"},
		{"https://me:12#secret@git.example/acme/app", "", "percent-encode"},
		{"https://git.example/acme/app", "ftp://me:secret@git.example", "--forge must be"},
	} {
		_, err := ParseRemote(test.remote, test.forge)
		var explained *Error
		require.ErrorAs(t, err, &explained, "%+v", test)
		assert.Contains(t, explained.Message, test.want, "%+v", test)
		assert.NotContains(t, explained.Message, "secret")
	}
}

func TestNormalizeURL(t *testing.T) {
	for setting, want := range map[string]string{
		"github.com":                            "https://github.com",
		"http://www.github.com/":                "https://github.com",
		"HTTPS://Git.Example:443/Sub//":         "https://git.example/Sub",
		"git.example:3000":                      "https://git.example:3000",
		"http://git.example:80":                 "http://git.example",
		"http://git.example:443":                "http://git.example:443",
		"http://[::1]:3000/":                    "http://[::1]:3000",
		"https://me:secret@git.example/?a=b#c":  "https://git.example",
		"https://git.example/with%20space/sub/": "https://git.example/with%20space/sub",
	} {
		for _, text := range []string{setting, " " + setting + "\n", want} {
			got, err := NormalizeURL(text)
			assert.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
	for _, setting := range []string{"", "https://", "ssh://git.example", "git@git.example:acme/app", "https://me:12/secret@git.example", "https://me:12#secret@git.example", "two words"} {
		_, err := NormalizeURL(setting)
		assert.EqualError(t, err, "--forge must be the forge's web address, such as https://github.com", setting)
	}
}

func TestGitHubAPIRoot(t *testing.T) {
	for _, test := range []struct {
		root, want string
		isHosted   bool
	}{
		{"github.com", "https://api.github.com", true},
		{"acme.ghe.com", "https://api.acme.ghe.com", true},
		{"github.com.example", "https://github.com.example/api/v3", false},
	} {
		root, err := parseForgeURL(test.root)
		require.NoError(t, err)
		api, isHosted := gitHubAPIRoot(root)
		assert.Equal(t, test.want, api.String())
		assert.Equal(t, test.isHosted, isHosted, test.root)
	}
}
