//go:build linux || darwin

package release

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestReleasedMCPToolsStay(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithoutWorker)
	var facts []string
	var describe func(path string, schema gjson.Result)
	describe = func(path string, schema gjson.Result) {
		facts = append(facts, path+" "+schema.Get("type|@ugly").Raw)
		for _, value := range schema.Get("enum").Array() {
			facts = append(facts, path+" may be "+value.Raw)
		}
		for name, property := range schema.Get("properties").Map() {
			describe(path+"."+name, property)
		}
		if items := schema.Get("items"); items.Exists() {
			describe(path+"[]", items)
		}
	}
	for who, caller := range map[string]*apptest.Client{"person": s.Admin, "bot": s.NewBot("bot")} {
		header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		reply := caller.Send(http.MethodPost, s.URL+"/mcp", header, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
		tools := reply.Get("result.tools").Array() // gjson passes over an event's framing
		require.NotEmpty(t, tools, reply.Body)
		for _, tool := range tools {
			name := who + " " + tool.Get("name").Str
			facts = append(facts, fmt.Sprintf("%s requires %v", name, tool.Get("inputSchema.required").Array()))
			describe(name+" input", tool.Get("inputSchema"))
			if output := tool.Get("outputSchema"); output.Exists() {
				describe(name+" output", output)
			}
		}
	}
	testenv.OnlyGrows(t, "testdata/mcp.txt", facts)
}
