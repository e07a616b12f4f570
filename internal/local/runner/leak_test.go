//go:build linux || darwin

package runner_test

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// randomText returns n random letters and digits, of which the last is a digit.
func randomText(chance *rand.Rand, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	b := make([]byte, n-1)
	for i := range b {
		b[i] = alphabet[chance.IntN(len(alphabet))]
	}
	return string(b) + "7"
}

// notifications has webhooks of these formats posted to a receiver, and returns a function that gives the bodies so far.
func (w *world) notifications(formats ...string) (bodies func() string) {
	var mu sync.Mutex
	var all strings.Builder
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&all, r.Body)
	}))
	w.t.Cleanup(receiver.Close)
	for _, format := range formats {
		w.server.Admin.Do(`mutation($input: CreateWebhookInput!) { createWebhook(input: $input) { secret } }`,
			apptest.Vars{"input": apptest.Vars{"url": receiver.URL + "/" + format, "format": format}})
	}
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return all.String()
	}
}

// everythingStored returns every row of every table, and every file of the file store.
func (w *world) everythingStored() string {
	ctx := w.t.Context()
	conn, err := pgx.Connect(ctx, w.server.Config.DatabaseURL)
	require.NoError(w.t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `SET bytea_output = 'escape'`) // Small patches are in such a column.
	require.NoError(w.t, err)
	var query string
	require.NoError(w.t, conn.QueryRow(ctx, `SELECT string_agg(format('SELECT t::text FROM %I t', table_name), ' UNION ALL ')
		FROM information_schema.tables WHERE table_schema = current_schema()`).Scan(&query))
	result, _ := conn.Query(ctx, query)
	all, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(w.t, err)
	store := os.DirFS(w.server.Config.FilesDir)
	require.NoError(w.t, fs.WalkDir(store, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(store, path)
		all = append(all, string(content))
		return err
	}))
	return strings.Join(all, "\n")
}

func TestEnvAndDotenvAreMaskedInTheLog(t *testing.T) {
	w, chance := newWorld(t), rand.New(rand.NewPCG(1, 0))
	login := filepath.Join(t.TempDir(), "login.json")
	require.NoError(t, os.WriteFile(login, []byte(`{"accessToken":"`+randomText(chance, 20)+`"}`+"\n"), 0o600))
	w.config.SecretFiles = []string{login}
	w.config.Env = append(w.config.Env, "ANTHROPIC_API_KEY=sk-ant-"+randomText(chance, 60), "SHOP_PASSWORD="+randomText(chance, 12))
	w.inProject(newRepository + "; echo .env >.gitignore; printf 'PORT=3000\\nSHOP_KEY=" + randomText(chance, 12) + "\\n' >.env")
	w.startRunner()

	task := w.run(`env | grep -e ^ANTHROPIC_API_KEY= -e ^SHOP_ | sort; cat .env; cat '` + login + `'`)
	w.await(task, client.TaskStatusCompleted)

	assert.Equal(t, "ANTHROPIC_API_KEY=sk-ant-[hidden]\nSHOP_PASSWORD=[hidden]\nPORT=3000\nSHOP_KEY=[hidden]\n{\"accessToken\":\"[hidden]\"}\n", w.log(task))
}

func TestPermissionRequestReachesSlackMaskedAndItsAnswerComesBack(t *testing.T) {
	w := newWorld(t)
	slack, agents, key := w.notifications("SLACK"), w.useFakeAgents(), "sk_live_"+randomText(rand.New(rand.NewPCG(1, 0)), 24)
	w.startRunner()
	s := w.queue("first")
	p, input := agents.next(), agent.Encode(map[string]string{"command": "STRIPE=" + key + " make deploy"})

	answered := make(chan agent.Answer)
	go func() {
		answer, _ := p.Ask(t.Context(), agent.Question{
			Kind: agent.Permission, Prompt: agent.Gist("Bash", input), Details: input, Actions: []agent.Action{{Label: "Use " + key, Value: key}},
		})
		answered <- answer
	}()
	agenttest.Eventually(t, "the notification", func() bool { return strings.Contains(slack(), "make deploy") })
	s.answer("sk_live_[hidden]")

	assert.Equal(t, key, receive(w, answered).Action)
	assert.Contains(t, slack(), "STRIPE=sk_live_[hidden] make deploy")
	assert.NotContains(t, slack()+w.everythingStored(), key)
}

func TestDotenvFromSetupOrAPromptIsNeitherCommittedNorUploaded(t *testing.T) {
	w, chance := newWorld(t), rand.New(rand.NewPCG(1, 0))
	copied, written := randomText(chance, 12), randomText(chance, 12)
	w.inProject(newRepository + "; echo COPIED=" + copied + " >.env")
	w.config.Setup, w.config.Env = `cp "$ERRAND_PROJECT_DIR/.env" .`, append(w.config.Env, "WRITTEN="+written)
	stop := w.startRunner()

	s := w.queueInWorktree(`echo "A=$WRITTEN" >.env.local; git add .env.local; echo 1 >work; ! errand deliver .env --file-name notes.txt`)
	w.await(s.task, client.TaskStatusCompleted)

	assert.Equal(t, "README\nwork", w.inProject("git ls-tree -r --name-only "+s.get("branch").Get("branch").Str))
	assert.Equal(t, []string{"work"}, s.changes())
	assert.JSONEq(t, `[{"path": ".env.local", "reason": "a file of secrets"}]`, s.get(`diff { omitted { path reason } }`).Get("diff.omitted").Raw)
	assert.Contains(t, w.log(s.task), `left out of the commit: [".env" ".env.local"]`)
	assert.Contains(t, w.log(s.task), "is a file of secrets")
	stored := w.everythingStored() + w.inProject("git log --all --patch")
	assert.NotContains(t, stored, copied)
	assert.NotContains(t, stored, written)

	stop()
	s.release()
	w.startRunner()
	w.awaitGone(filepath.Join(w.config.Dir, "worktrees", s.id))
}

