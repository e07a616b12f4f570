// Package files tests the file store: a bucket that servers share, its outages, a full disk, and what is deleted
// when. The tests with a bucket need SeaweedFS, from `scripts/install-tools weed`, and the build tag interop.
package files
