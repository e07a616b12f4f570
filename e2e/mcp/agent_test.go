package mcp

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepeatedClaimGivesTheSameWorkOnAnyServer(t *testing.T) {
	w := newWorld(t)
	assert.Contains(t, w.bot.ok("get_task", args{}).Get("next").Str, "No work")
	first, second := w.start("Count."), w.start("Sort.")
	w.bot.refused("INVALID_INPUT", "get_task", args{"offset": 1})

	elsewhere := (&world{Server: w.Another(), t: t}).connect(w.botAPI.Token)
	for _, bot := range []*session{w.bot, elsewhere} {
		work := bot.ok("get_task", args{"idempotencyKey": "k"})
		assert.Equal(t, first.id, work.Get("executionId").Str)
		assert.Contains(t, work.Get("prompt").Str, "Count.")
	}
	for range 2 {
		assert.Equal(t, "COMPLETED", elsewhere.ok("finish_task", args{"executionId": first.id, "summary": "Twelve."}).Get("status").Str)
	}
	assert.Equal(t, second.id, w.bot.ok("get_task", args{}).Get("executionId").Str)
	assert.JSONEq(t, `["`+second.id+`"]`, w.bot.ok("get_task", args{}).Get("underway").Raw)

	w.bot.ok("finish_task", args{"executionId": second.id, "outcome": "FAILED", "summary": "No shelves."})
	assert.JSONEq(t, `{"status": "FAILED", "error": {"message": "No shelves."}}`, w.execution(second, `status error { message }`).Raw)
}

func TestLongPromptAndMessageComeWholeInParts(t *testing.T) {
	w := newWorld(t)
	long := "x" + strings.Repeat("é", 40_000)
	r := w.claimed(long)
	read := func(in args) (whole string) {
		for offset := int64(0); ; {
			part := w.bot.ok("get_task", with(with(in, "executionId", r.id), "offset", offset))
			require.Less(t, len(part.Raw), 40<<10)
			if whole, offset = whole+part.Get("prompt").Str, part.Get("nextOffset").Int(); offset == 0 {
				return whole
			}
		}
	}
	assert.Equal(t, w.execution(r, "prompt").Get("prompt").Str, read(args{}))

	messageID := w.write(r, long)
	assert.True(t, w.bot.ok("get_task", args{"executionId": r.id}).Get("unreadMessages.0.isCut").Bool())
	assert.Equal(t, long, read(args{"messageId": messageID}))
}

func TestMessageIsUnreadUntilAcknowledgedOrElseRunsNext(t *testing.T) {
	w := newWorld(t)
	r := w.claimed("Count.")
	on := args{"executionId": r.id}
	first, second := w.write(r, "Twice."), w.write(r, "Slowly.")
	assert.Contains(t, w.bot.ok("report_steps", with(on, "steps", []args{})).Get("next").Str, "has written")
	assert.JSONEq(t, `["Twice.", "Slowly."]`, w.bot.ok("get_task", on).Get("unreadMessages.#.text").Raw)
	assert.JSONEq(t, `["Slowly."]`, w.bot.ok("get_task", with(on, "acknowledge", []string{first})).Get("unreadMessages.#.text").Raw)

	w.control("pauseTask", r)
	assert.Contains(t, w.bot.ok("get_task", on).Get("next").Str, "halted")
	w.control("resumeTask", r)

	w.write(r, "And the cellar.")
	w.bot.ok("finish_task", args{"executionId": r.id, "summary": "Twelve.", "acknowledge": []string{second}})
	w.awaitDispatch(r)
	assert.Equal(t, "And the cellar.", w.bot.ok("get_task", args{}).Get("prompt").Str)
}

