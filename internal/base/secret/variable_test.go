package secret_test

import (
	"crypto/sha512"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/base/secret"
)

// random returns n letters and digits that depend only on the seed.
func random(seed string, n int) (s string) {
	for len(s) < n {
		sum := sha512.Sum512([]byte(seed + s))
		s += strings.NewReplacer("+", "", "/", "").Replace(base64.RawStdEncoding.EncodeToString(sum[:]))
	}
	return s[:n]
}

// privateKey returns a made-up key, and its lines.
func privateKey(seed string) (pem string, lines []string) {
	for _, n := range []int{64, 64, 64, 64, 22} {
		lines = append(lines, random(seed+strings.Join(lines, ""), n))
	}
	const kind = "RSA PRIVATE" + " KEY-----\n"
	return "-----BEGIN " + kind + strings.Join(lines, "\n") + "\n-----END " + kind, lines
}

func TestVariablesThatHoldSecrets(t *testing.T) {
	key, _ := privateKey("a")
	for _, entry := range []string{
		"GITHUB_TOKEN=x1", "PGPASSWORD=postgres", "MYSQL_PWD=a", "DB_PASS=a", "OPENAI_API_KEY=a", "apiKey=a", "SENTRY_DSN=a", "NPM_AUTH=a",
		"SLACK_WEBHOOK_URL=https://example.com/a", "SECRET_KEY_BASE=a", "npm_config__authToken=a", "GOOGLE_APPLICATION_CREDENTIALS=/a.json",
		"A=ghp_" + random("a", 36), "DATABASE_URL=postgres://me:pw@db/app", "A=" + key, "MAILER=" + random("a", 32),
	} {
		name, value, _ := strings.Cut(entry, "=")
		assert.True(t, secret.IsVariable(name, value), entry)
	}
	for _, entry := range []string{
		"PWD=/home/me", "OLDPWD=/home", "GIT_AUTHOR_NAME=Me", "KEYBOARD=us", "MAX_THINKING_TOKENS=1024", "TOKENIZERS_PARALLELISM=x",
		"PATH=/usr/bin:/bin", "TMPDIR=/var/folders/x7/9f3k2j1h5g8d7s6a4q2w1e3r0000gn/T", "ANTHROPIC_MODEL=claude-sonnet-4-5-20250929",
		"BUILD=" + strings.Repeat("a1b2c3d4e5", 4), "RUN=123e4567-e89b-12d3-a456-426614174000", "INVOCATION_ID=" + random("a", 32),
		"ERRAND_PROCESS_TREE=execution_01mb6476t5frmr0g0h29dnb3gz",
		"USE_AUTH=true", "API_KEY=", "SSL_KEY_FILE=/etc/a", "AUTH_URL=https://example.com", "GIT_CONFIG_KEY_0=user.name",
		"GOPROXY=http://localhost:3000,direct", "STRIPE_PUBLISHABLE_KEY=a", "COMPASS=north", "REPO=ssh://git@example.com:22/a",
	} {
		name, value, _ := strings.Cut(entry, "=")
		assert.False(t, secret.IsVariable(name, value), entry)
	}
}

func TestFilesThatHoldSecrets(t *testing.T) {
	for _, path := range []string{
		".env", "web/.env.local", ".ENV", "prod.env", "example/.env", "id_ed25519", "a/.netrc", ".aws/credentials", "config/master.key", "secrets.yaml",
	} {
		assert.True(t, secret.IsFile(path), path)
	}
	for _, path := range []string{
		".env.example", ".env.local.sample", ".env.template", "example.env", "id_rsa.pub", "env.go", ".env/bin/python", "credentials.go",
		"secrets.md", "talk.key", "cert.pem", ".environment", ".env.d.ts",
	} {
		assert.False(t, secret.IsFile(path), path)
	}
}

func TestSettingsLoseTheirCredentialsAndNothingElse(t *testing.T) {
	// What stands between « and » is removed.
	for name, config := range map[string]string{
		"npmrc": "registry=https://r.example/\r\n«//r.example:8443/:_authToken=abc\r\n_auth = abc\r\n; _password=old\r\n»" +
			"//s.example/:_authToken=${NPM_TOKEN}\r\n@a:registry=https://«me:p@ss@»r.example/\r\nalways-auth=true\r\n",
		"yarnrc":     "registry \"https://r.example\"\n«\"//r.example/:_authToken\" \"abc\"\n»",
		"yarnrc.yml": "npmScopes:\n  a:\n«    npmAuthToken: >-\n      abc\n    npmAuthIdent: \"me:pw\"\n»    npmAlwaysAuth: true\n",
		"pip":        "[global]\nindex-url = https://«abc@»r.example/simple\nextra-index-url =\n  https://«me:pw@»s.example\nkeyring-provider = import\n",
		"cargo":      "[registries.a]\nindex = \"sparse+https://r.example/\"\n«token = \"\"\"\nabc\n\"\"\"\n»credential-provider = \"cargo:token\"\n",
		"go":         "GOPROXY=https://«me:pw@»r.example,direct\nGOPRIVATE=example.com\n",
		"git": "[user]\n\tname = Me\n[http \"https://r.example\"]\n«\textraHeader = X-Key: abc\n»[url \"https://«me:pw@»r.example/\"]\n" +
			"\tinsteadOf = ssh://git@r.example/\n[credential]\n«\thelper = \"!f() { echo password=abc; }; f\"\n»",
		"gradle": "org.gradle.jvmargs=-Xmx2g\n«repoPassword=abc\\\n  def\nsystemProp.http.proxyPassword: abc\n»repoUser=me\n",
		"maven": "<settings><server><id>a</id>«<password>\nabc</password><passphrase><![CDATA[a<b]]></passphrase>»<password>${env.PW}</password>" +
			"«<httpHeaders><value>abc</value></httpHeaders>»</server></settings>",
		"gemrc":   ":sources:\n- https://«abc@»r.example/\n«:rubygems_api_key: abc\n»",
		"condarc": "channels:\n  - https://r.example«/t/ab-0123456789abcdef»/main\n  - https://s.example/main«?token=abc»\n",
		"bunfig":  "[install.scopes]\na = {« token = \"abc\",» url = \"https://r.example\" }\nb = { username = \"me\"«, password = \"a,b\" »}\n",
	} {
		var want strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(config, "»", "«"), "«") {
			if i%2 == 0 {
				want.WriteString(part)
			}
		}
		assert.Equal(t, want.String(), string(secret.StripCredentials([]byte(strings.NewReplacer("«", "", "»", "").Replace(config)))), name)
	}
}
