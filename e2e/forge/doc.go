// Package forge runs one suite against a real Gitea and against a mock of GitHub, whose requests and replies are
// validated against GitHub's published API description.
// Its tests need gitea, git, `npm ci` in this folder, and the build tag interop.
package forge
