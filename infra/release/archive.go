package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// writeArchive writes a zip or a gzipped tar, by the path's extension. The same files always give the same bytes.
func writeArchive(path string, files []file) error {
	write := writeTar
	if filepath.Ext(path) == ".zip" {
		write = writeZip
	}
	var buf bytes.Buffer
	if err := write(&buf, files, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)); err != nil {
		return fmt.Errorf("pack %s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, buf.Bytes(), 0o644)
}

func writeZip(out io.Writer, files []file, modified time.Time) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := w.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTar(out io.Writer, files []file, modified time.Time) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
