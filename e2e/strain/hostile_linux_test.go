package strain

import (
	"fmt"
	"strings"

	"github.com/errand/errand/internal/testkit/apptest"
)

// material is the data that the expensive queries select many times over.
type material struct {
	// large has instructions of 1 MiB, and described a description of 15 KiB.
	large, described string
	execution        string
	agent            *apptest.Client
}

const createTask = `mutation($input: CreateTaskInput!) { createTask(input: $input) { task { id currentExecution { id } } } }`

func prepare(admin *apptest.Client) (m material) {
	bot := admin.NewBot("strained")
	create := func(name string, value any) string {
		return admin.Do(createTask, vars{"input": vars{"botId": bot.ID, "title": "Material", name: value}}).Get("createTask.task.id").String()
	}
	for range 140 {
		m.described = create("description", strings.Repeat("d", 15<<10))
	}
	for range 59 {
		m.large = create("instructions", strings.Repeat("i", 1<<20))
	}
	m.execution = admin.Do(createTask, vars{"input": vars{"botId": bot.ID, "title": "Busy", "start": true}}).Get("createTask.task.currentExecution.id").String()
	m.agent = bot
	steps := make([]vars, 1000)
	for i := range steps {
		steps[i] = vars{"orderIndex": i, "title": strings.Repeat("s", 400)}
	}
	bot.Do(`mutation($id: ID!, $steps: [StepInput!]!) { reportSteps(executionId: $id, steps: $steps) { __typename } }`, vars{"id": m.execution, "steps": steps})
	return m
}

// aliased repeats a selection under new names.
func aliased(times int, name, selection string) string {
	var all strings.Builder
	for i := range times {
		fmt.Fprintf(&all, " %s%d: %s", name, i, selection)
	}
	return all.String()
}

type hostile struct {
	name, code string
	send       func(*apptest.Client) *apptest.Reply
}

func hostileRequests(m material) []hostile {
	const limited = "LIMIT_EXCEEDED"
	query := func(text string, variables ...vars) func(*apptest.Client) *apptest.Reply {
		return func(c *apptest.Client) *apptest.Reply { return c.Try(text, variables...) }
	}
	body := func(text string) func(*apptest.Client) *apptest.Reply {
		return func(c *apptest.Client) *apptest.Reply { return c.Post("application/json", strings.NewReader(text)) }
	}
	withVariable := func(value string) func(*apptest.Client) *apptest.Reply {
		return body(`{"query": "query($id: ID!) { task(id: $id) { id } }", "variables": {"id": ` + value + `}}`)
	}
	var doubling strings.Builder
	for i := range 70 {
		fmt.Fprintf(&doubling, ` fragment f%d on Query { ...f%d ...f%[2]d }`, i, i+1)
	}
	var conflicting strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&conflicting, ` a: node(id: %d)`, i)
	}
	many := func(each func(i int) any) (list []any) {
		for i := range 30_000 {
			list = append(list, each(i))
		}
		return list
	}
	names := many(func(i int) any { return fmt.Sprint("name", i) })
	newTask := func(setting string, value any) func(*apptest.Client) *apptest.Reply {
		return query(createTask, vars{"input": vars{"botId": m.agent.ID, "title": "Too much", setting: value}})
	}
	longName := strings.Repeat("n", 250)
	return []hostile{
		{"a field repeated", limited, query(`{` + strings.Repeat(` viewer { role }`, 4900) + `}`)},
		{"fragments that double", limited, query(`{ ...f0 } fragment f70 on Query { __typename }` + doubling.String())},
		{"fields that conflict", limited, query(`{` + conflicting.String() + `}`)},
		{"deep selections", limited, query(strings.Repeat(`{ a `, 100_000))},
		{"a deep literal", limited, query(`{ node(id: ` + strings.Repeat(`[`, 1<<20))},
		{"a deep variable", "INVALID_INPUT", withVariable(strings.Repeat(`[`, 9000) + strings.Repeat(`]`, 9000))},
		{"millions of values", limited, withVariable(`[` + strings.Repeat(`{},`, 2_000_000) + `{}]`)},
		{"an oversized body", limited, withVariable(`"` + strings.Repeat(`x`, 9<<20) + `"`)},
		{"pages in pages", limited, query(`{ tasks(first: 200) { nodes { executions(first: 200) { nodes { messages(first: 200) { nodes { id } } } } } } }`)},
		{"a page of large texts", limited, query(`{ tasks(first: 200) { nodes { document { currentVersion { content } } } } }`)},
		{"a large text under many names", limited,
			query(`query($id: ID!) { task(id: $id) { document { currentVersion {`+aliased(900, "a", "content")+`} } } }`, vars{"id": m.large})},
		{"a large text read many times", limited,
			query(`query($id: ID!) {`+aliased(240, "a", "task(id: $id) { document { currentVersion { id } } }")+`}`, vars{"id": m.large})},
		{"a list with no pages, many times", limited,
			query(`query($id: ID!) { execution(id: $id) {`+aliased(300, "a", "steps { id title }")+`} }`, vars{"id": m.execution})},
		{"long names for nothing", limited,
			query(`query($id: ID!) { execution(id: $id) { steps {`+aliased(990, longName, "__typename")+`} } }`, vars{"id": m.execution})},
		{"the schema under many names", limited, query(`{ __schema { types { fields {` + aliased(990, longName, "description") + `} } } }`)},
		{"thousands of tasks to wait for", limited, newTask("after", many(func(i int) any { return fmt.Sprintf("task_%026d", i) }))},
		{"thousands of checks", limited, newTask("checks", names)},
		{"thousands of variables", limited, newTask("variables", names)},
		{"thousands of parameters", limited, newTask("parameters", many(func(i int) any { return vars{"name": names[i]} }))},
		{"a parameter of megabytes", limited, newTask("parameters", []vars{{"name": "a", "default": strings.Repeat("v", 2<<20)}})},
		{"thousands of events for a trigger", limited,
			query(`mutation($input: SetTriggerInput!) { setTrigger(input: $input) { __typename } }`, vars{"input": vars{"taskId": m.large, "events": names}})},
		{"an error in every field", "INVALID_INPUT", query(`{ tasks(first: 200) { nodes { currentExecution { id } bot {` +
			aliased(150, "a", "tasks(first: -1) { totalCount }") + `} } } }`)},
	}
}