func TestRunnerKeepsItsWorkItsMessagesAndItsFinish(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	waiting := w.start("Sort.")
	w.write(r, "Twice.")
	assert.Contains(t, w.bot.refused("INVALID_INPUT", "get_task", args{}), "came with your prompt")
	assert.Empty(t, w.execution(waiting, "startedAt").Get("startedAt").Str)
	assert.False(t, w.bot.ok("get_task", args{"executionId": r.id}).Get("unreadMessages").Exists())

	done := w.bot.ok("finish_task", args{"executionId": r.id, "summary": "Twelve."})
	assert.Equal(t, "IN_PROGRESS", done.Get("status").Str)
	assert.Contains(t, done.Get("next").Str, "Your runner completes")

	assert.Equal(t, "FAILED", w.connect(r.secret).ok("finish_task", args{"outcome": "FAILED", "summary": "No shelves."}).Get("status").Str)
	w.As(r.secret).Do(`mutation($id: ID!) { reportUsage(executionId: $id, usage: {inputTokens: 7}) { __typename } }`, args{"id": r.id})
	assert.EqualValues(t, 7, w.execution(r, "tokenUsage").Get("tokenUsage").Int())
}

func TestQuestionIsAskedOnceAndAnApprovalCountsOnce(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	question := args{"executionId": r.id, "question": "Deploy?", "actions": []string{"Yes", "No"}}
	first := w.bot.ok("ask_human", with(question, "idempotencyKey", "k"))
	assert.Equal(t, "PENDING", first.Get("status").Str)
	assert.Contains(t, first.Get("next").Str, "End your turn")
	w.bot.ok("ask_human", question)
	w.bot.ok("ask_human", with(question, "idempotencyKey", "another"))
	assert.Equal(t, 1, w.questionCount(r))

	waiting := w.bot.begin("ask_human", args{"executionId": r.id, "questionId": first.Get("questionId").Str})
	w.answer(r, args{"action": "Yes", "message": "After five."})
	const answer = `{"action": "Yes", "message": "After five."}`
	assert.JSONEq(t, answer, waiting().Get("structuredContent.answer").Raw)
	assert.JSONEq(t, answer, w.bot.ok("ask_human", with(question, "idempotencyKey", "k")).Get("answer").Raw)
	assert.JSONEq(t, answer, w.bot.ok("get_task", args{"executionId": r.id}).Get("questions.0.answer").Raw)
	another := with(question, "question", "Delete the backups?")
	w.bot.refused("INVALID_INPUT", "ask_human", with(another, "idempotencyKey", "k"))
	w.bot.refused("INVALID_INPUT", "ask_human", with(with(question, "actions", []string{"Staging", "Production"}), "idempotencyKey", "k"))
	w.bot.refused("INVALID_INPUT", "ask_human", with(another, "questionId", first.Get("questionId").Str))

	assert.Equal(t, "PENDING", w.bot.ok("ask_human", question).Get("status").Str)
	assert.Equal(t, 2, w.questionCount(r))
}

func TestSilenceIsNeverApproval(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	agent := w.connect(r.secret)
	unanswered := func(status, result string) {
		t.Helper()
		assert.Contains(t, result, `"status":"`+status+`"`)
		assert.Contains(t, result, "not approval")
		assert.NotContains(t, result, `"answer"`)
	}
	waiting := agent.begin("ask_human", args{"question": "Deploy?"})
	w.awaitQuestion(r)
	w.Stop()
	unanswered("PENDING", waiting().Raw)
	w.Resume()
	unanswered("PENDING", agent.ok("ask_human", args{"question": "Deploy?", "waitSeconds": 1}).Raw)

	waiting = agent.begin("ask_human", args{"questionId": w.awaitQuestion(r)})
	w.control("stopTask", r)
	unanswered("EXPIRED", waiting().Raw)
	assert.Contains(t, agent.ok("get_task", args{}).Get("next").Str, "STOPPED")
}

func TestDefaultOfAnExpiredQuestionIsNoAnswer(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	w.As(r.secret).Do(`mutation($input: RequestInterventionInput!) { requestIntervention(input: $input) { __typename } }`, args{"input": args{
		"executionId": r.id, "prompt": "Deploy?", "actions": []args{{"label": "Yes", "value": "yes"}},
		"defaultAction": "yes", "expiresAt": w.Clock.Now().Add(time.Minute),
	}})
	agent := w.connect(r.secret)
	waiting := agent.begin("ask_human", args{"questionId": w.awaitQuestion(r)})
	w.Clock.Advance(time.Minute)
	result := waiting().Get("structuredContent")
	assert.Equal(t, "EXPIRED", result.Get("status").Str)
	assert.Contains(t, result.Get("next").Str, "not approval")
	assert.NotContains(t, result.Raw+agent.ok("get_task", args{}).Raw, `"answer"`)
}
