package assembly

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"updraft/events"
)

// The limits of a zip, which docs/cdk.md states. archive/zip fails an entry that is longer than it declares.
const (
	// MaxZipBytes is the size of the largest upload.
	MaxZipBytes      = 256 << 20
	maxEntries       = 200_000
	maxUnpackedBytes = 2 << 30
	maxNameBytes     = 1024
	maxFolderDepth   = 64
)

// Unzip opens a zipped assembly in place. The manifest may be at the top, or in one folder there.
func Unzip(body []byte) (fs.FS, []events.Problem) {
	refuse := func(code, format string, args ...any) (fs.FS, []events.Problem) {
		return nil, []events.Problem{problem(code, "", format, args...)}
	}
	const slimmer = "Delete cdk.out and synthesize again, which drops old assets, or deploy with the command, which sends assets apart"
	// The reader would hold the whole directory in memory before its entries could be counted. This also
	// counts the entries of zips inside, so it allows more.
	if bytes.Count(body, []byte("PK\x01\x02")) > 4*maxEntries {
		return refuse(events.CodeUploadTooLarge, "the zip has more than %d entries. %s", maxEntries, slimmer)
	}
	archive, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return refuse(events.CodeInvalidZip, "the zip cannot be read: %v. Make it again", err)
	}
	if len(archive.File) > maxEntries {
		return refuse(events.CodeUploadTooLarge, "the zip has more than %d entries. %s", maxEntries, slimmer)
	}
	var unpacked uint64
	var roots []string
	seen := make(map[string]bool, len(archive.File))
	for _, f := range archive.File {
		name := strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "./"), "/")
		switch unpacked += min(f.UncompressedSize64, maxUnpackedBytes+1); {
		case name == "":
		case len(name) > maxNameBytes || strings.Count(name, "/") > maxFolderDepth:
			return refuse(events.CodeInvalidZip, "the zip's entry %.100q… has more than %d bytes or %d folders in its name. Shorten it", f.Name, maxNameBytes, maxFolderDepth)
		case !fs.ValidPath(name):
			return refuse(events.CodeInvalidZip, "the zip's entry %q is not a path inside its folder. Zip cdk.out from the folder that holds it", f.Name)
		case seen[name]:
			return refuse(events.CodeInvalidZip, "the zip has %q twice. Delete it and make it again", name)
		case unpacked > maxUnpackedBytes:
			return refuse(events.CodeUploadTooLarge, "the zip unpacks to more than %d GiB. %s", maxUnpackedBytes>>30, slimmer)
		case path.Base(name) == ManifestFile && strings.Count(name, "/") == 1:
			roots = append(roots, path.Dir(name))
		}
		seen[name] = true
	}
	switch {
	case seen[ManifestFile]:
		return archive, nil
	case len(roots) != 1:
		return refuse(events.CodeNotAnAssembly, "the zip is not a cloud assembly: it has no %s at its top, nor in exactly one folder there. Zip the folder that cdk synth writes", ManifestFile)
	}
	files, _ := fs.Sub(archive, roots[0]) // the path is valid
	return files, nil
}

// Size returns how many bytes the source of an asset has.
func (a *Assembly) Size(f File) (int64, error) {
	if f.Path == "" || !a.Has(f.Path) {
		return 0, fmt.Errorf("the asset %s is neither at s3://%s nor in the assembly. Give all of cdk.out; if a program makes the asset, publish it first with cdk-assets", f.Name, f.Object())
	}
	var size int64
	err := a.walk(f.Path, 0, func(_ string, info fs.FileInfo) error {
		size += info.Size()
		return nil
	})
	return size, err
}

// Package writes an asset as it is published.
func (a *Assembly) Package(out io.Writer, f File) error {
	if !f.Zipped {
		return a.copy(out, f.Path)
	}
	archive := zip.NewWriter(out)
	return errors.Join(a.addTree(archive, f.Path, f.Path+"/"), archive.Close())
}

// Zip writes an assembly with only what has been read of this one, the sources of some assets, and inputs.
func (a *Assembly) Zip(carried []File, inputs Inputs) ([]byte, error) {
	documents := maps.Clone(a.documents)
	documents[InputsFile], _ = json.Marshal(inputs) // it holds only text
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		entry, err := addEntry(archive, name, 0o644)
		if err == nil {
			_, err = entry.Write(documents[name])
		}
		if err != nil {
			return nil, err
		}
	}
	for _, f := range carried {
		if _, added := documents[f.Path]; added {
			continue
		}
		documents[f.Path] = nil
		if err := a.addTree(archive, f.Path, ""); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// addTree adds the files at or below root, named without the prefix.
func (a *Assembly) addTree(archive *zip.Writer, root, prefix string) error {
	return a.walk(root, 0, func(name string, info fs.FileInfo) error {
		entry, err := addEntry(archive, strings.TrimPrefix(name, prefix), modeOf(info))
		if err != nil {
			return err
		}
		return a.copy(entry, name)
	})
}

func addEntry(archive *zip.Writer, name string, mode fs.FileMode) (io.Writer, error) {
	// A fixed time keeps the zip the same. It is far enough from the format's 1980 for any time zone.
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(mode)
	return archive.CreateHeader(header)
}

// modeOf lets Lambda read every file, and run those that could be run. Windows, and a zip made there, do not
// say which those are.
func modeOf(info fs.FileInfo) fs.FileMode {
	const unix, macOS = 3, 19
	known := runtime.GOOS != "windows"
	if header, zipped := info.Sys().(*zip.FileHeader); zipped {
		known = header.CreatorVersion>>8 == unix || header.CreatorVersion>>8 == macOS
	}
	if known && info.Mode()&0o111 == 0 {
		return 0o644
	}
	return 0o755
}

// walk visits the files at or below a path, in order. In a folder it follows links, as CDK does; a zip has
// nothing to follow them to. As with CDK, a link that leads nowhere is left out.
func (a *Assembly) walk(name string, depth int, visit func(string, fs.FileInfo) error) error {
	info, err := fs.Stat(a.Files, name)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return visit(name, info)
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a link. Make the zip with the files that links lead to, as zip -r does without -y", name)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", name)
	case depth > maxFolderDepth:
		return fmt.Errorf("%s is more than %d folders deep", name, maxFolderDepth)
	}
	entries, err := fs.ReadDir(a.Files, name)
	for _, entry := range entries {
		if below := path.Join(name, entry.Name()); err == nil && !Dangles(a.Files, below, entry) {
			err = a.walk(below, depth+1, visit)
		}
	}
	return err
}

// Dangles reports whether a folder's entry, which is at name in files, is a link that leads nowhere.
func Dangles(files fs.FS, name string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	info, err := fs.Stat(files, name)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
	}
	// A zip keeps a link as a file that holds its target. One that goes outside, or through another link, may lead
	// somewhere.
	if info.Size() > maxNameBytes {
		return false
	}
	target, err := fs.ReadFile(files, name)
	at := path.Join(path.Dir(name), string(target))
	if err != nil || path.IsAbs(string(target)) || !fs.ValidPath(at) {
		return false
	}
	for missing := false; ; missing, at = true, path.Dir(at) {
		if info, err := fs.Stat(files, at); !errors.Is(err, fs.ErrNotExist) || at == "." {
			return missing && err == nil && info.IsDir()
		}
	}
}

func (a *Assembly) copy(out io.Writer, name string) error {
	file, err := a.Files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := io.Copy(out, file); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return nil
}
