//go:build unix

package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is the user that PostgreSQL runs as. The zero value is this
// process's own user.
type account struct {
	name       string
	credential *syscall.Credential
}

// accountFor picks the user for the cluster in dataPath: for root, the one who
// owns it already, else the first stock user that exists.
func accountFor(dataPath string) (account, error) {
	if !isRoot() {
		return account{}, nil
	}
	if info, err := os.Stat(dataPath); err == nil {
		if uid, gid := owner(info); uid != 0 {
			name := strconv.FormatUint(uint64(uid), 10)
			if u, err := user.LookupId(name); err == nil {
				return accountOf(u)
			}
			return account{name, &syscall.Credential{Uid: uid, Gid: gid}}, nil
		}
	}
	for _, name := range []string{"postgres", "_postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			return accountOf(u)
		}
	}
	return account{}, errors.New("PostgreSQL cannot run as root and there is no user to run it as; run `useradd --system postgres`, or run Errand as an ordinary user")
}

func accountOf(u *user.User) (account, error) {
	// Signed, because macOS gives nobody the id -2.
	uid, uidErr := strconv.ParseInt(u.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return account{}, fmt.Errorf("read the ids of the user %s: %w", u.Username, err)
	}
	// Leaving Groups empty drops root's supplementary groups.
	return account{u.Username, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil //nolint:gosec // The wrap-around of -2 is meant.
}

// own hands path over to the account.
func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// admit checks that the account can pass through dir and every folder above
// it, and can change none of them: it could otherwise swap root's files for
// its own. A sticky folder such as /tmp is safe as long as it holds none of
// those files itself, that is, when it lies above dataDir.
func (a account) admit(dir, dataDir string) error {
	if a.credential == nil {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := a.admit(parent, dataDir); err != nil {
			return err
		}
	}
	info, err := os.Stat(dir)
	if err != nil {
		return unusableDir(err)
	}
	uid, gid := owner(info)
	rights, class := info.Mode().Perm(), "o"
	if gid == a.credential.Gid {
		rights, class = rights>>3, "g"
	}
	const write, enter = 0o2, 0o1
	guarded := info.Mode()&fs.ModeSticky != 0 && len(dir) < len(dataDir)
	switch {
	case uid == a.credential.Uid:
		return fmt.Errorf("PostgreSQL would run as %s, who owns %q and could replace root's files in it; run Errand as that user, or pass another --data-dir", a.name, dir)
	case rights&write != 0 && !guarded:
		return fmt.Errorf("PostgreSQL would run as %s, who can write to %q and could replace root's files in it; run `chmod %s-w` on that folder, or pass another --data-dir", a.name, dir, class)
	case rights&enter == 0:
		return fmt.Errorf("PostgreSQL cannot run as root, and its user %s cannot enter %q; pass a --data-dir outside that folder, such as /var/lib/errand, or run `chmod %s+x` on it", a.name, dir, class)
	}
	return nil
}

func owner(info fs.FileInfo) (uid, gid uint32) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Uid, stat.Gid
	}
	return 0, 0
}

// scratchParent is the temporary folder, or /tmp when root's is one that
// PostgreSQL's user would not be admitted to.
func scratchParent() string {
	dir, err := filepath.Abs(os.TempDir())
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return os.TempDir()
	}
	if a, err := accountFor(""); err == nil && a.admit(dir, filepath.Join(dir, "errand")) != nil {
		return "/tmp"
	}
	return dir
}
