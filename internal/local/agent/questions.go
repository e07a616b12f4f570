package agent

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/base/atomicfile"
)

// NeverAnswered leads the list of the questions that were open when an agent was cut off.
const NeverAnswered = "No answer ever reached you to what follows, so nothing in it is decided or approved. " +
	"Do not assume an answer: ask again, or repeat the call that needed permission."

// maxNotedQuestion leaves enough of a question for the agent to recognize it.
const maxNotedQuestion = 2 << 10

// OpenQuestions is a [Host] that keeps each question on disk until it has an answer. A question expires with its
// attempt, and an agent that continues its conversation does not ask again by itself.
type OpenQuestions struct {
	Host
	path, promptID string
	// earlier are those that earlier attempts at the job left open.
	earlier []string

	mu   sync.Mutex // guards open and the file
	open []string
}

type questionsFile struct {
	Prompt string   `json:"prompt"`
	Open   []string `json:"open"`
}

// TrackQuestions returns the host that a driver asks through.
func TrackQuestions(job Job, host Host) *OpenQuestions {
	q := &OpenQuestions{Host: host, path: filepath.Join(job.StateDir, "questions.json"), promptID: job.Prompt.ID}
	var saved questionsFile
	if data, err := os.ReadFile(q.path); err == nil && json.Unmarshal(data, &saved) == nil && saved.Prompt == job.Prompt.ID {
		q.earlier = saved.Open
	}
	return q
}

// CutOff is [CutOff], followed by the questions that earlier attempts left open.
func (q *OpenQuestions) CutOff() string {
	if len(q.earlier) == 0 {
		return CutOff
	}
	return CutOff + "\n\n" + NeverAnswered + "\n\n- " + strings.Join(q.earlier, "\n- ")
}

// Ask implements [Host].
func (q *OpenQuestions) Ask(ctx context.Context, question Question) (Answer, error) {
	answered := q.Note(question.Prompt)
	answer, err := q.Host.Ask(ctx, question)
	if err == nil && ctx.Err() == nil {
		answered()
	}
	return answer, err
}

// AskAll implements [Host].
func (q *OpenQuestions) AskAll(ctx context.Context, questions []Question) ([]Answer, error) {
	var prompts []string
	for _, question := range questions {
		prompts = append(prompts, question.Prompt)
	}
	answered := q.Note(prompts...)
	answers, err := q.Host.AskAll(ctx, questions)
	if err == nil && ctx.Err() == nil {
		answered()
	}
	return answers, err
}

// Note records questions as open until answered is called, which must be at most once. They replace those of earlier
// attempts, of which an agent that asks has been told.
func (q *OpenQuestions) Note(prompts ...string) (answered func()) {
	var noted []string
	for _, prompt := range prompts {
		noted = append(noted, Cut(strings.Join(strings.Fields(prompt), " "), maxNotedQuestion))
	}
	q.change(func() { q.open = append(q.open, noted...) })
	return func() {
		q.change(func() {
			for _, prompt := range noted {
				i := slices.Index(q.open, prompt)
				q.open = slices.Delete(q.open, i, i+1)
			}
		})
	}
}

func (q *OpenQuestions) change(do func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	do()
	if err := atomicfile.Write(q.path, Encode(questionsFile{Prompt: q.promptID, Open: q.open}), atomicfile.Private); err != nil {
		q.Message(Message{Kind: Log, Body: "Cannot save the open questions, of which a retry should remind the agent: " + err.Error() + "\n"})
	}
}
