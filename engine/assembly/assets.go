package assembly

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"updraft/engine/template"
)

// Assets are what must be in the account before a stack is deployed.
type Assets struct {
	Files  []File
	Images []Image
	// Bootstrap maps each SSM parameter that holds a bootstrap version to the least that the assets need.
	Bootstrap map[string]int
}

// File is a file asset at one destination.
type File struct {
	// Name is for people.
	Name                string
	Bucket, Key, Region string
	// Path is the source in the assembly. It is "" for an asset that a program makes.
	Path string
	// Zipped is set where the source is a folder to zip.
	Zipped bool
}

// Object is the destination as bucket/key.
func (f File) Object() string { return f.Bucket + "/" + f.Key }

// Image is an image asset at one destination.
type Image struct {
	Name                    string
	Repository, Tag, Region string
	// Role may push it, for those who cannot.
	Role   string
	Source ImageSource
}

// ImageSource says how an image is built.
type ImageSource struct {
	// Directory is in the assembly. It is "" for an image that a program makes, or whose source is elsewhere.
	Directory                                                string
	DockerFile, DockerBuildTarget, NetworkMode, Platform     string
	DockerBuildSSH                                           string
	DockerBuildArgs, DockerBuildSecrets, DockerBuildContexts map[string]string
	DockerOutputs                                            []string
	CacheFrom                                                []Cache
	CacheTo                                                  *Cache
	CacheDisabled                                            bool
}

// Cache is a Docker cache backend.
type Cache struct {
	Type   string
	Params map[string]string
}

type assetManifest struct {
	Files map[string]struct {
		DisplayName  string
		Source       struct{ Path, Packaging string }
		Destinations map[string]struct{ BucketName, ObjectKey, Region string }
	}
	DockerImages map[string]struct {
		DisplayName  string
		Source       ImageSource
		Destinations map[string]struct{ RepositoryName, ImageTag, Region, AssumeRoleArn string }
	}
}

func (a *Assembly) loadAssets(s *Stack, place Place) error {
	for _, item := range s.assetManifests {
		m, file, err := decode[assetManifest](a, s.folder, item.Properties.File)
		if err != nil {
			return err
		}
		var found Assets
		if found.Files, err = m.files(path.Dir(file), place); err != nil {
			return err
		}
		// CDK lists the stack's own template, for CloudFormation to read it from the bucket.
		own := path.Join(s.folder, s.artifact.Properties.TemplateFile)
		found.Files = slices.DeleteFunc(found.Files, func(f File) bool { return f.Path == own })
		found.Images = m.images(path.Dir(file), place)
		if p := item.Properties; p.BootstrapStackVersionSsmParameter != "" && len(found.Files)+len(found.Images) > 0 {
			found.Bootstrap = map[string]int{p.BootstrapStackVersionSsmParameter: p.RequiresBootstrapStackVersion}
		}
		s.Assets.add(found)
	}
	return nil
}

func (m assetManifest) files(folder string, place Place) ([]File, error) {
	var files []File
	for _, id := range slices.Sorted(maps.Keys(m.Files)) {
		asset := m.Files[id]
		f := File{Name: cmp.Or(asset.DisplayName, id), Zipped: asset.Source.Packaging == "zip"}
		if !slices.Contains([]string{"", "file", "zip"}, asset.Source.Packaging) {
			return nil, fmt.Errorf("the asset %s has the packaging %q, which this release does not know", f.Name, asset.Source.Packaging)
		}
		if asset.Source.Path != "" {
			var err error
			if f.Path, err = within(folder, asset.Source.Path); err != nil {
				return nil, err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(asset.Destinations)) {
			to := asset.Destinations[name]
			f.Bucket, f.Key, f.Region = place.expand(to.BucketName), place.expand(to.ObjectKey), cmp.Or(place.expand(to.Region), place.Region)
			if f.Bucket == "" || f.Key == "" {
				return nil, fmt.Errorf("the asset %s has a destination with no bucket or no key", f.Name)
			}
			files = append(files, f)
		}
	}
	return files, nil
}

func (m assetManifest) images(folder string, place Place) []Image {
	var images []Image
	for _, id := range slices.Sorted(maps.Keys(m.DockerImages)) {
		asset := m.DockerImages[id]
		// An image that is in ECR already needs no source.
		asset.Source.Directory, _ = within(folder, asset.Source.Directory)
		for _, name := range slices.Sorted(maps.Keys(asset.Destinations)) {
			to := asset.Destinations[name]
			images = append(images, Image{
				Name: cmp.Or(asset.DisplayName, id), Repository: place.expand(to.RepositoryName), Tag: place.expand(to.ImageTag),
				Region: cmp.Or(place.expand(to.Region), place.Region), Role: place.expand(to.AssumeRoleArn), Source: asset.Source,
			})
		}
	}
	return images
}

func (a *Assets) add(more Assets) {
	for _, f := range more.Files {
		if !slices.ContainsFunc(a.Files, func(had File) bool { return had.Key == f.Key && had.Bucket == f.Bucket }) {
			a.Files = append(a.Files, f)
		}
	}
	for _, image := range more.Images {
		if !slices.ContainsFunc(a.Images, func(had Image) bool {
			return had.Tag == image.Tag && had.Repository == image.Repository && had.Region == image.Region
		}) {
			a.Images = append(a.Images, image)
		}
	}
	for parameter, version := range more.Bootstrap {
		if a.Bootstrap == nil {
			a.Bootstrap = map[string]int{}
		}
		a.Bootstrap[parameter] = max(a.Bootstrap[parameter], version)
	}
}

// AssetsOf returns the assets of loaded stacks, each once.
func AssetsOf(stacks []*Stack) Assets {
	var all Assets
	for _, s := range stacks {
		all.add(s.Assets)
	}
	return all
}

// Templates returns the assets of a stack that planning may read, as nested or included templates, by Object.
// A diff publishes nothing, and reads them from here.
func (a *Assembly) Templates(s *Stack) (map[string][]byte, error) {
	templates := map[string][]byte{}
	for _, f := range s.Assets.Files {
		if f.Zipped || !slices.Contains([]string{".json", ".yaml", ".yml", ".template"}, strings.ToLower(path.Ext(f.Path))) {
			continue
		}
		if info, err := fs.Stat(a.Files, f.Path); err != nil || info.Size() > template.MaxBytes {
			continue // planning then looks in the bucket
		}
		data, err := a.Document(f.Path)
		if err != nil {
			return nil, err
		}
		templates[f.Object()] = data
	}
	return templates, nil
}
