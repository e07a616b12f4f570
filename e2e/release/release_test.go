//go:build linux || darwin

package release

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// dataSets returns their folders, oldest first.
func dataSets(t *testing.T) []string {
	t.Helper()
	sets, err := filepath.Glob("testdata/[0-9]*")
	require.NoError(t, err)
	return sets
}

func withEachDataSet(t *testing.T, test func(t *testing.T, in *installation, set string)) {
	t.Helper()
	t.Parallel()
	require.NotEmpty(t, dataSets(t))
	for _, set := range dataSets(t) {
		t.Run(filepath.Base(set), func(t *testing.T) { test(t, open(t, set), set) })
	}
}

func TestEveryRecordReadsAsItsReleaseReadIt(t *testing.T) {
	withEachDataSet(t, func(t *testing.T, in *installation, set string) {
		t.Helper()
		var was readings
		readJSON(t, filepath.Join(set, "readings.json"), &was)
		require.NotEmpty(t, was.Answers)
		was = upgraded(t, was)
		for key, answer := range was.Answers {
			assert.Equal(t, answer, in.answer(was.Queries, key), key)
		}
		for commandLine, printed := range was.Printed {
			assert.Equal(t, printed, narrowed(in.print(commandLine), printed), "errand %s --json", commandLine)
		}
		assert.Equal(t, was.Posted, narrowed(in.posted(), was.Posted))
	})
}

// upgraded applies to an old release's readings what migrations change on purpose: Slack's default types.
func upgraded(t *testing.T, was readings) (now readings) {
	t.Helper()
	changed := strings.ReplaceAll(encode(t, was), `"types":["InterventionRequested","TaskFailed"]`,
		`"types":["BotHeld","ChecksFailed","ExecutionStalled","InterventionRequested","QueueHeld","RunSkipped","TaskFailed"]`)
	require.NoError(t, json.Unmarshal([]byte(changed), &now))
	return now
}

func TestCredentialsAndKeysStillWork(t *testing.T) {
	withEachDataSet(t, func(t *testing.T, in *installation, _ string) {
		t.Helper()
		in.As("").Do(`mutation { login(input: {email: "member@example.com", password: "correct horse"}) { token } }`)
		in.As("").Do(`mutation($code: String!) { redeemSignInLink(code: $code) { token } }`, vars{"code": in.Names["linkCode"]})
		for _, name := range []string{"signIn", "botToken", "otherWorkspaceToken"} {
			in.As(in.Names[name]).Do(`{ viewer { actor { id } } }`)
		}
		in.As(in.Names["revokedToken"]).Try(`{ viewer { role } }`).Refused("UNAUTHENTICATED", "")
		assert.Equal(t, in.Names["richTask"], in.create(vars{"botId": in.Names["bot"], "idempotencyKey": "rich"}).task)
		assert.Equal(t, "# Report\n", in.As("").Send(http.MethodGet, in.URL+strings.TrimPrefix(in.Names["fileUrl"], publicURL), nil, nil).Body)
	})
}

func TestWorkThatWasUnderWayGoesOn(t *testing.T) {
	withEachDataSet(t, func(t *testing.T, in *installation, _ string) {
		t.Helper()
		endpoint := in.NewReceiver() // the API would not change the URL and keep the sealed secret
		_, err := connect(t, in.Config.DatabaseURL).Exec(t.Context(), "UPDATE bots SET endpoint_url = $1 WHERE kind = 'WEBHOOK'", endpoint.URL)
		require.NoError(t, err)
		in.Another()

		asking := run{task: in.Names["askingTask"], execution: in.Names["askingExecution"], agent: in.As(in.Names["askingSecret"])}
		in.resolve(in.Names["question"])
		in.finish(asking, vars{"outcome": "COMPLETED"})
		in.await(asking.task, "currentExecution { prompt }", `{"currentExecution":{"prompt":"Then this"}}`)

		// The runner sends the result that it had on disk, and can still undo what it did before.
		in.startRunner()
		in.await(in.Names["runnerTask"], "status currentExecution { attempt session { diff { additions } } }",
			`{"status":"COMPLETED","currentExecution":{"attempt":1,"session":{"diff":{"additions":3}}}}`)
		in.undo(in.Names["runnerTask"], 0)
		assert.NoFileExists(t, in.path("project", "one.txt"))
		third, err := os.ReadFile(in.path("project", "three.txt"))
		require.NoError(t, err)
		assert.Equal(t, "three\n", string(third))

		in.Clock.Advance(time.Hour)
		call := endpoint.Next("/api/agents/main/execute").Answer(http.StatusOK)
		assert.Equal(t, "Bearer endpoint-secret", call.Header.Get("Authorization"))
		assert.Equal(t, in.Names["pushedTask"], call.Get("taskId").Str)
		in.await(in.Names["scheduledTask"], "currentExecution { trigger }", `{"currentExecution":{"trigger":"SCHEDULE"}}`)
	})
}
