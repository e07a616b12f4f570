package embedded

import "os"

// account is the user that PostgreSQL runs as: on Windows always this
// process's own.
type account struct{}

func accountFor(string) (account, error) { return account{}, nil }

func (account) own(string) error { return nil }

func (account) admit(_, _ string) error { return nil }

func scratchParent() string { return os.TempDir() }
