// Package gitguard lets a sandboxed agent use git without putting the user's repositories at risk. Their history
// survives any command, and git never runs anything that the agent wrote into a git directory outside the sandbox.
//
// It works in three layers. Everything that git only needs to read is mounted read-only: settings, hooks, packs and
// other worktrees. The rest is backed up to a private store, from which damage is repaired. What mounts cannot prevent,
// such as a new repository with its own hooks, is detected and disabled after each tool call.
//
// The agent controls every file that this package inspects, so only the functions in files.go open them.
package gitguard

// SandboxConfig is the text that the sandbox's own ~/.gitconfig needs, after the person's settings. It keeps ordinary
// commands from writing packs or the repository's config, which are read-only.
const SandboxConfig = `[gc]
	auto = 0
[maintenance]
	auto = false
[core]
	bigFileThreshold = 1024g
[fetch]
	unpackLimit = 2000000000
	writeCommitGraph = false
[receive]
	unpackLimit = 2000000000
	autogc = false
[fastimport]
	unpackLimit = 2000000000
[branch]
	autoSetupMerge = false
[safe]
	directory = *
`
