package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

const maxWarnings = 100

// session holds the state for importing one conversation.
type session struct {
	api    graphql.Client
	masker *secret.Masker
	id     string
	*history.Conversation
	// stored is what the server has of each subtask.
	stored []client.ImportedSubtask
	// comparisons says how each subtask's messages compare with the stored ones. It is nil if none are stored.
	comparisons []comparison
	// origin is the fingerprint that the session will have.
	origin origin
	// secondary is whether this import has already handled another copy of the conversation. This copy is then sent
	// only if it adds something.
	secondary bool
	// snapshotsLost is whether the server has snapshots or diffs that the reader can no longer find.
	snapshotsLost bool
	warnings      []string
}

// importConversation updates the entry's session to match it. It reads everything that it will replace before it
// changes anything.
func importConversation(ctx context.Context, api graphql.Client, maskers *maskers, entry history.Entry, last *client.LastImport, secondary bool) (*session, error) {
	s, err := read(ctx, api, entry, maskers.forDir)
	if err != nil {
		return nil, err
	}
	s.origin, s.secondary = originOf(entry), secondary
	if last != nil {
		if err := s.compare(ctx, entry, last); err != nil {
			return nil, err
		}
	}
	reply, err := client.ImportSession(ctx, api, client.ImportSessionInput{
		Source: client.SessionSource(entry.Source), ExternalId: entry.ID, CreatedAt: serverTime(s.Subtasks[0].Time),
		Title: text.OrNil(text.SanitizeLine(s.Title)), Project: text.OrNil(s.Project()),
	})
	if err != nil {
		return nil, err
	}
	begun := reply.Result.Session
	if begun.Id != s.id && begun.Subtasks.TotalCount > 0 { // the session was created after the sessions were listed
		if err := s.compare(ctx, entry, &client.LastImport{Id: begun.Id}); err != nil {
			return nil, err
		}
	}
	s.id = begun.Id
	if err := s.send(ctx); err != nil {
		return nil, err
	}
	return s, s.finish(ctx, s.origin.String())
}

func read(ctx context.Context, api graphql.Client, entry history.Entry, maskerFor func(dir string) *secret.Masker) (*session, error) {
	conversation, err := entry.Read(ctx)
	if err != nil {
		return nil, err
	}
	if len(conversation.Subtasks) == 0 {
		return nil, errors.New("it has no prompt")
	}
	s := &session{api: api, masker: maskerFor(conversation.Dir), Conversation: conversation}
	s.Title = s.masker.Mask(s.Title)
	for i, subtask := range s.Subtasks {
		// The next import recognizes a prompt by a digest of this text, so it must not depend on the environment.
		// maskedPrompt hides the other secrets in the text that is sent.
		s.Subtasks[i].Prompt = secret.Mask(subtask.Prompt)
	}
	for _, warning := range conversation.Warnings {
		s.warn("%s", warning)
	}
	return s, nil
}

func (s *session) warn(format string, args ...any) {
	warning := text.SanitizeLine(s.masker.Mask(fmt.Sprintf(format, args...)))
	if len(s.warnings) < maxWarnings && !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

func (s *session) send(ctx context.Context) error {
	isNew := len(s.stored) == 0
	if unchangedPrefix := s.unchangedPrefix(); unchangedPrefix < len(s.stored) {
		// It comes first, so that the limit on warnings never hides it.
		s.warnings = slices.Insert(s.warnings, 0, fmt.Sprintf(
			"removed %d of the session's %d prompts, from number %d on, which the conversation no longer has", len(s.stored)-unchangedPrefix, len(s.stored), unchangedPrefix+1))
	}
	// Removing subtasks drops the full diff, so do it before the diffs are sent.
	if len(s.stored) > len(s.Subtasks) {
		if err := s.finish(ctx, ""); err != nil {
			return err
		}
	}
	if err := s.sendSubtasks(ctx); err != nil {
		return err
	}
	if err := s.sendMessages(ctx); err != nil {
		return err
	}
	return s.sendDiffs(ctx, 0, isNew)
}

func (s *session) finish(ctx context.Context, fingerprint string) error {
	_, err := client.FinishImport(ctx, s.api, client.FinishImportInput{
		SessionId: s.id, SubtaskCount: len(s.Subtasks), Fingerprint: text.OrNil(fingerprint), Warnings: s.warnings,
	})
	return err
}
