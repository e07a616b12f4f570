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

// accountFor picks the user that runs the cluster in dataPath. If Errand is root, that is the cluster's current owner,
// or else the first of the usual service users that exists.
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

// chown makes the account the owner of path.
func (a account) chown(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// checkDirAccess checks that the account can enter dir and every folder above it, and can write to none of them, since
// it could otherwise replace root's files. A sticky folder such as /tmp is safe if it lies above dataDir, because it
// then holds none of those files itself.
func (a account) checkDirAccess(dir, dataDir string) error {
	if a.credential == nil {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := a.checkDirAccess(parent, dataDir); err != nil {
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

// scratchParent returns the temporary folder, or /tmp if PostgreSQL's user cannot safely use root's temporary folder.
func scratchParent() string {
	dir, err := filepath.Abs(os.TempDir())
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return os.TempDir()
	}
	if a, err := accountFor(""); err == nil && a.checkDirAccess(dir, filepath.Join(dir, "errand")) != nil {
		return "/tmp"
	}
	return dir
}
