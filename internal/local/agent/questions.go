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

// NeverAnswered introduces the list of questions that were open when an agent was interrupted.
const NeverAnswered = "No answer ever reached you to what follows, so nothing in it is decided or approved. " +
	"Do not assume an answer: ask again, or repeat the call that needed permission."

// maxNotedQuestion leaves enough of a question for the agent to recognize it.
const maxNotedQuestion = 2 << 10

// OpenQuestions is a [Host] that keeps each question on disk until it is answered, so that a retry can list the
// unanswered ones. A question expires with its attempt, and an agent that continues its conversation does not ask again
// by itself.
type OpenQuestions struct {
	Host
	path, promptID string
	// earlier are the questions that earlier attempts at the job left open.
	earlier []string

	mu   sync.Mutex // guards open and the file
	open []string
}

type questionsFile struct {
	Prompt string   `json:"prompt"`
	Open   []string `json:"open"`
}

// TrackQuestions wraps host. The driver must ask all its questions through the result.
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

// Note records questions as open until answered is called, which must happen at most once. They replace the questions
// of earlier attempts, which an agent that is asking again has already been told about.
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
