//go:build linux || darwin

package main_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/giteatest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestGiteasWebhookStartsATaskOnceThoughItComesAgainAfterAKill(t *testing.T) {
	for _, contentType := range []string{"json", "form"} {
		t.Run(contentType, func(t *testing.T) {
			u := newUser(t)
			server := u.with("DATABASE_URL="+testenv.Database(t), "ERRAND_LISTEN="+freeAddress(t))
			up := func(args ...string) *process {
				p := server.start(append([]string{"up"}, args...)...)
				p.await("Ctrl-C")
				return p
			}
			// The first server has no runner, so the kill comes between the delivery and its run.
			first := up()
			u.ok("bot", "create", "command")
			task := strings.TrimSpace(u.ok("task", "create", "Triage the issue"))
			trigger := decode[struct{ URL, Secret string }](u, "trigger", "set", task, "--event", "issues.opened")

			// The relay keeps what Gitea sent, in order to send the very same again.
			send := func(header http.Header, body []byte) string {
				request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, trigger.URL, bytes.NewReader(body))
				require.NoError(t, err)
				request.Header, request.Close = header, true
				response, err := http.DefaultClient.Do(request)
				require.NoError(t, err)
				defer response.Body.Close()
				answer, _ := io.ReadAll(response.Body)
				return string(answer)
			}
			resends := make(chan func() string, 10)
			relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				resends <- func() string { return send(r.Header, body) }
			}))
			defer relay.Close()
			repo := giteatest.NewRepo(t)
			repo.Call(giteatest.Owner, http.MethodPost, repo.Path("/hooks"), map[string]any{
				"type": "gitea", "active": true, "events": []string{"issues"},
				"config": map[string]string{"url": relay.URL, "content_type": contentType, "secret": trigger.Secret},
			}, nil)
			repo.Call(giteatest.Teammate, http.MethodPost, repo.Path("/issues"), map[string]string{"title": "It crashes $(touch owned)"}, nil)
			agenttest.Eventually(t, "Gitea's delivery", func() bool { return len(resends) > 0 })
			deliver := <-resends
			require.Contains(t, deliver(), "STARTED")

			require.NoError(t, first.cmd.Process.Kill())
			first.exits(-1)
			up()
			require.Contains(t, deliver(), "REPEAT")
			token := decode[struct{ Secret string }](u, "token", "create", "runner", "--bot", "command").Secret
			u.with("ERRAND_TOKEN="+token).start("runner", "--agent", "command", "--project", ".", "--", "sh", "-c", "tail -n 1 >>seen")
			u.ok("task", "follow", task)

			seen, err := os.ReadFile(filepath.Join(u.dir, "seen"))
			require.NoError(t, err)
			var line struct {
				Event   string
				Payload struct{ Issue struct{ Title string } }
			}
			require.NoError(t, json.Unmarshal(seen, &line), "%s", seen)
			assert.Equal(t, "issues.opened: It crashes $(touch owned)", line.Event+": "+line.Payload.Issue.Title)

			deliveries := decode[[]client.DeliveryInfo](u, "trigger", "deliveries", task)
			require.Len(t, deliveries, 1)
			assert.Contains(t, u.ok("trigger", "payload", deliveries[0].Id), "It crashes")
			assert.Contains(t, u.ok("trigger", "replay", deliveries[0].Id), "has started session_")
			u.ok("task", "follow", task)
			assert.Regexp(t, `Trigger +`+trigger.URL+`\nEvents +issues.opened\n`, u.ok("task", "show", task))
			assert.Regexp(t, `Events +all$`, u.ok("trigger", "set", task, "--event", "all"))
			u.ok("trigger", "remove", task)
			assert.Contains(t, deliver(), "no such trigger")
		})
	}
}
