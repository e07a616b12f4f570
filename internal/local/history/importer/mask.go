package importer

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// maskers keeps one masker for each project folder, so that an import searches a folder once however many
// conversations took place in it. The zero value is ready for concurrent use.
type maskers struct {
	byDir sync.Map // of func() *secret.Masker
}

// forDir returns a masker that knows the secrets in the environment, and in the folder's files if it is on this machine.
func (m *maskers) forDir(dir string) *secret.Masker {
	load, _ := m.byDir.LoadOrStore(dir, sync.OnceValue(func() *secret.Masker {
		masker := &secret.Masker{}
		masker.AddEnv(os.Environ())
		if filepath.IsAbs(dir) {
			masker.WatchFolder(dir)
		}
		return masker.Snapshot()
	}))
	return load.(func() *secret.Masker)()
}

// maskedPrompt returns the text to send for a prompt. For one that was imported before, that is the stored text: the
// known secrets may have changed since, and the server would take any other text for a new prompt and delete the old one.
func (s *session) maskedPrompt(ctx context.Context, stored client.ImportedSubtask, wanted history.Subtask) (string, error) {
	if fingerprintOf(stored).prompt == promptDigest(wanted) {
		if prompt, err := s.storedPrompt(ctx, stored.Id); err != nil || prompt != "" {
			return prompt, err
		}
	}
	return text.SanitizeBody(s.masker.Mask(wanted.Prompt)), nil
}

// storedPrompt returns a subtask's prompt as the server has it, or "" if the subtask has been deleted.
func (s *session) storedPrompt(ctx context.Context, subtaskID string) (string, error) {
	reply, err := client.GetImportedPrompt(ctx, s.api, subtaskID)
	if err != nil || reply.Subtask == nil {
		return "", err
	}
	return reply.Subtask.Prompt, nil
}
