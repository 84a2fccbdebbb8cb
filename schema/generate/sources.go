package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"updraft/schema"
)

const specPackage = "@aws-cdk/aws-service-spec"

// loadRegistry returns the types in AWS's archive, and a line that identifies it. The archive has no version.
func loadRegistry(ctx context.Context, file, url string) (map[string]*schema.Type, string, error) {
	var (
		data []byte
		err  error
	)
	if file != "" {
		data, err = os.ReadFile(filepath.Clean(file))
	} else if data, err = download(ctx, url); err != nil {
		err = fmt.Errorf("download the schemas: %w; -zip takes a copy instead", err)
	}
	if err != nil {
		return nil, "", err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, "", fmt.Errorf("open the schemas: %w", err)
	}
	types := map[string]*schema.Type{}
	// AWS packs the archive anew without changing it, so the hash is of the contents.
	names, err := fs.Glob(archive, "*.json")
	if err != nil || len(names) == 0 {
		return nil, "", errors.New("open the schemas: the archive has no .json file at its top")
	}
	hash := sha256.New()
	for _, name := range names {
		text, err := fs.ReadFile(archive, name)
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", name, err)
		}
		t, err := schema.Parse(text)
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", name, err)
		}
		types[t.Name] = t
		hash.Write(text)
	}
	return types, fmt.Sprintf("CloudformationSchema.zip, %d schemas, sha256 of them in name order %x", len(types), hash.Sum(nil)), nil
}

func download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// loadSpec returns the package's database, and a line that identifies it.
func loadSpec(ctx context.Context, path string) (*serviceSpec, string, error) {
	files, err := specFiles(ctx, path)
	if err != nil {
		return nil, "", fmt.Errorf("read %s: %w", specPackage, err)
	}
	var manifest struct{ Version string }
	if err := json.Unmarshal(files["package.json"], &manifest); err != nil {
		return nil, "", fmt.Errorf("read package.json of %s: %w", specPackage, err)
	}
	spec, err := parseSpec(files["db.json.gz"])
	if err != nil {
		return nil, "", fmt.Errorf("read db.json.gz of %s: %w", specPackage, err)
	}
	return spec, fmt.Sprintf("%s %s, sha256 of db.json.gz %x", specPackage, manifest.Version, sha256.Sum256(files["db.json.gz"])), nil
}

func specFiles(ctx context.Context, path string) (map[string][]byte, error) {
	if path == "" {
		folder, err := os.MkdirTemp("", "service-spec")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		pack := exec.CommandContext(ctx, "npm", "pack", "--loglevel=error", "--ignore-scripts", specPackage)
		pack.Dir, pack.Stderr = folder, os.Stderr
		name, err := pack.Output()
		if err != nil {
			return nil, fmt.Errorf("npm pack: %w; install npm, or give the package with -spec", err)
		}
		path = filepath.Join(folder, strings.TrimSpace(string(name)))
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return untar(path)
	}
	files := map[string][]byte{}
	for _, name := range []string{"package.json", "db.json.gz"} {
		var err error
		if files[name], err = fs.ReadFile(os.DirFS(path), name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func untar(path string) (map[string][]byte, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if files[strings.TrimPrefix(header.Name, "package/")], err = io.ReadAll(archive); err != nil {
			return nil, err
		}
	}
}
