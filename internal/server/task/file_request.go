package task

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/store"
)

// The server has only patches. For a file's whole text it asks the session's runner, through a row that any server can see.

const (
	fileRequestTimeout = 15 * time.Second
	fileRequestPoll    = 50 * time.Millisecond
)

// FileRequest is a file that a person waits for.
type FileRequest struct {
	ID, SessionID id.ID
	Ref, Path     string
}

var errRunnerOffline = fault.Conflict("only the session's runner has the whole file, and it is not online; start it, and try again")

// FileText returns the whole text of a file that is in one of a session's diffs.
func (s *Service) FileText(ctx context.Context, sessionID id.ID, ref, path string) (string, error) {
	caller, err := auth.Person(ctx, auth.Viewer)
	if err != nil {
		return "", err
	}
	session, err := find(ctx, s.Sessions, "sessionId", id.Session, sessionID)
	if err = fault.First(err, text.CheckLine("ref", ref), text.CheckBody("path", path)); err != nil {
		return "", err
	}
	if isInDiff, err := s.Diffs.HasFile(ctx, sessionID, ref, path); err != nil || !isInDiff {
		return "", fault.First(err, fault.Invalid("path", "is in none of this session's diffs that end at that ref; read the diff again"))
	}
	runners, err := s.accounts.Runners(ctx, []id.ID{session.RunnerID})
	if runner := runners[session.RunnerID]; runner == nil || !runner.IsOnline(s.db.Now()) {
		return "", fault.First(err, errRunnerOffline)
	}
	requestID := id.New(id.FileRequest)
	err = s.store.Transact(ctx, caller, func(tx *store.Tx) error {
		tx.Queue(db.SQL("INSERT INTO file_requests (id, bot_id, runner_id, session_id, ref, path, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
			requestID, session.BotID, session.RunnerID, sessionID, ref, path, tx.Now.Add(fileRequestTimeout)))
		tx.AppendEvents(engine.Event{
			Type: engine.FileRequested, WorkspaceID: session.WorkspaceID, ActorID: caller.ActorID, BotID: session.BotID, TaskID: session.TaskID, SessionID: sessionID,
			Project: session.Project,
		})
		return nil
	})
	if err != nil {
		return "", err
	}
	return s.awaitFile(ctx, requestID)
}

func (s *Service) awaitFile(ctx context.Context, requestID id.ID) (string, error) {
	poll, timeout := time.NewTicker(fileRequestPoll), time.After(fileRequestTimeout)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-timeout:
			return "", errRunnerOffline
		case <-poll.C:
		}
		answers, err := db.Query[struct{ Text, Error *string }](ctx, s.db,
			db.SQL("DELETE FROM file_requests WHERE id = $1 AND (text IS NOT NULL OR error IS NOT NULL) RETURNING text, error", requestID))
		switch {
		case err != nil:
			return "", err
		case len(answers) == 0:
		case answers[0].Error != nil:
			return "", fault.Conflict("the runner cannot show this file: %s", *answers[0].Error)
		default:
			return *answers[0].Text, nil
		}
	}
}

// FileRequests returns the files that people are waiting for one of the calling bot's runners to read.
func (s *Service) FileRequests(ctx context.Context, runnerID id.ID) ([]*FileRequest, error) {
	caller, err := auth.WholeBot(ctx)
	if err != nil {
		return nil, err
	}
	return db.Query[FileRequest](ctx, s.db, db.SQL(`SELECT id, session_id, ref, path FROM file_requests
		WHERE bot_id = $1 AND runner_id = $2 AND text IS NULL AND error IS NULL AND expires_at > $3 ORDER BY id LIMIT 200`, caller.ActorID, runnerID, s.db.Now()))
}

// AnswerFileRequest hands a file's text, or the reason for its lack, to the call that waits for it.
func (s *Service) AnswerFileRequest(ctx context.Context, requestID id.ID, content *string, reason string) error {
	caller, err := auth.WholeBot(ctx)
	if err != nil {
		return err
	}
	if content == nil {
		reason = cmp.Or(reason, "it gave no reason")
	}
	return s.db.Send(ctx, db.SQL("UPDATE file_requests SET text = $3, error = nullif($4, '') WHERE id = $1 AND bot_id = $2",
		requestID, caller.ActorID, text.SanitizeBody(text.Of(content)), text.SanitizeLine(reason)))
}

// ForgetFileRequests deletes the requests whose callers have stopped waiting.
func (s *Service) ForgetFileRequests(ctx context.Context) error {
	return s.db.Send(ctx, db.SQL("DELETE FROM file_requests WHERE expires_at < $1", s.db.Now()))
}
