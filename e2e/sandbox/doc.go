// Package sandbox tests the sandbox through the built program, as an ordinary user with a scratch home folder.
// Its tests need bubblewrap, "npm ci" in e2e/agents, and the build tag interop.
package sandbox
