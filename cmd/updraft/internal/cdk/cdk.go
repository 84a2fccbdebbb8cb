// Package cdk opens a cloud assembly on this machine, and publishes its assets ahead of the upload.
package cdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"updraft/cmd/updraft/client"
	"updraft/engine/assembly"
	"updraft/engine/asset"
	"updraft/engine/upload"
	"updraft/events"
)

const parallelFiles = 8

// IsAssembly reports whether a path is a folder with a manifest, or a zip.
func IsAssembly(path string) bool {
	if _, err := os.Stat(filepath.Join(path, assembly.ManifestFile)); err == nil {
		return true
	}
	// Looking into a pipe would take its first bytes away.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 4)
	_, err = io.ReadFull(file, head)
	return err == nil && upload.IsArchive(head)
}

// App is an assembly on this machine.
type App struct {
	*assembly.Assembly
	// Folder is "" for a zip.
	Folder string
}

// Open reads the manifests of a folder or a zip.
func Open(path string) (*App, []events.Problem, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	app := &App{}
	var files fs.FS
	var problems []events.Problem
	if info.IsDir() {
		app.Folder, files = path, os.DirFS(path)
	} else if body, err := os.ReadFile(path); err != nil {
		return nil, nil, err
	} else if files, problems = assembly.Unzip(body); len(problems) > 0 {
		return nil, problems, nil
	}
	app.Assembly, problems = assembly.Read(files)
	return app, problems, nil
}

// Files is what became of the file assets.
type Files struct {
	Uploaded, Present int
	// Carried are those that the caller may not publish. They go in the upload, and the installation publishes them.
	Carried []assembly.File
}

// PublishFiles uploads the file assets that their buckets lack.
func (a *App) PublishFiles(ctx context.Context, store asset.Store, files []assembly.File) (Files, error) {
	var mu sync.Mutex
	var result Files
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for _, f := range files {
		group.Go(func() error {
			there, err := store.HasFile(ctx, f)
			if err == nil && !there {
				err = a.publishFile(ctx, store, f)
			}
			mu.Lock()
			defer mu.Unlock()
			switch {
			case client.Denied(err):
				if f.Path != "" && a.Has(f.Path) {
					result.Carried = append(result.Carried, f)
				}
			case err != nil:
				return err
			case there:
				result.Present++
			default:
				result.Uploaded++
			}
			return nil
		})
	}
	err := group.Wait()
	slices.SortFunc(result.Carried, func(x, y assembly.File) int { return slices.Index(files, x) - slices.Index(files, y) })
	return result, err
}

func (a *App) publishFile(ctx context.Context, store asset.Store, f assembly.File) (err error) {
	if _, err := a.Size(f); err != nil {
		return err
	}
	staged, err := os.CreateTemp("", "updraft-asset-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, staged.Close(), os.Remove(staged.Name())) }()
	if err := a.Package(staged, f); err != nil {
		return fmt.Errorf("package the asset %s: %w", f.Name, err)
	}
	if _, err := staged.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return store.PutFile(ctx, f, staged)
}
