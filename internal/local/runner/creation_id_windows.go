package runner

import (
	"os"
	"strconv"
	"syscall"
)

// creationID uses only the creation time, which Windows records to a tenth of a microsecond.
func creationID(dir string) string {
	info, err := os.Stat(dir)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(), 10)
}
