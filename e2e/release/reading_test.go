//go:build linux || darwin

package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

type vars = apptest.Vars

// readings are what a release read from its data set.
type readings struct {
	// Queries are by name, and Answers by that name and perhaps an id.
	Queries map[string]string
	Answers map[string]any
	// Printed is the output of each command line, with --json.
	Printed map[string]any
	// Posted are the webhook's bodies for the whole log.
	Posted []any
}

func (in *installation) answer(queries map[string]string, key string) any {
	name, id, _ := strings.Cut(key, " ")
	return in.followLinks(in.Admin.Do(queries[name], vars{"id": id}).Value())
}

func (in *installation) print(commandLine string) any {
	cmd := exec.CommandContext(in.t.Context(), testenv.Binary(in.t), append(strings.Fields(commandLine), "--json")...)
	cmd.Env = []string{"ERRAND_URL=" + in.URL, "ERRAND_TOKEN=" + in.Admin.Token, "HOME=" + in.root, "TZ=UTC"}
	var complaint strings.Builder
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	require.NoError(in.t, err, "%s: %s", commandLine, &complaint)
	var printed any
	require.NoError(in.t, json.Unmarshal(output, &printed), commandLine)
	return in.followLinks(printed)
}

// followLinks replaces each signed URL with the checksum of what it serves.
func (in *installation) followLinks(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			in.followLinks(item)
		}
	case map[string]any:
		for key, item := range value {
			if link, ok := in.followLinks(item).(string); ok && (key == "fileUrl" || key == "patchUrl") {
				reply := in.As("").Send(http.MethodGet, in.URL+strings.TrimPrefix(link, publicURL), nil, nil)
				require.Equal(in.t, http.StatusOK, reply.Status, reply.Body)
				value[key] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(reply.Body)))
			}
		}
	}
	return value
}

// posted gives the webhook, which has delivered nothing so far, a URL that works. It starts a worker.
func (in *installation) posted() (bodies []any) {
	verifier, err := standardwebhooks.NewWebhook(in.Names["webhookSecret"])
	require.NoError(in.t, err)
	arrived := make(chan gjson.Result, 1000)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NoError(in.t, verifier.VerifyIgnoringTimestamp(body, r.Header))
		arrived <- gjson.ParseBytes(body)
	}))
	in.t.Cleanup(receiver.Close)
	end := in.Admin.Do(`{ eventCursor }`).Get("eventCursor").Str
	in.Admin.Do(`mutation($id: ID!, $url: String!) { updateWebhook(id: $id, input: {url: $url}) { __typename } }`,
		vars{"id": in.Names["webhook"], "url": receiver.URL})
	in.Another()

	var cursor string
	agenttest.Eventually(in.t, "the last event", func() bool {
		for len(arrived) > 0 && cursor != end {
			if body := <-arrived; body.Get("data.cursor").Str != cursor { // one may come twice
				bodies, cursor = append(bodies, body.Value()), body.Get("data.cursor").Str
			}
		}
		return cursor == end
	})
	return bodies
}

// narrowed returns a value without the fields that were added since a release returned the value was.
func narrowed(value, was any) any {
	switch value := value.(type) {
	case []any:
		old, _ := was.([]any)
		for i := range min(len(value), len(old)) {
			narrowed(value[i], old[i])
		}
	case map[string]any:
		old, _ := was.(map[string]any)
		for key, item := range value {
			if before, known := old[key]; known {
				narrowed(item, before)
			} else if old != nil {
				delete(value, key)
			}
		}
	}
	return value
}
