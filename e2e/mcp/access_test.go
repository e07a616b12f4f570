package mcp

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// agentCalls has a valid call for each of an agent's tools, without the execution id.
var agentCalls = map[string]args{
	"get_task":     {},
	"report_steps": {"steps": []args{{"orderIndex": 0, "title": "Count"}}},
	"ask_human":    {"question": "Go on?", "waitSeconds": 0},
	"deliver_file": {"name": "a.txt", "content": "a"},
	"finish_task":  {"summary": "Done."},
}

var landingTools = []string{"review_task", "land_task", "accept_task", "discard_task"}

func with(in args, name string, value any) args {
	in = maps.Clone(in)
	in[name] = value
	return in
}

func (s *session) lacks(tools ...string) {
	s.t.Helper()
	for _, tool := range tools {
		_, err := s.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool})
		assert.ErrorContains(s.t, err, "unknown tool", tool)
	}
}

func TestEachKindOfCallerHasItsOwnTools(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	for _, agent := range []*session{w.bot, w.connect(r.secret)} {
		assert.JSONEq(t, `["ask_human", "create_child_task", "deliver_file", "finish_task", "get_diff", "get_task", "list_child_tasks",
			"report_checks", "report_steps", "submit_review"]`, agent.tools().Get("#.name").Raw)
		for tool, in := range agentCalls {
			agent.ok(tool, with(in, "executionId", r.id))
		}
		agent.lacks("list_bots", "list_tasks", "follow_task", "start_task", "create_task", "queue_prompt", "get_report", "set_daily_cap", "list_deliveries", "replay_delivery")
		agent.lacks(landingTools...)
		agent.refused("FORBIDDEN", "create_child_task", args{"executionId": r.id, "title": "Part", "instructions": "Do a part"})
		agent.refused("FORBIDDEN", "submit_review", args{"executionId": r.id, "approve": true})
		agent.refused("NOT_FOUND", "get_diff", args{"executionId": r.id, "childTaskId": r.taskID})
	}

	member := w.connect(w.Admin.NewMember("member@example.com", "MEMBER").Token)
	viewer := w.connect(w.Admin.NewMember("viewer@example.com", "VIEWER").Token)
	const reading = `["follow_task", "get_diff", "get_report", "get_task", "list_bots", "list_deliveries", "list_tasks"]`
	for _, person := range []*session{w.admin, member, viewer} {
		assert.JSONEq(t, reading, person.tools().Get("#(annotations.readOnlyHint==true)#.name").Raw)
		assert.Equal(t, "bot", person.ok("list_bots", args{}).Get("bots.0.name").Str)
		assert.Equal(t, r.taskID, person.ok("list_tasks", args{}).Get("tasks.0.id").Str)
		for _, tool := range []string{"get_task", "follow_task", "get_diff"} {
			person.ok(tool, args{"taskId": r.taskID})
		}
		person.lacks("report_steps", "report_checks", "ask_human", "deliver_file", "finish_task")
	}
	assert.Len(t, member.tools().Array(), 19)
	member.lacks("set_daily_cap")
	member.ok("create_task", args{"botId": w.botAPI.ID, "title": "Sort", "instructions": "Sort it."})
	member.ok("queue_prompt", args{"taskId": r.taskID, "prompt": "Again."})
	template := member.ok("create_task", args{"botId": w.botAPI.ID, "title": "Sort {{what}}", "instructions": "", "parameters": []args{{"name": "what"}}, "start": false}).Get("id").Str
	member.refused("INVALID_INPUT", "start_task", args{"taskId": template})
	member.ok("start_task", args{"taskId": template, "arguments": []args{{"name": "what", "value": "mail"}}})
	assert.JSONEq(t, reading, viewer.tools().Get("#.name").Raw)
	viewer.lacks("create_task", "queue_prompt", "retry_prompt", "skip_prompt", "replay_delivery")
	viewer.lacks(landingTools...)
}

func TestNobodyReachesWorkThatIsNotTheirs(t *testing.T) {
	w := newWorld(t)
	earlier := w.driven()
	w.control("stopTask", earlier)
	r := w.driven()
	questionID := w.bot.ok("ask_human", args{"executionId": r.id, "question": "Go on?"}).Get("questionId").Str
	messageID := w.write(r, "Private.")
	foreignAdmin := w.NewWorkspace("other")

	for _, token := range []string{w.NewBot("neighbour").Token, foreignAdmin.NewBot("stranger").Token, earlier.secret} {
		other := w.connect(token)
		for tool, in := range agentCalls {
			assert.Contains(t, other.refused("NOT_FOUND", tool, with(in, "executionId", r.id)), "executionId: there is no execution")
		}
		other.refused("NOT_FOUND", "deliver_file", args{"executionId": r.id, "name": "a.txt"})
	}
	w.bot.refused("NOT_FOUND", "ask_human", args{"executionId": earlier.id, "questionId": questionID})
	w.bot.refused("NOT_FOUND", "get_task", args{"executionId": earlier.id, "messageId": messageID})
	w.bot.refused("NOT_FOUND", "get_task", args{"executionId": earlier.id, "acknowledge": []string{messageID}})

	stranger := w.connect(foreignAdmin.Token)
	for _, tool := range []string{"get_task", "follow_task", "get_diff", "land_task", "accept_task", "discard_task"} {
		stranger.refused("NOT_FOUND", tool, args{"taskId": r.taskID})
	}
	stranger.refused("NOT_FOUND", "queue_prompt", args{"taskId": r.taskID, "prompt": "Mine."})
	stranger.refused("NOT_FOUND", "create_task", args{"botId": w.botAPI.ID, "title": "Mine", "instructions": "Mine."})
	assert.Empty(t, stranger.ok("list_tasks", args{}).Get("tasks").Array())
	assert.JSONEq(t, `["stranger"]`, stranger.ok("list_bots", args{}).Get("bots.#.name").Raw)
}

