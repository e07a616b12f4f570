// Package release tests that what a release stored still opens, whole, and that what it printed and posted is still there.
//
// Each folder in testdata is a data set that one release made, with what that release read from it. None is ever changed.
package release
