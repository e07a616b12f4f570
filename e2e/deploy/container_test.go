//go:build linux || darwin

package deploy_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestContainersUseCommandsAndVariablesThatExist(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct {
			Build       string
			Command     []string
			Environment map[string]string
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readRepo(t, "compose.yaml")), &compose))

	// The two services share their settings, so a variable is valid if either one uses it.
	variables := regexp.MustCompile(`ERRAND_\w+`).FindAllString(readRepo(t, "Dockerfile"), -1)
	var commands, helps []string
	for _, service := range compose.Services {
		if service.Build == "" {
			continue
		}
		commands = append(commands, service.Command[0])
		helps = append(helps, newSite(t).errand(append(service.Command, "--help")...))
		variables = slices.AppendSeq(variables, maps.Keys(service.Environment))
	}
	require.ElementsMatch(t, []string{"serve", "worker"}, commands)
	known := []string{"$TMPDIR", "$PGPASSWORD"} // read by Go, and by PostgreSQL's driver
	known = append(known, regexp.MustCompile(`\$\w+`).FindAllString(strings.Join(helps, "\n"), -1)...)
	for _, variable := range variables {
		assert.Contains(t, known, "$"+variable)
	}
}

func TestImageIsBuiltFromEveryFolderThatTheProgramImports(t *testing.T) {
	t.Parallel()
	s := site{t: t, dir: "../.."}
	packages, _ := s.exits(0, "go", "list", "-deps", "./cmd/errand")
	folders := regexp.MustCompile(`(?m)^github.com/errand/errand/(\w+)`).FindAllStringSubmatch(packages, -1)
	require.NotEmpty(t, folders)
	ignored := readRepo(t, ".dockerignore")
	for _, folder := range folders {
		assert.Contains(t, ignored, "\n!"+folder[1]+"\n")
	}
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(readRepo(t, "go.mod"))[1]
	assert.Contains(t, readRepo(t, "Dockerfile"), "golang:"+version+"-")
}
