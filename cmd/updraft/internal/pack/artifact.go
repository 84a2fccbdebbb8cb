package pack

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"updraft/cmd/updraft/client"
	"updraft/engine/assembly"
)

var plainExtension = regexp.MustCompile(`^\.[A-Za-z0-9]{1,10}$`)

func keyOf(sum []byte, extension string) string {
	if !plainExtension.MatchString(extension) {
		extension = ""
	}
	return "artifacts/" + hex.EncodeToString(sum) + extension
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// FromBytes makes an artifact of what is in memory.
func FromBytes(data []byte, extension string) client.Artifact {
	sum := sha256.Sum256(data)
	return client.Artifact{Key: keyOf(sum[:], extension), Open: func() (io.ReadSeekCloser, error) {
		return memoryFile{bytes.NewReader(data)}, nil
	}}
}

// fromPath makes a zip of a folder. It takes a file as it is, unless it must be zipped and is not.
func fromPath(name string, zipped bool) (client.Artifact, error) {
	members, err := collect(name, "", nil)
	switch {
	case err != nil:
		return client.Artifact{}, err
	case len(members) == 0:
		return client.Artifact{}, fmt.Errorf("the folder %s has no files. Build it first", name)
	case members[0].name != "":
		return staged(name, ".zip", members.digest, members.zip)
	case zipped && !isZip(name):
		members[0].name = filepath.Base(name)
		return staged(name, ".zip", members.digest, members.zip)
	}
	copyFile := func(out io.Writer) ([]byte, error) { return members[0].copy(out) }
	return staged(name, filepath.Ext(name), func() ([]byte, error) { return copyFile(io.Discard) }, copyFile)
}

// staged names an artifact by its digest, and writes it to a temporary file only when it is opened.
// The digest of what is written must be the same, or the key would hold other content for good.
func staged(name, extension string, digest func() ([]byte, error), write func(io.Writer) ([]byte, error)) (client.Artifact, error) {
	sum, err := digest()
	return client.Artifact{Key: keyOf(sum, extension), Open: func() (io.ReadSeekCloser, error) {
		file, err := os.CreateTemp("", "updraft-artifact-")
		if err != nil {
			return nil, err
		}
		written, err := write(file)
		if err == nil && !bytes.Equal(written, sum) {
			err = fmt.Errorf("%s changed while it was being packaged. Run the command again", name)
		}
		if err == nil {
			_, err = file.Seek(0, io.SeekStart)
		}
		if err != nil {
			return nil, errors.Join(err, temporaryFile{file}.Close())
		}
		return temporaryFile{file}, nil
	}}, err
}

type temporaryFile struct{ *os.File }

func (f temporaryFile) Close() error { return errors.Join(f.File.Close(), os.Remove(f.Name())) }

func isZip(name string) bool {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return false
	}
	defer archive.Close()
	return true
}

// member is one file of a zip.
type member struct {
	name, source string
	mode         fs.FileMode
}

type members []member

// collect lists the files at or below source, in order. It follows links, as the AWS CLI does, and leaves out
// those that lead nowhere.
func collect(source, name string, parents []fs.FileInfo) (members, error) {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		// Lambda must be able to read every file, whatever the umask. Windows has no executable bit to go by.
		mode := fs.FileMode(0o644)
		if info.Mode()&0o111 != 0 || runtime.GOOS == "windows" {
			mode = 0o755
		}
		return members{{name, source, mode}}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is neither a file nor a folder. Move it away", source)
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil, fmt.Errorf("%s links to a folder that holds it. Remove the link", source)
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return nil, err
	}
	var all members
	for _, entry := range entries {
		if assembly.Dangles(os.DirFS(source), entry.Name(), entry) {
			continue
		}
		below, err := collect(filepath.Join(source, entry.Name()), path.Join(name, entry.Name()), append(parents, info))
		if err != nil {
			return nil, err
		}
		all = append(all, below...)
	}
	return all, nil
}

// copy writes the file's content and returns its digest.
func (m member) copy(out io.Writer) ([]byte, error) {
	file, err := os.Open(m.source)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(out, hash), file)
	return hash.Sum(nil), err
}

// each copies every member to the writer that open gives for it. It returns a digest of names, modes and
// contents, which unlike one of the zip does not depend on the compressor.
func (ms members) each(open func(member) (io.Writer, error)) ([]byte, error) {
	hash := sha256.New()
	for _, m := range ms {
		out, err := open(m)
		if err != nil {
			return nil, err
		}
		sum, err := m.copy(out)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(hash, "%x %o %s\x00", sum, m.mode, m.name)
	}
	return hash.Sum(nil), nil
}

func (ms members) digest() ([]byte, error) {
	return ms.each(func(member) (io.Writer, error) { return io.Discard, nil })
}

func (ms members) zip(out io.Writer) ([]byte, error) {
	archive := zip.NewWriter(out)
	sum, err := ms.each(func(m member) (io.Writer, error) {
		// A fixed time keeps the zip the same. It is far enough from the format's 1980 for any time zone.
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(m.mode)
		return archive.CreateHeader(header)
	})
	return sum, errors.Join(err, archive.Close())
}
