package load

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// tryTimeout is shorter than a freeze, so that a try that the client has abandoned can still take effect after its
// repeat.
const tryTimeout = 3 * time.Second

type object = map[string]any

// request is a GraphQL operation. The load has its own client because it must know the outcome of each try.
type request struct {
	token, query string
	variables    object
	file         *upload
	// into receives the result's data.
	into any
	// impatient means not to retry after a try that got no response.
	impatient bool
	// refusals are the codes that a correct client may get.
	refusals []string
}

const conflict = "CONFLICT"

// upload is a file, and its place in the variables.
type upload struct {
	variable, name string
	content        []byte
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// refusal is an error with a code.
type refusal struct {
	Message    string
	Extensions struct{ Code string }
}

func (r *refusal) Error() string { return r.Extensions.Code + ": " + r.Message }

// retryable reports whether the docs say to send the request again.
func (r *refusal) retryable() bool {
	return r.Extensions.Code == "UNAVAILABLE" || r.Extensions.Code == "RATE_LIMITED"
}

// call sends a request until it is answered, moving from server to server. It returns how many tries it made.
func (l *Load) call(ctx context.Context, r request) (tries int, err error) {
	for server := rand.N(len(l.config.URLs)); ; server++ { //nolint:gosec // no secret
		tries++
		// Even a slow machine must eventually have enough time to respond.
		err = l.try(ctx, l.config.URLs[server%len(l.config.URLs)], r, tryTimeout+time.Duration(tries-1)*time.Second/2)
		if refused, ok := errors.AsType[*refusal](err); ok && !refused.retryable() {
			l.expect(refused, r)
			return tries, err
		}
		if err == nil || r.impatient || !pause(ctx, min(time.Duration(tries)*50*time.Millisecond, time.Second)) {
			return tries, err
		}
	}
}

// read is like call, for a request whose tries need not be recorded. It reports whether the request succeeded.
func (l *Load) read(ctx context.Context, token, query string, variables object, into any) bool {
	_, err := l.call(ctx, request{token: token, query: query, variables: variables, into: into})
	return err == nil
}

// tryMutation is like call, for a mutation that is not recorded in the history and that the current state may no
// longer allow. It reports whether the mutation succeeded.
func (l *Load) tryMutation(ctx context.Context, token, query string, variables object) bool {
	_, err := l.call(ctx, request{token: token, query: query, variables: variables, refusals: []string{conflict}})
	return err == nil
}

// write is like call, for a mutation, and records what the client can conclude about its outcome. The result's id is
// taken from the only field called "made", at any depth.
func (l *Load) write(ctx context.Context, w history.Write, r request) history.Write {
	var data any
	r.into, w.Began = &data, time.Now()
	r.refusals = append(r.refusals, conflict) // only the final state shows whether it was due, so the checker judges it
	tries, err := l.call(ctx, r)
	w.Tries, w.Ended, w.Outcome = tries, time.Now(), history.Unknown
	if refused, ok := errors.AsType[*refusal](err); ok && !refused.retryable() {
		if w.Conflict = refused.Extensions.Code == conflict; tries == 1 {
			w.Outcome = history.Refused
		}
	} else if err == nil {
		w.Outcome, w.Result = history.Acknowledged, made(data)
		switch {
		case w.Op == history.CreateTask && !w.EveryMinute:
			l.accepted.Add(int64(len(w.Prompts)))
		case w.Op == history.AddPretask:
			l.accepted.Add(1)
		}
	}
	if r.file != nil {
		w.Digest = digest(r.file.content)
	}
	l.recorder.With(func(h *history.History) { h.Writes = append(h.Writes, w) })
	return w
}

func made(data any) string {
	fields, _ := data.(object)
	if id, ok := fields["made"].(string); ok {
		return id
	}
	for _, field := range fields {
		if id := made(field); id != "" {
			return id
		}
	}
	return ""
}

func (l *Load) expect(refused *refusal, r request) {
	if !slices.Contains(r.refusals, refused.Extensions.Code) {
		l.surprise("%.120s gave %v", r.query, refused)
	}
}

func (l *Load) surprise(format string, args ...any) {
	l.recorder.With(func(h *history.History) { h.Surprises = append(h.Surprises, fmt.Sprintf(format, args...)) })
}

// result is a GraphQL response.
type result struct {
	Data   json.RawMessage
	Errors []*refusal
}

func (l *Load) try(ctx context.Context, url string, r request, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	res, err := l.post(ctx, url, r, "application/json")
	if err != nil {
		return err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	var answer result
	switch err = errors.Join(err, json.Unmarshal(body, &answer)); {
	case err != nil:
		return err
	case len(answer.Errors) > 0:
		return answer.Errors[0]
	case r.into == nil:
		return nil
	}
	return json.Unmarshal(answer.Data, r.into)
}

func (l *Load) post(ctx context.Context, url string, r request, accept string) (*http.Response, error) {
	body, err := json.Marshal(object{"query": r.query, "variables": r.variables})
	if err != nil {
		return nil, err
	}
	contentType := "application/json"
	if r.file != nil {
		var buffer bytes.Buffer // which no write fails on
		form := multipart.NewWriter(&buffer)
		_ = form.WriteField("operations", string(body))
		_ = form.WriteField("map", fmt.Sprintf(`{"0": [%q]}`, "variables."+r.file.variable))
		part, _ := form.CreateFormFile("0", r.file.name)
		_, _ = part.Write(r.file.content)
		_ = form.Close()
		body, contentType = buffer.Bytes(), form.FormDataContentType()
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/graphql", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Content-Type": {contentType}, "Accept": {accept}, "Authorization": {"Bearer " + r.token}}
	return l.http.Do(req)
}

// pause waits for d, and returns false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
