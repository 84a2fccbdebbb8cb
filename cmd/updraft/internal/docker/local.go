package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"updraft/schema"
)

var (
	repositoryForm = regexp.MustCompile(`^((\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.([a-z.]+))/([a-z0-9][a-z0-9._/-]*)$`)
	imageID        = regexp.MustCompile(`(?m)^(?:sha256:)?([0-9a-f]{64})\s*$`)
	loadedImage    = regexp.MustCompile(`(?m)^Loaded image[^:]*: (\w\S*)`)
	notInTag       = regexp.MustCompile(`[^\w.-]`)
)

// Local is an image that was built on this machine, and its place in ECR.
type Local struct {
	program                                *Program
	id, registry, account, repository, tag string
}

// FindLocal looks up a function's image, which is a name that Docker knows, or the absolute path of an archive. The
// repository must be one of ECR in the region: Lambda takes no other, and no other host may see the sign-in.
func FindLocal(ctx context.Context, function, image, repository, region string, log io.Writer) (*Local, error) {
	place := repositoryForm.FindStringSubmatch(repository)
	if suffix := schema.URLSuffix(schema.Partition(region)); place == nil || place[3] != region || place[4] != suffix {
		return nil, fmt.Errorf("%q is not a repository of ECR in %s. Write ACCOUNT.dkr.ecr.%[2]s.%s/NAME, with no tag", repository, region, suffix)
	}
	program, err := Find(image, log)
	if err != nil {
		return nil, err
	}
	name, version, _ := strings.Cut(image, ":")
	if filepath.IsAbs(image) || name == "sha256" {
		name, version = function, ""
	}
	id, err := program.identify(ctx, image)
	if err != nil {
		return nil, fmt.Errorf("%w. Run sam build, which makes the image", err)
	}
	// The SAM CLI gives the same tag, so a stack that is moved here shows no change.
	tag := notInTag.ReplaceAllString(name+"-"+id[:12]+"-"+cmp.Or(version, "latest"), "-")
	return &Local{program: program, id: id, registry: place[1], account: place[2], repository: place[5], tag: tag}, nil
}

func (p *Program) identify(ctx context.Context, image string) (id string, err error) {
	find := func(form *regexp.Regexp, args ...string) (string, error) {
		var out strings.Builder
		if err := p.run(ctx, "", &out, args...); err != nil {
			return "", err
		}
		found := form.FindAllStringSubmatch(out.String(), 2)
		if len(found) != 1 {
			return "", fmt.Errorf("%s is not one image", p.image)
		}
		return found[0][1], nil
	}
	if filepath.IsAbs(image) {
		if image, err = find(loadedImage, "load", "--input", image); err != nil {
			return "", err
		}
	}
	return find(imageID, "image", "inspect", "--format", "{{.Id}}", "--", image)
}

// URI is the image's address once it is pushed.
func (l *Local) URI() string { return l.registry + "/" + l.repository + ":" + l.tag }

// Push pushes the image unless its repository has it, and reports whether it did.
func (l *Local) Push(ctx context.Context, cfg aws.Config) (bool, error) {
	registries := ecr.NewFromConfig(cfg)
	out, err := registries.DescribeImages(ctx, &ecr.DescribeImagesInput{
		RegistryId: &l.account, RepositoryName: &l.repository, ImageIds: []types.ImageIdentifier{{ImageTag: &l.tag}},
	})
	// In doubt it is pushed, which tells best what is wrong.
	if err == nil && len(out.ImageDetails) > 0 {
		return false, nil
	}
	if _, err := l.program.Login(ctx, registries, l.registry); err != nil {
		return false, err
	}
	if err := l.program.Run(ctx, "tag", l.id, l.URI()); err != nil {
		return false, err
	}
	return true, l.program.Run(ctx, "push", l.URI())
}
