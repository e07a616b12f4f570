package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

// offeredVariables are the NAME=VALUE of those that only the programs of a task which names them get.
type offeredVariables []string

func nameOfVariable(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

func (o offeredVariables) names() (names []string) {
	for _, entry := range o {
		names = append(names, nameOfVariable(entry))
	}
	return names
}

// removeFrom returns an environment without them.
func (o offeredVariables) removeFrom(env []string) []string {
	names := o.names()
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return slices.Contains(names, nameOfVariable(entry)) })
}

// pick returns the named ones, or the failure of an execution that names one which is not on offer.
func (o offeredVariables) pick(names []string) (env []string, err error) {
	for _, name := range names {
		i := slices.Index(o.names(), name)
		if i < 0 {
			return nil, &agent.Error{Code: "VARIABLE_UNAVAILABLE", Message: fmt.Sprintf("the task needs the variable %s; start the runner with --offer-env %[1]s, and retry", name)}
		}
		env = append(env, o[i])
	}
	return env, nil
}
