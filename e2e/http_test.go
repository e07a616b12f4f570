package e2e

import (
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestAMalformedRequestGetsAStatusAndACode(t *testing.T) {
	w := newWorld(t)
	const asJSON = "application/json"
	for name, c := range map[string]struct {
		method, params, contentType, body string
		status                            int
		field, allow                      string
	}{
		"another method":         {"PUT", "", asJSON, `{}`, 405, "method", "GET, POST"},
		"a mutation by GET":      {"GET", "query=" + url.QueryEscape(`mutation { logout { id } }`), "", "", 405, "query", "POST"},
		"a form":                 {"POST", "", "application/x-www-form-urlencoded", `query=x`, 415, "Content-Type", ""},
		"no body":                {"POST", "", asJSON, ``, 400, "body", ""},
		"a batch":                {"POST", "", asJSON, `[{"query": "{ __typename }"}]`, 400, "body", ""},
		"a stray brace":          {"POST", "", asJSON, `{"query": "{ __typename }"}}`, 400, "body", ""},
		"no query":               {"POST", "", asJSON, `{}`, 400, "query", ""},
		"variables as text":      {"POST", "", asJSON, `{"query": "{ __typename }", "variables": "{}"}`, 400, "variables", ""},
		"broken variables":       {"GET", "query=x&variables=x", "", "", 400, "variables", ""},
		"a subscription by POST": {"POST", "", asJSON, `{"query": "subscription { events { cursor } }"}`, 400, "query", ""},
		"multipart, no parts":    {"POST", "", "multipart/form-data; boundary=x", `--x--`, 400, "body", ""},
	} {
		t.Run(name, func(t *testing.T) {
			reply := w.admin.In(t).Send(c.method, w.URL+"/graphql?"+c.params, http.Header{"Content-Type": {c.contentType}}, strings.NewReader(c.body))
			reply.Refused("INVALID_INPUT", c.field)
			require.Equal(t, c.status, reply.Status)
			require.Equal(t, c.allow, reply.Header.Get("Allow"))
		})
	}
}

func TestTheAcceptHeaderPicksTheResponse(t *testing.T) {
	w := newWorld(t)
	const older, newer, stream = "application/json", "application/graphql-response+json", "text/event-stream"
	for accept, want := range map[string]struct {
		mediaType string
		status    int
	}{
		"":                              {older, 200},
		"*/*":                           {older, 200},
		newer:                           {newer, 400},
		newer + ", " + older + ";q=0.9": {newer, 400},
		newer + ";q=0.5, " + older:      {older, 200},
		stream:                          {stream, 200},
		stream + ";q=0":                 {older, 200},
		older + ", " + stream:           {older, 200},
	} {
		reply := w.admin.Send(http.MethodGet, w.URL+"/graphql?query=%7Bnothing%7D", http.Header{"Accept": {accept}}, nil)
		require.Equal(t, want.mediaType+"; charset=utf-8", reply.Header.Get("Content-Type"), accept)
		require.Equal(t, want.status, reply.Status, accept)
		require.Contains(t, reply.Body, "INVALID_INPUT")
		require.NotContains(t, reply.Body, `"data"`)
	}
}

func TestAFaultyOperationNamesItsField(t *testing.T) {
	w := newWorld(t)
	const (
		filtered = `query($filter: TaskFilter) { tasks(filter: $filter) { totalCount } }`
		paged    = `query($n: Int) { tasks(first: $n) { totalCount } }`
		token    = `mutation($input: CreateTokenInput!) { createToken(input: $input) { secret } }`
		usage    = `mutation($u: UsageInput!) { reportUsage(executionId: "x", usage: $u) { __typename } }`
	)
	task := func(more vars) vars { return vars{"input": with(vars{"botId": w.bot.ID, "title": "A task"}, more)} }
	for name, c := range map[string]struct {
		query       string
		vars        vars
		field, says string
	}{
		"syntax":                  {`{ viewer {`, nil, "query", "Expected Name"},
		"only a fragment":         {`fragment f on Query { __typename }`, nil, "query", "no operation"},
		"an unknown field":        {`{ viewr { role } }`, nil, "query", `Did you mean "viewer"`},
		"a cycle of fragments":    {`{ ...f } fragment f on Query { ...f }`, nil, "query", "itself"},
		"two operations":          {`query a { __typename } query b { __typename }`, nil, "operationName", "name of one"},
		"two streams":             {`subscription { a: events { cursor } b: events { cursor } }`, nil, "query", "one"},
		"no stream":               {`subscription { events @skip(if: true) { cursor } }`, nil, "query", ""},
		"a literal enum's case":   {`{ tasks(filter: {group: finished}) { totalCount } }`, nil, "query", "FINISHED"},
		"an enum's case":          {filtered, vars{"filter": vars{"status": []string{"PAUSED", "failed"}}}, "filter.status[1]", "write FAILED"},
		"a lone enum's case":      {filtered, vars{"filter": vars{"status": "failed"}}, "filter.status[0]", "write FAILED"},
		"an unknown enum":         {filtered, vars{"filter": vars{"group": "SOON"}}, "filter.group", "TaskGroup"},
		"a missing variable":      {createTask, nil, "input", "must be defined"},
		"a missing field":         {createTask, vars{"input": vars{"botId": w.bot.ID}}, "title", "must be defined"},
		"an unknown input":        {createTask, task(vars{"titel": "x"}), "titel", "unknown field"},
		"a number for text":       {createTask, task(vars{"title": 5}), "title", "quotes"},
		"a lone number for texts": {pollEvents, vars{"filter": vars{"types": 5}}, "filter.types[0]", "quotes"},
		"text for a number":       {createTask, task(vars{"timeoutSeconds": "60"}), "timeoutSeconds", "quotes"},
		"text for a Float":        {usage, vars{"u": vars{"costUsd": "NaN"}}, "u.costUsd", "quotes"},
		"a fraction for a Long":   {usage, vars{"u": vars{"inputTokens": 1.5}}, "usage.inputTokens", ""},
		"text for a Boolean":      {createTask, task(vars{"start": "true"}), "start", "Boolean"},
		"a fraction for an Int":   {paged, vars{"n": 1.5}, "n", "Int"},
		"an Int past 32 bits":     {paged, vars{"n": 1 << 31}, "n", "32 bits"},
		"a huge literal":          {`{ events(after: 99999999999999999999) { __typename } }`, nil, "query", ""},
		"null for a default":      {paged, vars{"n": nil}, "n", "cannot be null"},
		"null in an input":        {`mutation($r: Role) { addMember(input: {email: "a@example.com", name: "A", role: $r}) { __typename } }`, vars{"r": nil}, "r", "cannot be null"},
		"null for a directive":    {`query($s: Boolean = true) { eventCursor @skip(if: $s) }`, vars{"s": nil}, "s", "cannot be null"},
		"a date alone":            {token, vars{"input": vars{"name": "x", "expiresAt": "2030-01-01"}}, "expiresAt", "with an offset"},
		"a number for a time":     {token, vars{"input": vars{"name": "x", "expiresAt": 5}}, "expiresAt", "with an offset"},
		"a literal time":          {`{ usage(from: "today", to: "2030-01-01T00:00:00Z", groupBy: DAY) { key } }`, nil, "from", "with an offset"},
		"a number for a cursor":   {pollEvents, vars{"after": 5}, "after", "cursor"},
		"text for a file":         {deliver, vars{"input": vars{"executionId": "x", "file": "a.txt"}}, "file", "multipart"},
	} {
		t.Run(name, func(t *testing.T) {
			require.Contains(t, w.admin.In(t).Try(c.query, c.vars).Refused("INVALID_INPUT", c.field), c.says)
		})
	}
	require.JSONEq(t, `[{"line": 2, "column": 2}]`, w.admin.Try("{\n\tviewr }").Get("errors.0.locations").Raw)
}

func TestOneFileStandsForAListOfFiles(t *testing.T) {
	w := newWorld(t)
	sent := w.admin.Upload(`mutation($input: SendMessageInput!) { sendMessage(input: $input) { message { attachments { fileName } } } }`,
		vars{"input": vars{"executionId": w.running().execution, "body": "See this.", "attachments": nil}},
		apptest.File{Variable: "input.attachments", Name: "a.txt", Content: strings.NewReader("a")}).OK()
	require.JSONEq(t, `[{"fileName": "a.txt"}]`, sent.Get("sendMessage.message.attachments").Raw)
	w.expect("MessageAdded")
}

func TestAnInternalErrorShowsOnlyItsRequestID(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	w := newWorld(t, func(s *apptest.Server) { s.Config.Log = slog.New(slog.NewTextHandler(log, nil)) })
	operatorSession(t, w.Config.DatabaseURL)(`ALTER TABLE tasks RENAME TO mislaid`)

	reply := w.admin.Try(`{ tasks { nodes { id } } }`)
	require.Equal(t, "internal error", reply.Refused("INTERNAL", ""))
	requestID := reply.Header.Get("X-Request-Id")
	require.JSONEq(t, `{"code": "INTERNAL", "requestId": "`+requestID+`"}`, reply.Get("errors.0.extensions").Raw)
	require.NotContains(t, reply.Body, "relation")
	logged, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	require.Regexp(t, `requestId=`+requestID+`.*relation .*tasks.* does not exist`, string(logged))
}
