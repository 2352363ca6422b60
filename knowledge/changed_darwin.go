package knowledge

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime moves even when a copy keeps the modification time.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctimespec.Unix())
	}
	return info.ModTime()
}
