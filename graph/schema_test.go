package graph

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/server/infra/eventlog"
)

func TestEverythingInTheSchemaIsDescribed(t *testing.T) {
	for name, definition := range schema().Types {
		if definition.BuiltIn {
			continue
		}
		assert.NotEmpty(t, definition.Description, name)
		for _, value := range definition.EnumValues {
			assert.NotEmpty(t, value.Description, "%s.%s", name, value.Name)
		}
		for _, field := range definition.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			assert.NotEmpty(t, field.Description, "%s.%s", name, field.Name)
			if definition.Kind != ast.InputObject && !field.Type.NonNull {
				assert.Regexp(t, `(?i)\bnull\b`, field.Description, "%s.%s must say what null means", name, field.Name)
			}
			for _, argument := range field.Arguments {
				assert.NotEmpty(t, argument.Description, "%s.%s(%s:)", name, field.Name, argument.Name)
			}
		}
	}
}

func TestEveryEventInTheSchemaResolvesAsItsInterfaces(t *testing.T) {
	types := typesNamed("Event")
	require.NotEmpty(t, types)
	for _, eventType := range types {
		typed, err := model.NewEvent(&eventlog.Event{Record: eventlog.Record{Type: eventType, Data: "{}"}}, nil)
		require.NoError(t, err)
		interfaces := []string{"Event"}
		if _, ok := typed.(model.TaskEvent); ok {
			interfaces = append(interfaces, "TaskEvent")
		}
		if _, ok := typed.(model.SessionEvent); ok {
			interfaces = append(interfaces, "SessionEvent")
		}
		assert.ElementsMatch(t, schema().Types[string(eventType)].Interfaces, interfaces, eventType)
	}
}

func TestEveryExampleOfAnOperationIsValid(t *testing.T) {
	// A docs page has operations in code blocks and in the bodies of curl commands. An example file is one operation.
	const onAPage = `(?s)\x60{3}graphql\n(.*?)\x60{3}|"query": "(.*?)"|'query=(.*?)'`
	for pattern, example := range map[string]string{
		"../docs/*/*.md":                       onAPage,
		"../web/playground/examples/*.graphql": `(?s)(.+)`,
	} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		var checked int
		for _, path := range paths {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, match := range regexp.MustCompile(example).FindAllStringSubmatch(string(content), -1) {
				_, problems := gqlparser.LoadQueryWithRules(schema(), strings.Join(match[1:], ""), nil)
				assert.Empty(t, problems, path)
				checked++
			}
		}
		require.Positive(t, checked, pattern)
	}
}
