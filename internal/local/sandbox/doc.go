// Package sandbox confines the programs that a runner starts.
//
// A [Launcher] finds out, by trying canaries, which [Level] this machine can give. For each prompt it opens a [Box],
// which describes the files that programs may see as a view, and has a backend enforce it: bubblewrap or Landlock on
// Linux, and Seatbelt on macOS.
//
// The launcher's folder is hidden from the programs, apart from the parts that are mounted for them:
//
//	projects/HASH/        what lasts between the prompts of one project
//	  private/HASH/       what a program sees in place of the home folder, or of a cache or configuration folder
//	  logins/HASH         the digest of a login as it was last copied in or out
//	  registries.json     which of the project's package registries an agent added
//	git/                  copies of the repositories' history
//	runs/NAME/            what lasts for one prompt
//	  scratch/, tmp/      the program's to write
//	  project.json        what is to be checked in the project afterwards, also after a crash
package sandbox
