package secret

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	secretFile = regexp.MustCompile(`(^|/)(` + strings.Join([]string{
		`\.env([._-][^/]+)?`, `[^/]+\.env`, `\.envrc`, `\.dev\.vars(\.[^/]+)?`,
		`id_(rsa|dsa|ecdsa|ed25519)(_sk)?`, `[^/]+\.(p12|pfx|jks|keystore|ppk)`, `(master|private|server)\.key`, `credentials/[^/]+\.key`,
		`[._]netrc`, `\.pgpass`, `\.pypirc`, `\.git-credentials`, `\.htpasswd`, `\.vault-token`, `\.s3cfg`,
		`\.?credentials(\.(json|toml|ya?ml|ini))?`, `\.?secrets?\.(json|toml|ya?ml|ini|properties|tfvars)`, `\.secrets`,
		`client_secret[^/]*\.json`, `service[_-]?account([_-]?key)?\.json`, `oauth_creds\.json`, `application_default_credentials\.json`,
		`\.docker/config\.json`, `\.kube/config`, `kubeconfig`, `[^/]+\.tfstate(\.backup)?`,
	}, "|") + `)$`)
	// harmlessFile matches the names of templates, and of programs such as .env.d.ts.
	harmlessFile = regexp.MustCompile(`(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema)([._-]|$)|\.([cm]?[jt]s|go|py|rb|md)$`)
)

// IsFile reports whether a file is named like one that holds secrets. A template, such as .env.example, is not.
func IsFile(path string) bool {
	path = strings.ToLower(filepath.ToSlash(path))
	name := path[strings.LastIndexByte(path, '/')+1:]
	return secretFile.MatchString(path) && !harmlessFile.MatchString(name)
}