func TestBadRequestsAreToldWhatToChange(t *testing.T) {
	w := newWorld(t)
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for token, advice := range map[string]string{"": "Authorization: Bearer", "wrong": "create a new one", "errand_exec_wrong": "create a new one"} {
		reply := w.As(token).Send(http.MethodPost, w.URL+"/mcp", header, strings.NewReader("{}"))
		require.Equal(t, http.StatusUnauthorized, reply.Status)
		assert.Contains(t, reply.Body, advice)
		assert.Contains(t, reply.Header.Get("WWW-Authenticate"), "Bearer")
	}
	large := strings.NewReader(strings.Repeat(" ", 4<<20+1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, w.botAPI.Send(http.MethodPost, w.URL+"/mcp", header, large).Status)
	var batch []args
	for i := range 21 {
		batch = append(batch, args{"jsonrpc": "2.0", "id": i, "method": "tools/call", "params": args{"name": "list_bots"}})
	}
	replies := w.Admin.Send(http.MethodPost, w.URL+"/mcp", header, strings.NewReader(parsed(batch).Raw))
	assert.Equal(t, 1, strings.Count(replies.Body, "at most 20 calls"), replies.Body)

	r := w.claimed("Count.")
	on := args{"executionId": r.id}
	assert.Contains(t, w.bot.refused("INVALID_INPUT", "finish_task", args{"summary": "Done."}), "executionId: is needed")
	assert.Contains(t, w.bot.refused("INVALID_INPUT", "report_steps", with(on, "steps", []args{{"orderIndex": 0, "status": "DONE"}})), "COMPLETED")
	assert.Contains(t, w.bot.refused("INVALID_INPUT", "ask_human", on), "question: must not be empty")
	assert.Contains(t, w.bot.refused("INVALID_INPUT", "get_task", with(on, "offset", 1<<20)), "offset:")
	assert.Contains(t, w.bot.refused("INVALID_INPUT", "deliver_file", with(on, "name", " ")), "name:")
	assert.Contains(t, w.admin.refused("INVALID_INPUT", "follow_task", args{"taskId": r.taskID, "cursor": "x"}), "cursor: is wrong")
	assert.Contains(t, w.admin.refused("INVALID_INPUT", "list_tasks", args{"cursor": "x"}), "cursor:")
	w.admin.refused("NOT_FOUND", "get_diff", args{"taskId": r.taskID, "promptIndex": 1 << 40})

	const nul = "a\x00b" // which PostgreSQL cannot hold
	w.bot.refused("INVALID_INPUT", "get_task", args{"executionId": nul})
	w.bot.refused("INVALID_INPUT", "get_task", args{"idempotencyKey": nul})
	w.admin.refused("INVALID_INPUT", "list_tasks", args{"search": nul})
	w.admin.refused("INVALID_INPUT", "create_task", args{"botId": w.botAPI.ID, "title": "Audit", "instructions": nul})
	w.bot.ok("ask_human", args{"executionId": r.id, "question": nul, "actions": []string{nul}})
	w.bot.ok("deliver_file", args{"executionId": r.id, "name": nul, "content": nul})
}

func TestRevokedTokenEndsItsWait(t *testing.T) {
	w := newWorld(t)
	r := w.claimed("Count.")
	made := w.Admin.Do(`mutation($bot: ID) { createToken(input: {name: "short", botId: $bot}) { secret token { id } } }`, args{"bot": w.botAPI.ID})
	waiting := w.connect(made.Get("createToken.secret").Str).begin("ask_human", args{"executionId": r.id, "question": "Go on?", "waitSeconds": 50})
	w.awaitQuestion(r)
	w.Admin.Do(`mutation($id: ID!) { revokeToken(id: $id) { id } }`, args{"id": made.Get("createToken.token.id").Str})
	assert.Equal(t, "UNAUTHENTICATED", waiting().Get("_meta.errand/code").Str)
}

func TestAMemberSchedulesAndStopsATask(t *testing.T) {
	w := newWorld(t)
	task := args{"taskId": w.driven().taskID}
	nightly := with(with(task, "cron", "0 22 * * *"), "timezone", "Europe/Paris")
	assert.Contains(t, w.admin.ok("schedule_task", nightly).Get("schedule").Str, "Europe/Paris")
	w.admin.refused("INVALID_INPUT", "schedule_task", with(task, "cron", "nightly"))
	assert.Equal(t, "STOPPED", w.admin.ok("stop_task", task).Get("status").Str)
	w.admin.refused("CONFLICT", "stop_task", task)
	assert.True(t, w.admin.ok("schedule_task", nightly).Get("nextRunAt").Exists(), "the stop had turned the schedule off")
	assert.False(t, w.admin.ok("schedule_task", task).Get("nextRunAt").Exists())

	readOnly := w.Admin.Do(`mutation { createToken(input: {name: "assistant", readOnly: true}) { secret } }`).Get("createToken.secret").Str
	w.connect(readOnly).lacks("stop_task", "schedule_task", "create_task", "set_daily_cap")
}
