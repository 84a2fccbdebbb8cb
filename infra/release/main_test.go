package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// describe stands in for the compiler, which takes minutes for each platform.
func describe(pkg string, p platform, _ ...string) ([]byte, error) {
	return []byte(pkg + " " + p.os + "/" + p.arch), nil
}

func enterRepository(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", fstest.MapFS{
		"functions/plan/bootstrap/main.go": {}, "examples/shop.yaml": {Data: []byte("shop")},
	}))
}

func read(t *testing.T, fsys fs.FS, name string) string {
	data, err := fs.ReadFile(fsys, name)
	require.NoError(t, err)
	return string(data)
}

func openZip(t *testing.T, path string) *zip.ReadCloser {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, archive.Close()) })
	return archive
}

func TestFunctionZipHoldsAnExecutableBootstrap(t *testing.T) {
	enterRepository(t)
	require.NoError(t, run([]string{"functions", "out"}, describe))

	archive := openZip(t, "out/plan.zip")
	assert.Equal(t, "./functions/plan/bootstrap linux/arm64", read(t, archive, "bootstrap"))
	assert.Equal(t, fs.FileMode(0o755), archive.File[0].Mode())
	assert.Equal(t, 2020, archive.File[0].Modified.Year(), "the time of the build would change the zip's hash")
}

func TestCommandArchives(t *testing.T) {
	enterRepository(t)
	require.NoError(t, run([]string{"command", "out", "v1"}, describe))
	out := os.DirFS("out")

	windows := openZip(t, "out/updraft-v1-windows-amd64.zip")
	assert.Equal(t, "./cmd/updraft windows/amd64", read(t, windows, "updraft.exe"))
	assert.Equal(t, "shop", read(t, windows, "examples/shop.yaml"))

	const mac = "updraft-v1-darwin-arm64.tar.gz"
	f, err := out.Open(mac)
	require.NoError(t, err)
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	require.NoError(t, err)
	archive := tar.NewReader(unzipped)
	header, err := archive.Next()
	require.NoError(t, err)
	program, err := io.ReadAll(archive)
	require.NoError(t, err)
	assert.Equal(t, "updraft 755 ./cmd/updraft darwin/arm64", fmt.Sprintf("%s %o %s", header.Name, header.Mode, program))

	assert.Contains(t, read(t, out, "SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, out, mac))), mac))
}

func TestFailures(t *testing.T) {
	assert.ErrorContains(t, run([]string{"functions"}, describe), "usage")
	assert.ErrorContains(t, run([]string{"functions", t.TempDir()}, describe), "repository's root")

	enterRepository(t)
	broken := errors.New("does not compile")
	assert.ErrorIs(t, run([]string{"functions", "out"}, func(string, platform, ...string) ([]byte, error) { return nil, broken }), broken)
	assert.NoFileExists(t, "out/plan.zip")
}
