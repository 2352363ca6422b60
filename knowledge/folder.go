package knowledge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/warrant/knowledge/extract"
)

// A file is what a walk of the folder sees without reading anything.
type file struct {
	path    string
	target  string // what to open: path, or where a link leads
	stamp   string // changes when the file does
	problem string
}

// unsettled stamps a file that could change again without its times showing it.
const unsettled = "unsettled"

// A folder is one look at the documents.
type folder struct {
	fs.FS
	dir    string
	files  []file
	digest string // of all stamps; empty if one is unsettled
}

// look lists the files. The folder is opened anew each time, since a
// deployment may have replaced it.
func (x *Index) look(ctx context.Context, use func(*folder) error) error {
	f := &folder{FS: x.fsys}
	if x.dir != "" {
		root, err := os.OpenRoot(x.dir)
		if err != nil {
			return fmt.Errorf("documents folder: %w", err)
		}
		defer root.Close()
		f.FS, f.dir = root.FS(), x.dir
	}
	now := time.Now()
	err := fs.WalkDir(f, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case isHidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case isHidden(entry.Name()):
		case err != nil:
			f.files = append(f.files, leftOut(name, cause(err)))
		case entry.IsDir():
			return ctx.Err()
		default:
			f.files = append(f.files, f.inspect(name, entry, now))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("documents folder %s: %w", x.dir, err)
	}
	if !slices.ContainsFunc(f.files, func(f file) bool { return f.stamp == unsettled }) {
		hash, line := sha256.New(), []byte{}
		for _, file := range f.files {
			line = append(append(append(append(line[:0], file.path...), 0), file.stamp...), 0)
			hash.Write(line)
		}
		f.digest = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return use(f)
}

// isHidden includes the lock files that Office keeps beside an open document.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$")
}

func leftOut(name, problem string) file { return file{path: name, stamp: problem, problem: problem} }

func (f *folder) inspect(name string, entry fs.DirEntry, now time.Time) file {
	target := name
	info, err := entry.Info()
	if entry.Type()&fs.ModeSymlink != 0 {
		if target, err = f.follow(name); err == nil {
			info, err = fs.Stat(f, target)
		}
	}
	switch {
	case err != nil:
		return leftOut(name, cause(err))
	case info.IsDir():
		return leftOut(name, "it is a link to a folder, whose files are indexed under their own names")
	case !info.Mode().IsRegular():
		return leftOut(name, "it is not a regular file")
	case !extract.Supported(name):
		return leftOut(name, "this kind of file is not read")
	case info.Size() > extract.MaxBytes:
		return leftOut(name, fmt.Sprintf("it is larger than the limit of %d MB", extract.MaxBytes>>20))
	}
	changed, tick := changeTime(info), 20*time.Millisecond
	if changed.Nanosecond() == 0 { // some file systems count in steps of two seconds
		tick = 2 * time.Second
	}
	if now.Sub(changed).Abs() < tick {
		return file{path: name, target: target, stamp: unsettled}
	}
	stamp := make([]byte, 0, 48)
	for _, n := range [...]int64{info.Size(), info.ModTime().UnixNano(), changed.UnixNano()} {
		stamp = append(strconv.AppendInt(stamp, n, 32), ' ')
	}
	return file{path: name, target: target, stamp: string(stamp)}
}

// follow resolves a link, unless it leads to something that must not be read.
func (f *folder) follow(name string) (string, error) {
	if f.dir == "" {
		return "", errors.New("it is a link")
	}
	dir, err := filepath.EvalSymlinks(f.dir)
	if err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if err != nil {
		return "", errors.New("it is a link that leads nowhere")
	}
	if target, err = filepath.Rel(dir, target); err != nil || !filepath.IsLocal(target) {
		return "", errors.New("it is a link out of the folder")
	}
	target = filepath.ToSlash(target)
	// Kubernetes mounts each file as a link into a folder such as "..2026_01_02".
	if slices.ContainsFunc(strings.Split(target, "/"), func(part string) bool { return isHidden(part) && !strings.HasPrefix(part, "..") }) {
		return "", errors.New("it is a link to a hidden file")
	}
	return target, nil
}

func (f *folder) read(file file) ([]byte, error) {
	r, err := f.Open(file.target)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, extract.MaxBytes+1))
}

// cause leaves out the path, which the list of documents shows anyway.
func cause(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err.Error()
	}
	return err.Error()
}

// ids gives each file its id, by path.
func (f *folder) ids() map[string]string {
	ids, taken := make(map[string]string, len(f.files)), make(map[string]bool, len(f.files))
	for _, file := range f.files {
		ids[file.path], taken[file.path] = file.path, true
	}
	for _, extension := range []string{".md", ".markdown", ".txt", ""} { // who has first claim to the short id
		for _, file := range f.files {
			own := path.Ext(file.path)
			if file.problem != "" || extension != "" && !strings.EqualFold(own, extension) {
				continue
			}
			if short := strings.TrimSuffix(file.path, own); !taken[short] {
				ids[file.path], taken[short] = short, true
			}
		}
	}
	return ids
}
