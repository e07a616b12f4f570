package secret_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// tokens maps a sample token of each format to its masked form.
func tokens() map[string]string {
	all := map[string]string{}
	for _, prefix := range []string{
		"errand_exec_", "sk-ant-", "sk-proj-", "sk-", "AIza", "ya29.", "ghp_", "ghs_", "github_pat_", "glpat-", "xoxb-", "sk_live_", "rk_test_",
		"whsec_", "npm_", "pypi-", "hf_", "https://hooks.slack.com/services/", "Authorization: Basic ", "authorization: bearer ",
		"aws_secret_access_key = ", "\x1b[31msk-",
	} {
		all[prefix+random(prefix, 56)] = prefix + "[hidden]"
	}
	all["AKIA"+strings.ToUpper(random("aws", 16))] = "AKIA[hidden]"
	all["errand_bot_"+strings.Repeat("a2", 13)] = "errand_bot_[hidden]"
	all["eyJ"+random("a", 20)+".eyJ"+random("b", 30)+"."+random("c", 43)] = "eyJ[hidden]"
	all["http://a:80,postgres://me:p@ss"+random("url", 12)+"@db/app"] = "http://a:80,postgres://me:[hidden]@db/app"
	key, lines := privateKey("a")
	all[key] = strings.Replace(key, strings.Join(lines, "\n"), "[hidden]", 1)
	return all
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func TestWellKnownFormatsAreMasked(t *testing.T) {
	for token, want := range tokens() {
		assert.Equal(t, "a "+want+" b", secret.Mask("a "+token+" b"))
		assert.Equal(t, want, secret.Mask(want), "masking again changes nothing")
	}
}

func TestKeyIsMaskedHoweverItIsShown(t *testing.T) {
	key, lines := privateKey("a")
	var numbered strings.Builder
	for i, line := range strings.Split(key, "\n") {
		fmt.Fprintf(&numbered, "%6d→%s\n", i+1, line)
	}
	for _, shown := range []string{
		numbered.String(), strings.ReplaceAll(key, "\n", "\r\n"), strings.ReplaceAll(key, "\n", `\n`), strings.ReplaceAll(key, "\n", " "),
		strings.SplitAfter(key, lines[0])[1], strings.Split(key, lines[3])[0],
	} {
		for _, line := range lines {
			assert.NotContains(t, secret.Mask(shown), line[:12])
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	dir, hash, uuid := t.TempDir(), strings.Repeat("a1b2c3d4e5", 4), "123e4567-e89b-12d3-a456-426614174000"
	write(t, dir, ".env", "PORT=3000\nNODE_ENV=production\nPASSWORD=postgres\nUSE_AUTH=true\nSSL_KEY=/etc/ssl/app.key\nRELEASE="+hash+"\nTENANT="+uuid+
		"\nDATABASE_URL=postgres://postgres:postgres@localhost/app\nAPI_KEY=${OTHER}\n")
	m := &secret.Masker{}
	m.WatchFolder(dir)
	for _, s := range []string{
		"postgres listens on 3000 in production: true /etc/ssl/app.key ${OTHER} " + hash + " " + uuid,
		"task-" + random("a", 30), "npm_config_registry", "Bearer authentication-is-required-here", "https://me:${TOKEN}@example.com",
		`{"url":"http://localhost:3000","by":"me@example.com"}`, "curl https://me:x;reboot;@example.com", "Loading…",
		`const header = "-----BEGIN PRIVATE` + ` KEY-----" // and a footer`,
	} {
		assert.Equal(t, s, m.Mask(s))
	}
	assert.Equal(t, "PORT=3000 PASSWORD=[hidden]", m.Mask("PORT=3000 PASSWORD=postgres"), "a weak password is hidden beside its name")
}

func TestDotenvIsReadAsPeopleSaveIt(t *testing.T) {
	a, b := "a1-"+random("a", 9), "b2-"+random("b", 9)
	plain := "API_KEY=" + a + "\nDB_PASS=" + b + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"plain": plain, "crlf": strings.ReplaceAll(plain, "\n", "\r\n"), "bom": "\uFEFF" + plain, "utf-16": utf16,
		"export":     "export API_KEY=" + a + " # ours\n  DB_PASS = " + b,
		"quotes":     "API_KEY=\"" + a + "\" # ours\nDB_PASS='" + b + "'",
		"broken":     "what is this?\nNAME=\"unclosed\nAPI_KEY=\"" + a + "\n=\nDB_PASS=" + b + "\n",
		"comments":   "# API_KEY=" + a + "\n#DB_PASS=" + b,
		"json":       `{"login":{"accessToken":"` + a + `","apiKeys":["` + b + `"]}}`,
		"cr":         strings.ReplaceAll(plain, "\n", "\r"),
		"loose json": "// ours\n" + `{"token":"` + a + `","secret":"` + b + `",}`,
		"yaml":       "db:\n  password: " + a + "\n  api-key: '" + b + "'\n",
		"netrc":      "machine a login me password " + a + "\ndb:5432:app:me:" + b + "\n",
	} {
		dir, m := t.TempDir(), &secret.Masker{}
		write(t, dir, "web/.env.local", content)
		m.WatchFolder(dir)
		assert.Equal(t, "[hidden] [hidden]", m.Mask(a+" "+b), name)
	}
}

func TestFileOfOneLineIsATokenOrASetting(t *testing.T) {
	dir, m := t.TempDir(), &secret.Masker{}
	write(t, dir, "master.key", random("a", 32)+"\n")
	write(t, dir, ".env", "API_KEY="+random("b", 32))
	m.WatchFolder(dir)
	assert.Equal(t, "[hidden] API_KEY=[hidden] [hidden]", m.Mask(random("a", 32)+" API_KEY="+random("b", 32)+" "+random("b", 32)))
}

func TestValueIsMaskedAsSavedAsLoadedAndAsEscaped(t *testing.T) {
	dir, m := t.TempDir(), &secret.Masker{}
	write(t, dir, ".env", "SECRET=\"one \\\"1\\\" <&>\ntwo/2\"\n")
	m.WatchFolder(dir)
	loaded := "one \"1\" <&>\ntwo/2"
	escaped, err := json.Marshal(loaded)
	require.NoError(t, err)

	assert.Equal(t, "[hidden] [hidden] \"[hidden]\"", m.Mask("one \\\"1\\\" <&>\ntwo/2 "+loaded+" "+string(escaped)))
	assert.JSONEq(t, `{"[hidden]": [1, "a\n[hidden]", "\\"]}`,
		string(m.MaskJSON([]byte(`{`+string(escaped)+`: [1, "a\n\u006f`+string(escaped[2:])+`, "\\"]}`))))
}

func TestFilesAreReadAgainWhenTheyChange(t *testing.T) {
	dir, home, m := t.TempDir(), t.TempDir(), &secret.Masker{}
	m.WatchFolder(dir)
	m.WatchFiles(filepath.Join(home, "login.json"))
	for i := range 3 {
		a, b := random(fmt.Sprint("a", i), 12), random(fmt.Sprint("b", i), 12)
		write(t, dir, "new/deep/.env", "TOKEN="+a)
		write(t, home, "login.json", `{"refresh_token": "`+b+`"}`)
		assert.Equal(t, "[hidden] [hidden]", m.Mask(a+" "+b))
	}
	require.NoError(t, os.RemoveAll(dir))
	assert.Equal(t, "[hidden]", m.Mask(random("a0", 12)), "nothing is forgotten")
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	m, known := &secret.Masker{}, random("known", 30)+` "& `+random("more", 10)
	m.AddEnv([]string{"TOKEN=" + known})
	all := tokens()
	all[known] = secret.Hidden
	for token, public := range all {
		for n := range len(token) {
			input := agent.Encode(map[string]string{"command": strings.Repeat(" x", (agent.MaxGist-n)/2*min(1, max(0, agent.MaxGist-n))) + " " + token})
			for _, cut := range []string{agent.Cut(token, n), text.Headline(token, n+1), agent.Gist("Bash", input), agent.Cut(string(input), len(input)-n)} {
				assertNoPart(t, m.Mask(cut), token, public, 6)
			}
		}
	}
}

// assertNoPart checks that shown contains no n consecutive letters and digits from the secret part of a token.
func assertNoPart(t *testing.T, shown, token, public string, n int) {
	t.Helper()
	for i := range len(token) - n {
		if part := token[i : i+n]; !strings.ContainsAny(part, " \n-_./:=@") && strings.Contains(shown, part) && !strings.Contains(public, part[:n/2]) {
			require.Failf(t, "a part of a secret is shown", "%q in %q", part, shown)
		}
	}
}

func TestWithheldValueCannotBeGuessedInParts(t *testing.T) {
	m, value := &secret.Masker{}, random("a", 30)
	m.AddWithheldEnv([]string{"TOKEN=" + value})
	assert.Equal(t, "[hidden] "+value[:20]+"…", m.Mask(value+" "+value[:20]+"…"))
	assert.Equal(t, value[:20], m.NewStream().Next(value[:20]))
}

func TestStreamGivesTheSameWhereverItIsSplit(t *testing.T) {
	m, known := &secret.Masker{}, random("known", 30)
	m.AddEnv([]string{"TOKEN=" + known})
	all := tokens()
	all[known] = secret.Hidden
	for token, want := range all {
		for seed := range uint64(50) {
			chance, stream, shown := rand.New(rand.NewPCG(seed, 0)), m.NewStream(), ""
			for rest := "a " + token + " b " + token; rest != ""; {
				n := min(len(rest), 1+chance.IntN(1<<chance.IntN(8)))
				shown, rest = shown+stream.Next(rest[:n]), rest[n:]
			}
			require.Equal(t, "a "+want+" b "+want, shown+stream.End())
		}
	}
}

func TestStreamHoldsNoOrdinaryTextBack(t *testing.T) {
	m := &secret.Masker{}
	m.AddEnv([]string{"TOKEN=s" + random("a", 30), "SECRET=." + random("b", 30)})
	for _, half := range []string{"Downloading packages", "Working...", "Listening on http://localhost:3000", "Password: ", "50%\r"} {
		assert.Equal(t, half, m.NewStream().Next(half))
	}
}

func TestMaskedChoicesStayApartAndComeBack(t *testing.T) {
	given := []string{"ghp_" + random("a", 36), "ghp_" + random("b", 36), "none"}
	choices := (*secret.Masker)(nil).MaskChoices(given)
	require.Equal(t, []string{"ghp_[hidden]", "ghp_[hidden] (2)", "none"}, choices.Shown)
	for i, shown := range choices.Shown {
		assert.Equal(t, given[i], choices.Given(shown))
	}
}

func TestLogIsMasked(t *testing.T) {
	var out strings.Builder
	token := "ghp_" + random("a", 36)
	(&secret.Masker{}).Logger(slog.New(slog.NewTextHandler(&out, nil))).With("a", token).Info(token, "b", errors.New(token), "n", 1)
	assert.Contains(t, out.String(), "msg=ghp_[hidden] a=ghp_[hidden] b=ghp_[hidden] n=1")
}

func BenchmarkMask(b *testing.B) {
	m := &secret.Masker{}
	for i := range 100 {
		m.AddEnv([]string{"TOKEN=" + random(fmt.Sprint(i), 40)})
	}
	for _, c := range []struct{ name, unit string }{
		{"log", "ok  \tgithub.com/example/project/internal/task\t0.412s  coverage: 81.3% of statements, see https://example.com/a\n"},
		{"secrets", "token=ghp_" + random("a", 36) + " " + random("1", 40) + "\n"},
		{"near-misses", "eyJsk-://a:-----BEGIN PRIVATE" + " KEY-----"},
	} {
		for _, size := range []int{64 << 10, 4 << 20} {
			s := strings.Repeat(c.unit, size/len(c.unit))
			b.Run(fmt.Sprintf("%s/%dKiB", c.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(s)))
				for b.Loop() {
					m.Mask(s)
				}
			})
		}
	}
}

// BenchmarkProject measures what a project of 50,000 files in 2,550 folders adds to a prompt, and to each message.
func BenchmarkProject(b *testing.B) {
	dir := b.TempDir()
	for i := range 50_000 {
		write(b, dir, fmt.Sprintf("%d/%d/source_file_%d.go", i%50, i/50%50, i), "")
	}
	require.NoError(b, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}))
	m := &secret.Masker{}
	b.Run("prompt", func(b *testing.B) {
		for b.Loop() {
			m = &secret.Masker{}
			m.WatchFolder(dir)
		}
	})
	b.Run("message", func(b *testing.B) {
		for b.Loop() {
			m.Mask("a line")
		}
	})
}
