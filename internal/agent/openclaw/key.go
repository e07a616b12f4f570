package openclaw

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/agent"
)

const keyFile = "openclaw-session"

// keyFor returns the key of the gateway's session in which a job's conversation is, or will be. It is on disk before
// anything is sent, since a kill can keep the host from hearing of it.
func (d *Driver) keyFor(job agent.Job) (string, error) {
	prefix, noted := "agent:"+d.cfg.Agent+":", recallKey(job.StateDir)
	key := job.Conversation
	switch {
	case strings.HasPrefix(noted, prefix) && (job.Retry || key == noted):
		return noted, nil
	case !strings.HasPrefix(key, prefix):
		key = prefix + "errand:" + strings.ToLower(rand.Text())
	}
	if err := writePrivate(filepath.Join(job.StateDir, keyFile), []byte(key)); err != nil {
		return "", fmt.Errorf("cannot note OpenClaw's session, without which a retry would repeat the prompt: %w", err)
	}
	return key, nil
}

func recallKey(stateDir string) string {
	key, _ := os.ReadFile(filepath.Join(stateDir, keyFile))
	return string(key)
}

// writePrivate replaces a file whole, so that a crash leaves the old one.
func writePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
