//go:build linux || darwin

package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/graph/generated"
	"github.com/errand/errand/internal/testkit/testenv"
)

var schema = generated.NewExecutableSchema(generated.Config{}).Schema()

// This test is not parallel, so a data set that it records is there for the others.
func TestReleasedDataSetsHaveEveryKindOfRecord(t *testing.T) {
	if testenv.Recording() && len(lacking(t)) > 0 {
		record(t, fmt.Sprintf("testdata/%04d", len(dataSets(t))+1))
	}
	require.Empty(t, lacking(t), `put these in the story, and run "make record" for a new data set`)
}

// lacking returns the migrations, the tables and the types of event that the newest data set does not have.
func lacking(t *testing.T) (lacks []string) {
	t.Helper()
	sets := dataSets(t)
	if len(sets) == 0 {
		return []string{"everything"}
	}
	in := open(t, sets[len(sets)-1])
	conn := connect(t, in.Config.DatabaseURL)
	for _, name := range column(t, conn, "SELECT name FROM migrations") {
		if !slices.Contains(in.Migrations, name) {
			lacks = append(lacks, name)
		}
	}
	for _, table := range column(t, conn, allTables) {
		if content, _ := os.ReadFile(in.path("tables", table+".csv")); strings.Count(string(content), "\n") < 2 {
			lacks = append(lacks, table)
		}
	}
	logged := column(t, conn, "SELECT DISTINCT type FROM events")
	for _, name := range implementing("Event") {
		if !slices.Contains(logged, name) {
			lacks = append(lacks, name)
		}
	}
	return lacks
}

func record(t *testing.T, set string) {
	t.Helper()
	made := tellStory(t)
	require.NoError(t, os.Mkdir(set, 0o700))
	made.pack(filepath.Join(set, "data.zip"))

	in := open(t, set)
	r := readings{Queries: queries(), Answers: map[string]any{}, Printed: map[string]any{}}
	node := regexp.MustCompile(`"__typename":"(\w+)","id":"(\w+)"`)
	unread := slices.DeleteFunc(slices.Collect(maps.Keys(r.Queries)), func(name string) bool { return strings.Contains(r.Queries[name], "$id") })
	for ; len(unread) > 0; unread = unread[1:] {
		if key := unread[0]; r.Answers[key] == nil {
			r.Answers[key] = in.answer(r.Queries, key)
			for _, match := range node.FindAllStringSubmatch(encode(t, r.Answers[key]), -1) {
				unread = append(unread, match[1]+" "+match[2])
			}
		}
	}
	day, rich, ran := in.Now.Format(time.DateOnly), in.Names["richTask"], in.Names["runnerTask"]
	for _, commandLine := range []string{
		"task list", "task show " + rich, "task show " + in.Names["askingTask"], "task show " + in.Names["scheduledTask"],
		"task show " + in.Names["failedTask"], "task log " + rich, "task files " + rich, "inbox", "bot list --archived", "token list",
		"webhook list", "rule list", "session list", "queue " + ran, "queue " + in.Names["failedTask"], "queue show " + ran + " 1", "prompts",
		"diff " + rich, "diff " + ran + " --each", "diff " + ran + " 1 --stat", "usage --by task --days 7 --to " + day,
		"schedule preview --daily 9:00 --timezone Europe/Paris",
	} {
		r.Printed[commandLine] = in.print(commandLine)
	}
	r.Posted = in.posted()
	require.NoError(t, os.WriteFile(filepath.Join(set, "readings.json"), []byte(encode(t, r)+"\n"), 0o600))
}

func encode(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

// queries read every field of each kind of node and of event, and the lists that lead to them.
func queries() map[string]string {
	all := map[string]string{
		"usage": `{ usage(from: "2000-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z", groupBy: TASK) ` + selection("UsageRow") + ` }`,
	}
	for _, name := range []string{"viewer", "bots", "tasks", "taskCounts", "interventions", "sessions", "subtasks", "webhooks", "rules", "eventCursor"} {
		all[name] = "{ " + name + link(schema.Query.Fields.ForName(name).Type.Name()) + " }"
	}
	all["search"] = `{ tasks(filter: {search: "straße"}) ` + selection("TaskConnection") + ` }`
	for _, name := range implementing("Node") {
		all[name] = "query($id: ID!) { node(id: $id) { ... on " + name + selection(name) + " } }"
	}
	for _, name := range implementing("Event") {
		all[name] = fmt.Sprintf("{ events(first: 200, filter: {types: %q}) { nodes { ... on %[1]s %s } } }", name, selection(name))
	}
	return all
}

func implementing(name string) (names []string) {
	for _, definition := range schema.PossibleTypes[name] {
		if definition.Kind == ast.Object {
			names = append(names, definition.Name)
		}
	}
	return names
}

// selection selects the fields of a type that need no argument, but not a list's cursors.
func selection(name string) string {
	var fields []string
	for _, field := range schema.Types[name].Fields {
		needsArgument := slices.ContainsFunc(field.Arguments, func(a *ast.ArgumentDefinition) bool { return a.Type.NonNull && a.DefaultValue == nil })
		if !needsArgument && field.Name != "edges" && field.Name != "pageInfo" {
			fields = append(fields, field.Name+link(field.Type.Name()))
		}
	}
	return " { " + strings.Join(fields, " ") + " }"
}

// link returns the selection for a field of a given type. For a node it selects only the id, since each node is read
// by its own query.
func link(name string) string {
	switch definition := schema.Types[name]; {
	case definition.IsLeafType():
		return ""
	case definition.IsAbstractType() || slices.Contains(definition.Interfaces, "Node"):
		return " { __typename ... on Node { id } }"
	}
	return selection(name)
}
