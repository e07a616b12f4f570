package sandbox

import "fmt"

// Briefing explains the sandbox's limits to a model, since a failing command's error would not. It is empty below the level Full.
func (b *Box) Briefing() string {
	if b.Level() != Full {
		return ""
	}
	return fmt.Sprintf("You work in Errand's sandbox. Only what you write under %s reaches the user. "+
		"/tmp and the home folder are private to the sandbox, and other folders are read-only or hidden. "+
		"You can commit, branch and merge, but git's config and hooks are read-only: that is the cause if git says "+
		"\"Device or resource busy\". The network goes through a proxy, which answers 403 for any host that is not allowed; "+
		"the usual package registries are. The user's own servers on localhost cannot be reached, but those that you start can. "+
		"If the sandbox refuses something, do not retry or look for a way around it. Go on without it, "+
		"and name the host or the path in your reply, so that the user can allow it.", b.spec.Root)
}
