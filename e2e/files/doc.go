// Package files holds the stories of the file store: a bucket that servers share, its outages, a full disk, and what is
// deleted when. Those with a bucket need SeaweedFS, from `scripts/install-tools weed`, and the build tag interop.
package files