// planted is a secret in a file that the agent can print. None of its parts may appear in what is stored or sent.
type planted struct {
	file  string
	size  int
	parts []string
}

// plant gives the world's agent a secret of each kind, and returns them with the script that saves the last of them.
func (w *world) plant(chance *rand.Rand) (secrets []planted, script string) {
	dir := w.t.TempDir()
	add := func(form string, lengths ...int) string {
		s := planted{file: filepath.Join(dir, fmt.Sprint(len(secrets)))}
		for _, n := range lengths {
			s.parts = append(s.parts, randomText(chance, n))
			form = strings.Replace(form, "*", s.parts[len(s.parts)-1], 1)
		}
		require.NoError(w.t, os.WriteFile(s.file, []byte(form), 0o600))
		s.size = len(form)
		secrets = append(secrets, s)
		return form
	}
	w.config.Env = append(w.config.Env, "SHOP_TOKEN="+add("*", 16), "DB_PASSWORD="+add(`*"<\ *`, 12, 12))
	require.NoError(w.t, os.WriteFile(w.path(".env"), []byte("\uFEFFexport API_KEY='"+add("*", 20)+"'\r\n"), 0o600))
	add("ghp_*", 36)
	add("sk-ant-*", 90)
	add("https://hooks.slack.com/services/T0/B0/*", 24)
	add("postgres://me:*@db/app", 14)
	add("Authorization: Bearer *", 30)
	add("-----BEGIN PRIVATE"+" KEY-----\n*\n*\n*\n-----END PRIVATE"+" KEY-----", 64, 64, 24)
	add("*", 18)
	return secrets, "mkdir -p web; { printf NEW_SECRET=; cat " + secrets[len(secrets)-1].file + "; } >web/.env.local\n"
}

func TestNoPlantedSecretIsStoredOrPosted(t *testing.T) {
	// shown waits until the test has seen a half line, so that the rest of its secret is sure to come in a later message.
	const shown = "until [ -e seen-%d ]; do sleep 0.02; done\n"
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, chance := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			posted := w.notifications("SLACK", "STANDARD")
			secrets, script := w.plant(chance)
			for i, s := range secrets {
				split := 1 + chance.IntN(s.size-1)
				// The secret is split by the limit on a piece, and then by a half line that waits.
				script += fmt.Sprintf("printf '\\n%%%ds' ''; cat %s\n", 64<<10-split, s.file)
				script += fmt.Sprintf("printf '\\nhalf-%%d ' %d; head -c %d %s\n"+shown+"tail -c +%d %[3]s; echo\n", i, split, s.file, i, split+1)
			}
			for _, s := range secrets {
				script += fmt.Sprintf(`errand step "Use $(cat %s)"; all="$all $(cat %[1]s)"`+"\n", s.file)
			}
			script += fmt.Sprintf(`cp %s deploy; echo kept >work; seq 100000 200000 >large
				[ "$(errand ask "Use $all?" --action "$SHOP_TOKEN=$SHOP_TOKEN" --action "$DB_PASSWORD")" = "$DB_PASSWORD" ] && echo "same answer"
				echo "failed with $all" >&2; exit 1`, secrets[8].file)
			w.startRunner()

			s := w.queue(script)
			for i := range secrets {
				agenttest.Eventually(t, "half a line", func() bool { return strings.Contains(w.log(s.task), fmt.Sprintf("half-%d ", i)) })
				require.NoError(t, os.WriteFile(w.path(fmt.Sprint("seen-", i)), nil, 0o600))
			}
			var open []client.Question
			agenttest.Eventually(t, "the question", func() bool {
				open, _ = w.admin.Questions(t.Context(), &s.task)
				return len(open) > 0 && strings.Contains(posted(), "An agent is waiting")
			})
			s.answer(open[0].Actions[1].Value)
			w.await(s.task, client.TaskStatusFailed)
			agenttest.Eventually(t, "the failure's notification", func() bool { return strings.Contains(posted(), "A task has failed") })
			w.awaitAllSent()

			log, everything := w.log(s.task), w.everythingStored()+posted()
			require.Regexp(t, `same answer\nfailed with`, log[max(0, len(log)-2000):])
			for _, sign := range []string{"half-0", "+kept", "+200000"} {
				require.True(t, strings.Contains(everything, sign), "the search sees messages and patches: %s", sign) //nolint:testifylint // A failure would print it all.
			}
			require.NotEmpty(t, testenv.FilesIn(w.server.Config.FilesDir), "the large patch")
			for i, secret := range secrets {
				for _, part := range secret.parts {
					for at := range len(part) - 7 {
						piece := part[at : at+8]
						if strings.Contains(log, piece) || strings.Contains(everything, piece) {
							assert.Failf(t, "a secret got out", "%q of number %d", piece, i)
							break
						}
					}
				}
			}
		})
	}
}
