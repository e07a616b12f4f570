package agenttest

import (
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
)

func retryGivesPromptsThatNeverArrived(t trial) {
	job := NewJob(t, t.agent.Env)
	job.Retry, job.Prompt = true, agent.Prompt{ID: "own", Text: t.agent.Say("Hello.")}
	if t.agent.CanSend {
		further, _ := t.furtherPrompt()
		job.Further = []agent.Prompt{further}
	}
	run := Start(t, t.agent.Driver, job, NewHost(t))
	run.Completes()
	heard := t.agent.Heard(run)
	assert.NotContains(t, heard, agent.CutOff)
	assert.Equal(t, 1, strings.Count(heard, job.Prompt.Text))
	for _, further := range job.Further {
		assert.Equal(t, 1, strings.Count(heard, further.Text))
		assert.Equal(t, []string{further.ID}, run.Record().Began)
	}
}

// retryRepeatsNoPromptThatArrived does not pass the conversation's id to the retry, as happens when the runner is killed.
func retryRepeatsNoPromptThatArrived(t trial) {
	first, _ := t.busy("")
	job := first.Job
	if job.Retry = true; t.agent.CanSend {
		merged := agent.Prompt{ID: "merged", Text: t.agent.Run("touch merged; sleep 600")}
		first.MustSend(merged)
		first.Touch("go")
		Eventually(t, "the agent to turn to the further prompt", func() bool { return first.Has("merged") })
		job.Further = []agent.Prompt{merged, {ID: "unread", Text: t.agent.Say("Hello.")}}
	}
	first.Stop()
	_ = first.Fails()
	first.Touch("go")

	retry := Start(t, t.agent.Driver, job, NewHost(t))
	retry.Completes()
	heard := t.agent.Heard(retry)
	assert.Equal(t, t.agent.Remembers, strings.Contains(heard, agent.CutOff))
	assert.Equal(t, 1, strings.Count(heard, job.Prompt.Text))
	assert.Equal(t, first.Record().Conversations, retry.Record().Conversations)
	var ids []string
	for _, further := range job.Further {
		assert.Equal(t, 1, strings.Count(heard, further.Text))
		ids = append(ids, further.ID)
	}
	assert.Equal(t, ids, retry.Record().Began)
}

func retryNamesOnlyUnansweredQuestions(t trial) {
	retry := func(first *Run) (heard string) {
		job := first.Job
		job.Retry = true
		run := Start(t, t.agent.Driver, job, NewHost(t))
		run.Completes()
		return t.agent.Heard(run)
	}
	if t.agent.Ask == nil {
		first := t.start(t.agent.Say("Hello."))
		first.Completes()
		assert.NotContains(t, retry(first), agent.NeverAnswered)
		return
	}
	cutOff := t.start(t.agent.Ask())
	open := cutOff.NextQuestion()
	cutOff.Stop()
	_ = cutOff.Fails()
	_, listed, _ := strings.Cut(retry(cutOff), agent.NeverAnswered)
	assert.Contains(t, listed, strings.Split(open.Prompt, "\n")[0])

	answered := t.start(t.agent.Ask())
	question := answered.NextQuestion()
	question.Answer(question.Actions[0].Value, "")
	answered.Completes()
	assert.NotContains(t, retry(answered), agent.NeverAnswered)
}
