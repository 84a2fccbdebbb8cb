// Package assemblytest writes small cloud assemblies in the form that CDK does, for tests that cannot wait for CDK.
package assemblytest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
)

// The bootstrap stack's bucket and repository, as manifests name them.
const (
	Bucket     = "cdk-hnb659fds-assets-${AWS::AccountId}-${AWS::Region}"
	Repository = "cdk-hnb659fds-container-assets-${AWS::AccountId}-${AWS::Region}"
)

// Object is a JSON object in a manifest.
type Object = map[string]any

// Stack describes one stack.
type Stack struct {
	Name, Template string
	// Stage puts it in a nested assembly. Its name in the account is then Stage-Name.
	Stage string
	Needs []string
	// Artifact and Properties add to, or replace, what its entry in the manifest has.
	Artifact, Properties Object
	// Files maps an asset's object key to its path in the assembly. A key that ends in .zip is of a folder.
	Files map[string]string
	// Images maps an image's tag to its source.
	Images map[string]Object
}

// App is the files of an assembly.
type App fstest.MapFS

// New returns an assembly without the sources of its assets.
func New(stacks ...Stack) App {
	app := App{}
	artifacts := map[string]Object{".": {}}
	for _, s := range stacks {
		folder, up, name, display := ".", "", s.Name, s.Name
		if s.Stage != "" {
			folder, up, name, display = "assembly-"+s.Stage, "../", s.Stage+"-"+s.Name, s.Stage+"/"+s.Name
			artifacts["."][folder] = Object{"type": "cdk:cloud-assembly", "properties": Object{"directoryName": folder}}
		}
		if artifacts[folder] == nil {
			artifacts[folder] = Object{}
		}
		template, assets := s.Name+".template.json", s.Name+".assets"
		app.With(path.Join(folder, template), s.Template).WithJSON(path.Join(folder, assets+".json"), s.assets(template, up))
		properties := Object{"templateFile": template, "stackName": name}
		maps.Copy(properties, s.Properties)
		artifact := Object{
			"type": "aws:cloudformation:stack", "environment": "aws://unknown-account/unknown-region", "displayName": display,
			"dependencies": append(slices.Clone(s.Needs), assets), "properties": properties,
		}
		maps.Copy(artifact, s.Artifact)
		artifacts[folder][s.Name] = artifact
		artifacts[folder][assets] = Object{"type": "cdk:asset-manifest", "properties": Object{
			"file": assets + ".json", "requiresBootstrapStackVersion": 6, "bootstrapStackVersionSsmParameter": "/cdk-bootstrap/hnb659fds/version",
		}}
	}
	for folder, listed := range artifacts {
		app.WithJSON(path.Join(folder, "manifest.json"), Object{"version": "48.0.0", "artifacts": listed})
	}
	return app
}

func (s Stack) assets(template, up string) Object {
	files, images := Object{}, Object{}
	file := func(key, source string) {
		packaging := "file"
		if strings.HasSuffix(key, ".zip") {
			packaging = "zip"
		}
		files[key] = Object{"source": Object{"path": source, "packaging": packaging}, "destinations": Object{"here": Object{"bucketName": Bucket, "objectKey": key}}}
	}
	file(template, template)
	for key, source := range s.Files {
		file(key, up+source)
	}
	for tag, source := range s.Images {
		images[tag] = Object{"source": source, "destinations": Object{"here": Object{"repositoryName": Repository, "imageTag": tag}}}
	}
	return Object{"version": "48.0.0", "files": files, "dockerImages": images}
}

// With adds a file. It is executable if it begins with #!.
func (a App) With(name, text string) App {
	a[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o600}
	if strings.HasPrefix(text, "#!") {
		a[name].Mode = 0o700
	}
	return a
}

// WithJSON adds a JSON file.
func (a App) WithJSON(name string, content Object) App {
	data, err := json.Marshal(content)
	must(err)
	return a.With(name, string(data))
}

// Replace edits a file, which must have the old text.
func (a App) Replace(name, old, text string) App {
	if !bytes.Contains(a[name].Data, []byte(old)) {
		must(fmt.Errorf("%s has no %q", name, old))
	}
	return a.With(name, strings.ReplaceAll(string(a[name].Data), old, text))
}

// FS returns the assembly as a folder.
func (a App) FS() fstest.MapFS { return fstest.MapFS(a) }

// Zip returns the assembly as `zip -r` makes it, with a prefix before each name.
func (a App) Zip(prefix string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(a)) {
		header := &zip.FileHeader{Name: prefix + name, Method: zip.Deflate}
		header.SetMode(a[name].Mode)
		entry, err := archive.CreateHeader(header)
		must(err)
		_, err = entry.Write(a[name].Data)
		must(err)
	}
	must(archive.Close())
	return out.Bytes()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
