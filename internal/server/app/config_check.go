package app

import "cmp"

// Check refuses the settings that [Open] would refuse before it connects. It allows an empty DatabaseURL, for a caller
// that starts a database later.
func (c Config) Check() error {
	c.DatabaseURL = cmp.Or(c.DatabaseURL, "postgres://")
	_, err := c.complete()
	return err
}
