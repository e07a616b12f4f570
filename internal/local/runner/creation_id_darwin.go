package runner

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func creationID(dir string) string {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil || stat.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%d@%d.%09d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
