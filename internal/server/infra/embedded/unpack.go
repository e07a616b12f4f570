package embedded

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/ulikunitz/xz"
)

// unpackJar unpacks into dir the .txz archive that a release's jar wraps.
func unpackJar(jar *bytes.Reader, dir string) error {
	archive, err := zip.NewReader(jar, jar.Size())
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, ".txz") {
			return unpackTxz(file, dir)
		}
	}
	return errors.New("the jar holds no .txz archive")
}

func unpackTxz(file *zip.File, dir string) error {
	compressed, err := file.Open()
	if err != nil {
		return err
	}
	defer compressed.Close()
	stream, err := xz.NewReader(bufio.NewReader(compressed))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // No entry can reach outside a Root.
	if err != nil {
		return err
	}
	defer root.Close()

	entries := tar.NewReader(stream)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return makeWorldReadable(root)
		} else if err != nil {
			return err
		}
		if err := unpackEntry(root, header, entries); err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil
}

// makeWorldReadable lets every user read and run the tree, and its owner alone change
// it, whatever the umask and the archive's modes.
func makeWorldReadable(root *os.Root) error {
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		return root.Chmod(name, 0o755)
	})
}
