package embedded

import "os"

// account is the user that PostgreSQL runs as: on Windows always this
// process's own.
type account struct{}

func accountFor(string) (account, error) { return account{}, nil }

func (account) chown(string) error { return nil }

func (account) checkDirAccess(_, _ string) error { return nil }

func scratchParent() string { return os.TempDir() }
