// Package release tests that what a release stored can still be read in full, and that the fields that it printed and
// posted are still there.
//
// Each folder in testdata is a data set that one release made, with what that release read from it. None is ever changed.
package release
